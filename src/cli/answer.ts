import { addAnswer, readAmbiguity } from "../board/ambiguity.ts";
import { openItems } from "../board/content.ts";
import { outline } from "../board/sections.ts";
import { commandFor } from "../stages/receipt.ts";
import { plural } from "../system/text.ts";
import { EXIT, type ExitCode, Trouble } from "../system/trouble.ts";
import { changeByHand, openTask, requireText } from "./named-task.ts";
import { inert, say } from "./print.ts";

export default async function answer(id: string, number: string, words: string[]): Promise<ExitCode> {
  const text = requireText(words.join(" "), "answer");
  const { engine, task } = await openTask(id);
  const open = openItems(task.content).map((item) => item.number);
  const after = changeByHand(engine, task, task.folder, (document) => {
    const item = readAmbiguity(outline(document.body)).find((one) => String(one.number) === number);
    if (item) return addAnswer(document, item, text);
    const next =
      open.length > 0
        ? `Its open ones are numbered ${open.join(", ")}: \`${commandFor("show", task.id)}\` lists them.`
        : "It has no open question.";
    throw new Trouble(`${task.id} has no question ${number}.`, next);
  });
  const left = openItems(after.content);
  if (left.length > 0)
    say(
      inert(`${after.id} still has ${plural(left.length, "open question")}. ${left[0]?.number}: ${left[0]?.question}`),
    );
  else if (after.folder === "7-blocked")
    say(inert(`Answered. It stays blocked until \`${commandFor("move", after.id, "1")}\`.`));
  else say(inert(`Answered. ${after.id} is in ${after.folder}.`));
  return EXIT.fine;
}
