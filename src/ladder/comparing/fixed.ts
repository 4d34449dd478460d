// Finds the base's failures that are shown to pass now. A failure that is merely gone may be deleted, skipped or
// unreached.
import type { CompareOptions, Failure, Reading } from "../reading.ts";
import type { MovedPlaces } from "./pairing.ts";
import { type RunnerPair, RunnerResults, ran, type TestResult, total } from "./runners.ts";

export interface ComparedRuns {
  base: Reading;
  change: Reading;
  options: CompareOptions;
  moves: MovedPlaces;
  matches: RunnerPair[];
}

export function fixedAmong(gone: readonly Failure[], runs: ComparedRuns): Failure[] {
  const { change, matches, moves, options } = runs;
  if (change.unmeasured || change.overLimit || change.timedOut || change.exitCode === undefined) return [];
  const runners = change.parts.filter((part) => part.tests).map((part) => new RunnerResults(part, change));
  const became = new Map(matches.flatMap(({ tests }) => tests.pairs.map(([old, now]) => [old.failure, now] as const)));
  return gone.filter((failure) => {
    const match = matches.find(({ base }) => base.part.id === failure.part);
    if (failure.kind === "test") return match !== undefined && testPasses(failure, became.get(failure), match, runs);
    if (match) return failure.kind !== "diagnostic" && loadsNow(failure, match, runs);
    if (!options.tests) return wasCheckedAgain(failure, change);
    // A compiler stopped the tests at base.
    const places = moves.of(failure.place);
    return (
      wasCheckedAgain(failure, change) &&
      runners.some((results) => filePasses(results, places, runs) ?? passesByCount(results, failure, runs))
    );
  });
}

/** Whether the caller guarantees that the failure's file is the same in both runs, and that the second one ran it. */
function isSameTestFile(failure: Failure, { options: { sameTests } }: ComparedRuns): boolean {
  if (sameTests === undefined || sameTests === "all") return sameTests === "all";
  return failure.file === undefined ? false : sameTests.includes(failure.file);
}

function testPasses(
  failure: Failure,
  now: TestResult | undefined,
  { base, change }: RunnerPair,
  runs: ComparedRuns,
): boolean {
  if (now) return now.status === "passed" && change.part.finished;
  const places = runs.moves.of(failure.place);
  if (!change.isComplete(places) || brokenPlaces(change, places)) return false;
  const unit = change.unit(places);
  if (isSameTestFile(failure, runs)) {
    const named = (test: TestResult): boolean => test.name === failure.name;
    const sameName = change.tests.filter(named);
    if (sameName.length > 0 && change.namesAll(places)) return sameName.every((test) => test.status === "passed");
  }
  if (change.namesAll(places)) return false;
  const before = base.unit([failure.place])?.counts;
  if (before && unit?.counts) return ran(unit.counts) >= ran(before) && unit.counts.skipped <= before.skipped;
  if (unit?.counts?.passed === 0) return false;
  const [old, counts] = [base.part.counts, change.part.counts];
  const moreSkipped = old !== undefined && counts !== undefined && counts.skipped > old.skipped;
  // The base may have been a run of only some files, which had fewer tests to skip.
  if (isSameTestFile(failure, runs))
    return counts ? counts.passed > 0 && !(moreSkipped && total(counts) <= total(old)) : unit !== undefined;
  // Prove counts a skipped test as passed.
  if (!old || !counts || !base.isComplete([]) || !change.isComplete([]) || change.part.tool === "prove") return false;
  return ran(counts) >= ran(old) && !moreSkipped;
}

/** A file that did not load, or a crash, may have kept the test from running. */
function brokenPlaces(results: RunnerResults, places: readonly string[]): boolean {
  return [results.part.scope, ...places].some((place) => results.brokenPlaces.has(place));
}

/** Whether a file's tests ran and passed; undefined where the output does not go by file. */
function filePasses(results: RunnerResults, places: readonly string[], { options }: ComparedRuns): boolean | undefined {
  if (!results.isComplete(places) || brokenPlaces(results, places)) return false;
  const own = results.failures.filter(({ file = "", place }) => places.includes(file) || places.includes(place));
  if (own.some(({ kind }) => kind !== "test" || !options.onlyOldFailures)) return false;
  const unit = results.unit(places);
  if (unit?.counts) return unit.counts.passed > 0;
  return undefined;
}

function passesByCount(results: RunnerResults, failure: Failure, runs: ComparedRuns): boolean {
  return isSameTestFile(failure, runs) && (results.part.counts?.passed ?? 0) > 0;
}

function loadsNow(failure: Failure, { base, change, tests }: RunnerPair, runs: ComparedRuns): boolean {
  const places = runs.moves.of(failure.place);
  const known = filePasses(change, places, runs);
  if (known !== undefined) return known;
  // A script of bare assertions is a test; a file that merely imports something is not.
  if (places.some((place) => change.part.hollow.includes(place))) return failure.detail.includes("AssertionError");
  const unit = change.unit(places);
  if (!unit && change.part.listsUnits && failure.place !== base.part.scope) return false;
  const [old, counts] = [base.part.counts, change.part.counts];
  if (!counts) return unit !== undefined;
  if (failure.kind === "crash")
    return isSameTestFile(failure, runs) || (ran(counts) >= ran(old) && tests.gone.length === 0);
  if (change.namesAll(places)) return tests.added.some((test) => test.status === "passed");
  return (unit !== undefined || isSameTestFile(failure, runs)) && ran(counts) > ran(old);
}

/** A linter does not list what is right, so its silence counts only if it checked everything. */
function wasCheckedAgain(failure: Failure, change: Reading): boolean {
  const part = change.parts.find(({ id }) => id === failure.part);
  if (part) return part.gap === undefined && part.unlisted === 0;
  return change.exitCode === 0 || (!change.stopped && change.parts.some((each) => each.tests && each.finished));
}
