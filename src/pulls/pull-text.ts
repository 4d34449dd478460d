// The words of the loop's own pull requests.
import type { VerdictRecord } from "../board/run.ts";
import { inertBlock } from "../board/sections.ts";
import { briefOf, type RecordedTask } from "../board/task.ts";
import { portableReceipt } from "../engine/receipt.ts";
import { withoutClosingWords } from "../forge/closing-words.ts";
import { clip } from "../system/text.ts";
import { OWN_COMMENT } from "./team.ts";

/** GitHub refuses a body of over 65,536 characters, and people add to it. */
export const BODY_ROOM = 56_000;
const END = "<!-- end of foldloop's part -->";

/** A task's brief and receipt, in at most `room` characters. */
export function describeTask(task: RecordedTask, ruling: VerdictRecord, room: number, level = "##"): string {
  const receipt = clip(portableReceipt(ruling), Math.floor(room / 2));
  const brief = clip(inertBlock(briefOf(task).text), room - receipt.length - 100);
  return withoutClosingWords(`${level} Brief\n\n${brief}\n\n${level} Receipt\n\n${receipt}`);
}

/** By this a pull request is found again after a crash. */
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
