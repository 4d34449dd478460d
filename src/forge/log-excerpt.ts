// Cuts the log of an Actions job down to what explains its failure.
import { stripVTControlCharacters } from "node:util";
import { clip } from "../system/text.ts";

const LONGEST_LINE = 300;
const TIMESTAMP = /^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d) ?/;
/** As GitHub's runner writes them, and as Gitea's does. */
const STEP_START = /^((##\[group\]|::group::)Run |⭐ Run |Post job cleanup\.)/;
const STEP_END = /^\s*(✅\s+Success|❌\s+Failure) - /;
const STEP_FAILED = /^(##\[error\]|::error[ :]|\s*❌\s+Failure - )/;
const GROUP_START = /^(##\[group\]|::group::)/;
const GROUP_END = /^(##\[endgroup\]|::endgroup::)/;
const SIGN_OF_FAILURE =
  /\b(error|fail(ed|ure|ing|s)?|not ok|panic(ked)?|traceback|fatal)\b|\w(error|exception)\b|[✕✖✗×●]/i;
const PASSED = /^\s*(ok\b|[✓✔√]|PASS\b|--- PASS|=== RUN|# Subtest)|\bPASSED\b|\.\.\. ok$/;
const [LINES_BEFORE, LINES_AFTER] = [2, 14];

/** Without timestamps, colours, or what a progress bar has overwritten. */
export function plainLog(raw: string): string {
  return raw
    .split("\n")
    .map((line) => stripVTControlCharacters(line.replace(TIMESTAMP, "")).trimEnd().split("\r").at(-1) ?? "")
    .map((line) => line.replace(/[^\P{Cc}\t]/gu, ""))
    .join("\n");
}

/** Gitea's runner names the step that failed. */
export function failedStep(log: string): string | undefined {
  return /^[ \t]*❌ +Failure - (?:Main )?(.+)$/m.exec(log)?.[1];
}

function stepsOf(lines: readonly string[]): string[][] {
  const steps: string[][] = [[]];
  for (const line of lines) {
    if (STEP_START.test(line)) steps.push([]);
    steps.at(-1)?.push(line);
    if (STEP_END.test(line)) steps.push([]);
  }
  return steps;
}

/** A step opens with a group that repeats its script and lists its environment, which may hold secrets. */
function withoutPreamble(step: readonly string[]): readonly string[] {
  const [first = ""] = step;
  const end = STEP_START.test(first) && GROUP_START.test(first) ? step.findIndex((line) => GROUP_END.test(line)) : -1;
  return end < 0 ? step : [first, ...step.slice(end + 1)];
}

/** Fits the lines into `room`. It keeps the command, the last lines, and then the first failures with their context. */
function fitted(lines: readonly string[], room: number): string {
  const GAP = "…";
  const kept = new Set<number>();
  let left = room - 2 * (GAP.length + 1);
  const keep = (index: number, reserve = 0): boolean => {
    const line = lines[index];
    if (line === undefined || kept.has(index)) return true;
    const cost = line.length + 1 + (kept.has(index - 1) || kept.has(index + 1) ? 0 : GAP.length + 1);
    if (left - cost < reserve) return false;
    left -= cost;
    kept.add(index);
    return true;
  };
  const keepEnd = (reserve: number): void => {
    for (let index = lines.length - 1; index >= 0 && keep(index, reserve); index--);
  };
  keep(0);
  keepEnd(room * 0.7);
  for (const [index, line] of lines.entries()) {
    if (!SIGN_OF_FAILURE.test(line) || PASSED.test(line)) continue;
    if (!keep(index)) break;
    for (let near = index - LINES_BEFORE; near <= index + LINES_AFTER; near++) {
      if (!PASSED.test(lines[near] ?? "")) keep(near);
    }
  }
  keepEnd(0);
  return [...kept]
    .sort((one, other) => one - other)
    .map((index) => `${index === 0 || kept.has(index - 1) ? "" : `${GAP}\n`}${lines[index]}`)
    .join("\n");
}

/** The failed steps of a plain log, in at most `room` characters. Where no step is marked as failed, all count. */
export function logExcerpt(log: string, room: number): string {
  const steps = stepsOf(log.split("\n").map((line) => clip(line, LONGEST_LINE)));
  const failed = steps.filter((step) => step.some((line) => STEP_FAILED.test(line)));
  const lines = (failed.length > 0 ? failed : steps)
    .flatMap(withoutPreamble)
    .filter((line) => line.trim() !== "" && !GROUP_END.test(line))
    .map((line) => line.replace(GROUP_START, "").replace(/^##\[(error|warning)\]/, "$1: "));
  return fitted(lines, room);
}
