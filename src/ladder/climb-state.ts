import type { JobContext } from "../jobs/job.ts";
import type { Rung } from "../settings/schema.ts";
import { runLadder } from "../workers/dispatch.ts";
import { requireRunnable, runAtBase } from "./baseline.ts";
import { compare } from "./compare.ts";
import type { FlakyTests } from "./flaky.ts";
import type { ReadingCache } from "./job/cache.ts";
import type { LadderJob } from "./job/run.ts";
import type { Diff } from "./read-diff.ts";
import type { Comparison, Failure, Reading } from "./reading.ts";
import { canStandIn, quickCommand } from "./runs.ts";

/** One change on its way through the gate, and what has been said of it so far. */
export interface Comparing extends Diff {
  context: JobContext;
  cache: ReadingCache;
  flaky: FlakyTests;
  renames: ReadonlyMap<string, string>;
  notes: string[];
  reservations: string[];
}

/** A rung that the change passed. */
export interface Passed {
  rung: Rung;
  baseline: Reading;
  reading: Reading;
  comparison: Comparison;
}

export interface Run {
  reading: Reading;
  /** The files that the rung's `only` was given, where that stood in for it. */
  quick?: readonly string[];
}

export function compareRuns(
  { tests }: Rung,
  older: Reading,
  newer: Reading,
  renames: Comparing["renames"] = new Map(),
): Comparison {
  return compare(older, newer, { tests, renames });
}

/** What fails in one run and is shown to pass in another, where both had the same test files. */
export function turnedGreen(
  { tests }: Rung,
  red: Reading,
  green: Run | Passed,
  renames: Comparing["renames"] = new Map(),
): Failure[] {
  const sameTests = ("quick" in green && green.quick) || "all";
  const onlyOldFailures = "comparison" in green && green.comparison.outcome === "passed";
  return compare(red, green.reading, { tests, renames, sameTests, onlyOldFailures }).fixed;
}

/** What to give `only`. With none, or with one that is not known, the whole rung runs. */
export type Files = readonly (string | undefined)[];

export function filesOf(failures: readonly Failure[]): Files {
  return failures.map(({ file }) => file);
}

export type Place = Pick<LadderJob, "commit" | "title">;

/** Runs a rung on just these files where its `only` gives a reading that is like `full`, and otherwise whole. */
async function runSome(
  rung: Rung,
  files: Files,
  full: Reading,
  run: (quick?: string) => Promise<Reading[]>,
): Promise<Run> {
  const quick = quickCommand(rung.only, files);
  const [partial] = quick === undefined ? [] : await run(quick);
  if (partial && canStandIn(partial, full))
    return { reading: partial, quick: files.filter((file) => file !== undefined) };
  const [reading] = await run();
  if (!reading) throw new Error(`The ladder gave no reading for ${rung.name}`);
  return { reading };
}

export function runAt({ context }: Comparing, at: Place, rung: Rung, files: Files, full: Reading): Promise<Run> {
  return runSome(rung, files, full, (quick) => runLadder(context, { ...at, steps: [{ rung, quick }] }));
}

/** A fresh run of the old code. A whole one becomes the baseline, and shows whether the base can still run at all. */
export async function runBaseAgain(gate: Comparing, rung: Rung, files: Files, baseline: Reading): Promise<Run> {
  const { context, base, cache } = gate;
  const run = await runSome(rung, files, baseline, (quick) => runAtBase(context, base, [{ rung, quick }]));
  if (run.quick !== undefined) return run;
  cache.keep(base.tree, rung, run.reading);
  requireRunnable(context, base, rung, run.reading);
  return run;
}
