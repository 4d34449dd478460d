// When a batch is formed, written and moved on. phases.ts takes it from there to production.

import { isFiled, isIn, WITH_LOOP } from "../../board/state.ts";
import type { Task } from "../../board/task.ts";
import { claimRecord } from "../../board/update.ts";
import { RetryLater, update } from "../../engine/engine.ts";
import { describeRoad, dueKey, freeChecks, pick } from "../../engine/scheduler/plan.ts";
import type { Due, Moment, Routine, RoutineContext, TaskQueue } from "../../engine/scheduler/routine.ts";
import { approvedIn } from "../../engine/status/report.ts";
import { forgeContextOf } from "../../pulls/context.ts";
import type { Candidate } from "./choose.ts";
import { deploys, ids, remainingDeploys } from "./forecast.ts";
import { awaitingRelease, isShippable, isUnplaced, mergedTasks, nextBatch } from "./next-batch.ts";
import type { Batch, Shipping } from "./shipping.ts";
import { isInBatch, isMergedPhase, tasksOf } from "./shipping.ts";
import { beginBatch, endBatch, enter, shippingOf } from "./state.ts";

const CI_POLL_MS = 30_000;

const shippingAt = ({ view }: Moment): Partial<Shipping> => view.checkpoint.ship ?? {};

/** An agent that is away, or a cap that is reached, keeps no finished work from shipping. Any other error does. */
function mayShip(moment: Moment): boolean {
  const { error } = moment.tick;
  return (
    moment.view.settings.delivery === "ship" && !shippingAt(moment).halt && (!error || error instanceof RetryLater)
  );
}

/** A tick takes one batch as far as it can go. */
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
const placing: TaskQueue = {
  name: "place",
  offer(moment) {
    if (!mayForm(moment)) return undefined;
    // Twice a batch is enough to find company, and few enough that no expansion is stale by its turn.
    const most = 2 * moment.view.settings.ship.batch.max - moment.running.length;
    return {
      tasks: unwritten(moment, most).filter(isUnplaced),
      width: widthOf(moment),
      until: (task) => !isUnplaced(task),
    };
  },
};

/** The next batch, if one is due. While tasks are yet to be expanded, this is only the forecast of a dry run. */
function chooseNext(moment: Moment): Candidate[] | undefined {
  const { view, running, unsettled, cap } = moment;
  if (!mayForm(moment) || running.some(isUnplaced)) return undefined;
  const isForecast = !cap && Boolean(placing.offer(moment)?.tasks.length);
  const chosen = nextBatch(
    view,
    unwritten(moment).filter((task) => isForecast || !isUnplaced(task)),
  );
  // Files that are still being saved are the company that is coming.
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
    const caveat = tasks.some(isUnplaced) ? ", or those of them that turn out to share a subsystem" : "";
    return {
      id: ids(all),
      summary: `ship batch ${(shippingAt(moment).batches ?? 0) + 1}${subsystem ? ` (${subsystem})` : ""}: ${ids(all)}${caveat}`,
      details: async () => [
        ...tasks.filter((task) => isIn(task, ...WITH_LOOP)).map(describeRoad),
        await deploys(project, view, all),
      ],
    };
  },
  async run({ engine, moment }) {
    const chosen = chooseNext(moment) ?? [];
    const members = chosen.map(({ task }) => ({ id: task.id, key: claimRecord(engine.place, task) ?? "" }));
    beginBatch(engine, chosen[0]?.subsystem ?? "", members);
  },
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
    details: () => remainingDeploys(moment.project, moment.view, batch),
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
  async run(context) {
    const { engine, view } = context;
    if (shippingOf(engine).batch?.phase !== "writing") return move(context);
    // Members that did not get through their gates are left behind.
    const finished = view.order.filter(isFiled).filter((task) => isInBatch(view, task) && isShippable(view, task));
    const members = finished.map(({ id, record: { key } }) => ({ id, key }));
    for (const { key } of members) update(engine, key, () => ({ move: { from: "4-ready", to: "5-in-review" } }));
    return members.length > 0 ? enter(engine, "combining", { members }) && move(context) : endBatch(engine);
  },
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
  run(context) {
    const { batch } = shippingOf(context.engine);
    if (batch && !isMergedPhase(batch))
      enter(context.engine, "dropping", { drop: { fate: "off", summary: "Shipping was turned off." } });
    return move(context);
  },
};

/** True: the batch has come to its end. */
async function move({ engine, refresh, askSources, isInHours, noteRefusal }: RoutineContext): Promise<boolean> {
  const hadMembers = Boolean(shippingOf(engine).batch?.members.length);
  const { moveBatch } = await import("./phases.ts");
  await moveBatch({
    ...forgeContextOf(engine),
    async survey() {
      const view = await refresh();
      const approved = view.order.flatMap((task) => (isIn(task, "approved") && approvedIn(view, task)) || []);
      return { approved: new Map(approved.map((one) => [one.task.record.key, one])), merged: mergedTasks(view) };
    },
    followIssues: askSources,
    // PAUSE is not asked, since it winds down at the end of the batch.
    mayGoOn: isInHours,
    noteRefusal,
  });
  // A release that has left its own tasks as they were would only be made again.
  return !shippingOf(engine).batch && (hadMembers || awaitingRelease(await refresh()).length === 0);
}

export const SCHEDULE = [deploying, placing, forming, writingMembers, moving];
