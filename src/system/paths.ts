import fs from "node:fs";
import path from "node:path";
import { bestEffort } from "./cache.ts";

/** Like `fs.realpathSync`, for a path whose end may not exist. */
export function realPath(file: string): string {
  const folder = path.dirname(file);
  if (folder === file) return file;
  return bestEffort(() => fs.realpathSync.native(file)) ?? path.join(realPath(folder), path.basename(file));
}

export function isWithin(folder: string, file: string): boolean {
  return `${file}/`.startsWith(folder === "/" ? "/" : `${folder}/`);
}
