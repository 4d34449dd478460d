// Format checks: prettier, black, isort, rustfmt, dprint, and the diffs of gofmt, shfmt and ruff.
// A file is one failure, however many of its lines are wrong.
import { MAX_FAILURES } from "../limits.ts";
import type { Named } from "../reading.ts";
import type { Desk, Finding, Reader, Sheet } from "./sheet.ts";

export const NOT_FORMATTED = "not formatted";

/** Biome and ruff have readers of their own, and their own words. */
export function isAboutFormat({ name }: Named): boolean {
  return name === NOT_FORMATTED || /^(?:format|unformatted): /.test(name);
}

const UNFORMATTED = [
  /^would reformat (.+)$/,
  /^ERROR: (.+) Imports are incorrectly sorted/,
  /^Diff in (.+?)(?::| at line )\d+:$/,
];
const UNPARSED = [
  /^\[error\] (.+?): \w*Error: /,
  /^error: cannot format (.+?): /,
  /^error: Failed to parse (.+?):\d+:\d+: /,
  /^Error formatting (.+?)\. Message: /,
];
/** Any program might print these, so they count only once prettier or dprint has shown itself. */
const PERHAPS = /^\[warn\] (.+\.\w+|\S*\w)$|^from (.+\.\w+):$/;
const CONFIRMS =
  /^Checking formatting\.\.\.$|^\[warn\] Code style issues |^Found \d+ not formatted file|^Had \d+ errors? formatting/;

function firstMatch(patterns: readonly RegExp[], text: string): string | undefined {
  for (const pattern of patterns) {
    const file = pattern.exec(text)?.[1];
    if (file !== undefined) return file;
  }
  return undefined;
}

/** A formatter's diff has one file on both sides, unlike git's or that of a test. */
function diffedFile(previous: string, text: string): string | undefined {
  if (!text.startsWith("+++ ") || !previous.startsWith("--- ")) return undefined;
  const [before, after] = [previous, text].map((line) =>
    line.slice(4).replace(/(?:\.orig|:before|:after)?(?:\t.*)?$/, ""),
  );
  return before === after && /\.\w+$/.test(after ?? "") ? after : undefined;
}

export function formatters(desk: Desk): Reader {
  let sheet: Sheet | undefined;
  let current: Finding | undefined;
  let previous = "";
  let isConfirmed = false;
  const waiting: string[] = [];
  const known = new Map<string, Finding>();
  const add = (printed: string, message: string, detail: string): void => {
    sheet ??= desk.open("format check", "diagnostics");
    const file = desk.path(printed);
    current = known.get(`${message} ${file}`) ?? sheet.diagnose(file, message, detail);
    if (sheet.overflow === 0) known.set(`${message} ${file}`, current);
  };
  return {
    line(text) {
      const unformatted = firstMatch(UNFORMATTED, text) ?? diffedFile(previous, text);
      const unparsed = firstMatch(UNPARSED, text);
      const [, warned, perhaps = warned] = PERHAPS.exec(text) ?? [];
      previous = text;
      isConfirmed ||= CONFIRMS.test(text);
      if (perhaps !== undefined && waiting.length <= MAX_FAILURES) waiting.push(perhaps);
      if (isConfirmed) for (const file of waiting.splice(0)) add(file, NOT_FORMATTED, "");
      if (unformatted !== undefined) add(unformatted, NOT_FORMATTED, "");
      else if (unparsed !== undefined) add(unparsed, "cannot be parsed", text);
      else if (/^(?:[ +]|-(?!-- )|@@ )/.test(text)) sheet?.note(current, text);
      else current = undefined;
      return (unformatted ?? unparsed) !== undefined;
    },
  };
}
