import { boardDir, pauseFiles } from "../board/folders.ts";
import { remove } from "../system/files.ts";
import { EXIT, type ExitCode } from "../system/trouble.ts";
import { say } from "./print.ts";
import { openProject } from "./project.ts";

export default async function resume(): Promise<ExitCode> {
  const { repository, settings } = await openProject();
  const files = pauseFiles(boardDir(repository, settings));
  for (const file of files) remove(file);
  say(files.length > 0 ? "Resumed." : "It was not paused.");
  return EXIT.fine;
}
