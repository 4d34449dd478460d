import { ensureBoard } from "../../board/folders.ts";
import { afterOwnWrites, boardError, listTasks } from "../../board/listing.ts";
import { identityOf, type Task } from "../../board/task.ts";
import { openIncidents } from "../../memory/incidents.ts";
import { forgeContextOf } from "../../pulls/team.ts";
import { VISION_BRANCH } from "../../settings/vocabulary.ts";
import { asExpectedError, type ExpectedError } from "../../system/errors.ts";
import { plural } from "../../system/text.ts";
import { currentBase } from "../base.ts";
import { readCheckpoint } from "../checkpoint.ts";
import { type Engine, RetryLater } from "../engine.ts";
import { type Digest, digest } from "../status/digest.ts";
import { noteBoard } from "./last-board.ts";
import { cancelStrayJobs, clearDebris, prune } from "./prune.ts";
import { announceProblems, inPassing, snapshot, writeState, writeStatus } from "./remember.ts";
import { Round, type Survey, type TickOptions } from "./round.ts";
import { loopNotes, type Standstill, standstill } from "./standstill.ts";

export interface TickResult extends Survey {
  digest: Digest;
  /** The tasks on which a step was taken. */
  advanced: Task[];
  /** A batch has come to its end, so there may be more to do at once. */
  hasShipped: boolean;
  /** How often a gate said no for good. */
  refusals: number;
  closed?: Standstill;
  /** What ended the tick early. */
  trouble?: ExpectedError;
  /** When a file that is being typed in will have lain still for long enough. */
  settlesAt?: number;
  /** When the batch under way should be looked at again. */
  batchDueAt?: number;
}

export async function tick(engine: Engine, options: TickOptions): Promise<TickResult> {
  const { repository, settings, place } = engine;
  const { writesPerTick, parallel = 1 } = settings.limits;
  // The listing comes first: a board that is away for a moment must not be made anew.
  const listing = listTasks(place.dir);
  ensureBoard(place.dir);
  noteBoard(repository, place.dir);
  clearDebris(place, listing);
  await snapshot(engine, listing);

  // 0. The gate. It stops new work, and a batch that is under way is not new.
  const closed = standstill(engine, Date.now(), options.force);
  const hasBatch = !options.turn && readCheckpoint(repository).ship?.batch !== undefined;
  const isIdle = closed !== undefined && !hasBatch;

  // 1 and 2. Gather and plan.
  const round = new Round(engine, options, isIdle);
  await cancelStrayJobs(engine, await round.surveyFrom(listing));
  const team = options.turn ? undefined : forgeContextOf(engine);
  const sweeps = team && new (await import("./sweeps.ts")).Sweeps(team, round);
  const batches =
    team && sweeps && (settings.delivery === "ship" || hasBatch)
      ? new (await import("./batches.ts")).Batches(team, round, sweeps)
      : undefined;

  let trouble: ExpectedError | undefined;
  const orTrouble = async (steps: () => Promise<unknown>): Promise<void> => {
    try {
      await steps();
    } catch (error) {
      const met = boardError(place.dir, error) ?? asExpectedError(error);
      if (!met) throw error;
      trouble ??= met;
      await round.survey();
    }
  };
  // Production comes before all else.
  await orTrouble(async () => batches?.finishMerged());
  // 5, the loop's own pull requests and the issues: early, since they bring work.
  await orTrouble(async () => sweeps?.listen(isIdle).then(round.survey));
  await orTrouble(async () => {
    if (options.turn) return options.turn(round);
    // An agent that is away keeps no finished work from shipping.
    if (trouble && !(trouble instanceof RetryLater)) return;
    const isShipping = await batches?.ship();
    if (trouble) return;
    // 3. Write and verify.
    if (!isShipping) await round.work("writes", Math.max(writesPerTick, parallel), parallel);
    // 4. Check the oldest branched task. With no app to check, each passes on once its other gates stand.
    if (!isShipping) await round.work("checks", settings.app ? 1 : Infinity, settings.app ? 1 : parallel);
    // 5, teammates' pull requests.
    if (!closed) await sweeps?.review();
  });
  await sweeps?.report();
  sweeps?.finish();

  // 7, ahead of the digest, which mentions it: a rule from what went wrong.
  const { now, advanced, refusals, settlesAt } = round;
  if (!trouble && round.isOpen() && openIncidents(repository.stateDir).length > 0) {
    const { branches } = now.view;
    const { improve } = await import("./improve.ts");
    await improve(engine, (options.turn && branches.get(VISION_BRANCH)) || (await currentBase(engine, branches)));
  }

  // 6. The digest, STATUS.md and STATE.md.
  const stop = trouble ? [trouble.message.split("\n", 1)[0] ?? ""] : [];
  const summary = digest(now.view, now.plan, [...new Set([...stop, ...loopNotes(engine, Date.now(), options.force)])]);
  await inPassing(engine, "STATUS.md could not be written.", () => writeStatus(engine, summary, Date.now()));
  if (!isIdle) {
    const count = new Set(advanced.map(identityOf)).size;
    const outcome = `${count > 0 ? `worked on ${plural(count, "task")}` : "nothing more to do"} ${summary.counts}`;
    await inPassing(engine, "STATE.md could not be written.", () =>
      writeState(engine, now.view, now.plan, outcome, trouble instanceof RetryLater ? [] : stop),
    );
    announceProblems(engine, now.view, options.settleMs);
    await inPassing(engine, "Old files could not be cleared away.", () => prune(engine, now.view));
  }
  await snapshot(engine, afterOwnWrites(now.listing));
  const shipped = { hasShipped: batches?.hasEnded ?? false, batchDueAt: batches?.dueAt(Date.now()) };
  return { ...now, ...shipped, digest: summary, advanced, refusals, closed, trouble, settlesAt };
}
