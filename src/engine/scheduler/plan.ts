import { openItems } from "../../board/content.ts";
import { type Folder, isInLoopsCourt } from "../../board/folders.ts";
import { onlyByHand } from "../../board/moves.ts";
import { isInFlight, isRework, isVisionTask, type Task } from "../../board/task.ts";
import type { Limits, Settings } from "../../settings/schema.ts";
import { plural } from "../../system/text.ts";
import { isInBatch, standingOf, type View } from "../status/view.ts";

/** Where approved work goes: into the local base, into a pull request, or to production. */
export type Route = "merge" | "pull" | "ship";

export function routeOf({ forge, delivery }: Settings): Route {
  return delivery === "ship" ? "ship" : forge ? "pull" : "merge";
}

export interface Plan {
  route: Route;
  /** The verdicts that ship without approval. */
  auto: readonly string[];
  /** Tasks in 1 that may be worked on, the most deserving first. */
  writes: Task[];
  /** Tasks in 3 and 2 that may be checked, the oldest first. */
  checks: Task[];
  /** The vision's tasks in 1 to 3 that may be worked on, in their order. Only `vision run` takes them. */
  visions: Task[];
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
function fullQueue({ tasks }: View, limits: Limits, only?: Folder): string | undefined {
  const queues: [Folder, "ready" | "blocked" | "branched"][] = [
    ["4-ready", "ready"],
    ["7-blocked", "blocked"],
    ["2-branched", "branched"],
  ];
  for (const [folder, limit] of queues) {
    const count = tasks.filter((task) => task.folder === folder).length;
    if (count >= limits[limit] && (only ?? folder) === folder)
      return `No new task starts while ${folder} holds ${plural(count, "task")} (limits.${limit}).`;
  }
  return undefined;
}

function obstacle(view: View, task: Task): string | undefined {
  const fault = task.held ?? view.faults.get(task) ?? onlyByHand(task);
  if (fault) return fault;
  if (openItems(task.content).length > 0) return "It has an open question, so the next tick blocks it.";
  const { unmet } = standingOf(view, task);
  if (unmet.length > 0)
    return `It waits for ${unmet.map(({ id, folder }) => `${id} (${folder}${/^[45]/.test(folder) ? ", unverified" : ""})`).join(", ")}.`;
  const { branch: known, progress } = task.record ?? {};
  const branch = known && !known.borrowed ? view.branches.get(known.name) : undefined;
  const wouldMove = task.folder === "1-outstanding" || (isInFlight(task) && progress?.rebased !== undefined);
  if (branch?.checkout && wouldMove)
    return `You have ${branch.name} checked out. It goes on when you switch to another branch.`;
  return undefined;
}

/** Step 2 of the tick: work in flight first, then rework, then by priority and age. `resumed` are ids that STATE.md has in progress. */
export function plan(view: View, settings: Settings, resumed: ReadonlySet<string> = new Set()): Plan {
  const full = fullQueue(view, settings.limits);
  // Nothing of the vision waits for review.
  const fullForVision = fullQueue(view, settings.limits, "7-blocked");
  const waiting = new Map<Task, string>();
  const ranks = new Map<Task, number>();
  for (const task of view.tasks) {
    if (!isInLoopsCourt(task.folder)) continue;
    // A batch counts as one start.
    const rank = isInFlight(task) || isInBatch(view, task) ? 0 : isRework(task) ? 1 : resumed.has(task.id) ? 2 : 3;
    const reason =
      obstacle(view, task) ??
      (task.folder === "1-outstanding" && rank > 1 ? (isVisionTask(task) ? fullForVision : full) : undefined);
    if (reason) waiting.set(task, reason);
    else ranks.set(task, rank);
  }
  const free = (folder: Folder): Task[] =>
    [...ranks.keys()].filter((task) => task.folder === folder && !isVisionTask(task));
  const byMerit = (one: Task, other: Task): number =>
    (ranks.get(one) ?? 0) - (ranks.get(other) ?? 0) || byPriority(one, other);
  return {
    route: routeOf(settings),
    auto: settings.delivery === "ship" ? settings.ship.auto : [],
    writes: free("1-outstanding").sort(byMerit),
    checks: [...free("3-checking").sort(byAge), ...free("2-branched").sort(byAge)],
    visions: [...ranks.keys()]
      .filter(isVisionTask)
      .sort((one, other) => one.content.phase - other.content.phase || byMerit(one, other)),
    waiting,
  };
}
