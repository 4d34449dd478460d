import { boardDir, pauseFile } from "../board/folders.ts";
import { createNew } from "../system/files.ts";
import { EXIT, type ExitCode } from "../system/trouble.ts";
import { say } from "./print.ts";
import { openProject } from "./project.ts";

export default async function pause(): Promise<ExitCode> {
  const { repository, settings } = await openProject();
  createNew(pauseFile(boardDir(repository, settings)), "");
  say("Paused. A step that is under way will finish, and nothing more starts until `foldloop resume`.");
  return EXIT.fine;
}
