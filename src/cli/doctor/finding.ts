import { asExpectedError } from "../../system/errors.ts";
import { inert, paint, say } from "../print.ts";

/** One line of a checklist. `failed` stops the loop from working; with `warning` it works, but less well. */
export interface Finding {
  level: "fine" | "skipped" | "warning" | "failed";
  topic: string;
  text: string;
  next?: string;
}

export const fine = (topic: string, text: string): Finding => ({ level: "fine", topic, text });
export const skipped = (topic: string, text: string): Finding => ({ level: "skipped", topic, text });
export const warning = (topic: string, text: string, next?: string): Finding => ({
  level: "warning",
  topic,
  text,
  next,
});
export const failed = (topic: string, text: string, next: string): Finding => ({ level: "failed", topic, text, next });

/** Expected trouble as a finding. Anything else is thrown on. */
export function failedWith(topic: string, error: unknown): Finding {
  const trouble = asExpectedError(error);
  if (!trouble) throw error;
  return failed(topic, trouble.message, trouble.next);
}

const MARKS = {
  fine: ["green", "✓"],
  skipped: ["dim", "-"],
  warning: ["yellow", "!"],
  failed: ["red", "✗"],
} as const;
const TOPIC_WIDTH = 10;
const INDENT = " ".repeat(TOPIC_WIDTH + 3);

export function printFinding({ level, topic, text, next }: Finding): void {
  const [style, mark] = MARKS[level];
  const indented = (lines: string): string => inert(lines).replaceAll("\n", `\n${INDENT}`);
  say(`${paint(style, mark)} ${paint("bold", topic.padEnd(TOPIC_WIDTH))} ${indented(text)}`);
  if (next) say(`${INDENT}${paint("cyan", `→ ${indented(next)}`)}`);
}
