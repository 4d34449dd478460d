import { resumeBoard } from "../engine/actions/pause.ts";
import { openBoards } from "./open-board.ts";
import { say } from "./print.ts";

export default async function resume(): Promise<void> {
  say(await resumeBoard(await openBoards()));
}
