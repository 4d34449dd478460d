import { listed } from "../diff/change.ts";
import { oneLine, plural, tail } from "../system/text.ts";
import { fixedAmong, type Sides } from "./comparing/fixed.ts";
import { doubter, failing, foundNoTests, objectionTo, red } from "./comparing/objections.ts";
import { Moves, pair, samePlace } from "./comparing/pairing.ts";
import { reservationsOf } from "./comparing/reservations.ts";
import { matchRunners, total } from "./comparing/roll.ts";
import { alteredAmong } from "./comparing/symptoms.ts";
import type { CompareOptions, Comparison, Failure, Reading } from "./reading.ts";
import { limitPassed } from "./runs.ts";

/** Compares two runs of one rung by the identity of their failures. Unknown is never a pass. */
export function compare(base: Reading, change: Reading, options: CompareOptions): Comparison {
  const moves = new Moves(options.renames);
  const { matches, lost } = matchRunners(base, change, moves);
  const sides: Sides = { base, change, options, moves, matches };
  const { pairs, gone, added } = pair(
    base.failures,
    change.failures,
    samePlace<Failure>(moves, ({ kind }) => kind),
  );
  const doubts = added.map(doubter(sides));
  const introduced = added.filter((_, index) => doubts[index] === undefined);
  const fixed = fixedAmong(gone, sides);
  const absent = change.stopped ? [] : lost.filter((part) => total(part.counts) > 0 || part.units.length > 0);
  const reservations = [
    ...matches.flatMap((match) => reservationsOf(match, moves)),
    ...absent.map((part) => `the tests of ${part.id} no longer run`),
  ];
  const findings = { introduced, fixed, altered: alteredAmong(pairs, base.failures), reservations };
  if (introduced.length > 0) {
    const names = listed(
      introduced.map(({ label }) => label),
      3,
    );
    const ending = change.timedOut ? "timed out" : limitPassed(change)?.why;
    const sentence = `the change brings ${plural(introduced.length, "new failure")} (${names})${ending ? `, and then it ${ending}` : ""}`;
    return { outcome: "failed", sentence, ...findings };
  }
  const objection = objectionTo(sides, lost, doubts.find(Boolean));
  return { ...(objection ?? { outcome: "passed", sentence: passSentence(sides, pairs.length) }), ...findings };
}

function passSentence({ base, change, options }: Sides, same: number): string {
  const before = failing(base);
  if (foundNoTests(change)) return "no tests ran, at base or with the change";
  if (same > 0) {
    return `${before} failing at base, ${same === before ? `the same ${same}` : `${same} of them`} with the change`;
  }
  const blind = options.tests
    ? !change.parts.some((part) => part.tests)
    : base.parts.length + change.parts.length === 0;
  const count = change.testsRun ? ` (${plural(change.testsRun, "test")})` : "";
  const note = blind ? "; only the exit code was read" : count;
  if (before > 0) return `${before} failing at base, none with the change${note}`;
  if (foundNoTests(base)) return `no tests at base, green with the change${note}`;
  return `${red(base) ? "red at base, green" : "green at base and"} with the change${note}`;
}

const MAX_NAMED = 40;

/** What the writer is told of a rung before it starts, so that it neither chases old failures nor hides behind them. */
export function describeBaseline(reading: Reading, tests: boolean): string {
  if (reading.timedOut) return "It times out before any change.";
  if (foundNoTests(reading)) return "There are no tests yet.";
  const count = failing(reading);
  const ran = tests && reading.testsRun !== undefined ? `${plural(reading.testsRun, "test")} ran. ` : "";
  if (count === 0) {
    if (!red(reading)) return `${ran}Nothing fails.`;
    return `${ran}It already fails, for a reason that could not be read. Its output ends:\n${tail(reading.lastOutput, 800)}`;
  }
  const names = reading.failures.slice(0, MAX_NAMED).map(({ label }) => `- ${oneLine(label, 200)}`);
  const gap = reading.stopped ?? reading.parts.find((part) => part.gap)?.gap;
  return [
    `${ran}${count} already ${count === 1 ? "fails" : "fail"}:`,
    ...names,
    ...(count > names.length ? [`- and ${count - names.length} more`] : []),
    ...(gap ? [`There may be more: ${gap.why}.`] : []),
  ].join("\n");
}
