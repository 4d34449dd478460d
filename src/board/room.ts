import { MAX_TASK_BYTES } from "./scan.ts";
import { isIn, WITH_LOOP } from "./state.ts";
import type { Task } from "./task.ts";

const KB = 1024;
/** A plan, questions, failed attempts and a receipt must all fit under the limit. */
export const MAX_NEW_TASK_BYTES = MAX_TASK_BYTES - 224 * KB;
const MAX_STARTED_TASK_BYTES = MAX_TASK_BYTES - 32 * KB;
const KEYS_BYTES = KB;

export function tooLarge(bytes: number, most: number): string {
  return `It is ${Math.ceil(bytes / KB)} kB. A task's limit is 1 MB with what the loop adds to it, so it must be under ${most / KB} kB.`;
}

/** Why the loop could not write its results into a task's file. It is asked before anything is paid for. */
export function lackOfRoom(task: Task): string | undefined {
  const { size, record } = task;
  if (size <= MAX_NEW_TASK_BYTES) return undefined;
  const waiting = KEYS_BYTES + Buffer.byteLength(JSON.stringify(record?.pending ?? []));
  const isStarted = Object.keys(record?.spend ?? {}).length > 0;
  const toWork = isStarted ? MAX_STARTED_TASK_BYTES : MAX_NEW_TASK_BYTES;
  const toWrite = Math.floor((MAX_TASK_BYTES - waiting) / KB) * KB;
  const most = Math.min(isIn(task, ...WITH_LOOP) ? toWork : Infinity, record?.pending.length ? toWrite : Infinity);
  return size > most ? `${tooLarge(size, most)} Move long logs to its evidence folder.` : undefined;
}
