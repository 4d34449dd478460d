// One tick: the scheduler's work, and the bookkeeping before and after it.

import { ensureBoard } from "../../board/folders.ts";
import { afterOwnWrites, listTasks } from "../../board/listing.ts";
import { inProgressIds } from "../../memory/state.ts";
import { plural } from "../../system/text.ts";
import { readCheckpoint, updateCheckpoint } from "../checkpoint.ts";
import type { Engine } from "../engine.ts";
import { RetryLater } from "../engine.ts";
import type { Digest } from "../status/digest.ts";
import { digest } from "../status/digest.ts";
import { orderTasks } from "../status/order.ts";
import { noteBoard } from "./last-board.ts";
import { isLookOnly } from "./moment.ts";
import { clearDebris, prune } from "./prune.ts";
import { announceProblems, inPassing, snapshot, writeState, writeStatus } from "./remember.ts";
import type { Scheduler } from "./scheduler.ts";
import { loopNotes } from "./standstill.ts";

export async function tick(scheduler: Scheduler): Promise<Digest> {
  const { engine, options } = scheduler;
  const { repository, place } = engine;
  // The listing comes first: a board that is away for a moment must not be made anew.
  const listing = listTasks(place.dir);
  ensureBoard(place.dir);
  noteBoard(repository, place.dir);
  clearDebris(place, listing);
  await snapshot(engine, listing);
  const wasStill = isLookOnly(engine, options.force ?? false);

  await scheduler.runTick(listing);

  const { view, advanced } = scheduler;
  const { error } = scheduler.tick;
  if (!options.only) noteForgeErrors(engine, scheduler.forgeErrors);
  const queue = orderTasks(view, new Set(inProgressIds(place)));
  const stop = error ? [error.message.split("\n", 1)[0] ?? ""] : [];
  const summary = digest(view, queue, [...new Set([...stop, ...loopNotes(engine, Date.now(), options.force)])]);
  await inPassing(engine, "STATUS.md could not be written.", () => writeStatus(engine, summary, Date.now()));
  if (!wasStill) {
    const outcome = `${advanced.size > 0 ? `worked on ${plural(advanced.size, "task")}` : "nothing more to do"} ${summary.counts}`;
    await inPassing(engine, "STATE.md could not be written.", () =>
      writeState(engine, view, queue, outcome, error instanceof RetryLater ? [] : stop),
    );
    announceProblems(engine, view, scheduler.settleMs);
    await inPassing(engine, "Old files could not be cleared away.", () => prune(engine, view));
  }
  await snapshot(engine, afterOwnWrites(scheduler.listing));
  return summary;
}

/** Leaves this tick's failures at the forge for the digest, and tells the listeners of the new ones. */
function noteForgeErrors({ repository, emit }: Engine, errors: Scheduler["forgeErrors"]): void {
  const messages = [...errors.keys()].slice(0, 10);
  const told = readCheckpoint(repository).forgeErrors ?? [];
  if (messages.length + told.length === 0) return;
  updateCheckpoint(repository, (checkpoint) => {
    checkpoint.forgeErrors = messages.length > 0 ? messages : undefined;
  });
  for (const message of messages) if (!told.includes(message)) emit({ type: errors.get(message) ?? "notice", message });
}
