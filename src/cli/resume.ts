import { boardPlace } from "../board/board.ts";
import { EXIT, type ExitCode } from "../system/trouble.ts";
import { resumeBoard } from "../tick/actions/pause.ts";
import { say } from "./print.ts";
import { openProject } from "./project.ts";

export default async function resume(): Promise<ExitCode> {
  const { repository, settings } = await openProject();
  say(resumeBoard({ repository, place: boardPlace(repository, settings) }));
  return EXIT.fine;
}
