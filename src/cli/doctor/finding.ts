import type { Finding } from "../../engine/status/finding.ts";
import { inert, paint, say } from "../print.ts";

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
