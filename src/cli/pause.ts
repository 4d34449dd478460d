import { EXIT, type ExitCode } from "../system/trouble.ts";
import { pauseBoard } from "../tick/actions/pause.ts";
import { openBoards } from "./open-board.ts";
import { say } from "./print.ts";

export default async function pause(): Promise<ExitCode> {
  say(pauseBoard(await openBoards()));
  return EXIT.fine;
}
