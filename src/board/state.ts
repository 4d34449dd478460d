// Where a task stands, as one value. It follows from the folder and the record, and never from what the file says.
import type { Folder } from "./folders.ts";
import { isDelivered } from "./pulls.ts";
import type { TaskRecord } from "./record.ts";
import type { TaskRun } from "./run.ts";
import type { RecordedTask, Task } from "./task.ts";
import { isRework } from "./task.ts";

export type TaskState =
  | "queued"
  | "writing"
  | "branched"
  | "checking"
  | "ready"
  | "approved"
  | "merged"
  | "complete"
  | "blocked"
  | "paused"
  | "abandoned";

const STATES: Record<Folder, TaskState> = {
  "1-outstanding": "queued",
  "2-branched": "branched",
  "3-checking": "checking",
  "4-ready": "ready",
  "5-in-review": "approved",
  "6-complete": "complete",
  "7-blocked": "blocked",
  "8-paused": "paused",
  "9-abandoned": "abandoned",
};

/** The loop works on the task. */
export const WITH_LOOP = ["queued", "writing", "branched", "checking"] as const;
/** The work is finished, and its delivery is not. */
export const HANDED_OVER = ["ready", "approved", "merged"] as const;
/** Nothing happens to the task until the person moves it. */
export const STOPPED = ["blocked", "paused", "abandoned"] as const;
export const CLOSED = ["complete", "abandoned"] as const;

/** A task or, for where the loop last saw the task, its record. */
type Placed = { folder: Folder; record?: TaskRecord } | TaskRecord;

export function stateOf(placed: Placed): TaskState {
  const record = "key" in placed ? placed : placed.record;
  const state = STATES[placed.folder];
  if (state === "queued" && isUnderWay(record?.run)) return "writing";
  return state === "approved" && record?.merged ? "merged" : state;
}

export function isIn(placed: Placed, ...states: readonly TaskState[]): boolean {
  return states.includes(stateOf(placed));
}

/** How many tasks each folder holds. An empty one is left out. */
export function countByFolder(tasks: readonly Task[]): ReadonlyMap<Folder, number> {
  const counts = new Map<Folder, number>();
  for (const { folder } of tasks) counts.set(folder, (counts.get(folder) ?? 0) + 1);
  return counts;
}

/** The run has begun, and has reached neither a verdict nor a refusal. */
export function isUnderWay(run: TaskRun | undefined): run is TaskRun & { status: "running" | "queued" } {
  return run?.status === "running" || run?.status === "queued";
}

/** The loop may act on the task: its record is this clone's, and knows of every move that the person has made. */
export function isFiled(task: Task): task is RecordedTask {
  return !task.held && task.record?.folder === task.folder;
}

/** The finer word that `status` and the file's `loop_stage` show. */
export function stageOf(task: Task): string {
  const { record, content } = task;
  const state = stateOf(task);
  if (state === "merged") return record?.rollout?.stage ?? state;
  if (state === "approved" && record && isDelivered(record)) return "in-review";
  if (state !== "queued" && state !== "writing") return state;
  if (state === "writing" && record?.run?.mode === "write") {
    const results = Object.values(record.run.results);
    if (!record.run.work || results.some(({ refusal }) => refusal)) return "writing";
    return results.length > 0 ? "reviewing" : "verifying";
  }
  if (record?.split) return "split";
  if (isRework(task)) return "changes-requested";
  return content.hasApplyPrompt ? "prompted" : "new";
}
