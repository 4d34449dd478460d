// Only the work's own failure may count against it. So a new failure must repeat, and must not happen at base too.
import { subtract } from "../diff/change.ts";
import type { Rung } from "../settings/schema.ts";
import type { Baseline } from "./baseline.ts";
import { compare } from "./compare.ts";
import { among, byId, labelsOf, labelsWithVerb } from "./failures.ts";
import {
  addNote,
  addReservation,
  compareWithBaseline,
  filesOf,
  type MeasureState,
  type RungResult,
  runAt,
  runBaseAgain,
  turnedGreen,
} from "./measure-state.ts";
import type { Failure } from "./reading.ts";
import { cannotRun, isWhole, limitPassed, wentAsFar } from "./runs.ts";

/** Runs a failed rung again, and passes it if its new failures turn out to be flaky or to happen at base too. */
export async function confirmFailure(
  state: MeasureState,
  first: RungResult,
  { isFromCache }: Baseline,
): Promise<RungResult> {
  const { introduced } = first.comparison;
  const missingTool = !first.reading.timedOut && cannotRun(first.reading) !== undefined;
  const certain = introduced.length > 0 && introduced.every(({ kind }) => kind === "diagnostic") && !missingTool;
  if (certain || first.reading.timedOut || limitPassed(first.reading)) return first;
  const second = await rerun(state, first);
  if (second.comparison.outcome !== "failed") return second;
  const third = isFromCache ? await recheckBase(state, second) : second;
  const left = third.comparison.introduced;
  if (third.comparison.outcome !== "failed" || !onlyTestsFailed(third)) return third;
  const own = left.filter((failure) => !state.flaky.has(first.rung, failure));
  if (own.length > 0) return { ...third, comparison: { ...third.comparison, introduced: own } };
  const subject = labelsWithVerb(left, "is", "are");
  addReservation(state, first.rung, `${subject} flaky without the change, but failed both times with it`);
  return passedAsFlaky(third);
}

/** The run is whole, and nothing is wrong with it but that some tests failed. */
function onlyTestsFailed({ baseline, reading, comparison: { introduced } }: RungResult): boolean {
  const areTests = introduced.every(({ kind }) => kind === "test");
  return introduced.length > 0 && areTests && isWhole(reading) && wentAsFar(reading, baseline);
}

function passedAsFlaky(run: RungResult): RungResult {
  const sentence = "no new failure but for flaky tests";
  return { ...run, comparison: { ...run.comparison, outcome: "passed", sentence, introduced: [] } };
}

async function rerun(state: MeasureState, first: RungResult): Promise<RungResult> {
  const { rung, baseline, comparison } = first;
  const files = onlyTestsFailed(first) ? filesOf(comparison.introduced) : [];
  const at = { commit: state.change.commit, title: "again with the change" };
  const partial = await runAt(state, at, rung, files, first.reading);
  // A quick run can confirm a failure but not clear one: it may skip the test, or leave out the file that breaks it.
  const repeats = among(comparison.introduced, partial.reading.failures).length === comparison.introduced.length;
  const { reading, quick } =
    partial.quick === undefined || repeats ? partial : await runAt(state, at, rung, [], first.reading);
  const second = compareWithBaseline(state, rung, baseline, reading);
  const again = second.comparison.introduced;
  if (quick === undefined && second.comparison.outcome === "passed") {
    noteFlakes(state, rung, comparison.introduced, comparison.sentence);
    return second;
  }
  if (!onlyTestsFailed(first)) return first;
  if (quick === undefined && onlyTestsFailed(second) && areBothFlaky(rung, first, second)) {
    noteFlakes(state, rung, [...comparison.introduced, ...again], comparison.sentence);
    return passedAsFlaky(first);
  }
  const lasting = subtract(comparison.introduced, subtract(comparison.introduced, again, byId), byId);
  const repeated = lasting.length > 0 && lasting.length === again.length;
  return repeated ? { ...first, comparison: { ...comparison, introduced: lasting } } : first;
}

/** Whether each run's new failures passed in the other run. */
function areBothFlaky(rung: Rung, one: RungResult, other: RungResult): boolean {
  const passIn = (failed: RungResult, run: RungResult): boolean =>
    subtract(failed.comparison.introduced, turnedGreen(rung, failed.reading, run), byId).length === 0;
  return passIn(one, other) && passIn(other, one);
}

function noteFlakes(state: MeasureState, rung: Rung, failures: readonly Failure[], sentence: string): void {
  const known = failures.filter((failure) => state.flaky.has(rung, failure));
  const unknown = failures.filter((failure) => !known.includes(failure));
  const subject = labelsWithVerb(known, "failed once, and is", "failed once, and are");
  if (known.length > 0) addNote(state, rung, `${subject} flaky without the change too`);
  if (unknown.length > 0 || known.length === 0) {
    const why = unknown.length > 0 ? "" : ` (at first, ${sentence})`;
    addReservation(state, rung, `${labelsOf(unknown) || "it"} failed, then passed when run again${why}`);
  }
}

/** Runs the base again, since a cached baseline may be green by accident, or from before the machine broke. */
async function recheckBase(state: MeasureState, failed: RungResult): Promise<RungResult> {
  const { rung, baseline, comparison } = failed;
  const added = new Set(state.files.flatMap(({ before, after }) => (before ? [] : after?.path)));
  const { introduced } = comparison;
  // A failure in a new file stands, whatever the base does now.
  if (introduced.some(({ file }) => file !== undefined && added.has(file))) return failed;
  const files = onlyTestsFailed(failed) ? filesOf(introduced) : [];
  const fresh = await runBaseAgain(state, rung, files, baseline);
  const atBase = compare(baseline, fresh.reading, { tests: rung.tests }).introduced;
  if (atBase.length === 0 && fresh.quick !== undefined) return failed;
  state.flaky.remember(rung, atBase);
  if (atBase.length > 0) addNote(state, rung, `${labelsOf(atBase)} passed at base before, and failed there now`);
  const whole = fresh.quick === undefined ? fresh : await runBaseAgain(state, rung, [], baseline);
  const now = compareWithBaseline(state, rung, whole.reading, failed.reading);
  if (now.comparison.outcome !== "failed") return now;
  // A failure that passed in the rerun of the change does not come back.
  const lasting = among(now.comparison.introduced, introduced);
  return lasting.length > 0 ? { ...now, comparison: { ...now.comparison, introduced: lasting } } : now;
}
