import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { FOLDERS } from "../../board/folders.ts";
import { isTrusted, type Listing, stampOf, TRUSTED_AGE_MS } from "../../board/listing.ts";
import { ifReadable } from "../../board/text-file.ts";
import { readCached, writeCached } from "../../system/cache.ts";
import { EXIT, ExpectedError } from "../../system/errors.ts";
import { readStored, writeAtomic } from "../../system/files.ts";
import { tryLock } from "../../system/lock.ts";
import type { Repository } from "../../system/repository.ts";
import { retry } from "../../system/retry.ts";
import { hash } from "../../system/text.ts";
import type { Note } from "../note.ts";
import { editedText, replaceLines } from "../note.ts";
import { STATE_FILE } from "../note-file.ts";
import { lastRunEntry } from "../state-entries.ts";
import { asChanges, type BlobTree, differences, isWipe } from "./changes.ts";
import { type BoardFiles, isUnavailable, listBoardFiles, readGoodVersion } from "./files.ts";
import { blobId, commitSnapshot, hashAlgorithm, newestSnapshot, readTree } from "./store.ts";

/** The newest snapshot, with a fingerprint of each file, so that unchanged files need not be read. */
interface HistoryIndex {
  version: 1;
  algorithm: string;
  commit?: string;
  identity?: string;
  /** The hash of the snapshot's STATE.md without its Last run. */
  state?: string;
  files: [path: string, blob: string, fingerprint: string][];
}

interface BoardContents {
  files: HistoryIndex["files"];
  state: string | undefined;
  contents: Map<string, Buffer>;
}

export async function withHistoryLock<T>({ stateDir }: Repository, act: () => Promise<T>): Promise<T> {
  const file = path.join(stateDir, "history.lock");
  const lock = await retry(async () => tryLock(file), { tries: 2400, pauseMs: 25, ifResult: (got) => !got });
  if (lock) return act().finally(lock.release);
  throw new ExpectedError("Another foldloop is still saving the board's history.", "Try again shortly.", EXIT.later);
}

/**
 * Commits the board under the private ref, if it has changed. With the tick's `listing`, an unchanged board is
 * recognised without a second `stat` of every task.
 */
export function snapshotBoard(repository: Repository, dir: string, listing?: Listing): Promise<void> {
  return withHistoryLock(repository, async () => {
    const stamp = listing && boardFingerprint(repository, listing);
    const file = path.join(repository.cacheDir, "history.json");
    const commit = stamp && readCached<string>(file, stamp);
    if (commit && commit === (await newestSnapshot(repository, commit))) return;
    const taken = await takeSnapshot(repository, dir);
    if (stamp && taken) writeCached(file, stamp, taken);
  });
}

/** A hash of all that a snapshot would hold. It is undefined if any file is too new for its times to be trusted. */
function boardFingerprint({ root }: Repository, listing: Listing): string | undefined {
  if (!listing.entries.every((entry) => isTrusted(entry, listing))) return undefined;
  const { identity, files, unavailable } = listBoardFiles(listing.dir, root, FOLDERS);
  const now = Date.now();
  const fingerprints = [...files].map(([file, stats]) => {
    const bytes = file === STATE_FILE && readGoodVersion(path.join(listing.dir, file));
    return [file, bytes ? withoutLastRun(bytes) : fingerprintOf(stats, now)];
  });
  return fingerprints.every(([, fingerprint]) => fingerprint)
    ? hash(identity, stampOf(listing), fingerprints, [...unavailable])
    : undefined;
}

function indexFile({ stateDir }: Repository): string {
  return path.join(stateDir, "history-index.json");
}

/** The index only saves time: one that is damaged or behind the ref is made again from git. */
async function loadIndex(repository: Repository): Promise<HistoryIndex> {
  let stored: HistoryIndex | undefined;
  try {
    stored = readStored<HistoryIndex>(indexFile(repository), 1);
  } catch (error) {
    if (!(error instanceof ExpectedError)) throw error;
  }
  const commit = await newestSnapshot(repository, stored?.commit);
  if (stored && stored.commit === commit) return stored;
  const tree = commit ? [...(await readTree(repository, commit))] : [];
  const files = tree.map(([file, blob]): HistoryIndex["files"][number] => [file, blob, ""]);
  return { version: 1, algorithm: await hashAlgorithm(repository), commit, identity: stored?.identity, files };
}

/** A move or a wipe that is under way would look like a few deletions, so wait until the files stop changing. */
async function listWhenSettled({ root }: Repository, dir: string, index: HistoryIndex): Promise<BoardFiles> {
  let board = listBoardFiles(dir, root);
  for (let tries = 0; tries < 20; tries++) {
    const { files } = board;
    if (index.files.every(([file]) => files.has(file) || isUnavailable(board, file))) break;
    await sleep(50);
    board = listBoardFiles(dir, root);
    if (board.files.size === files.size && [...files.keys()].every((file) => board.files.has(file))) break;
  }
  return board;
}

/** The fingerprint is empty for a file that changed too recently for its times to prove anything. */
function fingerprintOf({ ino, size, mtimeMs, ctimeMs }: fs.Stats, now: number): string {
  return now - ctimeMs < TRUSTED_AGE_MS ? "" : `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
}

/** Every tick rewrites the Last run line, and that alone is not worth a snapshot. */
function withoutLastRun(bytes: Buffer): string {
  const blankLastRun = (note: Note): Note => {
    const entry = lastRunEntry(note);
    return entry ? replaceLines(note, new Map([[entry.from, ""]])) : note;
  };
  return ifReadable(() => editedText(bytes.toString("utf8"), blankLastRun)) ?? bytes.toString("latin1");
}

function readBoardFiles(dir: string, board: BoardFiles, index: HistoryIndex, now: number): BoardContents {
  const known = new Map(index.files.map((row) => [row[0], row]));
  const reading: BoardContents = { files: [], state: index.state, contents: new Map() };
  for (const [file, stats] of board.files) {
    const row = known.get(file);
    const [, oldBlob, oldFingerprint] = row ?? [];
    const fingerprint = file === STATE_FILE ? "" : fingerprintOf(stats, now);
    const bytes = fingerprint && fingerprint === oldFingerprint ? undefined : readGoodVersion(path.join(dir, file));
    if (!bytes) {
      if (row) reading.files.push(row);
      continue;
    }
    const blob = blobId(index.algorithm, bytes);
    if (blob !== oldBlob) reading.contents.set(blob, bytes);
    if (file === STATE_FILE) reading.state = hash(withoutLastRun(bytes));
    reading.files.push([file, blob, fingerprint]);
  }
  for (const row of index.files) if (!board.files.has(row[0]) && isUnavailable(board, row[0])) reading.files.push(row);
  return reading;
}

function treeOf(files: HistoryIndex["files"]): BlobTree {
  return new Map(files.map(([file, blob]) => [file, blob]));
}

/** Returns the newest commit. The caller holds the history lock. Only `restore` passes a `mark`. */
export async function takeSnapshot(
  repository: Repository,
  dir: string,
  mark?: "missing" | "restored",
): Promise<string | undefined> {
  const index = await loadIndex(repository);
  const now = Date.now();
  const board = await listWhenSettled(repository, dir, index);
  const { files, state, contents } = readBoardFiles(dir, board, index, now);
  const before = treeOf(index.files);
  const changes = differences(before, treeOf(files));
  const isOnlyLastRun =
    state === index.state && changes.every((one) => one.path === STATE_FILE && one.before && one.after);
  const next: HistoryIndex = { ...index, identity: board.identity, state, files };

  if (mark === "restored" || (changes.length > 0 && !isOnlyLastRun)) {
    const isNewFolder = index.identity !== undefined && index.identity !== board.identity;
    const wiped = mark !== "restored" && isWipe(before, asChanges(changes), isNewFolder);
    const lost = mark === "missing" && changes.every(({ after }) => after) ? undefined : mark;
    const snapshot = { parent: index.commit, mark: wiped ? "wiped" : (lost ?? "changed"), changes, contents } as const;
    next.commit = await commitSnapshot(repository, snapshot);
  } else {
    // The index must describe the commit, which still has STATE.md with the earlier Last run.
    for (const row of files) if (row[0] === STATE_FILE) row[1] = before.get(STATE_FILE) ?? row[1];
  }
  const text = JSON.stringify(next);
  if (text !== JSON.stringify(index) || !fs.existsSync(indexFile(repository))) writeAtomic(indexFile(repository), text);
  return next.commit;
}
