import { type Brief, fingerprint, readBrief } from "./content.ts";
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
