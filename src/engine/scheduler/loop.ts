import path from "node:path";
import { BoardAway, boardError } from "../../board/listing.ts";
import { identityOf, type Task } from "../../board/task.ts";
import { leaveNothingBehind, takeOverFromTheDead } from "../../jobs/orphans.ts";
import { asExpectedError, EXIT, type ExitCode, ExpectedError } from "../../system/errors.ts";
import { tryLock } from "../../system/lock.ts";
import { findBase, listBranches } from "../../system/refs.ts";
import type { Repository } from "../../system/repository.ts";
import { forgetCooldowns } from "../calls/cooldown.ts";
import { type Engine, FatalError, RetryLater } from "../engine.ts";
import type { Digest } from "../status/digest.ts";
import { sleepMs } from "./pacing.ts";
import { clearStaleLocks } from "./prune.ts";
import { settingsReloader } from "./reload.ts";
import type { TickOptions } from "./round.ts";
import { boardStamp, sleepUntil } from "./sleep.ts";
import { type TickResult, tick } from "./tick.ts";

export interface LoopOptions {
  /** `once`: one tick. `idle`: until nothing more can be done now. `stopped`: until the person stops it. */
  until: "once" | "idle" | "stopped";
  maxTasks?: number;
  force?: boolean;
  turn?: TickOptions["turn"];
  /** Asks for a stop at the next boundary. */
  stopping: AbortSignal;
  /** Called when the loop comes to rest: to sleep until a time, or for good. */
  onRest(digest: Digest | undefined, until: number | undefined): void | Promise<void>;
}

const SETTLE_MS = 5000;
/** For trouble that names no time, such as a full disk or a git lock. */
const RETRY_MS = [10_000, 20_000, 60_000, 5 * 60_000];

const AWAY_RETRY_MS = 5000;

function lockLoop({ stateDir }: Repository): { release(): void } {
  const lock = tryLock(path.join(stateDir, "lock"));
  if (lock) return lock;
  throw new ExpectedError(
    "Another foldloop is already running in this repository.",
    "`foldloop status` shows where it is. Stop it first, or let it work.",
    EXIT.later,
  );
}

/** Ticks for as long as the options say. Trouble that ends it is thrown, after the listeners have heard of it. */
export async function loop(engine: Engine, options: LoopOptions): Promise<ExitCode> {
  const { repository } = engine;
  const lock = lockLoop(repository);
  try {
    await takeOverFromTheDead(repository, engine.settings, engine.emit);
    // A vision can start in a repository with no commits.
    if (!options.turn) await findBase(repository, await listBranches(repository), engine.settings.base);
    clearStaleLocks(repository);
    if (options.force) forgetCooldowns(engine);
    const exitCode = await keepTicking(engine, options);
    if (engine.signal.aborted) engine.emit({ type: "stopped", reason: "It was ended by a signal.", exitCode });
    else leaveNothingBehind(repository);
    return exitCode;
  } catch (error) {
    const trouble = asExpectedError(error);
    engine.emit({
      type: "stopped",
      reason: trouble?.message ?? `It met a bug: ${error}`,
      exitCode: trouble?.exitCode ?? EXIT.wrong,
    });
    throw error;
  } finally {
    lock.release();
  }
}

async function keepTicking(engine: Engine, options: LoopOptions): Promise<ExitCode> {
  const { until, maxTasks = Infinity, stopping, onRest } = options;
  const reload = settingsReloader(engine);
  const worked = new Set<string>();
  const mayTake = (task: Task, advanced: readonly Task[]): boolean =>
    new Set([...worked, ...[...advanced, task].map(identityOf)]).size <= maxTasks;
  const tickOptions = {
    force: options.force ?? false,
    isLast: until === "once",
    settleMs: until === "stopped" ? SETTLE_MS : 0,
    mayTake,
    reload,
    turn: options.turn,
    isStopping: () => stopping.aborted,
  };
  const pace = { moved: false, quietTicks: 0, retries: 0 };
  let exitCode: ExitCode = EXIT.fine;
  let told: string | undefined;
  for (; ; await reload()) {
    let result: TickResult | undefined;
    let trouble: ExpectedError | undefined;
    try {
      result = await tick(engine, tickOptions);
      trouble = result.trouble;
    } catch (error) {
      trouble = boardError(engine.place.dir, error) ?? asExpectedError(error);
      if (!trouble) throw error;
    }
    if (result?.refusals) exitCode = EXIT.refused;
    if (maxTasks < Infinity) for (const task of result?.advanced ?? []) worked.add(identityOf(task));
    const hasAdvanced = Boolean(result?.advanced.length || result?.hasShipped);
    pace.moved ||= hasAdvanced;
    if (!trouble || hasAdvanced) pace.retries = 0;
    if (hasAdvanced && !trouble && until !== "once" && !stopping.aborted) continue;

    const stopsAtLimit =
      trouble instanceof RetryLater && trouble.isUsageLimit && engine.settings.limits.onUsageLimit === "stop";
    // A dropped connection in `setup` must not end a weekend's run, so other trouble gets a second try.
    const isSpent = trouble instanceof FatalError || until !== "stopped" || pace.retries > 0;
    const isFatal = trouble !== undefined && ((trouble.exitCode !== EXIT.later && isSpent) || stopsAtLimit);
    const isDone = worked.size >= maxTasks && !trouble && result?.settlesAt === undefined;
    if (until !== "stopped" || isFatal || isDone || stopping.aborted) {
      await onRest(result?.digest, undefined);
      if (trouble && (isFatal || !stopping.aborted)) throw trouble;
      return exitCode;
    }

    // An edit during the tick is in its stamp already, and would not end the sleep.
    if (await reload()) continue;
    if (trouble && trouble.message !== told)
      engine.emit({
        type: "notice",
        message: `${trouble.message}\n${trouble.exitCode === EXIT.later ? trouble.next : "Trying once more."}`,
      });
    told = trouble?.message;
    const retryAt =
      trouble &&
      (trouble instanceof RetryLater
        ? trouble.until
        : Date.now() + (RETRY_MS[pace.retries++] ?? Math.max(...RETRY_MS)));
    const wakeAt = Math.min(
      trouble instanceof BoardAway ? Date.now() + AWAY_RETRY_MS : Infinity,
      retryAt ??
        result?.closed?.until ??
        Date.now() + Math.min(restMs(result, pace), engine.settings.forge?.poll ?? Infinity),
      result?.settlesAt ?? Infinity,
      result?.batchDueAt ?? Infinity,
    );
    if (result?.settlesAt === undefined) {
      await onRest(result?.digest, wakeAt);
      pace.quietTicks = pace.moved ? 0 : pace.quietTicks + 1;
      pace.moved = false;
    }
    if (await sleepUntil(engine, result?.stamp ?? boardStamp(engine), wakeAt, stopping)) pace.moved = true;
    if (stopping.aborted) return exitCode;
  }
}

function restMs(result: TickResult | undefined, { moved, quietTicks }: { moved: boolean; quietTicks: number }): number {
  const needsPerson = result?.view.tasks.some(({ folder }) => /^[457]/.test(folder)) ?? false;
  // With something in the person's court, whatever waits is waiting for them.
  const hasWork = !needsPerson && Boolean(result?.plan.waiting.size);
  return sleepMs({ moved, quietTicks, hasWork, needsPerson });
}
