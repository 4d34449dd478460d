import path from "node:path";
import { isBlank, Unreadable } from "../../board/document.ts";
import { asExpectedError, ExpectedError } from "../../system/errors.ts";
import { asText, createNew, replaceIfUnchanged } from "../../system/files.ts";
import type { Repository } from "../../system/repository.ts";
import { openNote } from "../note.ts";
import { editNote, readLeniently, readNoteText, withMemoryLock } from "../note-file.ts";
import { mergeNotes } from "../note-merge.ts";
import { type BlobTree, type BoardSnapshot, type LostFile, lossesIn } from "./changes.ts";
import { isMemoryFile, isUnavailable, listBoardFiles, taskIdAt } from "./files.ts";
import { isAnotherTask, loopIdIn } from "./identity.ts";
import { takeSnapshot, withHistoryLock } from "./snapshot.ts";
import { readSnapshots, readTree, readVersions } from "./store.ts";

/** What a restore did. Paths are from the board's folder. */
export interface RestoreResult {
  /** `merged` is true for a memory file that still existed and got its lost entries back. */
  recovered: { path: string; merged: boolean }[];
  /** Tasks that are on the board already, and where. */
  present: { path: string; at: string }[];
  failed: { path: string; message: string }[];
}

/** Where each task on the board is, by its id and by its `loop_id`. */
interface TaskLocations {
  byId: Map<string, string>;
  byKey: Map<string, string>;
}

function addLocation({ byId, byKey }: TaskLocations, file: string, bytes: Buffer | undefined): void {
  const [id, key] = [taskIdAt(file), loopIdIn(bytes)];
  if (id) byId.set(id, file);
  if (id && key) byKey.set(key, file);
}

/** Finds another name for a lost task whose name a new task has taken. */
function freeName({ byId }: TaskLocations, file: string): string {
  for (let nth = 1; ; nth++) {
    const renamed = file.replace(/\.md$/i, `-restored${nth > 1 ? `-${nth}` : ""}.md`);
    if (!byId.has(taskIdAt(renamed) ?? "")) return renamed;
  }
}

/** A ref can be fetched from elsewhere, so its paths are not trusted to stay in the board. */
function isSafe(file: string): boolean {
  return file.split("/").every((name) => name !== "" && !name.startsWith("."));
}

/** Merges a lost version into a memory file. Returns false if the file lacked nothing. */
function mergeInto({ stateDir }: Repository, file: string, bytes: Buffer): boolean {
  const lost = asText(bytes);
  if (lost === undefined) throw new Unreadable("its lost version is not UTF-8 text");
  return withMemoryLock(stateDir, () => {
    const before = readNoteText(file);
    editNote(file, { fresh: lost, edit: (note) => mergeNotes(note, openNote(lost)) });
    return readNoteText(file) !== before;
  });
}

/** `now` is the board as it is. Losses come newest first, so the newest version of a task wins. */
async function recover(
  repository: Repository,
  dir: string,
  now: BlobTree,
  losses: readonly LostFile[],
): Promise<RestoreResult> {
  const tasks = [...now].filter(([file]) => taskIdAt(file));
  const blobs = await readVersions(repository, [...tasks.map(([, blob]) => blob), ...losses.map(({ blob }) => blob)]);
  const board = listBoardFiles(dir, repository.root);
  const where: TaskLocations = { byId: new Map(), byKey: new Map() };
  for (const file of [...board.files.keys(), ...board.unavailable]) addLocation(where, file, undefined);
  for (const [file, blob] of tasks) addLocation(where, file, blobs.get(blob));

  const restored: RestoreResult = { recovered: [], present: [], failed: [] };
  // Tasks that were lost together may share a `loop_id`, as a copy does, and each of them comes back.
  const lostIn = new Map<string, string>();
  const cameBack = new Map<string, Buffer>();
  // Tasks are restored last, so that a running loop does not start on one before its evidence is there.
  const isTask = (loss: LostFile): number => (taskIdAt(loss.path) ? 1 : 0);
  for (const { path: lostAt, blob, commit } of losses.toSorted((one, other) => isTask(one) - isTask(other))) {
    const bytes = blobs.get(blob);
    if (!bytes || !isSafe(lostAt)) continue;
    const namesake = where.byId.get(taskIdAt(lostAt) ?? "") ?? "";
    const isNameTaken = isAnotherTask(bytes, blobs.get(now.get(namesake) ?? "") ?? cameBack.get(namesake));
    const file = isNameTaken ? freeName(where, lostAt) : lostAt;
    const id = taskIdAt(file);
    const at = id && (where.byId.get(id) ?? where.byKey.get(loopIdIn(bytes) ?? ""));
    if (at && lostIn.get(at) !== commit) {
      restored.present.push({ path: lostAt, at });
      continue;
    }
    try {
      if (!isUnavailable(board, file) && createNew(path.join(dir, file), bytes)) {
        restored.recovered.push({ path: file, merged: false });
        addLocation(where, file, bytes);
        lostIn.set(file, commit);
        cameBack.set(file, bytes);
      } else if (isMemoryFile(file) && mergeInto(repository, path.join(dir, file), bytes)) {
        if (!restored.recovered.some((one) => one.path === file)) restored.recovered.push({ path: file, merged: true });
      }
    } catch (error) {
      const message = error instanceof Unreadable ? error.message : asExpectedError(error)?.message;
      if (message === undefined) throw error;
      restored.failed.push({ path: file, message });
    }
  }
  return restored;
}

/** Takes a snapshot first, so that the newest one shows the board as it is now. */
async function readHistory(
  repository: Repository,
  dir: string,
): Promise<{ snapshots: BoardSnapshot[]; now: BlobTree }> {
  await takeSnapshot(repository, dir, "missing");
  const snapshots = await readSnapshots(repository);
  return { snapshots, now: snapshots[0] ? await readTree(repository, snapshots[0].commit) : new Map() };
}

/** Brings back what has gone since the last snapshot, and what any wipe has taken since the last restore. */
export function restoreAll(repository: Repository, dir: string): Promise<RestoreResult> {
  return withHistoryLock(repository, async () => {
    const { snapshots, now } = await readHistory(repository, dir);
    const losses = lossesIn(snapshots);
    const restored = await recover(repository, dir, now, losses);
    if (losses.length > 0 && restored.failed.length === 0) await takeSnapshot(repository, dir, "restored");
    return restored;
  });
}

/** The name that a task had when it was last seen, through any renames. */
function lastName(snapshots: readonly BoardSnapshot[], id: string): string {
  let name = id;
  for (const { changes } of snapshots.toReversed()) {
    const move = changes.find(({ from }) => taskIdAt(from ?? "") === name);
    if (move) name = taskIdAt(move.path) ?? name;
    if (changes.some((change) => change.after && taskIdAt(change.path) === id)) name = id;
  }
  return name;
}

/** Brings back one task from the last snapshot that had it, with its evidence and the attachments that it names. */
export function restoreTask(repository: Repository, dir: string, id: string): Promise<RestoreResult> {
  return withHistoryLock(repository, async () => {
    const { snapshots, now } = await readHistory(repository, dir);
    const name = lastName(snapshots, id.normalize("NFC"));
    const [at, good] = [...now].find(([file]) => taskIdAt(file) === name) ?? [];
    const removal = snapshots
      .flatMap(({ commit, changes }) => changes.map((change) => ({ commit, ...change })))
      .find((change) => change.kind === "removed" && taskIdAt(change.path) === name);
    if (at && good) {
      const refilled = await refill(repository, dir, at, good);
      const blobs = await readVersions(repository, [good, removal?.before ?? good]);
      if (refilled.recovered.length > 0 || !isAnotherTask(blobs.get(removal?.before ?? ""), blobs.get(good)))
        return refilled;
    }
    if (!removal?.before) {
      throw new ExpectedError(`No snapshot has a task called "${id}".`, "`foldloop history` lists what was removed.");
    }
    const { commit, before: blob } = removal;
    const text = (await readVersions(repository, [blob])).get(blob)?.toString("utf8") ?? "";
    const belongs = (file: string): boolean => {
      if (file.startsWith("evidence/")) return file.normalize("NFC").startsWith(`evidence/${name}/`);
      const names = [path.basename(file), encodeURI(path.basename(file))];
      return !taskIdAt(file) && !isMemoryFile(file) && names.some((spelt) => text.includes(spelt));
    };
    const losses = [...(await readTree(repository, `${commit}^`))]
      .filter(([file]) => file === removal.path || belongs(file))
      .map(([file, version]) => ({ path: file, blob: version, commit }));
    return recover(repository, dir, now, losses);
  });
}

/** A task that is on the board is restored only if its file has been emptied, since then no work is overwritten. */
async function refill(repository: Repository, dir: string, file: string, blob: string): Promise<RestoreResult> {
  const text = readLeniently(path.join(dir, file), (same) => same);
  const bytes = (await readVersions(repository, [blob])).get(blob);
  const good = bytes && asText(bytes);
  if (good && text !== undefined && isBlank(text) && replaceIfUnchanged(path.join(dir, file), text, good)) {
    return { recovered: [{ path: file, merged: false }], present: [], failed: [] };
  }
  return { recovered: [], present: [{ path: file, at: file }], failed: [] };
}
