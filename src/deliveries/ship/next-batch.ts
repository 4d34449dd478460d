// What the board offers to ship.
import { isFiled, isIn } from "../../board/state.ts";
import { isRework, type RecordedTask, type Task } from "../../board/task.ts";
import { byPriority } from "../../engine/status/order.ts";
import { approvedIn, needsNoApproval } from "../../engine/status/report.ts";
import type { View } from "../../engine/status/view.ts";
import { type Candidate, chooseBatch, subsystemOf } from "./choose.ts";
import { awaitsManualDeploy } from "./shipping.ts";

/** How far down the queue related tasks are looked for. */
const MAX_CANDIDATES = 200;

/** Finished work that needs no further approval. */
export function isShippable(view: View, task: Task): boolean {
  const isWanted = isIn(task, "approved") || (isIn(task, "ready") && needsNoApproval(view, task));
  return isWanted && view.policyOf(task).delivery.name === "ship" && approvedIn(view, task) !== undefined;
}

export function mergedTasks({ order }: View): RecordedTask[] {
  return order.filter(isFiled).filter((task) => isIn(task, "merged"));
}

/** Merged work that a release could take further. */
export function awaitingRelease(view: View): RecordedTask[] {
  return mergedTasks(view).filter(({ record }) => !awaitsManualDeploy(record.rollout));
}

/** Until the expander has named its files, nothing says what a task should ship with. */
export function needsSubsystem(task: Task): boolean {
  return isIn(task, "queued", "writing") && !task.content.hasApplyPrompt && task.content.subsystem === undefined;
}

/** `unwritten` are those tasks of the plan that may be worked on now. */
export function nextBatch(view: View, unwritten: readonly Task[]): Candidate[] {
  const { settings } = view;
  const finished = view.order.filter((task) => isShippable(view, task)).sort(byPriority);
  // The fix for a failed release goes first, since every release until then carries the fault.
  const fixesMerged = ({ record }: Task): number => Number(record?.pulls?.at(-1)?.state === "merged");
  const candidates = [...finished, ...unwritten].sort((one, other) => fixesMerged(other) - fixesMerged(one));
  return chooseBatch(
    candidates.slice(0, MAX_CANDIDATES).map((task) => ({
      task,
      subsystem: subsystemOf(task, settings),
      isDue: !isIn(task, "queued") || isRework(task),
    })),
    settings.ship.batch,
  );
}
