// Format checks: prettier, black, isort, rustfmt, dprint, and the diffs of gofmt, shfmt and ruff.
// A file is one failure, however many of its lines are wrong.
import { MAX_FAILURES } from "../output/limits.ts";
import type { TestName } from "../reading.ts";
import type { RawFailure, ReaderContext, ToolReader } from "./reader.ts";

export const NOT_FORMATTED = "not formatted";

/** Biome and ruff have their own readers, which name a format failure differently. */
export function isAboutFormat({ name }: TestName): boolean {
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
  return patterns.find((pattern) => pattern.test(text))?.exec(text)?.[1];
}

/** A formatter's diff has one file on both sides, unlike git's or that of a test. */
function diffedFile(previous: string, text: string): string | undefined {
  if (!text.startsWith("+++ ") || !previous.startsWith("--- ")) return undefined;
  const [before, after] = [previous, text].map((line) =>
    line.slice(4).replace(/(?:\.orig|:before|:after)?(?:\t.*)?$/, ""),
  );
  return before === after && /\.\w+$/.test(after ?? "") ? after : undefined;
}

export function formatters(context: ReaderContext): ToolReader {
  let current: RawFailure | undefined;
  let previous = "";
  let isConfirmed = false;
  const waiting: string[] = [];
  const known = new Map<string, RawFailure>();
  const add = (printed: string, message: string, detail: string): void => {
    const run = context.diagnostics("format check");
    const file = context.path(printed);
    current = known.get(`${message} ${file}`) ?? run.diagnose(file, message, detail);
    if (run.overflow === 0) known.set(`${message} ${file}`, current);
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
      else if (/^(?:[ +]|-(?!-- )|@@ )/.test(text)) current?.addDetail(text);
      else current = undefined;
      return (unformatted ?? unparsed) !== undefined;
    },
  };
}
