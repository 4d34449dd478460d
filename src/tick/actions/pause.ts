import { pauseFile, pauseFiles } from "../../board/folders.ts";
import { createNew, remove } from "../../system/files.ts";

export function pauseBoard(dir: string): string {
  createNew(pauseFile(dir), "");
  return "Paused. A step that is under way will finish, and nothing more starts until `foldloop resume`.";
}

export function resumeBoard(dir: string): string {
  const files = pauseFiles(dir);
  for (const file of files) remove(file);
  return files.length > 0 ? "Resumed." : "It was not paused.";
}
