import { openItems } from "../board/content.ts";
import { CLOSED, HANDED_OVER, isIn, WITH_LOOP } from "../board/state.ts";
import { requireText, withRecord } from "../engine/actions/task.ts";
import { accept as acceptWork } from "../engine/attempts/by-hand.ts";
import { commandFor } from "../engine/receipt.ts";
import { standingOf } from "../engine/status/view.ts";
import { ExpectedError } from "../system/errors.ts";
import { openTask } from "./named-task.ts";
import { inert, say } from "./print.ts";

export default async function accept(id: string, words: string[]): Promise<void> {
  const reason = requireText(words.join(" "), "reason");
  const { engine, view, task } = await openTask(id);
  const [question] = openItems(task.content);
  if (question) {
    throw new ExpectedError(
      `${task.id} has an open question: ${question.question}`,
      `Answer it first: ${commandFor("answer", task.id, `${question.number} "your answer"`)}`,
    );
  }
  if (isIn(task, ...WITH_LOOP, ...CLOSED)) {
    throw new ExpectedError(
      `${task.id} is in ${task.folder}, so there is no refusal to overrule.`,
      "`accept` is for a task that a gate has blocked, or whose verdict has lapsed.",
    );
  }
  if (isIn(task, ...HANDED_OVER) && standingOf(view, task).verdict) {
    throw new ExpectedError(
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
}
