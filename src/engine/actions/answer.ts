import { addAnswer, type Item, readAmbiguity } from "../../board/ambiguity.ts";
import { openItems } from "../../board/content.ts";
import { outline } from "../../board/sections.ts";
import { isIn } from "../../board/state.ts";
import type { Task } from "../../board/task.ts";
import { EXIT, ExpectedError } from "../../system/errors.ts";
import { hash, plural } from "../../system/text.ts";
import type { Engine } from "../engine.ts";
import { commandFor } from "../receipt.ts";
import { changeByHand, requireText } from "./task.ts";

/** It changes with a question's words, its options and its being answered, and not with its number. */
export function questionStamp({ question, details, open }: Item): string {
  return hash(question, details, open);
}

/** Answers question `number`. With `seen`, only if that question still has this stamp. */
export function answerTask(engine: Engine, task: Task, number: string, typed: string, seen?: string): string {
  const text = requireText(typed, "answer");
  const open = openItems(task.content).map((item) => item.number);
  const after = changeByHand(engine, task, task.folder, (document) => {
    const item = readAmbiguity(outline(document.body)).find((one) => String(one.number) === number);
    if (seen !== undefined && seen !== (item && questionStamp(item))) {
      const cause = `Question ${number} of ${task.id} has been changed or answered since you saw it.`;
      throw new ExpectedError(cause, "Your answer was not saved.", EXIT.refused);
    }
    if (item) return addAnswer(document, item, text);
    const next =
      open.length > 0
        ? `Its open ones are numbered ${open.join(", ")}: \`${commandFor("show", task.id)}\` lists them.`
        : "It has no open question.";
    throw new ExpectedError(`${task.id} has no question ${number}.`, next);
  });
  const left = openItems(after.content);
  if (left.length > 0)
    return `${after.id} still has ${plural(left.length, "open question")}. ${left[0]?.number}: ${left[0]?.question}`;
  if (isIn(after, "blocked")) return `Answered. It stays blocked until \`${commandFor("move", after.id, "1")}\`.`;
  return `Answered. ${after.id} is in ${after.folder}.`;
}
