// Gives each task file on a board its record.

import path from "node:path";
import { bestEffort } from "../system/cache.ts";
import { ExpectedError } from "../system/errors.ts";
import { readText } from "../system/files.ts";
import { isHandedOn, leftToOtherClone, otherCloneOf, thisClone } from "./clones.ts";
import { isBlank } from "./document.ts";
import type { BoardDirs } from "./folders.ts";
import { allRecords, hasLostItsKey, originalAmong } from "./identity.ts";
import { peekRecord, recordKeys, type TaskRecord } from "./record.ts";
import { idOf, type Scan } from "./scan.ts";
import { CLOSED, isIn } from "./state.ts";
import type { Task } from "./task.ts";

type HoldTask = (task: Task, message: string) => void;

export function groupBy<T, Key = string>(items: readonly T[], keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

const looksLikeCopy = ({ id }: Task, record: TaskRecord): boolean => id !== record.id && id.startsWith(record.id);

/** A file with the record's name cannot be read, and may be the task itself and not a new one that has taken the name. */
function mayBeUnreadable({ dir }: BoardDirs, scan: Scan, record: TaskRecord, claimants: Task[]): boolean {
  if (!scan.unreadable.has(record.id) || claimants.some(({ id }) => id === record.id)) return false;
  const problem = scan.problems.find(({ file }) => idOf(path.basename(file)) === record.id);
  const text = problem && bestEffort(() => readText(path.join(dir, problem.file)));
  if (text === undefined) return true;
  return isBlank(text) ? claimants.every((task) => looksLikeCopy(task, record)) : text.includes(record.key);
}

function settleClaim(place: BoardDirs, scan: Scan, record: TaskRecord, claimants: Task[], hold: HoldTask): void {
  const owner = mayBeUnreadable(place, scan, record, claimants) ? undefined : originalAmong(record, claimants);
  // After a move of the clone, this makes the next tick write the name into the file.
  const hasMoved = owner && record.clone && record.clone !== thisClone(place) && !isIn(owner, ...CLOSED);
  if (owner) owner.record = hasMoved ? { ...record, clone: thisClone(place) } : record;
  // Any other copy is a task that the person started from this one, and gets a record of its own.
  for (const copy of claimants.filter((task) => task !== owner && (!owner || looksLikeCopy(task, record))))
    hold(copy, `Not run: it looks like a copy of ${record.id}. Delete it, or remove its loop_id line to run it.`);
}

/** Returns a function for the records that no file has, since they are read only if they are needed. */
export function giveRecords(place: BoardDirs, scan: Scan, tasks: Task[], hold: HoldTask): () => TaskRecord[] {
  const keys = new Set(recordKeys(place.stateDir));
  const keyOf = ({ content }: Task): string => content.loopKeys.loop_id ?? "";
  const claims = groupBy(tasks, keyOf);
  for (const [key, files] of claims) {
    if (!key) continue;
    for (const task of files) {
      const clone = otherCloneOf(place, task, keys.has(key));
      if (clone && isHandedOn(task)) task.isHandedOn = true;
      else task.otherClone = clone;
      // Finished work counts as a prerequisite, whoever did it.
      if (task.otherClone && !isIn(task, "complete")) task.held ??= leftToOtherClone(task, task.otherClone);
    }
    const claimants = files.filter(({ otherClone }) => !otherClone);
    try {
      const record = keys.has(key) && claimants.length > 0 ? peekRecord(place.stateDir, key) : undefined;
      if (record) settleClaim(place, scan, record, claimants, hold);
    } catch (error) {
      if (!(error instanceof ExpectedError)) throw error;
      for (const task of claimants) hold(task, `${error.message} ${error.next}`);
    }
  }

  let free: TaskRecord[] | undefined;
  const unclaimed = (): TaskRecord[] => {
    free ??= allRecords(
      place.stateDir,
      [...keys].filter((key) => !claims.has(key)),
    );
    return free;
  };
  const keyless = claims.get("") ?? [];
  const byName = groupBy(keyless.length > 0 ? unclaimed() : [], ({ id }) => id);
  const given = new Set<TaskRecord | undefined>();
  for (const task of byName.size > 0 ? keyless : []) {
    const candidates = task.content.loopKeys.loop_branch ? unclaimed() : byName.get(task.id);
    if (!candidates || task.held) continue;
    const fitting = candidates.filter((record) => !given.has(record) && hasLostItsKey(record, task));
    // Of several tasks that have had its name and its words, it is the one that was last seen where it is.
    task.record = fitting.find(({ folder }) => folder === task.folder) ?? fitting[0];
    given.add(task.record);
  }
  return () => unclaimed().filter((record) => !given.has(record));
}
