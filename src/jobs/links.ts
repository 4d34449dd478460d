// A job may leave a link where a folder was. The loop runs outside the fence, so it must not write or remove through one.
import fs from "node:fs";
import path from "node:path";
import { remove } from "../system/files.ts";
import { isWithin, realPath } from "../system/paths.ts";

/** Whether a path lies in the worktree, with no link among the folders above it. */
export function isInside(worktree: string, file: string): boolean {
  const folder = path.dirname(path.resolve(worktree, file));
  return realPath(folder) === folder && isWithin(worktree, folder);
}

export function removeInside(worktree: string, file: string): void {
  if (isWithin(worktree, realPath(path.dirname(file)))) remove(file);
}

/** Removes a link or a file that stands where a folder above `file` belongs. */
export function clearWayTo(worktree: string, file: string): void {
  let dir = worktree;
  for (const name of file.split("/").slice(0, -1)) {
    dir = path.join(dir, name);
    if (fs.lstatSync(dir, { throwIfNoEntry: false })?.isDirectory() === false) fs.unlinkSync(dir);
  }
}
