import { openItems } from "../board/content.ts";
import { isClosed, isHandedOver, isInLoopsCourt } from "../board/folders.ts";
import { accept as acceptWork } from "../stages/by-hand.ts";
import { commandFor } from "../stages/receipt.ts";
import { EXIT, type ExitCode, Trouble } from "../system/trouble.ts";
import { requireText, withRecord } from "../tick/actions/task.ts";
import { standingOf } from "../tick/view.ts";
import { openTask } from "./named-task.ts";
import { inert, say } from "./print.ts";

export default async function accept(id: string, words: string[]): Promise<ExitCode> {
  const reason = requireText(words.join(" "), "reason");
  const { engine, view, task } = await openTask(id);
  const [question] = openItems(task.content);
  if (question) {
    throw new Trouble(
      `${task.id} has an open question: ${question.question}`,
      `Answer it first: ${commandFor("answer", task.id, `${question.number} "your answer"`)}`,
    );
  }
  if (isInLoopsCourt(task.folder) || isClosed(task.folder)) {
    throw new Trouble(
      `${task.id} is in ${task.folder}, so there is no refusal to overrule.`,
      "`accept` is for a task that a gate has blocked, or whose verdict has lapsed.",
    );
  }
  if (isHandedOver(task.folder) && standingOf(view, task).ruling) {
    throw new Trouble(
      `${task.id} has passed its gates, so there is nothing to overrule.`,
      `To merge it: ${commandFor("approve", task.id)}`,
    );
  }
  await acceptWork(engine, withRecord(engine, task), reason);
  say(
    inert(
      `${task.id} is in 4-ready, with your reason as a reservation. To merge it: ${commandFor("approve", task.id)}`,
    ),
  );
  return EXIT.fine;
}
