// Runs the rungs on the change, in order, and stops at the first that has a new failure.

import type { Rung } from "../settings/schema.ts";
import { clip, tail } from "../system/text.ts";
import { baselinesFor, requireSetUp } from "./baseline.ts";
import { confirmFailure } from "./confirm-failure.ts";
import { refuseEarlyExits } from "./early-exit.ts";
import { labelsOf } from "./failures.ts";
import { runLadder } from "./job/kind.ts";
import { describeUnloaded } from "./load-failures.ts";
import { addNote, addReservation, compareWithBaseline, type MeasureState, type RungResult } from "./measure-state.ts";
import { describeMissingIgnored } from "./missing-ignored-files.ts";
import type { Failure, RunComparison } from "./reading.ts";
import type { VerifyRefusal } from "./verdict.ts";

export interface LadderResult {
  passed: RungResult[];
  /** The rung that failed, after which no other ran. */
  stopped?: { rung: Rung; sentence: string; refusal: VerifyRefusal };
}

/** It throws `SetupFailed` where the change cannot be set up. */
export async function runRungs(state: MeasureState, rungs: readonly Rung[]): Promise<LadderResult> {
  const { context, cache, change } = state;
  const baselines = await baselinesFor(context, cache, state.base, rungs);
  // The cache is used for all rungs or for none, since a rung may need what the one before it left in the worktree.
  const isFromCache = rungs.flatMap((rung) => cache.recall(change.tree, rung) ?? []);
  const pending = isFromCache.length === rungs.length ? isFromCache : [];
  const passed: RungResult[] = [];
  for (const [index, baseline] of baselines.entries()) {
    const { rung } = baseline;
    if (pending.length === 0) {
      const steps = baselines.slice(index).map((one) => ({ rung: one.rung, baseline: one.reading }));
      const job = { commit: change.commit, title: "with the change", steps, renames: [...state.renames] };
      pending.push(...(await runLadder(context, job)));
    }
    const reading = pending.shift();
    if (!reading) throw new Error(`The ladder gave no reading for ${rung.name}`);
    await requireSetUp(context, cache, state.base, baseline, reading).catch((error: unknown) => {
      cache.forget(change.tree, rung);
      throw error;
    });
    const first = compareWithBaseline(state, rung, baseline.reading, reading);
    if (first.comparison.outcome === "passed") cache.keep(change.tree, rung, reading);
    const confirmed = first.comparison.outcome === "failed" ? await confirmFailure(state, first, baseline) : first;
    const last = await refuseEarlyExits(state, confirmed);
    if (last.comparison.outcome !== "passed") {
      // The user will now fix the cause, and their retry must not get the cached baseline.
      if (last.comparison.outcome === "incomparable") cache.forget(state.base.tree, rung);
      return { passed, stopped: { rung, sentence: last.comparison.sentence, refusal: refusalOf(last) } };
    }
    for (const sentence of last.comparison.reservations) addReservation(state, rung, sentence);
    const unwatched = rung.tests ? describeUnloaded(last.reading) : undefined;
    if (unwatched) addNote(state, rung, unwatched);
    const lacking = rung.tests ? await describeMissingIgnored(context.repository, last.reading) : undefined;
    if (lacking) addReservation(state, rung, lacking);
    passed.push(last);
  }
  return { passed };
}

const MAX_FAILURES = 20;
const DETAILS_CHARACTERS = 12_000;

function refusalOf({ rung, reading, comparison }: RungResult): VerifyRefusal {
  const { introduced, sentence, outcome } = comparison;
  const hasDetail = introduced.some(({ detail }) => detail !== "");
  const details = [
    ...(introduced.length > 0 ? described(introduced) : [sentence]),
    ...(hasDetail ? [] : [tail(reading.lastOutput, 3000)]),
  ];
  return {
    summary: summaryOf(rung, comparison),
    details: [`$ ${rung.run}`, ...details].join("\n\n"),
    repairable: outcome === "failed",
  };
}

function summaryOf({ name }: Rung, { sentence, introduced }: RunComparison): string {
  const unnamed = introduced.slice(0, 3).some(({ label }) => !sentence.includes(label));
  return unnamed ? `${name}: ${sentence}. Among them: ${labelsOf(introduced)}` : `${name}: ${sentence}`;
}

function described(failures: readonly Failure[]): string[] {
  const shown = failures.slice(0, MAX_FAILURES);
  const each = Math.floor(DETAILS_CHARACTERS / shown.length);
  const rest = failures.slice(MAX_FAILURES);
  return [
    ...shown.map(({ label, detail }) => clip(`${label}\n${detail}`.trim(), each)),
    ...(rest.length > 0 ? [clip(`And ${rest.length} more: ${labelsOf(rest)}`, 2000)] : []),
  ];
}
