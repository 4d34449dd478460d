import { pauseBoard } from "../engine/actions/pause.ts";
import { openBoards } from "./open-board.ts";
import { say } from "./print.ts";

export default async function pause(): Promise<void> {
  say(pauseBoard(await openBoards()));
}
