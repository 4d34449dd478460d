import { FOLDERS, folderNamed } from "../board/folders.ts";
import { reasonFor } from "../board/reason.ts";
import { isRework, type Task } from "../board/task.ts";
import { commandFor } from "../stages/receipt.ts";
import { EXIT, type ExitCode, Trouble } from "../system/trouble.ts";
import { changeByHand, openTask } from "./named-task.ts";
import { inert, say } from "./print.ts";

/** Where a task has ended up, and what happens to it there. */
export function describePlace(task: Task): string {
  const next: Partial<Record<Task["folder"], string>> = {
    "1-outstanding": isRework(task)
      ? "The loop will rework it on its branch."
      : "The loop will take it up, with fresh attempts.",
    "2-branched": "The loop will put its branch through the gates.",
    "3-checking": "The loop will put its branch through the gates.",
    "5-in-review": `\`${commandFor("approve", task.id)}\` merges it.`,
    "7-blocked": reasonFor(task, {}),
  };
  return inert(`${task.id} is in ${task.folder}. ${next[task.folder] ?? ""}`.trim());
}

export default async function move(id: string, name: string): Promise<ExitCode> {
  const folder = folderNamed(name);
  if (!folder)
    throw new Trouble(`There is no folder "${name}".`, `Choose from ${FOLDERS.join(", ")}, by name or by number.`);
  const { engine, task } = await openTask(id);
  say(describePlace(changeByHand(engine, task, folder)));
  return EXIT.fine;
}
