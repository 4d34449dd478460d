import { openItems } from "../../board/content.ts";
import { FOLDERS, type Folder, statusOf } from "../../board/folders.ts";
import type { Remark } from "../../board/pulls.ts";
import { reasonFor } from "../../board/reason.ts";
import type { Problem } from "../../board/scan.ts";
import { CLOSED, countByFolder, isFiled, isIn, stageOf, WITH_LOOP } from "../../board/state.ts";
import { type Task, titleOf } from "../../board/task.ts";
import type { Approved } from "../approval/approved.ts";
import type { Court } from "../feature.ts";
import type { TaskOrder } from "./order.ts";
import { standingOf, type View } from "./view.ts";

export interface TaskReport {
  id: string;
  title: string;
  folder: Folder;
  stage: string;
  branch: string | null;
  verdict: "proved" | "unproved" | "reservations" | "unverified";
  /** Set for an unproved refactor that the old tests watch. */
  kept?: true;
  reason: string | null;
  /** Who must act next. */
  court: Court;
  /** The addresses of its latest pull request and of its issue. */
  pull: string | null;
  issue: string | null;
  /** What was said there and caused no rework, until the person dismisses it. */
  remarks: Remark[];
}

/** What `status --json` prints, before the features add their keys. */
export interface StatusReport {
  version: 1;
  paused: boolean;
  counts: Record<string, number>;
  tasks: TaskReport[];
  problems: Problem[];
}

/** What keeps ready work from being approved, or approved work from going on. Only the person can fix it. */
export function heldFromApproval(view: View, task: Task): string | undefined {
  const standing = standingOf(view, task);
  if (task.held || task.record?.merged) return task.held;
  if (!standing.verdict || openItems(task.content).length > 0) return reasonFor(task, standing);
  return view.faults.get(task);
}

/** What `heldFromApproval` says, or else a prerequisite that has to be merged first. */
export function heldFromMerging(view: View, task: Task): string | undefined {
  const unmerged = standingOf(view, task).builtOn.filter(({ key }) =>
    view.tasks.some((other) => other.record?.key === key && !isIn(other, "complete")),
  );
  return (
    heldFromApproval(view, task) ??
    (unmerged.length > 0 ? `It merges after ${unmerged.map(({ id }) => id).join(", ")}.` : undefined)
  );
}

/** What keeps the person's `approve` from going ahead. */
export function heldFromApproving(view: View, task: Task): string | undefined {
  return (view.policyOf(task).delivery.isImmediate ? heldFromMerging : heldFromApproval)(view, task);
}

/** A task's work, if nothing keeps it from being delivered. */
export function approvedIn(view: View, task: Task, held = heldFromMerging): Approved | undefined {
  const { verdict } = standingOf(view, task);
  const branch = view.branches.get(task.record?.branch?.name ?? "");
  return isFiled(task) && !task.record.merged && verdict && branch && !held(view, task)
    ? { task, verdict, branch }
    : undefined;
}

/** Finished work that its delivery takes without an approval. */
export function needsNoApproval(view: View, task: Task): boolean {
  const { verdict } = standingOf(view, task);
  if (!verdict || !isIn(task, "ready", "approved") || task.record?.merged) return false;
  return view.policyOf(task).delivery.isAutomatic?.(task, verdict.name) === true && !heldFromApproval(view, task);
}

export function courtOf(view: View, task: Task): Court {
  if (task.record?.remarks?.length && !isIn(task, "paused", "abandoned")) return "person";
  if (isIn(task, ...WITH_LOOP)) return task.held || view.faults.has(task) ? "person" : "loop";
  if (isIn(task, ...CLOSED, "paused")) return "nobody";
  if (needsNoApproval(view, task)) return "loop";
  if (isIn(task, "approved", "merged") && !heldFromApproval(view, task))
    return view.policyOf(task).delivery.court(view, task).court;
  return "person";
}

export function reportTask(view: View, planned: TaskOrder, task: Task): TaskReport {
  const standing = standingOf(view, task);
  const isApproved = isIn(task, "approved", "merged");
  const isOnItsWay = isApproved || (standing.verdict && needsNoApproval(view, task));
  const held = isOnItsWay ? heldFromMerging(view, task) : task.held;
  const own = held ?? planned.waiting.get(task) ?? reasonFor(task, standing);
  const further = isApproved && view.policyOf(task).delivery.court(view, task).reason;
  const branch = task.record?.branch?.name;
  return {
    id: task.id,
    title: titleOf(task),
    folder: task.folder,
    stage: stageOf(task),
    branch: branch !== undefined && view.branches.has(branch) ? branch : null,
    verdict: standing.verdict?.name ?? "unverified",
    kept: standing.verdict?.kept ? true : undefined,
    reason: (own && further ? `${own} ${further}` : own || further) || null,
    court: courtOf(view, task),
    pull: task.record?.pulls?.at(-1)?.url ?? null,
    issue: (task.record?.issue ?? task.record?.ticket)?.url ?? null,
    remarks: task.record?.remarks ?? [],
  };
}

export function report(view: View, planned: TaskOrder): StatusReport {
  const inFolder = countByFolder(view.tasks);
  const counts = FOLDERS.map((folder) => [statusOf(folder), inFolder.get(folder) ?? 0]);
  return {
    version: 1,
    paused: view.paused,
    counts: Object.fromEntries(counts),
    tasks: view.tasks.map((task) => reportTask(view, planned, task)),
    problems: view.problems,
  };
}
