import { boardPlace } from "../board/board.ts";
import { EXIT, type ExitCode } from "../system/trouble.ts";
import { pauseBoard } from "../tick/actions/pause.ts";
import { say } from "./print.ts";
import { openProject } from "./project.ts";

export default async function pause(): Promise<ExitCode> {
  const { repository, settings } = await openProject();
  say(pauseBoard({ repository, place: boardPlace(repository, settings) }));
  return EXIT.fine;
}
