// What can be said of one run of a rung, before any comparison.

import { shellWord } from "../system/text.ts";
import { ran } from "./comparing/runners.ts";
import { labelsOf } from "./failures.ts";
import { OVER } from "./output/limits.ts";
import type { Gap, Reading, ToolResult } from "./reading.ts";

const MISSING_TOOL = [
  /Missing script:|could not determine executable to run|canceled due to missing packages/i,
  /^npm (error|ERR!) code (ENOENT|E404|ENOTFOUND|ENOTCACHED|EAI_AGAIN|ECONNREFUSED)/m,
  /ERR_PNPM_NO_SCRIPT|Command "[^"\n]+" not found|Couldn't find a script named|Script not found|Could not find task/,
  /^\S*python[\d.]*: (No module named|can't open file)|Failed to spawn:|^Command not found:/m,
  /^\S*sh: (line )?(\d+: )?(.+: (command )?not found|(cannot|Can't) open .+)$|: command not found$/m,
  /No rule to make target|no makefile found|\] Error 12[67]$|^error: no such (sub)?command|is not installed for the toolchain/m,
  /code: 'MODULE_NOT_FOUND',\s+requireStack: \[\]/,
];

export function limitPassed({ flooded, overLimit }: Reading): Gap | undefined {
  return flooded ? OVER.output : overLimit;
}

/** Why a run says nothing about the code, in words that follow "it". Undefined for a usable run. */
export function cannotRun(reading: Reading): string | undefined {
  const { exitCode, timedOut, testsRun, failures, lastOutput } = reading;
  if (timedOut) return "ran past its deadline";
  const limit = limitPassed(reading);
  if (limit) return limit.why;
  if (exitCode === undefined) return "was ended by a signal";
  if (exitCode === 0) return undefined;
  // Mocha's exit code is its count of failures, and a failing test may print anything.
  if (failures.some(({ kind }) => kind === "test")) return undefined;
  const missing =
    exitCode === 126 || exitCode === 127 || (!testsRun && MISSING_TOOL.some((sign) => sign.test(lastOutput)));
  return missing ? `needs a tool or script that is missing (it exited with ${exitCode})` : undefined;
}

/**
 * Whether a reading may be cached. One that the user could change by fixing their machine must be run again on a retry.
 */
export function isWorthKeeping(reading: Reading): boolean {
  const { exitCode, failures, testsRun, unmeasured, unexplained } = reading;
  if (cannotRun(reading) !== undefined || unmeasured || unexplained.length > 0) return false;
  return exitCode === 0 || failures.length > 0 || (testsRun === 0 && isWhole(reading));
}

/** Every tool reached its summary, and all that failed is named. */
export function isWhole({ parts, stopped, unmeasured, unexplained, overLimit }: Reading): boolean {
  const areNamed = parts.every(({ finished, gap, unlisted }) => finished && !gap && unlisted === 0);
  return areNamed && !overLimit && !stopped && !unmeasured && unexplained.length === 0;
}

/** Whether a run got at least as far as another. */
export function wentAsFar(run: Reading, other: Reading): boolean {
  return other.tools.every((tool) => run.tools.includes(tool)) && (run.testsRun ?? 0) >= (other.testsRun ?? 0);
}

/**
 * Whether a run of the rung's `only` ran something, and reported it in a form that can be compared with the full run's.
 */
export function canStandIn(quick: Reading, full: Reading): boolean {
  if (!isWorthKeeping(quick) || quick.parts.length === 0) return false;
  const ran = quick.failures.length > 0 || (quick.testsRun !== 0 && isWhole(quick));
  return ran && quick.parts.every(({ id }) => full.parts.some((part) => part.id === id));
}

const MAX_FILES = 200;

/** The rung's `only` for these files, or undefined where the whole rung must run. */
export function quickCommand(only: string | undefined, files: readonly (string | undefined)[]): string | undefined {
  const distinct = [...new Set(files)];
  // Runners take these as patterns, and would silently leave out a file whose name is not its own pattern.
  const plain = distinct.filter((file) => file !== undefined).filter((file) => !/[[\](){}*?+|^\\\n]/.test(file));
  if (only === undefined || plain.length === 0 || plain.length < distinct.length || plain.length > MAX_FILES) {
    return undefined;
  }
  const words = plain.map((file) => shellWord(/^[-@]/.test(file) ? `./${file}` : file)).join(" ");
  // Quotes around the placeholder would undo ours.
  return only.replace(/(["']?)\{files\}\1/g, () => words);
}

/** Why a run is not a pass, in words that follow "it". */
export function whyNotPassing(reading: Reading): string | undefined {
  if (reading.overLimit) return reading.overLimit.why;
  if (ranNothing(reading)) return "runs no test";
  if (reading.failures.length > 0) return `fails (${labelsOf(reading.failures)})`;
  if (isRed(reading)) return cannotRun(reading) ?? `exits with ${reading.exitCode}`;
  return isWhole(reading) ? undefined : "did not run to its end";
}

export function ranNothing(reading: Reading): boolean {
  const hollow = reading.parts.reduce((sum, part) => sum + part.hollow.length, 0);
  const isHollow = hollow > 0 && failureCount(reading) === 0 && (reading.testsRun ?? 0) <= hollow;
  return foundNoTests(reading) || isHollow || RAN_NOTHING.test(reading.lastOutput);
}

/** How some runners that have no reader say that they ran nothing. */
const RAN_NOTHING =
  /^Ran 0 tests|^Ran (\d+) tests?[^\n]*\n+OK \(skipped=\1\)|\[no tests to run\]$|^0 (examples|runs),/m;

export function isRed(reading: Reading): boolean {
  return reading.exitCode !== 0 || reading.timedOut;
}

export function failureCount(reading: Reading): number {
  return reading.parts.reduce((sum, part) => sum + part.unlisted, reading.failures.length);
}

/** A runner finished and found nothing to run. Some exit non-zero for that. */
export function foundNoTests(reading: Reading): boolean {
  const runners = reading.parts.filter((part) => part.tests);
  return runners.length > 0 && failureCount(reading) === 0 && runners.every((part) => part.finished && !ranTests(part));
}

export function ranTests(part: ToolResult): boolean {
  return part.counts ? ran(part.counts) > 0 : part.units.length > 0;
}
