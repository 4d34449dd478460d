// One tick: the scheduler's work, and the bookkeeping before and after it.

import { ensureBoard } from "../../board/folders.ts";
import { afterOwnWrites, listTasks } from "../../board/listing.ts";
import { plural } from "../../system/text.ts";
import { readCheckpoint, updateCheckpoint } from "../checkpoint.ts";
import type { Engine } from "../engine.ts";
import { RetryLater } from "../engine.ts";
import { questionsOfFeatures } from "../feature.ts";
import type { Digest } from "../status/digest.ts";
import { digest } from "../status/digest.ts";
import { announceProblems, noteIfFails, snapshot, writeState, writeStatus } from "./bookkeeping.ts";
import { noteBoard } from "./last-board.ts";
import { isLookOnly } from "./moment.ts";
import { clearDebris, prune } from "./prune.ts";
import { runPlan } from "./scheduler.ts";
import { loopNotes } from "./standstill.ts";
import type { LoopState } from "./state.ts";

export async function tick(state: LoopState): Promise<Digest> {
  const { engine, options } = state;
  const { repository, place } = engine;
  // The listing comes first: a board that is away for a moment must not be made anew.
  const listing = listTasks(place.dir);
  ensureBoard(place.dir);
  noteBoard(repository, place.dir);
  clearDebris(place, listing);
  await snapshot(engine, listing);
  const wasLookOnly = isLookOnly(engine, options.force);

  const { view, order } = await runPlan(state, listing);

  const { advanced } = state;
  const { error } = state.tick;
  if (!options.only) noteForgeErrors(engine, state.forgeErrors);
  const stop = error ? [error.message.split("\n", 1)[0] ?? ""] : [];
  const summary = digest(
    view,
    order,
    [...new Set([...stop, ...loopNotes(engine, Date.now(), options.force)])],
    questionsOfFeatures(engine),
  );
  await noteIfFails(engine, "STATUS.md could not be written.", () => writeStatus(engine, summary, Date.now()));
  if (!wasLookOnly) {
    const outcome = `${advanced.size > 0 ? `worked on ${plural(advanced.size, "task")}` : "nothing more to do"} ${summary.counts}`;
    await noteIfFails(engine, "STATE.md could not be written.", () =>
      writeState(engine, view, order, outcome, error instanceof RetryLater ? [] : stop),
    );
    announceProblems(engine, view, state.settleMs);
    await noteIfFails(engine, "Old files could not be cleared away.", () => prune(engine, view));
  }
  await snapshot(engine, afterOwnWrites(state.listing));
  return summary;
}

/** Leaves this tick's failures at the forge for the digest, and tells the listeners of the new ones. */
function noteForgeErrors({ repository, emit }: Engine, errors: LoopState["forgeErrors"]): void {
  const messages = [...errors.keys()].slice(0, 10);
  const told = readCheckpoint(repository).forgeErrors ?? [];
  if (messages.length + told.length === 0) return;
  updateCheckpoint(repository, (checkpoint) => {
    checkpoint.forgeErrors = messages.length > 0 ? messages : undefined;
  });
  for (const message of messages) if (!told.includes(message)) emit({ type: errors.get(message) ?? "notice", message });
}
