import fs from "node:fs";
import path from "node:path";
import type { Settings } from "../settings/schema.ts";
import type { Repository } from "../system/repository.ts";
import { Trouble } from "../system/trouble.ts";
import { Unreadable } from "./document.ts";
import { boardDir, FOLDERS, isClosed } from "./folders.ts";
import { listTasks } from "./listing.ts";
import { keyFor, keyStem, loadRecord, recordKeys, recordsNamed, type TaskRecord } from "./record.ts";
import { type Problem, readTaskFile, scanBoard, type TaskFile } from "./scan.ts";
import type { RecordedTask, Task } from "./task.ts";

/** Where a board's files and its records are. */
export interface BoardPlace {
  dir: string;
  stateDir: string;
  /** Where what its files say is cached. */
  indexFile?: string;
}

export interface Board {
  tasks: Task[];
  problems: Problem[];
  unreadable: ReadonlySet<string>;
  /** The record of a task that was merged and whose file has since been cleared away, by its key or its id. */
  clearedAway(name: string): TaskRecord | undefined;
}

export function boardPlace(repository: Repository, settings: Settings): BoardPlace {
  return {
    dir: boardDir(repository, settings),
    stateDir: repository.stateDir,
    indexFile: path.join(repository.cacheDir, "board.json"),
  };
}

export function placeOf({ folder, path: file }: TaskFile): string {
  return `${folder}/${path.basename(file)}`;
}

/** Every task with its record. It writes nothing on the board. */
export function readBoard({ dir, stateDir, indexFile }: BoardPlace, listing = listTasks(dir)): Board {
  const { files, problems, unreadable } = scanBoard(listing, indexFile);
  let tasks: Task[] = files;
  const hold = (task: Task, message: string): void => {
    task.held ??= message;
    problems.push({ file: placeOf(task), message });
  };

  const idOf = ({ id }: Task): string => id.normalize("NFC");
  if (new Set(tasks.map(idOf)).size < tasks.length) {
    // A file that was dragged during the listing has been seen twice.
    tasks = tasks.filter((task) => fs.existsSync(task.path));
    for (const twins of groupBy(tasks, idOf).values()) {
      const places = twins.map(placeOf).join(" and ");
      for (const task of twins.length > 1 ? twins : [])
        hold(task, `One id is in two places, ${places}, so neither is run. Delete or rename one.`);
    }
  }

  const keys = new Set(recordKeys(stateDir));
  const claims = groupBy(tasks, ({ content }) => content.loopKeys.loop_id ?? "");
  for (const [key, claimants] of claims) {
    if (!keys.has(key)) continue;
    try {
      const record = loadRecord(stateDir, key);
      if (!record) continue;
      const byAge = claimants.toSorted((one, other) => one.id.length - other.id.length);
      const owner = claimants.find(({ id }) => id === record.id) ?? (unreadable.has(record.id) ? undefined : byAge[0]);
      if (owner) owner.record = record;
      // Any other copy is a task that the person started from this one, and gets a record of its own.
      for (const copy of claimants.filter(
        ({ id }) => id !== record.id && id !== owner?.id && id.startsWith(record.id),
      )) {
        hold(copy, `Not run: it looks like a copy of ${record.id}. Delete it, or remove its loop_id line to run it.`);
      }
    } catch (error) {
      if (!(error instanceof Trouble)) throw error;
      for (const task of claimants) hold(task, `${error.message} ${error.next}`);
    }
  }

  // A file may have lost its `loop_id`. Only a record that no file claims can be its own.
  const stems = new Set([...keys].filter((key) => !claims.has(key)).map((key) => key.slice(0, key.lastIndexOf("-"))));
  for (const task of stems.size > 0 ? tasks : []) {
    if (task.record || task.held || !stems.has(keyStem(task.id)) || !keys.has(keyFor(task.id, 0))) continue;
    try {
      const record = recordsNamed(stateDir, task.id).at(-1);
      const isFree = record?.id === task.id && !claims.has(record.key);
      if (isFree && (record.folder === task.folder || !isClosed(record.folder))) task.record = record;
    } catch (error) {
      if (!(error instanceof Trouble)) throw error;
      hold(task, `${error.message} ${error.next}`);
    }
  }
  const clearedAway = (name: string): TaskRecord | undefined => {
    try {
      const record = keys.has(name) ? loadRecord(stateDir, name) : recordsNamed(stateDir, name).at(-1);
      return record?.merged && !unreadable.has(record.id) ? record : undefined;
    } catch (error) {
      if (error instanceof Trouble) return undefined;
      throw error;
    }
  };
  return { tasks, problems, unreadable, clearedAway };
}

function groupBy(tasks: Task[], keyOf: (task: Task) => string): Map<string, Task[]> {
  const groups = new Map<string, Task[]>();
  for (const task of tasks) {
    const group = groups.get(keyOf(task));
    if (group) group.push(task);
    else groups.set(keyOf(task), [task]);
  }
  return groups;
}

/** A record's task as it is now, wherever it has gone; undefined while its file is missing, unreadable or held. */
export function findRecorded(place: BoardPlace, record: TaskRecord): RecordedTask | undefined {
  try {
    for (const folder of new Set([record.folder, ...FOLDERS])) {
      const file = readTaskFile(folder, path.join(place.dir, folder, `${record.id}.md`));
      if (file && (file.content.loopKeys.loop_id ?? record.key) === record.key) return { ...file, record };
    }
  } catch (error) {
    if (error instanceof Unreadable) return undefined;
    throw error;
  }
  const task = readBoard(place).tasks.find((found) => found.record?.key === record.key);
  return task && !task.held ? { ...task, record } : undefined;
}
