// Starts what the plan allows, and plans again whenever an action ends, the board changes or a routine's time comes.

import { AWAY_RETRY_MS, boardError, type Listing } from "../../board/listing.ts";
import { asExpectedError, EXIT } from "../../system/errors.ts";
import { RetryLater } from "../engine.ts";
import { isInPhase, nextToStart, type PlannedAction, plan } from "./plan.ts";
import { cancelStrayJobs } from "./prune.ts";
import { type Moment, newTickLog } from "./routine.ts";
import { boardStamp, sleepUntil } from "./sleep.ts";
import { startAction } from "./start.ts";
import type { LoopState } from "./state.ts";

/**
 * Runs one tick's plan, and returns the moment at which it planned last. If another tick follows, slow actions may
 * outlive this one, so that no place stays empty.
 */
export async function runPlan(state: LoopState, listing: Listing): Promise<Moment> {
  const { engine, options } = state;
  beginTick(state);
  await state.refresh(listing);
  await cancelStrayJobs(engine, state.view);
  let { settings } = engine;
  let hasNews = false;
  for (;;) {
    while (state.isStale) await refreshOrWait(state);
    if (state.bugs.length > 0) throw state.bugs[0];
    const { tick } = state;
    // The edit may have raised a cap, or replaced an agent that is at its limit.
    if (engine.settings !== settings && tick.error instanceof RetryLater) tick.error = undefined;
    settings = engine.settings;

    const moment = state.moment();
    const { actions, heldBy } = plan(state.schedule, moment);
    const places = settings.limits.parallel ?? 1;
    const isLastTick = options.until === "once" || tick.error !== undefined || !moment.isInHours;
    const running = [...state.running].map(({ action }) => action);
    const next = nextToStart(actions, { places, running, isLastTick });
    const hasIdlePlace = running.length < places && actions.every((action) => isInPhase(action, "wrap-up"));

    if (heldBy && (!next || isInPhase(next, "wrap-up"))) tick.error = heldBy;
    else if (next && state.isPollOld && actsOnPoll(next)) pollAgain(state);
    else if (next) await startAction(state, next, moment);
    else if (running.length === 0) return moment;
    else if (!isLastTick && hasIdlePlace && (hasNews || tick.progressed.size > 0)) {
      state.isCarriedOver = true;
      return moment;
    } else hasNews = (await waitForChange(state)) || hasNews;
  }
}

function beginTick(state: LoopState): void {
  // An action may have failed between two ticks, and then nobody has heard of its error yet.
  state.tick = { ...newTickLog(), error: state.isCarriedOver ? state.tick.error : undefined };
  state.isCarriedOver = false;
  state.advanced.clear();
  state.forgeErrors.clear();
  pollAgain(state);
}

/** Such as a push, which must not go out before the latest comments have been read. */
function actsOnPoll(action: PlannedAction): boolean {
  return "routine" in action && action.routine.phase === "respond" && !action.routine.isPoll;
}

/** Makes the routines that have run in this tick due again. */
function pollAgain(state: LoopState): void {
  state.tick.done.clear();
  state.routinesRanAt = Date.now();
  state.isPollOld = false;
}

/** A board that cannot be read for a moment is no error while actions run, since it may be back before they need it. */
async function refreshOrWait(state: LoopState): Promise<void> {
  try {
    await state.refresh();
  } catch (thrown) {
    const error = boardError(state.engine.place.dir, thrown) ?? asExpectedError(thrown);
    if (error?.exitCode !== EXIT.later || state.running.size === 0) throw thrown;
    await waitForAction(state, boardStamp(state.engine, state.claimed()), Date.now() + AWAY_RETRY_MS);
    state.isStale = true;
  }
}

/** Returns true if the board has changed or a routine's time has come, and false if an action has ended. */
async function waitForChange(state: LoopState): Promise<boolean> {
  const { options, tick } = state;
  const retryAt = tick.error instanceof RetryLater && options.until === "stopped" ? tick.error.until : Infinity;
  const isResponding = [...state.running].some(({ action }) => isInPhase(action, "respond"));
  const pollAt = isResponding ? Infinity : state.wakeAt(state.routinesRanAt, true);
  const until = Math.min(pollAt, retryAt, state.settlesAt ?? Infinity);
  if (await waitForAction(state, state.stamp(state.claimed()), until)) return false;
  if (Date.now() >= retryAt && tick.error instanceof RetryLater) tick.error = undefined;
  tick.setAside.clear();
  pollAgain(state);
  state.isStale = true;
  return true;
}

/** Returns true when an action ends, and false at `until` or a change on the board. A single tick watches for neither. */
async function waitForAction(state: LoopState, stamp: string, until: number): Promise<boolean> {
  const { engine, options } = state;
  const ended = Promise.race([...state.running].map((action) => action.ended)).then(() => true);
  if (options.until === "once" || options.stopping.aborted) return ended;
  const over = new AbortController();
  const changed = sleepUntil(engine, stamp, until, over.signal, state.claimed());
  return Promise.race([ended, changed.then(() => false)]).finally(() => over.abort());
}
