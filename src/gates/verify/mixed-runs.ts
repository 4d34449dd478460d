// Runs that mix the two sides of a change: the new tests on the old code, and the old tests on the new code.

import { listed, pathOf, renamesOf, subtract } from "../../diff/change.ts";
import { matcher } from "../../diff/test-files.ts";
import { SetupFailed } from "../../jobs/job.ts";
import { compare } from "../../ladder/compare.ts";
import { among, byId, labelsOf, labelsWithVerb } from "../../ladder/failures.ts";
import {
  addNote,
  addReservation,
  filesOf,
  type MeasureState,
  type QuickFiles,
  type QuickOrWholeRun,
  type RungResult,
  type RunTarget,
  runAt,
  runBaseAgain,
  turnedGreen,
} from "../../ladder/measure-state.ts";
import { commitWithFiles } from "../../ladder/read-diff.ts";
import type { Failure } from "../../ladder/reading.ts";
import { cannotRun } from "../../ladder/runs.ts";
import { oneLine } from "../../system/text.ts";
import { causeOnOldCode, describeProof, isUntouched, pointsAtTheCode, ranNoNewTest } from "./proof.ts";
import { editedTests, newTests, reversed, type SplitChange, type TestChange } from "./split-change.ts";

/**
 * The files to give `only`. There are none, so that the whole rung runs, if tests are inside a source file, or if a
 * helper or fixture changed, since any test may use that.
 */
function quickFiles({ rung }: RungResult, files: readonly TestChange[], side: "before" | "after"): string[] {
  if (files.some(({ role, how, inline }) => inline || (role !== "case" && how !== "added"))) return [];
  const paths = files.flatMap((file) => (file.role === "case" && file[side]?.path) || []);
  return rung.paths ? paths.filter(matcher(rung.paths)) : paths;
}

/** Where the mixed commit cannot be set up or run, this gives the reason in place of a run. */
async function runMixed(
  state: MeasureState,
  at: RunTarget,
  passed: RungResult,
  files: QuickFiles,
): Promise<QuickOrWholeRun | string> {
  try {
    const run = await runAt(state, at, passed.rung, files, passed.reading);
    const why = cannotRun(run.reading);
    return why === undefined ? run : `the run ${why}`;
  } catch (error) {
    if (error instanceof SetupFailed) return oneLine(error.message, 300);
    throw error;
  }
}

/** The sentence that says what proves the change, if anything does. */
export async function findProof(
  state: MeasureState,
  split: SplitChange,
  rungs: readonly RungResult[],
): Promise<string | undefined> {
  const applied = [...split.tests, ...split.carried];
  const needed = newTests(split).length > 0 || split.carried.length > 0;
  const commit = needed ? await commitWithFiles(state.context.repository, state.base.commit, applied) : undefined;
  const at = commit === undefined ? undefined : { commit, title: "on the old code with the new tests" };
  for (const passed of rungs) {
    const files = quickFiles(passed, newTests(split), "after");
    const run = at && newTests(split).length > 0 ? await runMixed(state, at, passed, files) : undefined;
    const failure = typeof run === "string" ? run : undefined;
    if (failure) addNote(state, passed.rung, `the new tests could not be tried on the old code: ${failure}`);
    const mixed = typeof run === "string" ? undefined : run;
    const proof =
      (mixed && (await byNewTests(state, split, passed, mixed))) ?? (await byOldTests(state, split, passed, at, mixed));
    if (proof !== undefined) return proof;
  }
  return undefined;
}

async function byNewTests(
  state: MeasureState,
  split: SplitChange,
  passed: RungResult,
  mixed: QuickOrWholeRun,
): Promise<string | undefined> {
  const { rung, baseline, reading } = passed;
  if (mixed.reading.failures.length === 0) return byExitCode(split, passed, mixed);
  const { introduced } = compare(baseline, mixed.reading, { tests: rung.tests, renames: renamesOf(split.tests) });
  const turned = among(introduced, turnedGreen(rung, mixed.reading, passed));
  const flaky = turned.filter((one) => state.flaky.has(rung, one) || causeOnOldCode(one, split) === "chance");
  noteFlaky(state, passed, flaky);

  const candidates = subtract(turned, flaky, byId).filter((one) => causeOnOldCode(one, split) === "written");
  // The `only` command may run a file that the rung itself leaves out.
  const ran = ({ kind }: Failure): boolean => kind === "test" && mixed.quick === undefined;
  const sound = ranNoNewTest(baseline, reading, split) ? candidates.filter(ran) : candidates;
  const plain = sound.some((one) => pointsAtTheCode(one, mixed.reading, split));
  const doubtful = mixed.quick !== undefined && sound.length > 0 && !plain;
  const proving = doubtful ? await passUnderOnly(state, split, passed, sound) : sound;
  return proving.length > 0 ? describeProof(proving) : undefined;
}

/** Keeps the failures that `only` passes with the change, since an `only` that lacks a flag fails on any code. */
async function passUnderOnly(
  state: MeasureState,
  split: SplitChange,
  passed: RungResult,
  failures: Failure[],
): Promise<Failure[]> {
  const at = { commit: state.change.commit, title: "with the change, to try `only`" };
  const control = await runMixed(state, at, passed, quickFiles(passed, newTests(split), "after"));
  const passing = typeof control === "string" ? [] : subtract(failures, control.reading.failures, byId);
  const advice = "its `only` command fails with the change too, so it proves nothing; correct it in foldloop.yaml";
  if (passing.length === 0) addNote(state, passed.rung, advice);
  return passing;
}

/** Proof for a runner with no reader: green at base, red with the new tests alone, and green with the change. */
function byExitCode(
  split: SplitChange,
  { rung, baseline, reading }: RungResult,
  mixed: QuickOrWholeRun,
): string | undefined {
  const { exitCode = 0 } = mixed.reading;
  const green = baseline.exitCode === 0 && reading.exitCode === 0;
  const doubtful = split.lacksPackages || split.tests.some(({ role, inline }) => role === "snapshot" || inline);
  if (!green || doubtful || exitCode === 0 || exitCode > 128 || ranNoNewTest(baseline, reading, split))
    return undefined;
  const files = listed(newTests(split).map(pathOf));
  return `Proved: with ${files}, the rung "${rung.name}" exits with ${exitCode} on the old code and passes with the change. Its output names no test`;
}

/** Proof by an untouched test that was red at base and is green now. It must be red on a fresh run at base too. */
async function byOldTests(
  state: MeasureState,
  split: SplitChange,
  passed: RungResult,
  at: RunTarget | undefined,
  mixed: QuickOrWholeRun | undefined,
): Promise<string | undefined> {
  const { rung, baseline, comparison } = passed;
  const sameTests = editedTests(split).length === 0;
  const fixed = sameTests ? turnedGreen(rung, baseline, passed, state.renames) : comparison.fixed;
  const turned = fixed.filter((one) => (one.kind === "test" || one.kind === "load") && isUntouched(one, split));
  const candidates = turned.filter((failure) => !state.flaky.has(rung, failure));
  noteFlaky(state, passed, subtract(turned, candidates, byId), false);
  if (candidates.length === 0) return undefined;

  const whole = mixed?.quick === undefined ? mixed : undefined;
  // A new helper, fixture or package may be all that the old test lacked.
  const helped = split.carried.length > 0 || newTests(split).some(({ role }) => role === "support");
  const run = whole ?? (helped && at ? await runMixed(state, at, passed, filesOf(candidates)) : undefined);
  const again = typeof run === "object" ? among(candidates, run.reading.failures) : [];
  const confirmed = again.length > 0 || helped ? again : await failAtBase(state, passed, candidates);
  if (confirmed.length === 0) return undefined;
  return `Proved: an untouched test that fails at base passes with the change (${labelsOf(confirmed)})`;
}

/** Runs the base again, and keeps the failures that repeat. */
async function failAtBase(state: MeasureState, passed: RungResult, failures: readonly Failure[]): Promise<Failure[]> {
  const { rung, baseline } = passed;
  const run = await runBaseAgain(state, rung, filesOf(failures), baseline);
  const accidents = among(failures, turnedGreen(rung, baseline, run));
  noteFlaky(state, passed, accidents);
  if (accidents.length > 0 && run.quick !== undefined) state.cache.forget(state.base.tree, rung);
  return among(failures, run.reading.failures);
}

function noteFlaky(state: MeasureState, { rung }: RungResult, failures: readonly Failure[], seenNow = true): void {
  if (failures.length === 0) return;
  if (seenNow) state.flaky.remember(rung, failures);
  const subject = labelsWithVerb(failures, "is", "are");
  addNote(state, rung, `${subject} flaky without the change, and so not counted as proof`);
}

/** Where old tests were edited or removed, runs them as they were, and adds a reservation for those that now fail. */
export async function tryOldTests(
  state: MeasureState,
  split: SplitChange,
  rungs: readonly RungResult[],
): Promise<void> {
  if (editedTests(split).length === 0 || rungs.length === 0) return;
  const commit = await commitWithFiles(state.context.repository, state.change.commit, reversed(split.tests));
  for (const passed of rungs) {
    const { rung, baseline } = passed;
    const reserve = (sentence: string): void => addReservation(state, rung, sentence);
    const at = { commit, title: "on the new code with the old tests" };
    const run = await runMixed(state, at, passed, quickFiles(passed, editedTests(split), "before"));
    if (typeof run === "string") {
      reserve(`the old tests could not be tried on the new code: ${run}`);
      continue;
    }
    const renames = renamesOf(split.code);
    const { introduced, outcome, sentence } = compare(baseline, run.reading, { tests: rung.tests, renames });
    const broken = introduced.filter((failure) => !state.flaky.has(rung, failure));
    // An edit of a test that was red anyway shows in no new failure.
    const silenced = among(passed.comparison.fixed, run.reading.failures).filter(
      (failure) => !isUntouched(failure, split),
    );
    if (broken.length > 0)
      reserve(`old tests fail on the new code, so behaviour that they pinned has changed (${labelsOf(broken)})`);
    const subject = labelsWithVerb(silenced, "fails at base, and passes", "fail at base, and pass");
    if (silenced.length > 0) reserve(`${subject} now only because tests were edited`);
    if (introduced.length === 0 && outcome !== "passed" && run.quick === undefined)
      reserve(`the old tests on the new code: ${sentence}`);
  }
}
