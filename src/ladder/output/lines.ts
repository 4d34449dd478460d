import { createReadStream } from "node:fs";
import { MAX_DOCUMENT } from "./limits.ts";

const MAX_LINE = 4000;

/** Calls back with each line of a file, cut to a bound, so that memory does not grow with the file or the line. */
export async function eachLine(file: string, take: (line: string, isCut: boolean) => void): Promise<void> {
  let pieces: Buffer[] = [];
  let size = 0;
  const keep = (piece: Buffer): void => {
    if (size <= MAX_DOCUMENT && piece.length > 0) pieces.push(piece);
    size += piece.length;
  };
  const emit = (): void => {
    const line = Buffer.concat(pieces).toString();
    const isCut = size > MAX_DOCUMENT;
    pieces = [];
    size = 0;
    take(line, isCut);
  };
  for await (const chunk of createReadStream(file) as AsyncIterable<Buffer>) {
    let from = 0;
    for (let end = chunk.indexOf(10); end >= 0; end = chunk.indexOf(10, from)) {
      if (size === 0) take(end === from ? "" : chunk.toString("utf8", from, end), false);
      else {
        keep(chunk.subarray(from, end));
        emit();
      }
      from = end + 1;
    }
    keep(chunk.subarray(from));
  }
  if (size > 0) emit();
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what is being removed
const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[()][A-Z0-9])/g;

/** A line as a terminal would leave it: no colour or links, and only what follows its last carriage return. */
export function plain(line: string): string {
  const text = (line.includes("\x1b") ? line.replace(ESCAPES, "") : line).trimEnd();
  return text.slice(text.lastIndexOf("\r") + 1).replace(/^\uFEFF/, "");
}

/** Text readers need only the start of a line. It is copied, since a slice would keep the whole line alive. */
export function shortened(line: string): string {
  return line.length <= MAX_LINE ? line : Buffer.from(line.slice(0, MAX_LINE)).toString();
}

const FLOOD = 1000;
const LOCATED = /[:(]\d/;
/** A tool's line for one test or one error has at least one of these. */
const MAY_BE_A_RESULT = /^\W|[:(<%]|\b(?:ok|test)\b|PASS|FAIL|ERROR/;

/**
 * Gives a filter that says which lines to skip: those of a loop that prints the same line for ever, with or without a
 * counter. Skipping them reads such output about seven times faster.
 */
export function floodFilter(): (line: string) => boolean {
  let previous = "";
  let same = 0;
  let alike = 0;
  return (line) => {
    same = line === previous ? same + 1 : 0;
    alike = same > 0 || differsOnlyInDigits(line, previous) ? alike + 1 : 0;
    previous = line;
    return (same > FLOOD && !LOCATED.test(line)) || (alike > FLOOD && !MAY_BE_A_RESULT.test(line));
  };
}

function differsOnlyInDigits(one: string, other: string): boolean {
  const isDigit = (code: number): boolean => code >= 48 && code <= 57;
  if (one.length !== other.length) return false;
  for (let at = 0; at < one.length; at++) {
    const mine = one.charCodeAt(at);
    const theirs = other.charCodeAt(at);
    if (mine !== theirs && !(isDigit(mine) && isDigit(theirs))) return false;
  }
  return true;
}
