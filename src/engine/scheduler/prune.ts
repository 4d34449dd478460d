import fs from "node:fs";
import path from "node:path";
import type { BoardPlace } from "../../board/board.ts";
import type { Listing } from "../../board/listing.ts";
import { recordKeys } from "../../board/record.ts";
import { CLOSED, isIn, WITH_LOOP } from "../../board/state.ts";
import { withBoardLock } from "../../board/update.ts";
import { pruneSlots, retireOldSlots } from "../../jobs/pool-prune.ts";
import { bestEffort, cacheHome } from "../../system/cache.ts";
import { ifPresent, listFolder, remove } from "../../system/files.ts";
import { git, tryGit } from "../../system/git.ts";
import { tinyglobby } from "../../system/libraries.ts";
import type { Repository } from "../../system/repository.ts";
import { isExpired } from "../../workers/pending-jobs.ts";
import { hasJobsOnWorkers } from "../../workers/placement.ts";
import { changeOf, hasLeft } from "../approval/merge-status.ts";
import { deleteMergedBranches } from "../approval/merged-branch.ts";
import { baseOf } from "../base.ts";
import { readCheckpoint, updateCheckpoint } from "../checkpoint.ts";
import type { Engine } from "../engine.ts";
import type { View } from "../status/view.ts";

const DAY = 24 * 60 * 60_000;
/** In days. docs/formats.md states them. */
const KEEP = { logs: 30, work: 30, journal: 90, worktrees: 14, readings: 14 };

function isOlder(file: string, ms: number): boolean {
  return Date.now() - (ifPresent(() => fs.statSync(file).mtimeMs) ?? Date.now()) > ms;
}

function removeOlder(folder: string, pattern: string, ms: number): void {
  for (const file of tinyglobby().globSync(pattern, { cwd: folder, absolute: true, dot: true }))
    if (isOlder(file, ms)) remove(file);
}

/** The work of a task that is still open, its branch, its record and the board's history are never pruned. */
export async function prune(engine: Engine, { tasks, unreadable, branches }: View): Promise<void> {
  const { repository } = engine;
  await deleteMergedBranches(engine, tasks, branches);
  await retireOldSlots(repository);
  const now = Date.now();
  if (Math.abs(now - (readCheckpoint(repository).prunedAt ?? 0)) < DAY) return;
  const { stateDir, cacheDir, root } = repository;
  removeOlder(path.join(stateDir, "logs"), "*/*", KEEP.logs * DAY);
  // Only an empty folder can be removed in this way.
  for (const name of listFolder(path.join(stateDir, "logs"))) {
    const folder = path.join(stateDir, "logs", name);
    // Only an empty folder can be removed in this way, and a new one is about to get a log.
    if (isOlder(folder, DAY)) bestEffort(() => fs.rmdirSync(folder));
  }
  removeOlder(path.join(stateDir, "journal"), "*", KEEP.journal * DAY);
  removeOlder(path.join(cacheDir, "readings"), "**", KEEP.readings * DAY);
  removeOlder(path.join(cacheHome(), "compiled"), "*", KEEP.readings * DAY);
  removeOlder(path.join(cacheHome(), "runs"), "*/*", KEEP.logs * DAY);
  await pruneSlots(repository, KEEP.worktrees * DAY);

  const byKey = new Map(tasks.map((task) => [task.record?.key, task]));
  const isOver = async (key: string): Promise<boolean> => {
    const task = byKey.get(key);
    // A task that is not on the board may have been deleted, or may only be unreadable for now.
    if (!task)
      return unreadable.size === 0 && isOlder(path.join(stateDir, "tasks", `${key}.json`), 3 * KEEP.work * DAY);
    const { record } = task;
    if (!isIn(task, ...CLOSED) || now - (record?.closedAt ?? now) <= KEEP.work * DAY) return false;
    if (!record?.merged || !isIn(task, "complete")) return true;
    // Merged work has no branch, so once it has left the base these refs are its only copy.
    return !(await hasLeft(repository, await baseOf(engine, task, branches), changeOf(record), record.merged));
  };
  const refs = (await git(root, ["for-each-ref", "--format=%(refname) %(objectname)", "refs/foldloop/work"])).split(
    "\n",
  );
  const keyOf = (ref: string): string => ref.split(/[/ ]/)[3] ?? "";
  const overKeys = new Set<string>();
  for (const key of new Set(refs.map(keyOf))) if (key && (await isOver(key))) overKeys.add(key);
  // Each is deleted only at the commit where it was seen.
  const over = refs.filter((ref) => overKeys.has(keyOf(ref)));
  if (over.length > 0)
    await tryGit(root, ["update-ref", "--stdin"], { input: over.map((ref) => `delete ${ref}\n`).join("") });
  updateCheckpoint(repository, (checkpoint) => {
    checkpoint.prunedAt = now;
  });
}

/** Ends the jobs that a killed coordinator left on workers, where their tasks have since been taken out of its hands. */
export async function cancelStrayJobs(engine: Engine, { tasks }: View): Promise<void> {
  if (!hasJobsOnWorkers(engine)) return;
  const keys = new Set(recordKeys(engine.repository.stateDir));
  const live = new Set(
    tasks.filter((task) => isIn(task, ...WITH_LOOP, "approved", "merged")).map(({ record }) => record?.key),
  );
  const { sweepJobs } = await import("../../workers/sweep.ts");
  await sweepJobs(engine, (job) => job.isClosed || (keys.has(job.owner) && !live.has(job.owner)) || isExpired(job));
}

/** What a crash or a power cut can leave in the way. Only foldloop writes these, and never for more than a moment. */
export function clearStaleLocks({ gitDir }: Repository): void {
  const folder = path.join(gitDir, "refs", "foldloop");
  const names = bestEffort(() => fs.readdirSync(folder, { recursive: true, encoding: "utf8" })) ?? [];
  const locks = names.filter((name) => name.endsWith(".lock")).map((name) => path.join(folder, name));
  for (const file of locks) if (isOlder(file, 10_000)) remove(file);
}

export function clearDebris(place: BoardPlace, { entries }: Listing): void {
  for (const { name, path: file } of entries)
    if (name.startsWith(".foldloop-") && name.endsWith(".tmp")) withBoardLock(place, () => remove(file));
}
