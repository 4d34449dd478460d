import path from "node:path";
import { isFile } from "../system/files.ts";
import type { Environment } from "../system/process.ts";

/** Whether a program would be found, without starting it. */
export function canRun(program: string, env: Environment, cwd: string): boolean {
  const folders = program.includes("/") ? [""] : (env.PATH ?? "/usr/bin:/bin").split(path.delimiter);
  return folders.some((folder) => isFile(path.resolve(cwd, folder, program), "run"));
}
