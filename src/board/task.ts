import { type Brief, fingerprint, readBrief } from "./content.ts";
import { statusOf } from "./folders.ts";
import { isDelivered } from "./pulls.ts";
import type { TaskRecord } from "./record.ts";
import type { TaskFile } from "./scan.ts";

export interface Task extends TaskFile {
  record?: TaskRecord;
  /** Why the loop must not touch it, as when its id is in two folders. */
  held?: string;
  /** Names the clone that has its record, where that is not this one. */
  otherClone?: string;
  /** Its `loop_id` is that of a clone which is gone, and is to be dropped. */
  isHandedOn?: boolean;
}

export type RecordedTask = Task & { record: TaskRecord };

/** What tells a task from the others across a wait, as far as anything can before it has a record. */
export function identityOf({ id, record }: Task): string {
  return record?.key ?? `${id}.md`;
}

export function titleOf({ id, content }: TaskFile): string {
  return content.title ?? (id.includes(" ") ? id : (content.opening ?? id));
}

/** It is built on the vision's branch, and lands there. */
export function isVisionTask({ content }: TaskFile): boolean {
  return content.scenarios !== undefined;
}

export function briefOf({ content, record }: Task): Brief {
  return readBrief(content, record?.ownLines ?? []);
}

/** The same words said again are new. */
export function newFeedback({ content, record }: Task): string[] {
  const handled = [...(record?.handledFeedback ?? [])];
  return content.feedback.filter((line) => {
    const at = handled.indexOf(fingerprint(line));
    if (at >= 0) handled.splice(at, 1);
    return at < 0;
  });
}

export function isRework(task: Task): boolean {
  const { branch, pulls } = task.record ?? {};
  return (branch ?? pulls) !== undefined && newFeedback(task).length > 0;
}

/** Work has begun and has not come to an end. */
export function isInFlight({ record }: Task): boolean {
  return record?.progress !== undefined && record.progress.outcome === undefined;
}

/** The stage follows from the folder and the record. What the file says of it is never read. */
export function stageOf(task: Task): string {
  if (task.folder === "5-in-review" && task.record?.merged) return task.record.rollout?.stage ?? "merged";
  if (task.folder === "5-in-review") return task.record && isDelivered(task.record) ? "in-review" : "approved";
  if (task.folder !== "1-outstanding") return statusOf(task.folder);
  const progress = task.record?.progress;
  if (progress?.mode === "write" && isInFlight(task)) {
    if (!progress.work || progress.measured?.refusal || progress.checked?.refusal) return "writing";
    return progress.measured ? "reviewing" : "verifying";
  }
  if (isRework(task)) return "changes-requested";
  return task.content.hasApplyPrompt ? "prompted" : "new";
}

/** The keys that the loop keeps true in a task's file. */
export function loopKeysOf(task: Task): Record<string, string | undefined> {
  const keys = { status: statusOf(task.folder), loop_stage: stageOf(task) };
  const { record } = task;
  if (!record) return task.isHandedOn ? { ...keys, loop_id: undefined, loop_clone: undefined } : keys;
  const base = isInFlight(task) ? record.progress?.base : record.branch?.base;
  return {
    ...keys,
    loop_id: record.key,
    loop_clone: record.clone,
    loop_branch: record.branch?.name,
    loop_base_sha: base || undefined,
    loop_pr: record.pulls?.at(-1)?.url,
  };
}

export function hasTrueKeys(task: Task): boolean {
  const keys = loopKeysOf(task);
  for (const key in keys) if (task.content.loopKeys[key] !== keys[key]) return false;
  return true;
}
