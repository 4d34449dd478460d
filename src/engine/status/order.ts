import { openItems } from "../../board/content.ts";
import type { Folder } from "../../board/folders.ts";
import { onlyByHand } from "../../board/moves.ts";
import { describeProgress, progressOf, stoppedBy } from "../../board/parts.ts";
import { countByFolder, HANDED_OVER, isIn, isUnderWay, WITH_LOOP } from "../../board/state.ts";
import { isRework, type Task } from "../../board/task.ts";
import type { Limits } from "../../settings/schema.ts";
import { plural } from "../../system/text.ts";
import { standingOf, type View } from "./view.ts";

export interface TaskOrder {
  /** Tasks in 1 that may be worked on, the most deserving first. */
  writes: Task[];
  /** Tasks in 3 and 2 that may be checked, the oldest first. */
  checks: Task[];
  /** Tasks in 1 to 3 that only another command than `run` works on. */
  others: Task[];
  /** Why each other task in the loop's court waits. */
  waiting: ReadonlyMap<Task, string>;
}

/** `task-2` before `task-10`. Making an `Intl.Collator` would be a sixth of a `status`. */
const sortable = ({ id }: Task): string => id.toLowerCase().replace(/\d+/g, (digits) => digits.padStart(12, "0"));

function byAge(one: Task, other: Task): number {
  return one.addedAt - other.addedAt || (sortable(one) < sortable(other) ? -1 : 1);
}

export const byPriority = (one: Task, other: Task): number =>
  one.content.priority - other.content.priority || byAge(one, other);

/** The queue that is full, if one is: more work would only pile up in front of the person, or of the check. */
function fullQueue(counts: ReadonlyMap<Folder, number>, limits: Limits, only?: Folder): string | undefined {
  const queues: [Folder, "ready" | "blocked" | "branched"][] = [
    ["4-ready", "ready"],
    ["7-blocked", "blocked"],
    ["2-branched", "branched"],
  ];
  for (const [folder, limit] of queues) {
    const count = counts.get(folder) ?? 0;
    if (count >= limits[limit] && (only ?? folder) === folder)
      return `No new task starts while ${folder} holds ${plural(count, "task")} (limits.${limit}).`;
  }
  return undefined;
}

const describeUnmet = (task: Task): string =>
  `${task.id} (${task.folder}${isIn(task, ...HANDED_OVER) ? ", unverified" : ""})`;

function obstacle(view: View, task: Task): string | undefined {
  const fault = task.held ?? view.faults.get(task) ?? onlyByHand(task);
  if (fault) return fault;
  if (openItems(task.content).length > 0) return "It has an open question, so the next tick blocks it.";
  const stopped = stoppedBy(view, task);
  if (stopped) return `It is part of ${stopped.id}, which is in ${stopped.folder}.`;
  const { unmet } = standingOf(view, task);
  if (task.record?.split && isIn(task, "queued")) {
    const open = (view.prerequisites.get(task) ?? []).filter((other) => !isIn(other, "complete"));
    const waits =
      open.length > 0 ? ` It waits for ${open.map(({ id, folder }) => `${id} (${folder})`).join(", ")}.` : "";
    return describeProgress(progressOf(view, task)) + waits;
  }
  if (unmet.length > 0 && !task.record?.split) return `It waits for ${unmet.map(describeUnmet).join(", ")}.`;
  const { branch: known, run } = task.record ?? {};
  const branch = known && !known.borrowed ? view.branches.get(known.name) : undefined;
  const wouldMove = isIn(task, "queued", "writing") || (isUnderWay(run) && run.rebased !== undefined);
  if (branch?.checkout && wouldMove)
    return `You have ${branch.name} checked out. It goes on when you switch to another branch.`;
  return undefined;
}

/** Work in flight first, then rework, then by priority and age. `resumed` are the ids that STATE.md has in progress. */
export function orderTasks(view: View, resumed: ReadonlySet<string> = new Set()): TaskOrder {
  const counts = countByFolder(view.tasks);
  const full = fullQueue(counts, view.settings.limits);
  // Work for another base than the project's never waits in 4 for the person.
  const blockedFull = fullQueue(counts, view.settings.limits, "7-blocked");
  const queue = { writes: [] as Task[], checks: [] as Task[], others: [] as Task[], waiting: new Map<Task, string>() };
  const ranks = new Map<Task, number>();
  for (const task of view.tasks) {
    if (!isIn(task, ...WITH_LOOP)) continue;
    const stopped = obstacle(view, task);
    if (stopped) {
      queue.waiting.set(task, stopped);
      continue;
    }
    const { base, command, delivery } = view.policyOf(task);
    const hasStarted = isUnderWay(task.record?.run) || delivery.hasStarted?.(view, task);
    const rank = hasStarted ? 0 : isRework(task) ? 1 : resumed.has(task.id) ? 2 : 3;
    const isNew = rank > 1 && isIn(task, "queued");
    const reason = isNew ? (base ? blockedFull : full) : undefined;
    ranks.set(task, rank);
    if (reason) queue.waiting.set(task, reason);
    else queue[command ? "others" : isIn(task, "queued", "writing") ? "writes" : "checks"].push(task);
  }
  const byMerit = (one: Task, other: Task): number =>
    (ranks.get(one) ?? 0) - (ranks.get(other) ?? 0) || byPriority(one, other);
  queue.writes.sort(byMerit);
  queue.checks.sort(
    (one, other) => Number(isIn(other, "checking")) - Number(isIn(one, "checking")) || byAge(one, other),
  );
  queue.others.sort(byMerit);
  return queue;
}
