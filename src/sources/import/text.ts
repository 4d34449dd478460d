import { addQuestions } from "../../board/ambiguity.ts";
import { documentText, openDocument } from "../../board/document.ts";
import { inertBlock, inertLine } from "../../board/sections.ts";
import { hash, oneLine } from "../../system/text.ts";
import { type Entry, type Source, wordsOf } from "./source.ts";

/** It changes when an entry is reworded, and not when it is ticked. */
export function hashOf({ title, parts, priority }: Entry): string {
  return hash(wordsOf([title, ...parts.map(({ text }) => text)].join("\n")), priority || "").slice(0, 10);
}

/** What follows `## What`. No heading, fence, comment or embed of the source's takes effect in it. */
export function bodyOf(source: Source, entry: Entry, questions: readonly string[]): string {
  const parts = entry.parts
    .filter(({ text }) => text.trim())
    .map(({ label, text }) => (label ? `${inertLine(`**${oneLine(label, 200)}**`)}\n\n` : "") + inertBlock(text));
  const isOpened = entry.parts.some(({ label, text }) => !label && text.trim());
  const origin = inertLine(`Imported from ${source.name}${entry.label && `, ${oneLine(entry.label)}`}.`);
  const what = [...(isOpened ? [] : [inertBlock(entry.title)]), ...parts, origin].join("\n\n");
  if (questions.length === 0) return what;
  const asked = questions.map((question) => ({ question, options: [] }));
  return `${what}\n\n${documentText(addQuestions(openDocument(""), asked)).trimEnd()}`;
}
