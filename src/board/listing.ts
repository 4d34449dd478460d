// One look at every file in the nine folders. On a large board that is most of a tick, so all its steps share it.

import type { EventEmitter } from "node:events";
import fs from "node:fs";
import { bestEffort } from "../system/cache.ts";
import { EXIT, ExpectedError, errorCode, messageOf } from "../system/errors.ts";
import { crypto } from "../system/libraries.ts";
import type { Content } from "./content.ts";
import { FOLDERS, type Folder } from "./folders.ts";

export interface Listed {
  folder: Folder;
  name: string;
  path: string;
  /** These are 0 where it is no file, or cannot be looked at. */
  ino: number;
  size: number;
  mtimeMs: number;
  ctimeMs: number;
  birthtimeMs: number;
  /** What it says, once it has been scanned. */
  content: Content | undefined;
}

export interface Listing {
  dir: string;
  at: number;
  entries: Listed[];
  /** When a file last came into one of the folders, left it, or was replaced. */
  foldersAt: number;
}

/** A file may be saved twice within one step of a coarse clock, so the times of a younger one prove nothing. */
export const TRUSTED_AGE_MS = 2000;

/** Events of the process, for the launcher. The second comes with true once many files are parsed, and false after. */
export const LARGE_BOARD = "foldloop:large-board";
const LARGE_BOARD_FILES = 500;
export const PARSING_MANY = "foldloop:parsing-many";

const QUIET = { throwIfNoEntry: false };
const NO_FILE = { ino: 0, size: 0, mtimeMs: 0, ctimeMs: 0, birthtimeMs: 0 };

function foldersAt(dir: string): number {
  return Math.max(...FOLDERS.map((name) => bestEffort(() => fs.statSync(`${dir}/${name}`, QUIET))?.ctimeMs ?? 0));
}

/** Part of the board cannot be seen for now, so nothing may be concluded from what is not on it. */
export class BoardAway extends ExpectedError {
  constructor(cause: string) {
    super(
      `The board cannot be read: ${cause}.`,
      "Work goes on when it is back. If it was deleted, `foldloop restore` brings it back.",
      EXIT.later,
    );
  }
}

/** How soon a board that is away is looked for again. */
export const AWAY_RETRY_MS = 5000;

/** A `BoardAway` for a refusal by the system to read or write anything on the board. */
export function boardError(dir: string, error: unknown): BoardAway | undefined {
  const isOnBoard = error instanceof Error && "path" in error && `${error.path}/`.startsWith(`${dir}/`);
  return isOnBoard && !/ENOSPC|EDQUOT/.test(errorCode(error) ?? "") ? new BoardAway(error.message) : undefined;
}

/** Undefined where the folder is not there. */
function namesIn(dir: string, folder: Folder): string[] | undefined {
  try {
    return fs.readdirSync(`${dir}/${folder}`).sort();
  } catch (error) {
    if (errorCode(error) === "ENOENT") return undefined;
    // Nothing in 9 is worked on, so the others need not wait for it.
    if (folder === "9-abandoned") return [];
    throw new BoardAway(messageOf(error));
  }
}

/** A sync tool may take a folder away and put it back. After this long, it was deleted. */
const GRACE_MS = 60_000;

let lastSeen: Listing | undefined;
let missedAt: number | undefined;

/** A folder that had tasks a moment ago, and is not there, is waited for. A whole board is waited for without end. */
function requireNoneVanished(listing: Listing, missing: readonly Folder[]): void {
  const before = missing.length > 0 && lastSeen?.dir === listing.dir ? lastSeen.entries : [];
  const names = new Set(before.length > 0 ? listing.entries.map(({ name }) => name) : []);
  const lost = before.find(({ folder, name }) => missing.includes(folder) && /\.md$/i.test(name) && !names.has(name));
  if (lost) {
    missedAt ??= listing.at;
    if (missing.length === FOLDERS.length) throw new BoardAway(`${listing.dir} has gone`);
    if (listing.at - missedAt < GRACE_MS) throw new BoardAway(`${listing.dir}/${lost.folder} has gone`);
  }
  lastSeen = listing;
  missedAt = undefined;
}

/** Throws `BoardAway`. */
export function listTasks(dir: string): Listing {
  const listing: Listing = { dir, at: Date.now(), entries: [], foldersAt: foldersAt(dir) };
  const missing: Folder[] = [];
  for (const folder of FOLDERS) {
    const start = `${dir === "/" ? "" : dir}/${folder}/`;
    const names = namesIn(dir, folder);
    if (!names) {
      missing.push(folder);
      continue;
    }
    if (listing.entries.length + names.length > LARGE_BOARD_FILES) (process as EventEmitter).emit(LARGE_BOARD);
    for (const name of names) {
      const path = start + name;
      const stats = bestEffort(() => fs.statSync(path, QUIET));
      const { ino, size, mtimeMs, ctimeMs, birthtimeMs } = stats?.isFile() ? stats : NO_FILE;
      listing.entries.push({ folder, name, path, ino, size, mtimeMs, ctimeMs, birthtimeMs, content: undefined });
    }
  }
  requireNoneVanished(listing, missing);
  return listing;
}

/** The same listing, unless the loop may have written since: it never edits a task in place. */
export function afterOwnWrites(listing: Listing): Listing {
  const isSame = listing.at - listing.foldersAt >= TRUSTED_AGE_MS && foldersAt(listing.dir) === listing.foldersAt;
  return isSame ? listing : listTasks(listing.dir);
}

export function isTrusted({ ctimeMs }: Listed, { at }: Listing): boolean {
  return ctimeMs > 0 && at - ctimeMs >= TRUSTED_AGE_MS;
}

const stamps = new WeakMap<Listing, string>();

/** It changes with any of the files, but for the hidden ones that editors keep rewriting. */
export function stampOf(listing: Listing): string {
  const known = stamps.get(listing);
  if (known) return known;
  const entries = listing.entries.filter(({ name }) => !name.startsWith(".") || name.endsWith(".icloud"));
  const numbers = new Float64Array(5 * entries.length);
  let at = 0;
  for (const { folder, ino, size, mtimeMs, ctimeMs } of entries) {
    numbers[at++] = folder.charCodeAt(0);
    numbers[at++] = ino;
    numbers[at++] = size;
    numbers[at++] = mtimeMs;
    numbers[at++] = ctimeMs;
  }
  const names = entries.map(({ name }) => name).join("/");
  const stamp = crypto().createHash("sha256").update(numbers).update(names).digest("hex");
  stamps.set(listing, stamp);
  return stamp;
}
