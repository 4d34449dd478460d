import path from "node:path";
import { isFile } from "../system/files.ts";
import type { Environment } from "../system/process.ts";

/** Where a program would be found. */
export function findProgram(program: string, env: Environment, cwd: string): string | undefined {
  const folders = program.includes("/") ? [""] : (env.PATH ?? "/usr/bin:/bin").split(path.delimiter);
  return folders.map((folder) => path.resolve(cwd, folder, program)).find((file) => isFile(file, "run"));
}

/** Whether a program would be found, without starting it. */
export function canRun(program: string, env: Environment, cwd: string): boolean {
  return findProgram(program, env, cwd) !== undefined;
}
