// Runs that mix the two sides of a change: the new tests on the old code, and the old tests on the new code.

import { listed, pathOf, renamesOf, subtract } from "../../diff/change.ts";
import { matcher } from "../../diff/test-files.ts";
import { mayAffectOtherTests, mayLeaveFiles } from "../../diff/test-text.ts";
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
import { cannotRun, ranNothing } from "../../ladder/runs.ts";
import { grammarOf } from "../../system/syntax.ts";
import { oneLine } from "../../system/text.ts";
import { causeOnOldCode, describeProof, isDeclaredBy, isUntouched, pointsAtTheCode, ranNoNewTest } from "./proof.ts";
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

export interface Proof {
  sentence: string;
  /** The rung that gave it. */
  passed: RungResult;
  /** What fails without the change. There are none where only an exit code was read. */
  failures: Failure[];
}

/** What fails without the change and passes with it, if anything does. */
export async function findProof(
  state: MeasureState,
  split: SplitChange,
  rungs: readonly RungResult[],
): Promise<Proof | undefined> {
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
      (at && mixed && (await byNewTests(state, split, passed, at, mixed))) ??
      (await byOldTests(state, split, passed, at, mixed));
    if (proof !== undefined) return proof;
  }
  return undefined;
}

async function byNewTests(
  state: MeasureState,
  split: SplitChange,
  passed: RungResult,
  at: RunTarget,
  mixed: QuickOrWholeRun,
): Promise<Proof | undefined> {
  const { rung, baseline, reading } = passed;
  // A compiler names the lines of a new test that it cannot build, even where the runner itself names nothing.
  const isUnread = [baseline, reading].every(({ parts }) => !parts.some(({ tests }) => tests));
  const isUnbuilt = (one: Failure): boolean =>
    isUnread && one.kind !== "test" && one.file !== undefined && causeOnOldCode(one, split) === "written";
  if (mixed.reading.failures.every(isUnbuilt)) return byExitCode(split, passed, mixed);
  const { introduced } = compare(baseline, mixed.reading, { tests: rung.tests, renames: renamesOf(split.tests) });
  const turned = among(introduced, turnedGreen(rung, mixed.reading, passed));
  const flaky = turned.filter((one) => state.flaky.has(rung, one) || causeOnOldCode(one, split) === "chance");
  noteFlaky(state, passed, flaky);

  const candidates = subtract(turned, flaky, byId).filter((one) => causeOnOldCode(one, split) === "written");
  // The `only` command may run a file that the rung itself leaves out.
  const ran = ({ kind }: Failure): boolean => kind === "test" && mixed.quick === undefined;
  const sound = ranNoNewTest(baseline, reading, split) ? candidates.filter(ran) : candidates;
  const plain = sound.some((one) => pointsAtTheCode(one, mixed.reading, split));
  const leavesFiles = newTests(split).some(({ before, after }) => mayLeaveFiles(before?.text ?? "", after?.text ?? ""));
  const doubtful = sound.length > 0 && (leavesFiles || (mixed.quick !== undefined && !plain));
  const passing = doubtful ? await passAgain(state, split, passed, sound, leavesFiles) : sound;
  const isSure = passing.length === 0 || passing.some((one) => isDeclaredBy(one, split));
  const proving = isSure ? passing : await failAgain(state, split, passed, at, passing);
  return proving.length > 0 ? { sentence: describeProof(proving), passed, failures: proving } : undefined;
}

/**
 * Keeps the failures that the same command passes with the change. An `only` that lacks a flag fails on any code, and
 * so does a test that trips over the files of its own last run.
 */
async function passAgain(
  state: MeasureState,
  split: SplitChange,
  passed: RungResult,
  failures: Failure[],
  leavesFiles: boolean,
): Promise<Failure[]> {
  const title = leavesFiles ? "again with the change" : "with the change, to try `only`";
  const at = { commit: state.change.commit, title };
  const control = await runMixed(state, at, passed, quickFiles(passed, newTests(split), "after"));
  const passing = typeof control === "string" ? [] : subtract(failures, control.reading.failures, byId);
  const advice = leavesFiles
    ? "a new test writes files and fails on a second run with the change too, so it proves nothing"
    : "its `only` command fails with the change too, so it proves nothing; correct it in foldloop.yaml";
  if (passing.length === 0) addNote(state, passed.rung, advice);
  return passing;
}

/** Keeps the failures that repeat on the old code. One that no new test is known to be behind may be a flaky old test. */
async function failAgain(
  state: MeasureState,
  split: SplitChange,
  passed: RungResult,
  at: RunTarget,
  failures: Failure[],
): Promise<Failure[]> {
  const run = await runMixed(state, at, passed, quickFiles(passed, newTests(split), "after"));
  if (typeof run === "string") return [];
  const repeated = among(failures, run.reading.failures);
  noteFlaky(state, passed, subtract(failures, repeated, byId));
  return repeated;
}

/** Proof for a runner with no reader: green at base, red with the new tests alone, and green with the change. */
function byExitCode(split: SplitChange, passed: RungResult, mixed: QuickOrWholeRun): Proof | undefined {
  const { rung, baseline, reading } = passed;
  const { exitCode = 0 } = mixed.reading;
  const green = baseline.exitCode === 0 && reading.exitCode === 0;
  const doubtful = split.lacksPackages || split.tests.some(({ role, inline }) => role === "snapshot" || inline);
  if (!green || doubtful || exitCode === 0 || exitCode > 128 || ranNoNewTest(baseline, reading, split))
    return undefined;
  const files = listed(newTests(split).map(pathOf));
  const sentence = `Proved: with ${files}, the rung "${rung.name}" exits with ${exitCode} on the old code and passes with the change. Its output names no test`;
  return { sentence, passed, failures: mixed.reading.failures };
}

/** Proof by an untouched test that was red at base and is green now. It must be red on a fresh run at base too. */
async function byOldTests(
  state: MeasureState,
  split: SplitChange,
  passed: RungResult,
  at: RunTarget | undefined,
  mixed: QuickOrWholeRun | undefined,
): Promise<Proof | undefined> {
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
  const sentence = `Proved: an untouched test that fails at base passes with the change (${labelsOf(confirmed)})`;
  return { sentence, passed, failures: confirmed };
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

/** These runners give each file of tests a process or a context of its own. */
const ISOLATED = /["'](node:test|vitest|@jest\/globals|ava)["']/;

/** Whether new test text could change how the old tests run, though it edits none of them. */
function reachesOldTests({ how, role, before, after }: TestChange): boolean {
  if (!after || !grammarOf(after.path) || (how === "added" && role === "case" && ISOLATED.test(after.text)))
    return false;
  return mayAffectOtherTests(after.path, before?.text ?? "", after.text);
}

/**
 * Where old tests were edited or removed, or new test text could reach them, runs them as they were, and adds a
 * reservation for those that now fail.
 */
export async function tryOldTests(
  state: MeasureState,
  split: SplitChange,
  rungs: readonly RungResult[],
): Promise<void> {
  const edited = editedTests(split);
  const reaching = newTests(split).filter((file) => !edited.includes(file) && reachesOldTests(file));
  if (edited.length + reaching.length === 0 || rungs.length === 0) return;
  const commit = await commitWithFiles(state.context.repository, state.change.commit, reversed(split.tests));
  for (const passed of rungs) {
    const { rung, baseline } = passed;
    const reserve = (sentence: string): void => addReservation(state, rung, sentence);
    const at = { commit, title: "on the new code with the old tests" };
    if (edited.length === 0 && ranNothing(baseline)) continue;
    const run = await runMixed(state, at, passed, reaching.length > 0 ? [] : quickFiles(passed, edited, "before"));
    if (typeof run === "string") {
      reserve(`the old tests could not be tried on the new code: ${run}`);
      continue;
    }
    const renames = renamesOf(split.code);
    const { introduced, outcome, sentence } = compare(baseline, run.reading, { tests: rung.tests, renames });
    const broken = introduced.filter((failure) => !state.flaky.has(rung, failure));
    // An edit of a test that was red anyway shows in no new failure.
    const silenced = among(passed.comparison.fixed, run.reading.failures).filter(
      (failure) => reaching.length > 0 || !isUntouched(failure, split),
    );
    if (broken.length > 0)
      reserve(`old tests fail on the new code, so behaviour that they pinned has changed (${labelsOf(broken)})`);
    const subject = labelsWithVerb(silenced, "fails at base, and passes", "fail at base, and pass");
    if (silenced.length > 0) reserve(`${subject} now only because tests were edited`);
    if (introduced.length > 0 || outcome === "passed") continue;
    // A quick run always falls short of the baseline, so only its failures say anything. A crash at base may hide them.
    const hidden = subtract(run.reading.failures, [...baseline.failures, ...passed.reading.failures], byId).filter(
      (failure) => failure.kind === "test" && !state.flaky.has(rung, failure),
    );
    if (run.quick === undefined) reserve(`the old tests on the new code: ${sentence}`);
    else if (hidden.length > 0)
      reserve(
        `old tests fail on the new code, and the run at base ended too soon to compare them (${labelsOf(hidden)})`,
      );
  }
}
