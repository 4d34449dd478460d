import { FOLDERS, folderNamed } from "../board/folders.ts";
import { EXIT, type ExitCode, Trouble } from "../system/trouble.ts";
import { moveTask } from "../tick/actions/move.ts";
import { openTask } from "./named-task.ts";
import { inert, say } from "./print.ts";

export default async function move(id: string, name: string): Promise<ExitCode> {
  const folder = folderNamed(name);
  if (!folder)
    throw new Trouble(`There is no folder "${name}".`, `Choose from ${FOLDERS.join(", ")}, by name or by number.`);
  const { engine, task } = await openTask(id);
  say(inert(moveTask(engine, task, folder)));
  return EXIT.fine;
}
