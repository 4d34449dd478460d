// When a batch is formed, written and moved on. phases.ts does the work, and is loaded only then.

import { isIn, WITH_LOOP } from "../../board/state.ts";
import type { Task } from "../../board/task.ts";
import { RetryLater } from "../../engine/engine.ts";
import { describeRoad, dueKey, freeChecks, pick } from "../../engine/scheduler/plan.ts";
import type { Due, Moment, Routine, TaskQueue } from "../../engine/scheduler/routine.ts";
import type { Candidate } from "./choose.ts";
import { awaitingRelease, isShippable, needsSubsystem, nextBatch } from "./next-batch.ts";
import type { Batch, Shipping } from "./shipping.ts";
import { ids, isInBatch, isMergedPhase, shippingOf, tasksOf } from "./shipping.ts";

const CI_POLL_MS = 30_000;

const shippingAt = ({ view }: Moment): Partial<Shipping> => view.checkpoint.ship ?? {};

/** Finished work ships even if an agent is away or a cap is reached. Any other error stops shipping for this tick. */
function mayShip(moment: Moment): boolean {
  const { error } = moment.tick;
  return (
    moment.view.settings.delivery === "ship" && !shippingAt(moment).halt && (!error || error instanceof RetryLater)
  );
}

/** A tick forms no new batch once it has moved one on. */
function mayForm(moment: Moment): boolean {
  const hasShipped = [deploying, writingMembers, moving].some(({ name }) => moment.tick.progressed.has(name));
  return mayShip(moment) && moment.isOpen && !shippingAt(moment).batch && !hasShipped;
}

/** The tasks that could be written for a batch. There are none while finished work waits and no agent can be called. */
function unwritten(moment: Moment, most?: number): Task[] {
  const { view, order, cap, isAgentAway, tick } = moment;
  if (tick.error || ((cap || isAgentAway) && nextBatch(view, []).length > 0)) return [];
  return pick(moment, [...order.checks, ...order.writes], most);
}

const widthOf = ({ view: { settings } }: Moment): number => settings.limits.parallel ?? settings.ship.batch.max;

/** Has the expander name each task's files, which say what it should ship with. */
const expanding: TaskQueue = {
  name: "expand-for-batch",
  offer(moment) {
    if (!mayForm(moment)) return undefined;
    // Twice the size of a batch is enough to find related tasks, and few enough that no expansion goes stale.
    const most = 2 * moment.view.settings.ship.batch.max - moment.running.length;
    return {
      tasks: unwritten(moment, most).filter(needsSubsystem),
      width: widthOf(moment),
      until: (task) => !needsSubsystem(task),
    };
  },
};

/** The next batch, if one is due. While tasks are yet to be expanded, this is only the forecast of a dry run. */
function chooseNext(moment: Moment): Candidate[] | undefined {
  const { view, running, unsettled, cap } = moment;
  if (!mayForm(moment) || running.some(needsSubsystem)) return undefined;
  const isForecast = !cap && Boolean(expanding.offer(moment)?.tasks.length);
  const chosen = nextBatch(
    view,
    unwritten(moment).filter((task) => isForecast || !needsSubsystem(task)),
  );
  // Task files that are still being saved may fill the batch.
  if (chosen.length < view.settings.ship.batch.min && unsettled.size > 0) return undefined;
  return chosen.length + awaitingRelease(view).length + (shippingAt(moment).owed?.length ?? 0) > 0 ? chosen : undefined;
}

const forming: Routine = {
  name: "form-batch",
  phase: "work",
  due(moment) {
    const { project, view } = moment;
    const chosen = chooseNext(moment);
    if (!chosen) return undefined;
    const tasks = chosen.map(({ task }) => task);
    const all = [...tasks, ...awaitingRelease(view)];
    const subsystem = chosen[0]?.subsystem;
    const caveat = tasks.some(needsSubsystem) ? ", or those of them that turn out to share a subsystem" : "";
    return {
      id: ids(all),
      summary: `ship batch ${(shippingAt(moment).batches ?? 0) + 1}${subsystem ? ` (${subsystem})` : ""}: ${ids(all)}${caveat}`,
      details: async () => [
        ...tasks.filter((task) => isIn(task, ...WITH_LOOP)).map(describeRoad),
        await (await import("./forecast.ts")).deploys(project, view, all),
      ],
    };
  },
  run: async ({ engine, moment }) => (await import("./phases.ts")).formBatch(engine, chooseNext(moment) ?? []),
};

/** The members of a batch that can take a step. */
function startableMembers(moment: Moment): Task[] {
  const { view, order } = moment;
  const isMember = (task: Task): boolean => isInBatch(view, task);
  const checks = pick(moment, order.checks.filter(isMember), freeChecks(moment));
  return [...pick(moment, order.writes.filter(isMember)), ...checks];
}

/** Takes the members through their gates. No other task starts, unless shipping waits for the person or the forge. */
const writingMembers: TaskQueue = {
  name: "write-batch",
  offer(moment) {
    const { batch } = shippingAt(moment);
    const isForgeInTheWay = [deploying, moving].some(({ name }) => moment.tick.failed.has(name));
    if (!mayShip(moment) || batch?.waiting?.isForPerson || isForgeInTheWay) return undefined;
    const tasks = batch?.phase === "writing" ? startableMembers(moment) : [];
    return { tasks, width: widthOf(moment), ignoresPause: true, isOnly: true };
  },
};

function describeMove(moment: Moment, batch: Batch): Due {
  const { number, phase, waiting } = batch;
  return {
    id: batch.id,
    summary: `go on with batch ${number} from ${phase}: ${ids(tasksOf(batch))}`,
    details: async () => (await import("./forecast.ts")).remainingDeploys(moment.project, moment.view, batch),
    waitsFor: waiting && `Batch ${number} is waiting. ${waiting.reason}`,
  };
}

/** Once the members are written, takes the batch as far as it can go. */
const moving: Routine = {
  name: "move-batch",
  phase: "work",
  due(moment) {
    const { view, running, tick, isInHours } = moment;
    const { batch } = shippingAt(moment);
    if (!batch || !mayShip(moment) || isMergedPhase(batch)) return undefined;
    // A member that was sent back may be with its writer, and every phase changes the members' records.
    if (running.some((task) => isInBatch(view, task))) return undefined;
    if (batch.phase !== "writing") return describeMove(moment, batch);
    const hasFinished = view.order.some((task) => isInBatch(view, task) && isShippable(view, task));
    const isWaiting = tick.error ? !hasFinished : moment.cap && startableMembers(moment).length > 0;
    return isInHours && !isWaiting ? describeMove(moment, batch) : undefined;
  },
  run: async (context) => (await import("./phases.ts")).moveBatch(context),
  wakeAt(project, since, isInHours) {
    const { batch, halt } = shippingOf(project);
    const poll = project.settings.forge?.poll ?? Infinity;
    if (!batch || halt || batch.phase === "writing") return undefined;
    const { soakUntil = 0 } = batch.release ?? {};
    if (soakUntil > since) return soakUntil;
    return since + (batch.waiting?.isForPerson === false && isInHours ? Math.min(poll, CI_POLL_MS) : poll);
  },
};

/** Production comes before all else, and so does closing a batch once shipping is turned off. */
const deploying: Routine = {
  name: "deploy",
  phase: "finish",
  due(moment) {
    const { batch, halt } = shippingAt(moment);
    if (!batch || moment.tick.done.has(dueKey(moving, { id: batch.id }))) return undefined;
    if (isMergedPhase(batch)) return halt ? undefined : describeMove(moment, batch);
    // A halted batch is closed too, or work that only the loop approved would get a pull request of its own.
    const isOff = moment.view.settings.delivery !== "ship";
    return isOff ? { id: batch.id, summary: `close batch ${batch.number}, since shipping is off` } : undefined;
  },
  run: async (context) => (await import("./phases.ts")).finishBatch(context),
};

export const SCHEDULE = [deploying, expanding, forming, writingMembers, moving];
