import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { Settings } from "../settings/schema.ts";
import type { Repository } from "../system/repository.ts";

export const FOLDERS = [
  "1-outstanding",
  "2-branched",
  "3-checking",
  "4-ready",
  "5-in-review",
  "6-complete",
  "7-blocked",
  "8-paused",
  "9-abandoned",
] as const;
export type Folder = (typeof FOLDERS)[number];

/** Where a board's files and its records are. */
export interface BoardDirs {
  dir: string;
  stateDir: string;
}

export function statusOf(folder: Folder): string {
  return folder.slice(2);
}

/** The folder that a person means by `4`, `ready` or `4-ready`. */
export function folderNamed(name: string): Folder | undefined {
  const wanted = path.basename(name).toLowerCase();
  return FOLDERS.find((folder) => [folder, folder[0], statusOf(folder)].includes(wanted));
}

export function boardDir({ root, gitDir }: Repository, { tasks }: Pick<Settings, "tasks">): string {
  const named = tasks.replace(/^~(?=\/|$)/, () => os.homedir());
  const [here, main] = [path.resolve(root, named), path.resolve(gitDir, "..", named)];
  // The board is ignored by git, so a linked worktree does not have it.
  const isLinked = path.basename(gitDir) === ".git" && path.dirname(gitDir) !== root;
  return isLinked && !fs.existsSync(here) && fs.existsSync(main) ? main : here;
}

export function ensureBoard(dir: string): void {
  for (const folder of FOLDERS) fs.mkdirSync(path.join(dir, folder), { recursive: true });
}

export function pauseFile(dir: string): string {
  return path.join(dir, "PAUSE");
}

/** Note apps can only make `PAUSE.md`, and text editors `PAUSE.txt`. */
export function pauseFiles(dir: string): string[] {
  return ["", ".md", ".txt"].map((ending) => pauseFile(dir) + ending).filter((file) => fs.existsSync(file));
}

export function isPaused(dir: string): boolean {
  return pauseFiles(dir).length > 0;
}
