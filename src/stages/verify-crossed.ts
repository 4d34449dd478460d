// The other two squares of the table: new tests on the old code, and old tests on the new code.
import { Unprepared } from "../jobs/job.ts";
import { oneLine } from "../system/text.ts";
import { listed, pathOf, subtract } from "../verify/change.ts";
import { type Crossing, reversed, rewritten, type TestChange, written } from "../verify/crossing.ts";
import {
  causeOnOldCode,
  describeProof,
  isUntouched,
  labelsOf,
  pointsAtTheCode,
  ranNoNewTest,
} from "../verify/proof.ts";
import type { Failure } from "../verify/reading.ts";
import { cannotRun, wentAsFar } from "../verify/runs.ts";
import { matcher } from "../verify/test-files.ts";
import { compareRuns, type Gate, type Passed, type Run, runAt, runBaseAgain, turnedGreen } from "./verify-gate.ts";
import { crossCommit } from "./verify-git.ts";

const byId = ({ id }: Failure): string => id;

function among(failures: readonly Failure[], others: readonly Failure[]): Failure[] {
  const ids = new Set(others.map(byId));
  return failures.filter(({ id }) => ids.has(id));
}

/** The files to give `only`; none, so that the whole rung runs, where a helper or fixture may reach any test. */
function quickFiles({ rung }: Passed, files: readonly TestChange[], side: "before" | "after"): string[] {
  if (files.some(({ role, how }) => role !== "case" && how !== "added")) return [];
  const paths = files.flatMap((file) => (file.role === "case" && file[side]?.path) || []);
  return rung.paths ? paths.filter(matcher(rung.paths)) : paths;
}

/** Gives what went wrong, as the rest of a sentence, where the crossed commit could not be set up. */
async function runCrossed(
  gate: Gate,
  at: { commit: string; title: string },
  passed: Passed,
  files: string[],
): Promise<Run | string> {
  try {
    const run = await runAt(gate, at, passed.rung, files, passed.reading);
    const why = cannotRun(run.reading);
    return why === undefined ? run : `the run ${why}`;
  } catch (error) {
    if (error instanceof Unprepared) return oneLine(error.message, 300);
    throw error;
  }
}

/** The sentence that says what proves the change, if anything does. */
export async function findProof(gate: Gate, crossing: Crossing, rungs: readonly Passed[]): Promise<string | undefined> {
  const commit =
    written(crossing).length > 0
      ? await crossCommit(gate.context.repository, gate.base.commit, [...crossing.tests, ...crossing.carried])
      : undefined;
  for (const passed of rungs) {
    const at = commit && { commit, title: "on the old code with the new tests" };
    const run = at ? await runCrossed(gate, at, passed, quickFiles(passed, written(crossing), "after")) : undefined;
    if (typeof run === "string")
      gate.notes.push(`${passed.rung.name}: the new tests could not be tried on the old code: ${run}`);
    const crossed = typeof run === "string" ? undefined : run;
    const proof =
      (crossed && (await byNewTests(gate, crossing, passed, crossed))) ??
      (await byOldTests(gate, crossing, passed, crossed));
    if (proof !== undefined) return proof;
  }
  return undefined;
}

async function byNewTests(gate: Gate, crossing: Crossing, passed: Passed, crossed: Run): Promise<string | undefined> {
  const { rung, baseline, reading } = passed;
  if (crossed.reading.failures.length === 0) return byExitCode(crossing, passed, crossed);
  const moved = new Map(
    crossing.tests.flatMap(({ before, after }) => (before && after ? [[before.path, after.path]] : [])),
  );
  const { introduced } = compareRuns(rung, baseline, crossed.reading, moved);
  const turned = among(introduced, turnedGreen(rung, crossed.reading, reading));
  noteFlaky(
    gate,
    passed,
    turned.filter((failure) => gate.flaky.has(rung, failure) || causeOnOldCode(failure, crossing) === "chance"),
  );

  let proving = turned.filter(
    (failure) => !gate.flaky.has(rung, failure) && causeOnOldCode(failure, crossing) === "written",
  );
  // A quick form may run a file that the rung itself leaves out.
  if (ranNoNewTest(baseline, reading, crossing))
    proving = proving.filter(({ kind }) => kind === "test" && !crossed.quick);
  if (
    crossed.quick !== undefined &&
    proving.length > 0 &&
    !proving.some((failure) => pointsAtTheCode(failure, crossing))
  ) {
    const at = { commit: gate.change.commit, title: "with the change, to try `only`" };
    const control = await runAt(gate, at, rung, quickFiles(passed, written(crossing), "after"), reading);
    proving = subtract(proving, control.reading.failures, byId);
    if (proving.length === 0)
      gate.notes.push(
        `${rung.name}: its \`only\` command fails with the change too, so it proves nothing; correct it in foldloop.yaml`,
      );
  }
  return proving.length > 0 ? describeProof(rung.name, proving) : undefined;
}

/** For a runner that no reader knows: green at base, red with the new tests alone, green with the change. */
function byExitCode(crossing: Crossing, { rung, baseline, reading }: Passed, crossed: Run): string | undefined {
  const { exitCode = 0 } = crossed.reading;
  const green = baseline.exitCode === 0 && reading.exitCode === 0;
  const doubtful = crossing.lacksPackages || crossing.tests.some(({ role }) => role === "snapshot");
  if (!green || doubtful || exitCode === 0 || exitCode > 128 || ranNoNewTest(baseline, reading, crossing))
    return undefined;
  const files = listed(written(crossing).map(pathOf));
  return `Proved by ${rung.name}: with ${files} it exits with ${exitCode} on the old code, and passes with the change. Its output names no test`;
}

/** A test that was red at base and is green now, if it is red on a fresh run too. */
async function byOldTests(
  gate: Gate,
  crossing: Crossing,
  passed: Passed,
  crossed: Run | undefined,
): Promise<string | undefined> {
  const { rung, baseline, reading, comparison } = passed;
  const fixed =
    rewritten(crossing).length === 0 ? turnedGreen(rung, baseline, reading, gate.renames) : comparison.fixed;
  const turned = fixed.filter((failure) => /^(test|load)$/.test(failure.kind) && isUntouched(failure, crossing));
  const candidates = turned.filter((failure) => !gate.flaky.has(rung, failure));
  noteFlaky(gate, passed, subtract(turned, candidates, byId), false);
  if (candidates.length === 0) return undefined;
  // The old code has just run: that settles it, unless it was cut short or the new tests may be why they differ.
  const seenAgain = crossed && crossed.quick === undefined ? among(candidates, crossed.reading.failures) : [];
  const fresh =
    seenAgain.length > 0
      ? crossed
      : await runBaseAgain(
          gate,
          rung,
          candidates.map(({ file }) => file),
          baseline,
        );
  let confirmed = among(candidates, fresh?.reading.failures ?? []);
  if (fresh && fresh !== crossed && (fresh.quick !== undefined || wentAsFar(fresh.reading, baseline))) {
    const accidents = subtract(candidates, confirmed, byId);
    noteFlaky(gate, passed, accidents);
    if (accidents.length > 0 && fresh.quick !== undefined) gate.cache.forget(gate.base.tree, rung);
  }
  // A new helper, fixture or package may be all that the old test lacked.
  if (crossed && crossed.quick === undefined) confirmed = among(confirmed, crossed.reading.failures);
  if (confirmed.length === 0) return undefined;
  return `Proved by ${rung.name}: failing at base, untouched, and passes with the change: ${labelsOf(confirmed)}`;
}

function noteFlaky(gate: Gate, { rung }: Passed, failures: readonly Failure[], seenNow = true): void {
  if (failures.length === 0) return;
  if (seenNow) gate.flaky.remember(rung, failures);
  gate.notes.push(`${rung.name}: flaky without the change, so not counted as proof: ${labelsOf(failures)}`);
}

/** Where old tests were edited or removed, runs them as they were, and reserves what they no longer accept. */
export async function tryOldTests(gate: Gate, crossing: Crossing, rungs: readonly Passed[]): Promise<void> {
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
    const moved = new Map([...gate.renames].filter(([, to]) => crossing.code.some((file) => pathOf(file) === to)));
    const { introduced, outcome, sentence } = compareRuns(rung, baseline, run.reading, moved);
    const broken = introduced.filter((failure) => !gate.flaky.has(rung, failure));
    // An edit of a test that was red anyway shows in no new failure.
    const silenced = among(passed.comparison.fixed, run.reading.failures).filter(
      (failure) => !isUntouched(failure, crossing),
    );
    if (broken.length > 0)
      reserve(`old tests fail on the new code, so behaviour that they pinned has changed: ${labelsOf(broken)}`);
    if (silenced.length > 0)
      reserve(`failing at base, and no longer failing only because tests were edited: ${labelsOf(silenced)}`);
    if (introduced.length === 0 && outcome !== "passed" && run.quick === undefined)
      reserve(`the old tests on the new code: ${sentence}`);
  }
}
