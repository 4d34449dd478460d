import { FenceDenied } from "../fence/denial.ts";
import { type JobContext, SetupFailed } from "../jobs/job.ts";
import type { Rung } from "../settings/schema.ts";
import { ExpectedError } from "../system/errors.ts";
import { short, tail } from "../system/text.ts";
import type { ReadingCache } from "./job/cache.ts";
import { runLadder } from "./job/kind.ts";
import { AT_BASE, type RungRun } from "./job/run.ts";
import { withBaselineLock } from "./job/turns.ts";
import { missingImports } from "./load-failures.ts";
import { requirePackages } from "./missing-packages.ts";
import type { Revision } from "./read-diff.ts";
import { isAboutFormat } from "./readers/formatters.ts";
import type { Reading } from "./reading.ts";
import { cannotRun, limitPassed } from "./runs.ts";

export interface Baseline {
  rung: Rung;
  reading: Reading;
  /** It was measured earlier, so the machine may have changed since. */
  isFromCache: boolean;
}

/** By tree, readings for the tasks that are waiting on a run. The cache refuses some, such as those that timed out. */
const handedOver = new Map<string, Map<string, Reading>>();

/** The rungs' readings at base. Cached ones are given at once, and the rest are run once, however many tasks ask. */
export async function baselinesFor(
  context: JobContext,
  cache: ReadingCache,
  base: Revision,
  rungs: readonly Rung[],
): Promise<Baseline[]> {
  const cached = rungs.flatMap((rung) => {
    const reading = cache.recall(base.tree, rung);
    return reading ? { rung, reading, isFromCache: true } : [];
  });
  const baselines = cached.length === rungs.length ? cached : await measureMissing(context, cache, base, rungs);
  for (const { rung, reading } of baselines) requireRunnable(context, base, rung, reading);
  return baselines;
}

async function measureMissing(
  context: JobContext,
  cache: ReadingCache,
  base: Revision,
  rungs: readonly Rung[],
): Promise<Baseline[]> {
  const shared = handedOver.get(base.tree) ?? new Map<string, Reading>();
  handedOver.set(base.tree, shared);
  const measure = async (): Promise<Baseline[]> => {
    const known = rungs.map((rung) => cache.recall(base.tree, rung) ?? shared.get(cache.keyOf(base.tree, rung)));
    const steps = rungs.filter((_, index) => !known[index]).map((rung) => ({ rung }));
    const fresh = steps.length > 0 ? await runAtBase(context, base, steps) : [];
    return rungs.flatMap((rung, index): Baseline[] => {
      const reading = known[index] ?? fresh.shift();
      if (!reading) return [];
      if (!known[index]) {
        cache.keep(base.tree, rung, reading);
        shared.set(cache.keyOf(base.tree, rung), reading);
      }
      return [{ rung, reading, isFromCache: known[index] !== undefined }];
    });
  };
  return withBaselineLock(context, base.tree, () => measure().finally(() => handedOver.delete(base.tree)));
}

/** Throws where the base's worktree lacks a package that it ought to have, unless the change adds that package. */
export async function requireSetUp(
  context: JobContext,
  cache: ReadingCache,
  base: Revision,
  { rung, reading }: Pick<Baseline, "rung" | "reading">,
  withChange: Reading = reading,
): Promise<void> {
  const left = new Set(missingImports(withChange).map(({ name }) => name));
  const missing = missingImports(reading).filter(({ name }) => left.has(name));
  try {
    await requirePackages(context, base, rung, missing);
  } catch (error) {
    // The user will now fix the cause, and their retry must not get the cached baseline.
    cache.forget(base.tree, rung);
    throw error;
  }
}

/** Nothing runs after a red format check in a recipe or a script, so every task would be paid for and blocked. */
export function requireFormatApart({ rung, reading: { stopped, failures } }: Baseline): void {
  if (!stopped || failures.length === 0 || !failures.every(isAboutFormat)) return;
  throw new ExpectedError(
    `The rung "${rung.name}" (${rung.run}) stops at a format check that is red at base: ${stopped.why}.`,
    `In foldloop.yaml, ${stopped.fix}. Files that are misformatted already may then stay so.`,
  );
}

const NEXT = {
  checkout: "Then try again.",
  setup: "Make `setup` in foldloop.yaml work in a fresh clone; `copy` brings in ignored files that it needs.",
  up: "Make `up` in foldloop.yaml work in a fresh clone, or start what it depends on.",
};

/** With no steps, this only checks that the base can be set up. */
export async function runAtBase(context: JobContext, base: Revision, steps: RungRun[]): Promise<Reading[]> {
  try {
    return await runLadder(context, { commit: base.commit, title: AT_BASE, steps });
  } catch (error) {
    // At the base, every task would meet it.
    if (error instanceof FenceDenied) throw new ExpectedError(error.message, error.next);
    if (!(error instanceof SetupFailed)) throw error;
    throw new ExpectedError(`The base (${short(base.commit)}) cannot be set up. ${error.message}`, NEXT[error.step]);
  }
}

export function requireRunnable({ settings }: JobContext, base: Revision, rung: Rung, reading: Reading): void {
  const why = cannotRun(reading);
  if (why === undefined) return;
  const limit = reading.timedOut ? undefined : limitPassed(reading);
  if (limit) {
    const cause = `The rung "${rung.name}" (${rung.run}) cannot be read at base (${short(base.commit)}): it ${why}.`;
    throw new ExpectedError(cause, `To fix that, ${limit.fix}.`);
  }
  const install =
    settings.setup === undefined
      ? "Rungs run in a fresh worktree: add `setup` to foldloop.yaml to install what they need there"
      : "Install the tool, or make `setup` in foldloop.yaml install it";
  const next = reading.timedOut
    ? "Make the command end by itself (no watch mode), or raise `limits.rungTimeout` in foldloop.yaml."
    : reading.exitCode === undefined
      ? "Check that the machine has enough memory for it, then try again."
      : `${install}, or correct the rung's \`run\`.`;
  const cause = `The rung "${rung.name}" (${rung.run}) cannot run at base (${short(base.commit)}): it ${why}.`;
  throw new ExpectedError(`${cause}\n${tail(reading.lastOutput, 1500)}`.trim(), next);
}
