import { statusOf } from "./folders.ts";
import { isUnderWay, stageOf } from "./state.ts";
import type { Task } from "./task.ts";

/** The keys that the loop keeps true in a task's file. */
export function loopKeysOf(task: Task): Record<string, string | undefined> {
  const keys = { status: statusOf(task.folder), loop_stage: stageOf(task) };
  const { record } = task;
  if (!record) return task.isHandedOn ? { ...keys, loop_id: undefined, loop_clone: undefined } : keys;
  const base = isUnderWay(record.run) ? record.run.base : record.branch?.base;
  return {
    status: keys.status,
    loop_stage: keys.loop_stage,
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
