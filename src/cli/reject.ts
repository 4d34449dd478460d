import { addToSection } from "../board/sections.ts";
import { localTime } from "../system/text.ts";
import { EXIT, type ExitCode } from "../system/trouble.ts";
import { describePlace } from "./move.ts";
import { changeByHand, openTask, requireText } from "./named-task.ts";
import { say } from "./print.ts";

export default async function reject(id: string, words: string[]): Promise<ExitCode> {
  const lines = requireText(words.join(" "), "feedback").split(/\r\n|\r|\n/);
  const { engine, task } = await openTask(id);
  // The time makes the same words new when they are said twice, and the quote keeps a pasted heading from being a section.
  const entry = [
    `- ${localTime(Date.now())}:${String(new Date().getSeconds()).padStart(2, "0")}: ${lines[0]}`,
    ...lines.slice(1).map((line) => `  > ${line}`.trimEnd()),
  ].join("\n");
  say(
    describePlace(changeByHand(engine, task, "1-outstanding", (document) => addToSection(document, "Feedback", entry))),
  );
  return EXIT.fine;
}
