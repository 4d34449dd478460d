import fs from "node:fs";
import path from "node:path";
import type { Environment } from "../system/process.ts";

function isRunnable(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

/** Whether a program would be found, without starting it. */
export function canRun(program: string, env: Environment, cwd: string): boolean {
  const folders = program.includes("/") ? [""] : (env.PATH ?? "/usr/bin:/bin").split(path.delimiter);
  return folders.some((folder) => isRunnable(path.resolve(cwd, folder, program)));
}
