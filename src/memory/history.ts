import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Unreadable } from "../board/document.ts";
import { FOLDERS } from "../board/folders.ts";
import { isTrusted, type Listing, stampOf, TRUSTED_AGE_MS } from "../board/listing.ts";
import { keep, recall } from "../system/cache.ts";
import { EXIT, ExpectedError } from "../system/errors.ts";
import { readStored, writeAtomic } from "../system/files.ts";
import { tryLock } from "../system/lock.ts";
import type { Repository } from "../system/repository.ts";
import { hash } from "../system/text.ts";
import { asChanges, differences, isWipe, type Tree } from "./history-changes.ts";
import { type BoardFiles, isHeld, listBoardFiles, readGoodVersion } from "./history-files.ts";
import { blobId, commitSnapshot, hashAlgorithm, newestSnapshot, readTree } from "./history-store.ts";
import { editedText, replaceLines } from "./note.ts";
import { STATE_FILE } from "./note-file.ts";
import { lastRunEntry } from "./state-entries.ts";

/** The newest snapshot, and how its files looked on disk, so that a quiet board costs one `stat` for each file. */
interface Index {
  version: 1;
  algorithm: string;
  commit?: string;
  identity?: string;
  /** The hash of the snapshot's STATE.md without its Last run. */
  state?: string;
  files: [path: string, blob: string, look: string][];
}

interface Reading {
  files: Index["files"];
  state: string | undefined;
  contents: Map<string, Buffer>;
}

const LOCK_TRIES = 2400;

export async function withHistoryLock<T>({ stateDir }: Repository, act: () => Promise<T>): Promise<T> {
  for (let tries = 0; tries < LOCK_TRIES; tries++) {
    const lock = tryLock(path.join(stateDir, "history.lock"));
    if (lock) return act().finally(lock.release);
    await sleep(25);
  }
  throw new ExpectedError("Another foldloop is still saving the board's history.", "Try again shortly.", EXIT.later);
}

/** Commits the board under the private ref, if it has changed. */
export function snapshotBoard(repository: Repository, dir: string, listing?: Listing): Promise<void> {
  return withHistoryLock(repository, async () => {
    const stamp = listing && stillStamp(repository, listing);
    const file = path.join(repository.cacheDir, "history.json");
    const commit = stamp && recall<string>(file, stamp);
    if (commit && commit === (await newestSnapshot(repository, commit))) return;
    const taken = await takeSnapshot(repository, dir);
    if (stamp && taken) keep(file, stamp, taken);
  });
}

/** Stands for all that a snapshot would hold. Undefined where the times of the files do not vouch for that. */
function stillStamp({ root }: Repository, listing: Listing): string | undefined {
  if (!listing.entries.every((entry) => isTrusted(entry, listing))) return undefined;
  const { identity, files, held } = listBoardFiles(listing.dir, root, FOLDERS);
  const now = Date.now();
  const looks = [...files].map(([file, stats]) => {
    const bytes = file === STATE_FILE && readGoodVersion(path.join(listing.dir, file));
    return [file, bytes ? withoutLastRun(bytes) : lookOf(stats, now)];
  });
  return looks.every(([, look]) => look) ? hash(identity, stampOf(listing), looks, [...held]) : undefined;
}

function indexFile({ stateDir }: Repository): string {
  return path.join(stateDir, "history-index.json");
}

/** The index only saves time: one that is damaged or behind the ref is made again from git. */
async function loadIndex(repository: Repository): Promise<Index> {
  let stored: Index | undefined;
  try {
    stored = readStored<Index>(indexFile(repository), 1);
  } catch (error) {
    if (!(error instanceof ExpectedError)) throw error;
  }
  const commit = await newestSnapshot(repository, stored?.commit);
  if (stored && stored.commit === commit) return stored;
  const tree = commit ? [...(await readTree(repository, commit))] : [];
  const files = tree.map(([file, blob]): Index["files"][number] => [file, blob, ""]);
  return { version: 1, algorithm: await hashAlgorithm(repository), commit, identity: stored?.identity, files };
}

/** A drag or a wipe that is under way would look like a few deletions, so a board that lost files must hold still. */
async function listWhenStill({ root }: Repository, dir: string, index: Index): Promise<BoardFiles> {
  let board = listBoardFiles(dir, root);
  for (let tries = 0; tries < 20; tries++) {
    const { files } = board;
    if (index.files.every(([file]) => files.has(file) || isHeld(board, file))) break;
    await sleep(50);
    board = listBoardFiles(dir, root);
    if (board.files.size === files.size && [...files.keys()].every((file) => board.files.has(file))) break;
  }
  return board;
}

function lookOf({ ino, size, mtimeMs, ctimeMs }: fs.Stats, now: number): string {
  return now - ctimeMs < TRUSTED_AGE_MS ? "" : `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
}

function withoutLastRun(bytes: Buffer): string {
  try {
    return editedText(bytes.toString("utf8"), (note) => {
      const entry = lastRunEntry(note);
      return entry ? replaceLines(note, new Map([[entry.from, ""]])) : note;
    });
  } catch (error) {
    if (error instanceof Unreadable) return bytes.toString("latin1");
    throw error;
  }
}

function readBoardFiles(dir: string, board: BoardFiles, index: Index, now: number): Reading {
  const known = new Map(index.files.map((row) => [row[0], row]));
  const reading: Reading = { files: [], state: index.state, contents: new Map() };
  for (const [file, stats] of board.files) {
    const row = known.get(file);
    const look = lookOf(stats, now);
    const bytes = look && look === row?.[2] && file !== STATE_FILE ? undefined : readGoodVersion(path.join(dir, file));
    if (!bytes) {
      if (row) reading.files.push(row);
      continue;
    }
    const blob = blobId(index.algorithm, bytes);
    if (blob !== row?.[1]) reading.contents.set(blob, bytes);
    if (file === STATE_FILE) reading.state = hash(withoutLastRun(bytes));
    reading.files.push([file, blob, file === STATE_FILE ? "" : look]);
  }
  for (const row of index.files) if (!board.files.has(row[0]) && isHeld(board, row[0])) reading.files.push(row);
  return reading;
}

function treeOf(files: Index["files"]): Tree {
  return new Map(files.map(([file, blob]) => [file, blob]));
}

/** For a caller that holds the history lock. It gives the newest commit. `restore` marks the snapshots that it takes before and after its work. */
export async function takeSnapshot(
  repository: Repository,
  dir: string,
  mark?: "missing" | "restored",
): Promise<string | undefined> {
  const index = await loadIndex(repository);
  const now = Date.now();
  const board = await listWhenStill(repository, dir, index);
  const { files, state, contents } = readBoardFiles(dir, board, index, now);
  const before = treeOf(index.files);
  const changes = differences(before, treeOf(files));
  const isTickOnly =
    state === index.state && changes.every((one) => one.path === STATE_FILE && one.before && one.after);
  const next: Index = { ...index, identity: board.identity, state, files };

  if (mark === "restored" || (changes.length > 0 && !isTickOnly)) {
    const isNewFolder = index.identity !== undefined && index.identity !== board.identity;
    const wiped = mark !== "restored" && isWipe(before, asChanges(changes), isNewFolder);
    const lost = mark === "missing" && changes.every(({ after }) => after) ? undefined : mark;
    const snapshot = { parent: index.commit, mark: wiped ? "wiped" : (lost ?? "changed"), changes, contents } as const;
    next.commit = await commitSnapshot(repository, snapshot);
  } else {
    // The index describes the commit, and that still has the earlier Last run.
    for (const row of files) if (row[0] === STATE_FILE) row[1] = before.get(STATE_FILE) ?? row[1];
  }
  const text = JSON.stringify(next);
  if (text !== JSON.stringify(index) || !fs.existsSync(indexFile(repository))) writeAtomic(indexFile(repository), text);
  return next.commit;
}
