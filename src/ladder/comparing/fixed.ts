// Which of the base's failures are shown to pass now. Absence shows nothing: the test may be deleted, skipped or unreached.
import type { CompareOptions, Failure, Reading } from "../reading.ts";
import type { Moves } from "./pairing.ts";
import { type Match, Roll, ran, type Test, total } from "./roll.ts";

export interface Sides {
  base: Reading;
  change: Reading;
  options: CompareOptions;
  moves: Moves;
  matches: Match[];
}

export function fixedAmong(gone: readonly Failure[], sides: Sides): Failure[] {
  const { change, matches, moves, options } = sides;
  if (change.unmeasured || change.overLimit || change.timedOut || change.exitCode === undefined) return [];
  const rolls = change.parts.filter((part) => part.tests).map((part) => new Roll(part, change));
  const became = new Map(matches.flatMap(({ call }) => call.pairs.map(([old, now]) => [old.failure, now] as const)));
  return gone.filter((failure) => {
    const match = matches.find(({ base }) => base.part.id === failure.part);
    if (failure.kind === "test") return match !== undefined && testPasses(failure, became.get(failure), match, sides);
    if (match) return failure.kind !== "diagnostic" && loads(failure, match, sides);
    if (!options.tests) return checkedAgain(failure, change);
    // A compiler stopped the tests at base.
    const places = moves.of(failure.place);
    return (
      checkedAgain(failure, change) &&
      rolls.some((roll) => filePasses(roll, places, sides) ?? unnamedPass(roll, failure, sides))
    );
  });
}

/** The caller vouches that the failure's file is the same in both runs, and was run in the second. */
function vouched(failure: Failure, { options: { sameTests } }: Sides): boolean {
  if (sameTests === undefined || sameTests === "all") return sameTests === "all";
  return failure.file === undefined ? false : sameTests.includes(failure.file);
}

function testPasses(failure: Failure, now: Test | undefined, { base, change }: Match, sides: Sides): boolean {
  if (now) return now.status === "passed" && change.part.finished;
  const places = sides.moves.of(failure.place);
  if (!change.whole(places) || troubled(change, places)) return false;
  const unit = change.unit(places);
  if (vouched(failure, sides)) {
    const named = (test: Test): boolean => test.name === failure.name;
    const namesakes = change.tests.filter(named);
    if (namesakes.length > 0 && change.namesAll(places)) return namesakes.every((test) => test.status === "passed");
  }
  if (change.namesAll(places)) return false;
  const before = base.unit([failure.place])?.counts;
  if (before && unit?.counts) return ran(unit.counts) >= ran(before) && unit.counts.skipped <= before.skipped;
  if (unit?.counts?.passed === 0) return false;
  const [old, counts] = [base.part.counts, change.part.counts];
  const moreSkipped = old !== undefined && counts !== undefined && counts.skipped > old.skipped;
  // The base may have been a run of only some files, which had fewer tests to skip.
  if (vouched(failure, sides))
    return counts ? counts.passed > 0 && !(moreSkipped && total(counts) <= total(old)) : unit !== undefined;
  // Prove counts a skipped test as passed.
  if (!old || !counts || !base.whole([]) || !change.whole([]) || change.part.tool === "prove") return false;
  return ran(counts) >= ran(old) && !moreSkipped;
}

/** A file that did not load, or a crash, may have kept the test from running. */
function troubled(roll: Roll, places: readonly string[]): boolean {
  return [roll.part.scope, ...places].some((place) => roll.troubled.has(place));
}

/** Whether a file's tests ran and passed; undefined where the output does not go by file. */
function filePasses(roll: Roll, places: readonly string[], { options }: Sides): boolean | undefined {
  if (!roll.whole(places) || troubled(roll, places)) return false;
  const own = roll.failures.filter(({ file = "", place }) => places.includes(file) || places.includes(place));
  if (own.some(({ kind }) => kind !== "test" || !options.onlyOldFailures)) return false;
  const unit = roll.unit(places);
  if (unit?.counts) return unit.counts.passed > 0;
  return undefined;
}

function unnamedPass(roll: Roll, failure: Failure, sides: Sides): boolean {
  return vouched(failure, sides) && (roll.part.counts?.passed ?? 0) > 0;
}

function loads(failure: Failure, { base, change, call }: Match, sides: Sides): boolean {
  const places = sides.moves.of(failure.place);
  const known = filePasses(change, places, sides);
  if (known !== undefined) return known;
  // A script of bare assertions is a test; a file that merely imports something is not.
  if (places.some((place) => change.part.hollow.includes(place))) return failure.detail.includes("AssertionError");
  const unit = change.unit(places);
  if (!unit && change.part.listsUnits && failure.place !== base.part.scope) return false;
  const [old, counts] = [base.part.counts, change.part.counts];
  if (!counts) return unit !== undefined;
  if (failure.kind === "crash") return vouched(failure, sides) || (ran(counts) >= ran(old) && call.gone.length === 0);
  if (change.namesAll(places)) return call.added.some((test) => test.status === "passed");
  return (unit !== undefined || vouched(failure, sides)) && ran(counts) > ran(old);
}

/** A linter says nothing of what is right, so its silence counts only if it saw everything. */
function checkedAgain(failure: Failure, change: Reading): boolean {
  const part = change.parts.find(({ id }) => id === failure.part);
  if (part) return part.gap === undefined && part.unlisted === 0;
  return change.exitCode === 0 || (!change.stopped && change.parts.some((each) => each.tests && each.finished));
}
