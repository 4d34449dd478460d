import { EXIT, type ExitCode } from "../system/trouble.ts";
import { resumeBoard } from "../tick/actions/pause.ts";
import { openBoards } from "./open-board.ts";
import { say } from "./print.ts";

export default async function resume(): Promise<ExitCode> {
  say(resumeBoard(await openBoards()));
  return EXIT.fine;
}
