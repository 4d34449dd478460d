import { openItems } from "../board/content.ts";
import { FOLDERS, type Folder, isInLoopsCourt, statusOf } from "../board/folders.ts";
import { reasonFor } from "../board/reason.ts";
import type { Problem } from "../board/scan.ts";
import { stageOf, type Task, titleOf } from "../board/task.ts";
import type { Plan } from "./plan.ts";
import { standingOf, type View } from "./view.ts";

export interface TaskReport {
  id: string;
  title: string;
  folder: Folder;
  stage: string;
  branch: string | null;
  verdict: "proved" | "unproved" | "reservations" | "unverified";
  reason: string | null;
  /** Who must act next. */
  court: "person" | "loop" | "nobody";
}

/** What `status --json` prints. */
export interface Report {
  version: 1;
  paused: boolean;
  counts: Record<string, number>;
  tasks: TaskReport[];
  problems: Problem[];
}

/** What keeps approved or ready work from being merged. */
export function heldFromMerging(view: View, task: Task): string | undefined {
  const standing = standingOf(view, task);
  if (task.held) return task.held;
  if (!standing.ruling || openItems(task.content).length > 0) return reasonFor(task, standing);
  const unmerged = standing.builtOn.filter(({ key }) =>
    view.tasks.some(({ record, folder }) => record?.key === key && folder !== "6-complete"),
  );
  return (
    view.faults.get(task) ??
    (unmerged.length > 0 ? `It merges after ${unmerged.map(({ id }) => id).join(", ")}.` : undefined)
  );
}

function courtOf(view: View, task: Task): TaskReport["court"] {
  if (/^[689]/.test(task.folder)) return "nobody";
  return isInLoopsCourt(task.folder) && !task.held && !view.faults.has(task) ? "loop" : "person";
}

export function reportTask(view: View, { waiting }: Plan, task: Task): TaskReport {
  const standing = standingOf(view, task);
  const held = task.folder === "5-in-review" ? heldFromMerging(view, task) : task.held;
  const branch = task.record?.branch?.name;
  return {
    id: task.id,
    title: titleOf(task),
    folder: task.folder,
    stage: stageOf(task),
    branch: branch !== undefined && view.branches.has(branch) ? branch : null,
    verdict: standing.ruling?.verdict ?? "unverified",
    reason: held ?? waiting.get(task) ?? reasonFor(task, standing) ?? null,
    court: courtOf(view, task),
  };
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
  };
}
