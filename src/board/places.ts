import path from "node:path";
import { readCached, writeCached } from "../system/cache.ts";
import { isIn } from "./state.ts";
import type { Task } from "./task.ts";

/**
 * A task without `loop_added` takes its place in the queue from its file's dates, which an editor's save renews. The
 * loop may not have written the key yet, or an old buffer may have been saved over it. So the first date is cached.
 */
export function keepPlaces(tasks: readonly Task[], dir: string, indexFile: string): void {
  const isWaiting = (task: Task): boolean => isIn(task, "queued", "writing", "blocked", "paused");
  if (!tasks.some((task) => task.content.addedAt === undefined && isWaiting(task))) return;
  const waiting = tasks.filter(isWaiting);
  const file = path.join(path.dirname(indexFile), "places.json");
  const known = new Map(readCached<[string, number][]>(file, dir));
  for (const task of waiting)
    if (task.content.addedAt === undefined) task.addedAt = Math.min(task.addedAt, known.get(task.id) ?? Infinity);
  if (known.size === waiting.length && waiting.every(({ id, addedAt }) => known.get(id) === addedAt)) return;
  const places = waiting.map(({ id, addedAt }) => [id, addedAt]);
  writeCached(file, dir, places);
}
