// New code with new tests: no new failure.

import { subtract } from "../diff/change.ts";
import type { Rung } from "../settings/schema.ts";
import { clip, tail } from "../system/text.ts";
import { runLadder } from "../workers/dispatch.ts";
import { type Baseline, baselinesFor, requireSetUp } from "./baseline.ts";
import { type Comparing, compareRuns, filesOf, type Passed, runAt, runBaseAgain, turnedGreen } from "./climb-state.ts";
import { compare } from "./compare.ts";
import { emptiedFiles } from "./early-exit.ts";
import { refuseEarlyExits } from "./exits.ts";
import { among, byId, labelsOf, saidOf } from "./failures.ts";
import { lackingIgnored } from "./ignored.ts";
import type { Comparison, Failure, Reading } from "./reading.ts";
import { cannotRun, isWhole, limitPassed, wentAsFar } from "./runs.ts";
import { notWatching } from "./unloaded.ts";
import type { Refusal } from "./verdict.ts";

export interface Climb {
  passed: Passed[];
  /** The rung that stopped it. */
  stopped?: { rung: Rung; sentence: string; refusal: Refusal };
}

/** Stops at the first rung that fails. It may throw `Unprepared`, for the change. */
export async function climb(gate: Comparing, rungs: readonly Rung[]): Promise<Climb> {
  const { context, cache, change } = gate;
  const baselines = await baselinesFor(context, cache, gate.base, rungs);
  // All or none: a rung may need what the one before it left in the worktree.
  const recalled = rungs.flatMap((rung) => cache.recall(change.tree, rung) ?? []);
  const pending = recalled.length === rungs.length ? recalled : [];
  const passed: Passed[] = [];
  for (const [index, baseline] of baselines.entries()) {
    const { rung } = baseline;
    if (pending.length === 0) {
      const steps = baselines.slice(index).map((one) => ({ rung: one.rung, baseline: one.reading }));
      const job = { commit: change.commit, title: "with the change", steps, renames: [...gate.renames] };
      pending.push(...(await runLadder(context, job)));
    }
    const reading = pending.shift();
    if (!reading) throw new Error(`The ladder gave no reading for ${rung.name}`);
    await requireSetUp(context, cache, gate.base, baseline, reading).catch((error: unknown) => {
      cache.forget(change.tree, rung);
      throw error;
    });
    const first = measured(gate, rung, baseline.reading, reading);
    if (first.comparison.outcome === "passed") cache.keep(change.tree, rung, reading);
    const settled = first.comparison.outcome === "failed" ? await doubt(gate, first, baseline) : first;
    const last = await refuseEarlyExits(gate, settled);
    if (last.comparison.outcome !== "passed") {
      // The person is about to mend something, and their retry must see it.
      if (last.comparison.outcome === "incomparable") cache.forget(gate.base.tree, rung);
      return { passed, stopped: { rung, sentence: last.comparison.sentence, refusal: refusalOf(last) } };
    }
    gate.reservations.push(...last.comparison.reservations.map((sentence) => `${rung.name}: ${sentence}`));
    const unwatched = rung.tests ? notWatching(last.reading) : undefined;
    if (unwatched) gate.notes.push(`${rung.name}: ${unwatched}`);
    const lacking = rung.tests ? await lackingIgnored(context.repository, last.reading) : undefined;
    if (lacking) gate.reservations.push(`${rung.name}: ${lacking}`);
    passed.push(last);
  }
  return { passed };
}

function measured(gate: Comparing, rung: Rung, baseline: Reading, reading: Reading): Passed {
  const options = { tests: rung.tests, renames: gate.renames, emptied: emptiedFiles(gate.files) };
  return { rung, baseline, reading, comparison: compare(baseline, reading, options) };
}

const isTest = ({ kind }: Failure): boolean => kind === "test";

/** Only the work's own failure is a strike, so a failure must repeat, and must not happen at base too. */
async function doubt(gate: Comparing, first: Passed, { recalled }: Baseline): Promise<Passed> {
  const { introduced } = first.comparison;
  const missingTool = !first.reading.timedOut && cannotRun(first.reading) !== undefined;
  const certain = introduced.length > 0 && introduced.every(({ kind }) => kind === "diagnostic") && !missingTool;
  if (certain || first.reading.timedOut || limitPassed(first.reading)) return first;
  const second = await rerun(gate, first);
  if (second.comparison.outcome !== "failed") return second;
  const third = recalled ? await recheckBase(gate, second) : second;
  const left = third.comparison.introduced;
  if (third.comparison.outcome !== "failed" || !onlyTestsFailed(third)) return third;
  const own = left.filter((failure) => !gate.flaky.has(first.rung, failure));
  if (own.length > 0) return { ...third, comparison: { ...third.comparison, introduced: own } };
  gate.reservations.push(
    `${first.rung.name}: ${saidOf(left, "is", "are")} flaky without the change, but failed both times with it`,
  );
  return excused(third);
}

/** The run is whole, and nothing is wrong with it but that some tests failed. */
function onlyTestsFailed({ baseline, reading, comparison: { introduced } }: Passed): boolean {
  return introduced.length > 0 && introduced.every(isTest) && isWhole(reading) && wentAsFar(reading, baseline);
}

function excused(run: Passed): Passed {
  const sentence = "no new failure but for flaky tests";
  return { ...run, comparison: { ...run.comparison, outcome: "passed", sentence, introduced: [] } };
}

async function rerun(gate: Comparing, first: Passed): Promise<Passed> {
  const { rung, baseline, comparison } = first;
  const files = onlyTestsFailed(first) ? filesOf(comparison.introduced) : [];
  const at = { commit: gate.change.commit, title: "again with the change" };
  const some = await runAt(gate, at, rung, files, first.reading);
  // A quick run can confirm a failure but not clear one: it may skip the test, or leave out the file that breaks it.
  const repeats = among(comparison.introduced, some.reading.failures).length === comparison.introduced.length;
  const { reading, quick } =
    some.quick === undefined || repeats ? some : await runAt(gate, at, rung, [], first.reading);
  const second = measured(gate, rung, baseline, reading);
  const again = second.comparison.introduced;
  if (quick === undefined && second.comparison.outcome === "passed") {
    noteFlakes(gate, rung, comparison.introduced, comparison.sentence);
    return second;
  }
  if (!onlyTestsFailed(first)) return first;
  if (quick === undefined && onlyTestsFailed(second) && tookTurns(rung, first, second)) {
    noteFlakes(gate, rung, [...comparison.introduced, ...again], comparison.sentence);
    return excused(first);
  }
  const lasting = subtract(comparison.introduced, subtract(comparison.introduced, again, byId), byId);
  const repeated = lasting.length > 0 && lasting.length === again.length;
  return repeated ? { ...first, comparison: { ...comparison, introduced: lasting } } : first;
}

/** Each run's new failures passed in the other. */
function tookTurns(rung: Rung, one: Passed, other: Passed): boolean {
  const passIn = (failed: Passed, run: Passed): boolean =>
    subtract(failed.comparison.introduced, turnedGreen(rung, failed.reading, run), byId).length === 0;
  return passIn(one, other) && passIn(other, one);
}

function noteFlakes(gate: Comparing, rung: Rung, failures: readonly Failure[], sentence: string): void {
  const known = failures.filter((failure) => gate.flaky.has(rung, failure));
  const unknown = failures.filter((failure) => !known.includes(failure));
  if (known.length > 0)
    gate.notes.push(
      `${rung.name}: ${saidOf(known, "failed once, and is", "failed once, and are")} flaky without the change too`,
    );
  if (unknown.length > 0 || known.length === 0) {
    const why = unknown.length > 0 ? "" : ` (at first, ${sentence})`;
    gate.reservations.push(`${rung.name}: ${labelsOf(unknown) || "it"} failed, then passed when run again${why}`);
  }
}

/** A cached baseline may be green by accident, or from before the machine broke. */
async function recheckBase(gate: Comparing, failed: Passed): Promise<Passed> {
  const { rung, baseline, comparison } = failed;
  const added = new Set(gate.files.flatMap(({ before, after }) => (before ? [] : after?.path)));
  const { introduced } = comparison;
  // A failure in a new file stands, whatever the base does now.
  if (introduced.some(({ file }) => file !== undefined && added.has(file))) return failed;
  const files = onlyTestsFailed(failed) ? filesOf(introduced) : [];
  const fresh = await runBaseAgain(gate, rung, files, baseline);
  const atBase = compareRuns(rung, baseline, fresh.reading).introduced;
  if (atBase.length === 0 && fresh.quick !== undefined) return failed;
  gate.flaky.remember(rung, atBase);
  if (atBase.length > 0)
    gate.notes.push(`${rung.name}: ${labelsOf(atBase)} passed at base before, and failed there now`);
  const whole = fresh.quick === undefined ? fresh : await runBaseAgain(gate, rung, [], baseline);
  const now = measured(gate, rung, whole.reading, failed.reading);
  if (now.comparison.outcome !== "failed") return now;
  // What the rerun cleared stays cleared.
  const lasting = among(now.comparison.introduced, introduced);
  return lasting.length > 0 ? { ...now, comparison: { ...now.comparison, introduced: lasting } } : now;
}

const MOST_FAILURES = 20;
const DETAILS_CHARACTERS = 12_000;

function refusalOf({ rung, reading, comparison }: Passed): Refusal {
  const { introduced, sentence, outcome } = comparison;
  const told = introduced.some(({ detail }) => detail !== "");
  const details = [
    ...(introduced.length > 0 ? described(introduced) : [sentence]),
    ...(told ? [] : [tail(reading.lastOutput, 3000)]),
  ];
  return {
    summary: summaryOf(rung, comparison),
    details: [`$ ${rung.run}`, ...details].join("\n\n"),
    repairable: outcome === "failed",
  };
}

function summaryOf({ name }: Rung, { sentence, introduced }: Comparison): string {
  const unnamed = introduced.slice(0, 3).some(({ label }) => !sentence.includes(label));
  return unnamed ? `${name}: ${sentence}. Among them: ${labelsOf(introduced)}` : `${name}: ${sentence}`;
}

function described(failures: readonly Failure[]): string[] {
  const shown = failures.slice(0, MOST_FAILURES);
  const each = Math.floor(DETAILS_CHARACTERS / shown.length);
  const rest = failures.slice(MOST_FAILURES);
  return [
    ...shown.map(({ label, detail }) => clip(`${label}\n${detail}`.trim(), each)),
    ...(rest.length > 0 ? [clip(`And ${rest.length} more: ${labelsOf(rest)}`, 2000)] : []),
  ];
}
