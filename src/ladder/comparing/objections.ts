// Every reason, other than a new failure, why a run is not a pass.

import { listed } from "../../diff/change.ts";
import { oneLine, plural } from "../../system/text.ts";
import { OVER } from "../output/limits.ts";
import type { Failure, Gap, Reading, ToolResult } from "../reading.ts";
import { failureCount, foundNoTests, isRed, ranTests } from "../runs.ts";
import type { ComparedRuns } from "./fixed.ts";
import { removed } from "./reservations.ts";
import { RunnerResults } from "./runners.ts";

interface Objection {
  outcome: "failed" | "incomparable";
  sentence: string;
}

const READABLE =
  "fix the base, or have the tool write JUnit XML, TAP or `file:line: message` and name the file in `report:`";

const failed = (sentence: string): Objection => ({ outcome: "failed", sentence });

function incomparable({ why, fix }: Gap, side = ""): Objection {
  return { outcome: "incomparable", sentence: `cannot be compared: ${side}${why}. To fix that, ${fix}` };
}

function gapOf(part: ToolResult): Gap | undefined {
  if (part.gap) return part.gap;
  if (!part.finished) return { why: `${part.id} ended before its summary`, fix: "fix what ends the run early" };
  if (part.unlisted === 0) return undefined;
  return { why: `${part.id} counts ${plural(part.unlisted, "more failure")} than could be read`, fix: READABLE };
}

/**
 * Gives a function that says why a failure which only the change shows may have been hidden at base. That function
 * returns undefined for a failure that is certainly new.
 */
export function hiddenAtBase({ base, change, matches }: ComparedRuns): (failure: Failure) => Gap | undefined {
  if (!isRed(base) && failureCount(base) === 0) return () => undefined;
  const runners = new Map(base.parts.map((part) => [part.id, new RunnerResults(part, base)]));
  const ranAtBase = new Set(matches.flatMap(({ tests }) => tests.pairs.map(([, now]) => now.failure)));
  const remaining = new Set(change.failures.map((failure) => failure.id));
  return (failure) => {
    const results = matches.find((match) => match.change.part.id === failure.part)?.base ?? runners.get(failure.part);
    if (!results) return absentAtBase(failure, base, change);
    const gap = gapOf(results.part);
    if (!gap || ranAtBase.has(failure) || results.isComplete([failure.place])) return undefined;
    // An error that stops a run is reported before what it hides. So it is new, unless an earlier such error has gone.
    const blockers = results.failures.filter(({ kind }) => kind === "load" || kind === "crash");
    const blocks = failure.kind === "load" || (failure.kind === "crash" && blockers.length === 0);
    const certain = blocks && results.part.unlisted === 0 && blockers.every(({ id }) => remaining.has(id));
    return certain ? undefined : gap;
  };
}

function absentAtBase(failure: Failure, base: Reading, change: Reading): Gap | undefined {
  if (base.timedOut) return { why: "it timed out", fix: "raise `limits.rungTimeout`" };
  if (base.stopped) {
    const stoppedSooner = (change.stopped?.stepsLeft ?? 0) > (base.stopped.stepsLeft ?? Number.POSITIVE_INFINITY);
    return stoppedSooner ? undefined : base.stopped;
  }
  if (failureCount(base) === 0 && !base.parts.some((part) => part.tests && part.finished)) {
    return { why: "it is red for a reason that cannot be read", fix: READABLE };
  }
  // Tests that a compiler kept from running at base may have been failing all along.
  const compiler = base.parts.find((part) => !part.tests && part.gap);
  return failure.kind === "test" && !base.parts.some((part) => part.tests) ? compiler?.gap : undefined;
}

/**
 * The first reason that applies. Those that are the change's fault come before those that make the runs incomparable.
 */
export function objectionTo(
  runs: ComparedRuns,
  lost: readonly ToolResult[],
  hiddenBy: Gap | undefined,
): Objection | undefined {
  const { flooded, overLimit, timedOut } = runs.change;
  if (flooded) return failed(`with the change, it ${OVER.output.why}`);
  // Only part of such a run was read, so the checks below would blame the tests for what is missing.
  if (overLimit && !timedOut) return moreThanListed(runs) ?? incomparable(overLimit, "with the change, it ");
  const found = [
    timeoutOrSignal(runs),
    unmeasured(runs),
    endedEarly(runs),
    moreThanListed(runs),
    noTests(runs, lost),
    unexplained(runs),
    cutOff(runs),
    hiddenBy && incomparable(hiddenBy, "at base, "),
  ].filter((objection) => objection !== undefined);
  const [first] = found;
  if (runs.change.unmeasured || runs.change.exitCode === undefined || runs.change.timedOut) return first;
  return found.find(({ outcome }) => outcome === "failed") ?? first;
}

function timeoutOrSignal({ base, change }: ComparedRuns): Objection | undefined {
  if (change.timedOut) {
    const both = { why: "it timed out both at base and with the change", fix: "raise `limits.rungTimeout`" };
    return base.timedOut ? incomparable(both) : failed("timed out with the change");
  }
  if (change.exitCode !== undefined) return undefined;
  const both = {
    why: "a signal ended it both at base and with the change",
    fix: "find what kills it, such as a lack of memory",
  };
  return base.exitCode === undefined && !base.timedOut
    ? incomparable(both)
    : failed("a signal ended it with the change");
}

function unmeasured({ base, change }: ComparedRuns): Objection | undefined {
  if (!change.unmeasured)
    return base.unmeasured && isRed(change) ? incomparable(base.unmeasured, "at base, ") : undefined;
  const wentSilent = change.parts.length === 0 && change.scopes.length === 1 && !base.unmeasured;
  return wentSilent ? failed(`with the change, ${change.unmeasured.why}`) : incomparable(change.unmeasured);
}

function endedEarly({ base, change, matches, moves, options }: ComparedRuns): Objection | undefined {
  for (const part of change.parts) {
    // A task runner that gives up also ends the tasks that were still running.
    if (part.finished || (change.stopped && isRed(base))) continue;
    const before = base.parts.find(({ id }) => id === part.id);
    if (before ? before.finished : !isRed(base))
      return failed(`${part.id} ended early with the change, before its summary`);
  }
  for (const match of matches) {
    const known = new Set([...match.base.part.hollow.flatMap((file) => moves.of(file)), ...(options.emptied ?? [])]);
    const files = match.change.part.hollow.filter(
      (file) => !known.has(file) && /(?:[._-](?:test|spec)\.|test-)[^/]*$/.test(file),
    );
    const gone = files.length > 0 ? removed(match, moves) : [];
    if (gone.length > 0) {
      return failed(
        `${listed(files)} ended without reporting a test, and these no longer run: ${listed(gone.map(({ name }) => name))}`,
      );
    }
  }
  return undefined;
}

/** Where a tool lists only some of its failures, its total can still show that there are more. */
function moreThanListed({ base, change }: ComparedRuns): Objection | undefined {
  const count = (reading: Reading, part: ToolResult): number =>
    part.unlisted + reading.failures.filter((failure) => failure.part === part.id).length;
  const reason = change.overLimit ? `, as it ${change.overLimit.why}` : "";
  for (const part of change.parts) {
    const before = base.parts.find(({ id }) => id === part.id);
    if (!before || part.unlisted + before.unlisted === 0 || !before.finished) continue;
    if (before.gap && before.unlisted === 0) continue;
    const [old, now] = [count(base, before), count(change, part)];
    if (now > old)
      return failed(`${old} failing at base, ${now} with the change; ${part.id} does not list them all${reason}`);
  }
  return undefined;
}

function noTests({ base, change, options }: ComparedRuns, lost: readonly ToolResult[]): Objection | undefined {
  const runners = change.parts.filter((part) => part.tests);
  const hadTests = base.parts.some((part) => part.tests && ranTests(part));
  if (change.stopped && isRed(base)) return undefined;
  // A package that was removed is only a reservation. One whose script still runs, with no results, has had its tests
  // disabled.
  const silenced = lost.find((part) => runners.length === 0 || (ranTests(part) && change.scopes.includes(part.scope)));
  if (silenced && (hadTests || !isRed(change) || failureCount(change) === 0)) {
    return failed(`no tests ran with the change: the output has no results from ${silenced.id}, as it had at base`);
  }
  if (runners.some(ranTests) || (!options.tests && !hadTests)) return undefined;
  if (hadTests) return failed(`no tests ran with the change${base.testsRun ? `, and ${base.testsRun} at base` : ""}`);
  if (foundNoTests(change)) return foundNoTests(base) ? undefined : failed("no tests ran with the change");
  if (!isRed(change) && runners.length === 0) return undefined;
  if (!isRed(base) || failureCount(change) === 0) return undefined;
  const gap = change.parts.map(gapOf).find(Boolean);
  const fix =
    "fix what fails before the tests, or give it a rung of its own; for an unknown runner, name a JUnit file in `report:`";
  return incomparable(gap ?? { why: "no test results could be read, at base or with the change", fix });
}

function unexplained({ base, change }: ComparedRuns): Objection | undefined {
  if (!isRed(change)) return undefined;
  const exit = `exit ${change.exitCode}`;
  if (
    foundNoTests(change) &&
    foundNoTests(base) &&
    [0, change.exitCode].includes(base.exitCode) &&
    change.unexplained.length === 0
  ) {
    return isRed(base) ? undefined : failed(`green at base, but ${exit} with the change`);
  }
  if (!isRed(base)) {
    const isExplained = failureCount(base) > 0 && failureCount(change) > 0 && change.unexplained.length === 0;
    return isExplained ? undefined : failed(`green at base, but ${exit} with the change`);
  }
  const newlyFailed = change.unexplained.filter((task) => !base.unexplained.includes(task));
  if (newlyFailed.length > 0 && !base.stopped)
    return failed(`${listed(newlyFailed)} failed with the change, for a reason that cannot be read`);
  if (failureCount(change) === 0) {
    const baseKnown = (failureCount(base) > 0 || foundNoTests(base)) && !base.stopped && base.unexplained.length === 0;
    if (baseKnown)
      return failed(`${exit} with the change, which no failure in its output explains: ${lastLine(change)}`);
    return incomparable({ why: "it is red at base and with the change, and its output cannot be read", fix: READABLE });
  }
  if (change.unexplained.length > 0) {
    return incomparable({
      why: `${listed(change.unexplained)} failed for a reason that cannot be read`,
      fix: READABLE,
    });
  }
  return isUnexpectedExit(base, change)
    ? failed(`${exit} with the change, not ${base.exitCode} as at base, which no failure explains`)
    : undefined;
}

/** The same failures should give the same exit code. */
function isUnexpectedExit(base: Reading, change: Reading): boolean {
  const [old, now] = [base.exitCode, change.exitCode ?? 0];
  if (old === now || old === undefined) return false;
  if (change.tools.includes("mocha") && now === Math.min(255, failureCount(change))) return false;
  // tsc gives 1 or 2 for the same errors, by whether it had a build cache.
  if (change.tools.includes("tsc") && now <= 2 && old <= 2) return false;
  return (
    now >= 126 ||
    (failureCount(change) === failureCount(base) && change.tools.every((tool) => base.tools.includes(tool)))
  );
}

function lastLine(reading: Reading): string {
  return oneLine(reading.lastOutput.split("\n").at(-1) ?? "", 200) || "it printed nothing";
}

function cutOff({ change }: ComparedRuns): Objection | undefined {
  const gap = (isRed(change) ? change.stopped : undefined) ?? change.parts.map(gapOf).find(Boolean);
  return gap && incomparable(gap);
}
