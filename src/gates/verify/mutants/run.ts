// Runs the tests on each mutant, within a budget.
import type { Version } from "../../../diff/change.ts";
import { FenceDenied } from "../../../fence/denial.ts";
import { SetupFailed } from "../../../jobs/job.ts";
import { runLadder } from "../../../ladder/job/kind.ts";
import type { MeasureState, RungResult } from "../../../ladder/measure-state.ts";
import { commitWithFiles } from "../../../ladder/read-diff.ts";
import type { Failure, Reading } from "../../../ladder/reading.ts";
import { canStandIn, quickCommand } from "../../../ladder/runs.ts";
import { writeBlob } from "../../../system/blobs.ts";
import { hash } from "../../../system/text.ts";
import { type Outcome, outcomeOf } from "./outcome.ts";
import { isFairSample, type MutantRuns, survivorsOf, type Tried } from "./score.ts";
import type { Mutant, Target } from "./targets.ts";

export interface MutantPlan {
  targets: readonly Target[];
  /** The test rungs, the likeliest to notice first. */
  rungs: readonly RungResult[];
  /** The test files for the first rung's `only`. */
  files: readonly (string | undefined)[];
  budgetMs: number;
  /** Whether a failing test may kill a mutant. */
  counts(failure: Failure): boolean;
  /** Whether the outcomes so far are good enough, so that the survivors need not meet more tests. */
  suffices(tried: readonly Tried[]): boolean;
}

const MOST_RUNS = 60;

/** A run counts as hung once it has taken this many times as long as usual, and this much longer. */
const HUNG = { times: 3, plusMs: 10_000 };

class OutOfBudget extends Error {}

interface Command {
  passed: RungResult;
  quick?: string;
  /** The command's reading on code that has not been broken. */
  control: Reading;
}

/** How long a run should take, and after how long it counts as hung. */
interface Pace {
  usual: number;
  hung: number;
}

const paceOf = ({ ms = 0 }: Reading): Pace => ({ usual: ms, hung: ms * HUNG.times + HUNG.plusMs });

interface Runner {
  state: MeasureState;
  plan: MutantPlan;
  spentMs: number;
  runs: number;
}

/** Runs a command with one file replaced. There is no reading where that commit cannot be set up. */
async function runWith(
  runner: Runner,
  { passed: { rung }, quick }: Omit<Command, "control">,
  file: Version,
  { usual, hung }: Pace,
  title: string,
): Promise<Reading | undefined> {
  const { context, cache, change } = runner.state;
  // The tree and the file name the mutant's tree, so a cached result needs no commit.
  const key = hash(change.tree, file.path, file.text, quick);
  const cached = cache.recall(key, rung);
  if (cached) return cached;
  const left = runner.plan.budgetMs - runner.spentMs;
  // The first run of a command is often its slowest, so a run that nearly fits is started.
  if (left <= usual * 0.8 || runner.runs++ >= MOST_RUNS) throw new OutOfBudget();
  const after = { ...file, blob: await writeBlob(context.repository, file.text) };
  const commit = await commitWithFiles(context.repository, change.commit, [{ before: file, after }]);
  const began = Date.now();
  try {
    const steps = [{ rung, quick, timeoutMs: Math.ceil(Math.min(left, hung)) }];
    const [reading] = await runLadder(context, { commit, title, steps });
    runner.spentMs += reading?.ms ?? 0;
    if (reading?.timedOut && left < hung) throw new OutOfBudget();
    if (reading) cache.keep(key, rung, reading);
    return reading;
  } catch (error) {
    if (!(error instanceof SetupFailed || error instanceof FenceDenied)) throw error;
    runner.spentMs += Date.now() - began;
    return undefined;
  }
}

async function tryTarget(runner: Runner, command: Command, target: Target): Promise<Tried> {
  const { file, lines, effects } = target;
  const { flaky } = runner.state;
  const counts = (failure: Failure): boolean => !flaky.has(command.passed.rung, failure) && runner.plan.counts(failure);
  const outcome = async (mutant: Mutant): Promise<Outcome> => {
    const reading = await runWith(
      runner,
      command,
      { ...file, text: mutant.text() },
      paceOf(command.control),
      `on a mutant of ${file.path}:${lines[0]}`,
    );
    return reading ? outcomeOf(command.control, reading, counts) : "invalid";
  };
  for (const mutant of target.mutants) {
    const found = await outcome(mutant);
    if (found === "invalid") continue;
    // A call such as `return done(error)` is pinned if the tests need it to be made, and have no use for its result.
    const isForEffects =
      found === "survived" &&
      effects &&
      (await outcome(effects.skipped)) === "killed" &&
      (await outcome(effects.discarded)) === "survived";
    if (isForEffects) return { target, outcome: "killed", how: effects.skipped.how };
    return { target, outcome: found, how: mutant.how };
  }
  return { target, outcome: "invalid" };
}

/**
 * The command, with what it gives on unbroken code. Where that is not known or only an exit code is read, it runs once
 * with a blank line added, since a run that fails on any edit would seem to kill every mutant.
 */
async function commandOf(
  runner: Runner,
  passed: RungResult,
  quick: string | undefined,
  { file }: Target,
): Promise<Command | undefined> {
  const command = { passed, quick, control: passed.reading };
  if (quick === undefined && passed.reading.parts.some(({ tests }) => tests)) return command;
  const pace = { usual: 0, hung: Number.POSITIVE_INFINITY };
  const control = await runWith(
    runner,
    command,
    { ...file, text: `${file.text}\n` },
    pace,
    "with the change, before its mutants",
  );
  if (!control || (quick !== undefined && !canStandIn(control, passed.reading))) return undefined;
  return { ...command, control };
}

/** One command, and the mutants that have met it. */
interface Turn {
  passed: RungResult;
  quick?: string;
  /** It is found when the first mutant needs it. */
  command?: Promise<Command | undefined>;
  met: Set<Tried>;
}

const isOpen = ({ outcome }: Tried): boolean => outcome === "untried" || outcome === "survived";

async function meet(runner: Runner, turns: readonly Turn[], turn: Turn, one: Tried): Promise<void> {
  if (!isOpen(one) || turn.met.has(one)) return;
  turn.command ??= commandOf(runner, turn.passed, turn.quick, one.target);
  const command = await turn.command;
  if (!command) return;
  const found = await tryTarget(runner, command, one.target);
  if (one.outcome === "untried" || found.outcome === "killed") Object.assign(one, found);
  // An `only` that takes a whole package may have run every test of its rung already.
  const { testsRun } = command.control;
  const ranAll = testsRun !== undefined && testsRun === turn.passed.reading.testsRun;
  for (const other of ranAll ? turns.filter(({ passed }) => passed === turn.passed) : [turn]) other.met.add(one);
}

/** Whether what is left of the budget is needed for the survivors to meet these turns. They may claim half of it. */
function isNeededFor({ plan, runs, spentMs }: Runner, turns: readonly Turn[], survivors: readonly Tried[]): boolean {
  const waiting = turns.flatMap((turn) => survivors.filter((one) => !turn.met.has(one)).map(() => turn));
  // One run more is kept than they need, since the next mutant may survive too.
  const times = [...waiting, ...turns].map(({ passed }) => passed.reading.ms ?? 0);
  const ms = times.reduce((sum, one) => sum + one, 0);
  return (
    MOST_RUNS - runs <= Math.min(times.length, MOST_RUNS / 2) ||
    plan.budgetMs - spentMs <= Math.min(ms, plan.budgetMs / 2)
  );
}

/**
 * Every mutant meets the quickest tests. The survivors then meet the other tests, until the outcomes suffice. Where the
 * budget is too small for both, the survivors go before the remaining mutants, since they count against the change.
 */
export async function runMutants(state: MeasureState, plan: MutantPlan): Promise<MutantRuns> {
  const runner: Runner = { state, plan, spentMs: 0, runs: 0 };
  const tried = plan.targets.map(
    (target): Tried => ({ target, outcome: target.mutants.length > 0 ? "untried" : "invalid" }),
  );
  const [first] = plan.rungs;
  const quick = quickCommand(first?.rung.only, plan.files);
  const whole = plan.rungs.map((passed): Turn => ({ passed, met: new Set() }));
  const turns: Turn[] = [...(first && quick ? [{ passed: first, quick, met: new Set<Tried>() }] : []), ...whole];
  const wasQuick = (): boolean => survivorsOf(tried).some((one) => !whole.some(({ met }) => met.has(one)));
  const retrySurvivors = async (later: readonly Turn[]): Promise<void> => {
    for (const turn of later) {
      if (plan.suffices(tried)) return;
      for (const one of survivorsOf(tried)) await meet(runner, turns, turn, one);
    }
  };
  try {
    for (const [index, turn] of turns.entries()) {
      const later = turns.slice(index + 1);
      if (!tried.some(({ outcome }) => outcome === "untried") && plan.suffices(tried)) break;
      for (const one of tried) {
        if (isFairSample(tried) && isNeededFor(runner, later, survivorsOf(tried))) await retrySurvivors(later);
        await meet(runner, turns, turn, one);
      }
    }
  } catch (error) {
    if (!(error instanceof OutOfBudget)) throw error;
    return {
      tried,
      wasQuick: wasQuick(),
      limit: runner.runs > MOST_RUNS ? { runs: MOST_RUNS } : { ms: plan.budgetMs },
    };
  }
  const settled = tried.map((one): Tried => (one.outcome === "untried" ? { ...one, outcome: "invalid" } : one));
  return { tried: settled, wasQuick: wasQuick(), spentMs: runner.spentMs };
}
