// Decides whether a test that is red in two runs fails in the same way, by its message without what varies between
// runs.
import { oneLine } from "../../system/text.ts";
import { MAX_DETAIL } from "../readers/reader.ts";
import type { AlteredFailure, Failure } from "../reading.ts";

/** Stack frames, excerpts of source and positions, which all move when code is edited. */
const NOT_THE_MESSAGE = [
  /^\s*at:? .*(?::\d+|<anonymous>|\((?:native|index \d+|Unknown Source|Native Method)\))/,
  /^\s*(?:❯ |location: |File ".*", line \d|\.\.\. \d+ (?:more|lines matching))/,
  /^[\s>\d]*\|/,
  /^\s*(?:\d+: +\S+::|\d+: +rust_|note: .*RUST_BACKTRACE|stack backtrace:)/,
  /^[\s{}⎯^~]*$/,
];

/** Values that are new in each run. Whatever else varies shows when the test is run again. */
const VARYING: [RegExp, string][] = [
  [/\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/gi, "<id>"],
  [/\b(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?/g, "<time>"],
  [/\b1\d{9}(?:\d{3}){0,3}(?:\.\d+)?\b/g, "<time>"],
  [/(?<![\w.])(?:\/private)?\/(?:tmp|var\/folders|var\/tmp|home|root|Users)\/[^\s'"`:,)\]]*/g, "<path>"],
  [/(\.[A-Za-z]\w*)(?:(?::\d+){1,2}\b|\(\d+,\d+\))/g, "$1"],
  [/(\blocalhost|\b\d{1,3}(?:\.\d{1,3}){3}|::1?\]?):\d{2,5}\b/g, "$1:<port>"],
  [/\b(port|pid|process|thread|goroutine|seed|lines?|columns?)(\W{1,3})\d+/gi, "$1$2<n>"],
  [/\b(?:\d+[hm])*\d+(?:\.\d+)? ?(?:ns|µs|us|ms|s|secs?|seconds?|milliseconds?)\b/g, "<duration>"],
  [/\b0x[0-9a-f]{6,}\b|\b(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{8,}\b/gi, "<id>"],
];

/** The lines that say what went wrong. Each rule is for the shape of one family of runners. */
function messageLines({ kind, detail }: Failure): string[] {
  const text = detail.replace(/^( *)stack: .*(?:\n(?:\1 .*|$))*/gm, "");
  const lines = text.split("\n").filter((line) => !NOT_THE_MESSAGE.some((pattern) => pattern.test(line)));
  const pytest = lines.filter((line) => line.startsWith("E   "));
  if (pytest.length > 0) return pytest.map((line) => line.slice(4));
  // The detail of an error outside any test is whatever the file printed, so only the error's own line counts.
  if (kind !== "test") return lines.filter((line) => /(?:Error|Exception)\b.*: |Cannot find /.test(line)).slice(0, 1);
  const panic = lines.findIndex((line) => /^thread '.*panicked at /.test(line));
  return panic < 0 ? lines : [lines[panic]?.replace(/^.*?panicked at (?:\S+:$)?/, "") ?? "", ...lines.slice(panic + 1)];
}

/** `paths` are those that the failure's file has had, so that a move is no difference. */
function stableMessage(failure: Failure, paths: readonly string[]): string {
  const message = paths.reduce((text, file) => text.replaceAll(file, "<file>.ext"), messageLines(failure).join("\n"));
  return VARYING.reduce((text, [pattern, mask]) => text.replace(pattern, mask), message)
    .replace(/\s+/g, " ")
    .trim();
}

function pathsOf(failures: readonly Failure[]): string[] {
  const files = [...new Set(failures.flatMap(({ file }) => file ?? []))];
  return [...files, ...files.map((file) => file.slice(file.lastIndexOf("/") + 1))].filter((file) => file.includes("."));
}

const isCut = ({ detail }: Failure): boolean => detail.endsWith("…") || detail.length >= MAX_DETAIL - 10;
/** A cut may fall inside a value that would have been masked. */
const CUT_MARGIN = 80;

export function areAlike(one: Failure, other: Failure): boolean {
  if (one.detail === other.detail) return true;
  const paths = pathsOf([one, other]);
  const [mine, theirs] = [stableMessage(one, paths), stableMessage(other, paths)];
  if (mine === "" || theirs === "") return true;
  const start = (failure: Failure, stable: string): number =>
    isCut(failure) ? Math.max(stable.length - CUT_MARGIN, stable.length >> 1) : Number.POSITIVE_INFINITY;
  const length = Math.min(start(one, mine), start(other, theirs));
  return mine.slice(0, length) === theirs.slice(0, length);
}

const MAX_SAME_NAME = 100;

/**
 * The failures whose message changed. Diagnostics are left out, since their message is part of their identity. Tests
 * that share a name may have been paired either way, so each is compared with all of that name.
 */
export function alteredAmong(pairs: readonly [Failure, Failure][], atBase: readonly Failure[]): AlteredFailure[] {
  const differing = pairs.filter(([before, after]) => after.kind !== "diagnostic" && !areAlike(before, after));
  const sameName = new Map(differing.map(([{ id }]): [string, Failure[]] => [id, []]));
  for (const failure of atBase) {
    const known = sameName.get(failure.id);
    if (known && known.length < MAX_SAME_NAME) known.push(failure);
  }
  return differing
    .filter(([{ id }, after]) => !sameName.get(id)?.some((before) => areAlike(before, after)))
    .map(([before, after]) => ({ before, after }));
}

/** Whether a difference is more than chance, given what a second run of each side said. */
export function staysAltered(first: AlteredFailure, second: Partial<AlteredFailure>): boolean {
  const { before = first.before, after = first.after } = second;
  if (areAlike(before, first.after) || areAlike(first.before, after) || areAlike(before, after)) return false;
  if (areAlike(before, first.before) && areAlike(after, first.after)) return true;

  // Some of the message is random, so only words that one side always has and the other never has can tell.
  const paths = pathsOf([first.before, first.after]);
  const words = (failure: Failure): Set<string> => new Set(stableMessage(failure, paths).match(/[\p{L}\p{N}_]+/gu));
  const [old, now] = [[first.before, before].map(words), [first.after, after].map(words)];
  const own = (side: Set<string>[], other: Set<string>[]): string[] =>
    [...(side[0] ?? [])].filter((word) => side.every((run) => run.has(word)) && !other.some((run) => run.has(word)));
  const [lost, gained] = [own(old, now), own(now, old)];
  // A small random number may come twice by chance.
  return (lost.length > 0 && gained.length > 0) || [...lost, ...gained].some((word) => !/\d/.test(word));
}

/** Both messages, from a little before they begin to differ. */
export function describeAltered({ before, after }: AlteredFailure): string {
  const paths = pathsOf([before, after]);
  const [old = "", now = ""] = [before, after].map((failure) =>
    stableMessage(failure, paths)
      .replace(/^error: (?:\|- )?/, "")
      .replaceAll("<file>.ext", failure.file ?? ""),
  );
  let shared = 0;
  while (shared < old.length && old[shared] === now[shared]) shared++;
  const from = shared > 80 ? old.lastIndexOf(" ", shared - 40) + 1 : 0;
  const excerpt = (text: string): string => `${from > 0 ? "…" : ""}${oneLine(text.slice(from), 120)}`;
  return `at base: ${excerpt(old)}; now: ${excerpt(now)}`;
}
