// What the board offers to ship.
import { hasOwnPull } from "../../board/pulls.ts";
import { waitsForHand } from "../../board/shipping.ts";
import { isInFlight, isRework, type RecordedTask, type Task } from "../../board/task.ts";
import { type Candidate, chooseBatch, subsystemOf } from "../../deliveries/ship/choose.ts";
import type { Settings } from "../../settings/schema.ts";
import { approvedIn, shipsByItself } from "../status/report.ts";
import type { View } from "../status/view.ts";
import { byPriority, type Plan } from "./plan.ts";

/** How far down the queue company is looked for. */
const MAX_CANDIDATES = 200;

/** Finished work that needs no more word from the person. One that has a pull request of its own is merged there. */
export function isShippable(view: View, planned: Plan, task: Task): boolean {
  if (hasOwnPull(task.record)) return false;
  return (task.folder === "5-in-review" || shipsByItself(view, planned, task)) && approvedIn(view, task) !== undefined;
}

export function mergedTasks({ order }: View): RecordedTask[] {
  return order.flatMap(({ record, ...task }) =>
    record?.merged && task.folder === "5-in-review" && record.folder === task.folder && !task.held
      ? { ...task, record }
      : [],
  );
}

/** Merged work that a release could take further. */
export function awaitingRelease(view: View): RecordedTask[] {
  return mergedTasks(view).filter(({ record }) => !waitsForHand(record.rollout));
}

/** Until the expander has named its files, nothing says what a task should ship with. */
export function isUnplaced({ content, folder }: Task): boolean {
  return folder === "1-outstanding" && !content.hasApplyPrompt && content.subsystem === undefined;
}

/** `unwritten` are those tasks of the plan that may be worked on now. */
export function nextBatch(view: View, planned: Plan, settings: Settings, unwritten: readonly Task[]): Candidate[] {
  const finished = view.order.filter((task) => isShippable(view, planned, task)).sort(byPriority);
  // What mends a failed release goes first, since every release until then carries the fault.
  const mendsMerged = ({ record }: Task): number => Number(record?.pulls?.at(-1)?.state === "merged");
  const candidates = [...finished, ...unwritten].sort((one, other) => mendsMerged(other) - mendsMerged(one));
  return chooseBatch(
    candidates.slice(0, MAX_CANDIDATES).map((task) => ({
      task,
      subsystem: subsystemOf(task, settings),
      isDue: task.folder !== "1-outstanding" || isInFlight(task) || isRework(task),
    })),
    settings.ship.batch,
  );
}
