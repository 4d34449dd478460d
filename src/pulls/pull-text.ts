// The words of the loop's own pull requests.

import type { VerdictRecord } from "../board/run.ts";
import { inertBlock, inertLine } from "../board/sections.ts";
import { briefOf, type RecordedTask } from "../board/task.ts";
import { receiptMarkdown } from "../engine/receipt.ts";
import { withoutClosingWords } from "../forge/closing-words.ts";
import { clip, oneLine } from "../system/text.ts";
import type { ForgeContext } from "./context.ts";
import { OWN_COMMENT } from "./context.ts";
import { publicText } from "./publishing.ts";

/** GitHub refuses a body of over 65,536 characters, and people add to it. */
export const BODY_ROOM = 56_000;
const END = "<!-- end of foldloop's part -->";

/** A task's brief and receipt, in at most `room` characters. */
export function describeTask(task: RecordedTask, verdict: VerdictRecord, room: number, level = "##"): string {
  const receipt = clip(receiptMarkdown(verdict), Math.floor(room / 2));
  const brief = clip(inertBlock(briefOf(task).text), room - receipt.length - 100);
  return withoutClosingWords(`${level} Brief\n\n${brief}\n\n${level} Receipt\n\n${receipt}`);
}

/** A hidden mark, by which a pull request or a comment is found again after a crash. */
export function markOf(name: string): string {
  return `${OWN_COMMENT}: ${name} -->`;
}

/** Puts the loop's part into a body, and keeps what people have written around it. */
export function withOwnPart(body: string, mark: string, part: string): string {
  const marked = `${mark}\n${part}\n${END}`;
  const [from, to] = [body.indexOf(OWN_COMMENT), body.lastIndexOf(END)];
  if (from < 0 || to < from) return [body.trim(), marked].filter(Boolean).join("\n\n");
  return body.slice(0, from) + marked + body.slice(to + END.length);
}

/** The issue is asked first, so that a crash between the comment and its record never makes a second. */
export async function commentOnce(
  { engine, forge }: ForgeContext,
  number: number,
  name: string,
  text: string,
): Promise<void> {
  const mark = markOf(name);
  if ((await forge.issueComments(number)).some(({ body }) => body.startsWith(mark))) return;
  await forge.comment(number, `${mark}\n${await publicText(engine, text)}`);
}

/** An agent's words must not notify anyone, so an `@` is kept from being a mention. */
export const quietLine = (text: string): string => inertLine(oneLine(text)).replace(/(?<![\w`])@(?=\w)/g, "@\u200B");
