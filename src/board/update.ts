import path from "node:path";
import { bestEffort } from "../system/cache.ts";
import { withLock } from "../system/lock.ts";
import { hash } from "../system/text.ts";
import { type BoardPlace, findRecorded, whereIs } from "./board.ts";
import { thisClone } from "./clones.ts";
import { type Content, fingerprint, readContent } from "./content.ts";
import { documentText, isBlank, type TaskDocument, Unreadable } from "./document.ts";
import { applyChange, editFile, moveFile, requireRoom } from "./edit.ts";
import type { Folder } from "./folders.ts";
import { setKeys } from "./frontmatter.ts";
import { allRecords, hasLostItsKey, recordsWhere, wordingOf } from "./identity.ts";
import { linksIn } from "./links.ts";
import { hasTrueKeys, loopKeysOf } from "./loop-keys.ts";
import { personsEvidence } from "./own-evidence.ts";
import { type FileEdit, loadRecord, newRecord, saveRecord, type TaskRecord } from "./record.ts";
import { readTaskFile } from "./scan.ts";
import { isIn, WITH_LOOP } from "./state.ts";
import type { RecordedTask, Task } from "./task.ts";
import { ifReadable } from "./text-file.ts";

/** Commands change tasks while the loop runs, so each read-and-write of a record happens under this lock. */
export function withBoardLock<T>({ stateDir }: BoardPlace, act: () => T): T {
  return withLock(path.join(stateDir, "board.lock"), act);
}

/**
 * The key of a task's record, which is made if there is none. It is empty, and so names no record, if the task is
 * another clone's or its file has become another task since it was read. It throws `Unreadable`.
 */
export function ensureRecord(place: BoardPlace, seen: Task): string {
  if (seen.record) return seen.record.key;
  const task = seen.otherClone ? undefined : readTaskFile(seen.folder, seen.path);
  if (!task || !isStill(seen, task.content)) return "";
  const { content } = task;
  const { loop_branch: name, loop_id: copiedFrom, loop_issue: issue, loop_source: source } = content.loopKeys;
  const record: TaskRecord = {
    ...newRecord(task.id, task.folder),
    clone: thisClone(place),
    wording: wordingOf(content),
  };
  // The person did not write this task, so its links must attach none of their files.
  if ((issue ?? source ?? content.loopKeys.loop_part ?? content.loopKeys.loop_ticket) !== undefined)
    record.outsideLinks = targetsIn(content.text);
  // A copy must not show its original's receipt or take its branch, and a branch that only the file names may be anyone's.
  const original =
    loadRecord(place.stateDir, copiedFrom ?? "") ??
    (name ? allRecords(place.stateDir).find(({ branch }) => branch?.name === name) : undefined);
  if (original) {
    Object.assign(record, { ownLines: original.ownLines, pending: [{ receipt: "" }] });
    record.outsideLinks ??= original.outsideLinks;
  } else if (name) {
    record.branch = { name, borrowed: true, base: "", builtOn: [] };
  }
  const replaced = recordsWhere(place.stateDir, ({ id }) => id === task.id).find((old) => wasReplaced(place, old));
  // An agent that overwrites its own task in every run must not get a new budget each time.
  record.calls = replaced?.calls;
  saveRecord(place.stateDir, record);
  if (replaced) saveRecord(place.stateDir, { ...replaced, calls: undefined });
  // This write is the claim: of two clones that make it at once, the second finds the first one's key.
  if (!writeKeys({ ...task, addedAt: seen.addedAt, record })) return "";
  updateTask(place, record.key);
  return record.key;
}

/** `ensureRecord` under the board's lock. Returns undefined also where the file cannot be read, which filing the task will report. */
export function claimRecord(place: BoardPlace, task: Task): string | undefined {
  return ifReadable(() => withBoardLock(place, () => ensureRecord(place, task))) || undefined;
}

/** The record's file vanished while it was being worked on. */
function wasReplaced(place: BoardPlace, record: TaskRecord): boolean {
  const wasAtWork = record.calls !== undefined && isIn(record, ...WITH_LOOP);
  return wasAtWork && whereIs(place, record) === "gone";
}

const targetsIn = (text: string): string[] => linksIn(text).map(({ target }) => target);

/** Whether what is now at a task's path is still that task. */
function isStill(task: Task, content: Content): boolean {
  const { record } = task;
  const key = content.loopKeys.loop_id;
  if (key !== undefined) return key === record?.key || key === task.content.loopKeys.loop_id;
  return record
    ? content.text === task.content.text || hasLostItsKey(record, { ...task, content })
    : !task.content.loopKeys.loop_id;
}

/** `editFile`, unless another task has taken the file's name. False: the task is not there. */
function editTask(task: Task, edit: (document: TaskDocument) => TaskDocument): boolean {
  let isSame = true;
  const isThere = editFile(task.path, (document) => {
    isSame = isStill(task, readContent(documentText(document)));
    return isSame ? edit(document) : document;
  });
  return isThere && isSame;
}

export function currentTask(place: BoardPlace, key: string): RecordedTask | undefined {
  const record = loadRecord(place.stateDir, key);
  return record && findRecorded(place, record);
}

/** Folder, `status` and `loop_stage` are made to agree in every write. */
function withTrueKeys(task: Task, document: TaskDocument): TaskDocument {
  const content = readContent(documentText(document));
  const edited = { ...task, content };
  // A write gives the file a new date, and its place in the queue must not change with that.
  const added =
    isIn(task, "queued", "writing", "blocked", "paused") && content.addedAt === undefined
      ? { loop_added: new Date(task.addedAt).toISOString() }
      : undefined;
  if (!added && hasTrueKeys(edited)) return document;
  return setKeys(document, { ...loopKeysOf(edited), ...added });
}

/** False: the task is not there. It throws `Unreadable`. */
export function writeKeys(task: Task): boolean {
  return task.folder === "9-abandoned" || editTask(task, (document) => withTrueKeys(task, document));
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
export type Decide = Deciding<FileEdit | undefined> | Deciding<void>;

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
    if (task) observe(place, task);
    const change = decide(record, task) ?? undefined;
    if (change) {
      noteOutsideLinks(record, change, task);
      const lines = `${change.attempt ?? ""}\n${change.receipt ?? ""}`.split("\n").filter((line) => !isBlank(line));
      record.ownLines = [...new Set([...record.ownLines, ...lines.map(fingerprint)])];
      if (change.receipt !== undefined) record.shownReceipt = change.receipt ? hash(change.receipt) : undefined;
      if (change.move?.to === "9-abandoned")
        record.abandonedFor = change.attempt?.split("\n", 1)[0]?.replace(/^- \*\*.*?: /, "");
      record.pending.push(change);
    }
    if (JSON.stringify(record) !== before) saveRecord(place.stateDir, record);
    if (!task) return { task };
    return ifReadable(
      () => flush(place, task) ?? flushWhereItWent(place, record),
      (problem) => ({ task: undefined, problem }),
    );
  });
}

/** Notes what the task is known by, should its name pass to another. */
function observe(place: BoardPlace, task: RecordedTask): void {
  const { record, folder, content } = task;
  if (folder === "9-abandoned") return;
  record.clone = thisClone(place);
  record.wording = wordingOf(content, record.wording ?? []);
  const evidence = bestEffort(() => personsEvidence(place, task));
  if (evidence?.length) record.evidence = evidence.map(({ stamp }) => stamp);
}

/** A link that an agent or a commenter wrote must not fetch a file from the person's disk. */
function noteOutsideLinks(record: TaskRecord, change: FileEdit, task: RecordedTask | undefined): void {
  const asked = (change.questions ?? []).flatMap(({ question, options }) => [question, ...options]);
  const texts = [...Object.values(change.fill ?? {}), ...asked, change.feedback, change.attempt, change.receipt];
  const brought = texts.flatMap((text) => targetsIn(text ?? ""));
  if (brought.length === 0) return;
  const there = new Set(targetsIn(task?.content.text ?? ""));
  record.outsideLinks = [...new Set([...(record.outsideLinks ?? []), ...brought.filter((one) => !there.has(one))])];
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
    if (!editTask(task, edit)) return undefined;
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
