// The other two squares of the table: new tests on the old code, and old tests on the new code.

import { listed, pathOf, renamesOf, subtract } from "../../diff/change.ts";
import { matcher } from "../../diff/test-files.ts";
import { SetupFailed } from "../../jobs/job.ts";
import {
  type Comparing,
  compareRuns,
  type Files,
  filesOf,
  type Passed,
  type Place,
  type Run,
  runAt,
  runBaseAgain,
  turnedGreen,
} from "../../ladder/climb-state.ts";
import { among, byId, labelsOf, saidOf } from "../../ladder/failures.ts";
import { crossCommit } from "../../ladder/read-diff.ts";
import type { Failure } from "../../ladder/reading.ts";
import { cannotRun } from "../../ladder/runs.ts";
import { oneLine } from "../../system/text.ts";
import { type Crossing, reversed, rewritten, type TestChange, written } from "./crossing.ts";
import { causeOnOldCode, describeProof, isUntouched, pointsAtTheCode, ranNoNewTest } from "./proof.ts";

/** The files to give `only`; none, so that the whole rung runs, where a helper or fixture may reach any test. */
function quickFiles({ rung }: Passed, files: readonly TestChange[], side: "before" | "after"): string[] {
  if (files.some(({ role, how }) => role !== "case" && how !== "added")) return [];
  const paths = files.flatMap((file) => (file.role === "case" && file[side]?.path) || []);
  return rung.paths ? paths.filter(matcher(rung.paths)) : paths;
}

/** Gives what went wrong, as the rest of a sentence, where the crossed commit could not be set up. */
async function runCrossed(gate: Comparing, at: Place, passed: Passed, files: Files): Promise<Run | string> {
  try {
    const run = await runAt(gate, at, passed.rung, files, passed.reading);
    const why = cannotRun(run.reading);
    return why === undefined ? run : `the run ${why}`;
  } catch (error) {
    if (error instanceof SetupFailed) return oneLine(error.message, 300);
    throw error;
  }
}

/** The sentence that says what proves the change, if anything does. */
export async function findProof(
  gate: Comparing,
  crossing: Crossing,
  rungs: readonly Passed[],
): Promise<string | undefined> {
  const moves = [...crossing.tests, ...crossing.carried];
  const needed = written(crossing).length > 0 || crossing.carried.length > 0;
  const commit = needed ? await crossCommit(gate.context.repository, gate.base.commit, moves) : undefined;
  const at = commit === undefined ? undefined : { commit, title: "on the old code with the new tests" };
  for (const passed of rungs) {
    const files = quickFiles(passed, written(crossing), "after");
    const run = at && written(crossing).length > 0 ? await runCrossed(gate, at, passed, files) : undefined;
    const failure = typeof run === "string" ? run : undefined;
    if (failure) gate.notes.push(`${passed.rung.name}: the new tests could not be tried on the old code: ${failure}`);
    const crossed = typeof run === "string" ? undefined : run;
    const proof =
      (crossed && (await byNewTests(gate, crossing, passed, crossed))) ??
      (await byOldTests(gate, crossing, passed, at, crossed));
    if (proof !== undefined) return proof;
  }
  return undefined;
}

async function byNewTests(
  gate: Comparing,
  crossing: Crossing,
  passed: Passed,
  crossed: Run,
): Promise<string | undefined> {
  const { rung, baseline, reading } = passed;
  if (crossed.reading.failures.length === 0) return byExitCode(crossing, passed, crossed);
  const { introduced } = compareRuns(rung, baseline, crossed.reading, renamesOf(crossing.tests));
  const turned = among(introduced, turnedGreen(rung, crossed.reading, passed));
  const flaky = turned.filter((one) => gate.flaky.has(rung, one) || causeOnOldCode(one, crossing) === "chance");
  noteFlaky(gate, passed, flaky);

  const candidates = subtract(turned, flaky, byId).filter((one) => causeOnOldCode(one, crossing) === "written");
  // A quick form may run a file that the rung itself leaves out.
  const ran = ({ kind }: Failure): boolean => kind === "test" && crossed.quick === undefined;
  const sound = ranNoNewTest(baseline, reading, crossing) ? candidates.filter(ran) : candidates;
  const plain = sound.some((one) => pointsAtTheCode(one, crossed.reading, crossing));
  const doubtful = crossed.quick !== undefined && sound.length > 0 && !plain;
  const proving = doubtful ? await passUnderOnly(gate, crossing, passed, sound) : sound;
  return proving.length > 0 ? describeProof(proving) : undefined;
}

/** An `only` that lacks a flag or a variable fails on any code. */
async function passUnderOnly(
  gate: Comparing,
  crossing: Crossing,
  passed: Passed,
  failures: Failure[],
): Promise<Failure[]> {
  const at = { commit: gate.change.commit, title: "with the change, to try `only`" };
  const control = await runCrossed(gate, at, passed, quickFiles(passed, written(crossing), "after"));
  const passing = typeof control === "string" ? [] : subtract(failures, control.reading.failures, byId);
  const advice = "its `only` command fails with the change too, so it proves nothing; correct it in foldloop.yaml";
  if (passing.length === 0) gate.notes.push(`${passed.rung.name}: ${advice}`);
  return passing;
}

/** For a runner that no reader knows: green at base, red with the new tests alone, green with the change. */
function byExitCode(crossing: Crossing, { rung, baseline, reading }: Passed, crossed: Run): string | undefined {
  const { exitCode = 0 } = crossed.reading;
  const green = baseline.exitCode === 0 && reading.exitCode === 0;
  const doubtful = crossing.lacksPackages || crossing.tests.some(({ role }) => role === "snapshot");
  if (!green || doubtful || exitCode === 0 || exitCode > 128 || ranNoNewTest(baseline, reading, crossing))
    return undefined;
  const files = listed(written(crossing).map(pathOf));
  return `Proved: with ${files}, the rung "${rung.name}" exits with ${exitCode} on the old code and passes with the change. Its output names no test`;
}

/** A test that was red at base and is green now, if it is red on a fresh run of the old code too. */
async function byOldTests(
  gate: Comparing,
  crossing: Crossing,
  passed: Passed,
  at: Place | undefined,
  crossed: Run | undefined,
): Promise<string | undefined> {
  const { rung, baseline, comparison } = passed;
  const sameTests = rewritten(crossing).length === 0;
  const fixed = sameTests ? turnedGreen(rung, baseline, passed, gate.renames) : comparison.fixed;
  const turned = fixed.filter((one) => (one.kind === "test" || one.kind === "load") && isUntouched(one, crossing));
  const candidates = turned.filter((failure) => !gate.flaky.has(rung, failure));
  noteFlaky(gate, passed, subtract(turned, candidates, byId), false);
  if (candidates.length === 0) return undefined;

  const whole = crossed?.quick === undefined ? crossed : undefined;
  // A new helper, fixture or package may be all that the old test lacked.
  const helped = crossing.carried.length > 0 || written(crossing).some(({ role }) => role === "support");
  const run = whole ?? (helped && at ? await runCrossed(gate, at, passed, filesOf(candidates)) : undefined);
  const again = typeof run === "object" ? among(candidates, run.reading.failures) : [];
  const confirmed = again.length > 0 || helped ? again : await failAtBase(gate, passed, candidates);
  if (confirmed.length === 0) return undefined;
  return `Proved: an untouched test that fails at base passes with the change (${labelsOf(confirmed)})`;
}

/** Those of the baseline's failures that were no accident. */
async function failAtBase(gate: Comparing, passed: Passed, failures: readonly Failure[]): Promise<Failure[]> {
  const { rung, baseline } = passed;
  const run = await runBaseAgain(gate, rung, filesOf(failures), baseline);
  const accidents = among(failures, turnedGreen(rung, baseline, run));
  noteFlaky(gate, passed, accidents);
  if (accidents.length > 0 && run.quick !== undefined) gate.cache.forget(gate.base.tree, rung);
  return among(failures, run.reading.failures);
}

function noteFlaky(gate: Comparing, { rung }: Passed, failures: readonly Failure[], seenNow = true): void {
  if (failures.length === 0) return;
  if (seenNow) gate.flaky.remember(rung, failures);
  gate.notes.push(
    `${rung.name}: ${saidOf(failures, "is", "are")} flaky without the change, and so not counted as proof`,
  );
}

/** Where old tests were edited or removed, runs them as they were, and reserves what they no longer accept. */
export async function tryOldTests(gate: Comparing, crossing: Crossing, rungs: readonly Passed[]): Promise<void> {
  if (rewritten(crossing).length === 0 || rungs.length === 0) return;
  const commit = await crossCommit(gate.context.repository, gate.change.commit, reversed(crossing.tests));
  for (const passed of rungs) {
    const { rung, baseline } = passed;
    const reserve = (sentence: string): void => void gate.reservations.push(`${rung.name}: ${sentence}`);
    const at = { commit, title: "on the new code with the old tests" };
    const run = await runCrossed(gate, at, passed, quickFiles(passed, rewritten(crossing), "before"));
    if (typeof run === "string") {
      reserve(`the old tests could not be tried on the new code: ${run}`);
      continue;
    }
    const moved = renamesOf(crossing.code);
    const { introduced, outcome, sentence } = compareRuns(rung, baseline, run.reading, moved);
    const broken = introduced.filter((failure) => !gate.flaky.has(rung, failure));
    // An edit of a test that was red anyway shows in no new failure.
    const silenced = among(passed.comparison.fixed, run.reading.failures).filter(
      (failure) => !isUntouched(failure, crossing),
    );
    if (broken.length > 0)
      reserve(`old tests fail on the new code, so behaviour that they pinned has changed (${labelsOf(broken)})`);
    if (silenced.length > 0)
      reserve(
        `${saidOf(silenced, "fails at base, and passes", "fail at base, and pass")} now only because tests were edited`,
      );
    if (introduced.length === 0 && outcome !== "passed" && run.quick === undefined)
      reserve(`the old tests on the new code: ${sentence}`);
  }
}
