import path from "node:path";
import { withLock } from "../system/lock.ts";
import { hash } from "../system/text.ts";
import { type BoardPlace, findRecorded } from "./board.ts";
import { fingerprint, readContent } from "./content.ts";
import { documentText, isBlank, type TaskDocument, Unreadable } from "./document.ts";
import { applyChange, editFile, moveFile, requireRoom } from "./edit.ts";
import type { Folder } from "./folders.ts";
import { setKeys } from "./frontmatter.ts";
import { type Change, loadRecord, newRecord, saveRecord, type TaskRecord } from "./record.ts";
import { readTaskFile } from "./scan.ts";
import { hasTrueKeys, loopKeysOf, type RecordedTask, type Task } from "./task.ts";

/** Commands change tasks while the loop runs, so each read-and-write of a record happens under this lock. */
export function withBoardLock<T>({ stateDir }: BoardPlace, act: () => T): T {
  return withLock(path.join(stateDir, "board.lock"), act);
}

/** The key of a task's record, which is made if there is none. */
export function ensureRecord(place: BoardPlace, task: Task): string {
  if (task.record) return task.record.key;
  const record = newRecord(place.stateDir, task.id, task.folder);
  const { loop_branch: name, loop_id: copiedFrom } = task.content.loopKeys;
  // A copy must not show its original's receipt, and a branch that only the file names may be anyone's.
  const original = loadRecord(place.stateDir, copiedFrom ?? "");
  if (original) Object.assign(record, { ownLines: original.ownLines, pending: [{ receipt: "" }] });
  else if (name) record.branch = { name, borrowed: true, base: "", builtOn: [] };
  saveRecord(place.stateDir, record);
  // Not through its record: a task that was copied from another still names that one's.
  writeKeys({ ...task, record });
  if (original) updateTask(place, record.key);
  return record.key;
}

export function currentTask(place: BoardPlace, key: string): RecordedTask | undefined {
  const record = loadRecord(place.stateDir, key);
  return record && findRecorded(place, record);
}

/** Folder, `status` and `loop_stage` are made to agree in every write. */
function withTrueKeys(task: Task, document: TaskDocument): TaskDocument {
  const content = readContent(documentText(document));
  const edited = { ...task, content };
  if (hasTrueKeys(edited)) return document;
  // A write gives the file a new date, and its place in the queue must not change with that.
  const added =
    task.folder === "1-outstanding" && content.addedAt === undefined
      ? { loop_added: new Date(task.addedAt).toISOString() }
      : {};
  return setKeys(document, { ...loopKeysOf(edited), ...added });
}

/** It throws `Unreadable`. */
export function writeKeys(task: Task): void {
  if (task.folder !== "9-abandoned") editFile(task.path, (document) => withTrueKeys(task, document));
}

/** Does what the person would do by hand: edits the file, drags it, or both. It throws `Unreadable`. */
export function actAsPerson(
  task: Task,
  to: Folder,
  edit: (document: TaskDocument) => TaskDocument = (same) => same,
): void {
  const moved = moveFile(task.path, to);
  if (!moved || !editFile(moved, (document) => withTrueKeys({ ...task, folder: to }, edit(document)))) {
    throw new Unreadable("it was moved meanwhile");
  }
}

export interface Updated {
  /** Undefined while the file is missing or unreadable; the change then waits in the record. */
  task: RecordedTask | undefined;
  /** Set if the change moved it. */
  from?: Folder;
  /** Why the change could not be written. */
  problem?: string;
}

type Deciding<Result> = (record: TaskRecord, task: RecordedTask | undefined) => Result;
export type Decide = Deciding<Change | undefined> | Deciding<void>;

/**
 * The one way in which the loop changes a task. `decide` edits the record, and may give a change for the file. Both are
 * stored in one write before the file is touched, so a result and its consequence survive a crash together.
 */
export function updateTask(place: BoardPlace, key: string, decide: Decide = () => {}): Updated {
  return withBoardLock(place, () => {
    const record = loadRecord(place.stateDir, key);
    if (!record) return { task: undefined };
    const before = JSON.stringify(record);
    const task = findRecorded(place, record);
    const change = decide(record, task) ?? undefined;
    if (change) {
      const lines = `${change.attempt ?? ""}\n${change.receipt ?? ""}`.split("\n").filter((line) => !isBlank(line));
      record.ownLines = [...new Set([...record.ownLines, ...lines.map(fingerprint)])];
      if (change.receipt !== undefined) record.shownReceipt = change.receipt ? hash(change.receipt) : undefined;
      record.pending.push(change);
    }
    if (JSON.stringify(record) !== before) saveRecord(place.stateDir, record);
    if (!task) return { task };
    try {
      return flush(place, task) ?? flushWhereItWent(place, record);
    } catch (error) {
      if (error instanceof Unreadable) return { task: undefined, problem: error.message };
      throw error;
    }
  });
}

function flushWhereItWent(place: BoardPlace, record: TaskRecord): Updated {
  const task = findRecorded(place, record);
  return (task && flush(place, task)) ?? { task: undefined };
}

/** Undefined: the file was dragged away at this very moment. */
function flush(place: BoardPlace, task: RecordedTask): Updated | undefined {
  const { record } = task;
  if (record.pending.length === 0 && (task.folder === "9-abandoned" || hasTrueKeys(task))) return { task };
  const move = record.pending.findLast((change) => change.move?.from === record.folder)?.move;
  // The folder wins: if the person has moved the file meanwhile, the loop's own move is dropped.
  const to = move?.from === task.folder ? move.to : task.folder;
  if (task.folder !== "9-abandoned") {
    const own = new Set(record.ownLines);
    const edit = (document: TaskDocument): TaskDocument => {
      const changed = record.pending.reduce((edited, change) => applyChange(edited, change, own), document);
      return withTrueKeys({ ...task, folder: to }, changed);
    };
    requireRoom(task.path, to);
    if (!editFile(task.path, edit)) return undefined;
  }
  const moved = moveFile(task.path, to);
  if (!moved) return undefined;
  if (record.pending.length > 0) {
    if (to === move?.to) record.folder = to;
    record.pending = [];
    saveRecord(place.stateDir, record);
  }
  const file = readTaskFile(to, moved);
  return { task: file && { ...file, record }, ...(to !== task.folder && { from: task.folder }) };
}
