import { openItems } from "../../board/content.ts";
import { FOLDERS, type Folder, isHandedOver, isInLoopsCourt, statusOf } from "../../board/folders.ts";
import { hasOwnPull, isDelivered, type Remark } from "../../board/pulls.ts";
import { reasonFor } from "../../board/reason.ts";
import type { Problem } from "../../board/scan.ts";
import { type Batch, type Phase, tasksOf, waitsForHand } from "../../board/shipping.ts";
import { isVisionTask, stageOf, type Task, titleOf } from "../../board/task.ts";
import type { Approved } from "../approval/send-back.ts";
import type { Plan } from "../scheduler/plan.ts";
import { isInBatch, standingOf, type View } from "./view.ts";

export interface TaskReport {
  id: string;
  title: string;
  folder: Folder;
  stage: string;
  branch: string | null;
  verdict: "proved" | "unproved" | "reservations" | "unverified";
  reason: string | null;
  /** Who must act next. */
  court: "person" | "loop" | "team" | "nobody";
  /** The addresses of its latest pull request and of its issue. */
  pull: string | null;
  issue: string | null;
  /** What was said there and caused no rework, until the person dismisses it. */
  remarks: Remark[];
}

export interface BatchReport {
  number: number;
  phase: Phase;
  subsystem: string;
  tasks: string[];
  branch: string | null;
  pull: string | null;
  waiting: string | null;
}

/** What `status --json` prints. */
export interface Report {
  version: 1;
  paused: boolean;
  counts: Record<string, number>;
  tasks: TaskReport[];
  problems: Problem[];
  /** The batch that is being shipped. */
  batch: BatchReport | null;
  /** Why shipping waits for `foldloop resume`. */
  halted: string | null;
}

/** What keeps ready work from being approved, or approved work from going on. Only the person can mend it. */
export function heldFromApproval(view: View, task: Task): string | undefined {
  const standing = standingOf(view, task);
  if (task.held || task.record?.merged) return task.held;
  if (!standing.ruling || openItems(task.content).length > 0) return reasonFor(task, standing);
  return view.faults.get(task);
}

/** The same, or a prerequisite that has to be merged first. */
export function heldFromMerging(view: View, task: Task): string | undefined {
  const unmerged = standingOf(view, task).builtOn.filter(({ key }) =>
    view.tasks.some(({ record, folder }) => record?.key === key && folder !== "6-complete"),
  );
  return (
    heldFromApproval(view, task) ??
    (unmerged.length > 0 ? `It merges after ${unmerged.map(({ id }) => id).join(", ")}.` : undefined)
  );
}

/** A task's work, if nothing keeps it from being merged. */
export function approvedIn(view: View, task: Task): Approved | undefined {
  if (isVisionTask(task)) return undefined;
  const { record } = task;
  const { ruling } = standingOf(view, task);
  const branch = view.branches.get(record?.branch?.name ?? "");
  if (!record || record.merged || record.folder !== task.folder || !ruling || !branch || heldFromMerging(view, task))
    return undefined;
  return { task: { ...task, record }, ruling, branch };
}

/** Ready work that the next batch, or the vision's next turn, takes without an approval. */
export function shipsByItself(view: View, { auto }: Plan, task: Task): boolean {
  const { folder, record } = task;
  if (isVisionTask(task)) return isHandedOver(folder) && !record?.merged && !heldFromApproval(view, task);
  if (folder !== "4-ready" || record?.folder !== folder || record.isHeldBack || record.merged || hasOwnPull(record))
    return false;
  return auto.includes(standingOf(view, task).ruling?.verdict ?? "") && !heldFromApproval(view, task);
}

/** What only the person can do for a task in 5, as its pull request or shipping stands. */
function stalledOn(view: View, task: Task): string | undefined {
  const { record } = task;
  const asked = record && isDelivered(record) && record.pulls?.at(-1)?.waiting;
  if (asked) return asked;
  const { batch, halt } = view.shipping ?? {};
  const isIn = isInBatch(view, task);
  if (halt && (isIn || (task.record?.merged && !waitsForHand(task.record.rollout)))) return "Shipping is halted.";
  return isIn && batch?.waiting?.isForPerson ? `Batch ${batch.number} waits for you.` : undefined;
}

export function courtOf(view: View, planned: Plan, task: Task): TaskReport["court"] {
  const { route } = planned;
  if (task.record?.remarks?.length && task.folder < "8") return "person";
  if (/^[689]/.test(task.folder)) return "nobody";
  if (shipsByItself(view, planned, task)) return "loop";
  if (task.folder === "5-in-review" && route !== "merge" && !heldFromApproval(view, task)) {
    const { record } = task;
    if (stalledOn(view, task) || (record?.merged && (route !== "ship" || waitsForHand(record.rollout))))
      return "person";
    return record && hasOwnPull(record) && isDelivered(record) ? "team" : "loop";
  }
  return isInLoopsCourt(task.folder) && !task.held && !view.faults.has(task) ? "loop" : "person";
}

export function reportTask(view: View, planned: Plan, task: Task): TaskReport {
  const standing = standingOf(view, task);
  const isApproved = task.folder === "5-in-review";
  const held = isApproved || shipsByItself(view, planned, task) ? heldFromMerging(view, task) : task.held;
  const reasons = [held ?? planned.waiting.get(task) ?? reasonFor(task, standing), isApproved && stalledOn(view, task)];
  const branch = task.record?.branch?.name;
  return {
    id: task.id,
    title: titleOf(task),
    folder: task.folder,
    stage: stageOf(task),
    branch: branch !== undefined && view.branches.has(branch) ? branch : null,
    verdict: standing.ruling?.verdict ?? "unverified",
    reason: reasons.filter(Boolean).join(" ") || null,
    court: courtOf(view, planned, task),
    pull: task.record?.pulls?.at(-1)?.url ?? null,
    issue: task.record?.issue?.url ?? null,
    remarks: task.record?.remarks ?? [],
  };
}

function reportBatch(batch: Batch): BatchReport {
  const { number, phase, subsystem, branch = null, pull, waiting } = batch;
  const tasks = tasksOf(batch).map(({ id }) => id);
  return { number, phase, subsystem, tasks, branch, pull: pull?.url ?? null, waiting: waiting?.reason ?? null };
}

export function report(view: View, planned: Plan): Report {
  const counts = FOLDERS.map((folder) => [
    statusOf(folder),
    view.tasks.filter((task) => task.folder === folder).length,
  ]);
  return {
    version: 1,
    paused: view.paused,
    counts: Object.fromEntries(counts),
    tasks: view.tasks.map((task) => reportTask(view, planned, task)),
    problems: view.problems,
    batch: view.shipping?.batch ? reportBatch(view.shipping.batch) : null,
    halted: view.shipping?.halt?.reason ?? null,
  };
}
