import { resumeBoard } from "../engine/actions/pause.ts";
import { EXIT, type ExitCode } from "../system/errors.ts";
import { openBoards } from "./open-board.ts";
import { say } from "./print.ts";

export default async function resume(): Promise<ExitCode> {
  say(await resumeBoard(await openBoards()));
  return EXIT.fine;
}
