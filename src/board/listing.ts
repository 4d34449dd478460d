// One look at every file in the nine folders. On a large board that is most of a tick, so all its steps share it.

import type { EventEmitter } from "node:events";
import fs from "node:fs";
import { atNoRisk } from "../system/cache.ts";
import { listFolder } from "../system/files.ts";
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

/** An event of the process, for the launcher. */
export const LARGE_BOARD = "foldloop:large-board";

const QUIET = { throwIfNoEntry: false };
const NO_FILE = { ino: 0, size: 0, mtimeMs: 0, ctimeMs: 0, birthtimeMs: 0 };

function foldersAt(dir: string): number {
  return Math.max(...FOLDERS.map((name) => atNoRisk(() => fs.statSync(`${dir}/${name}`, QUIET))?.ctimeMs ?? 0));
}

export function listTasks(dir: string): Listing {
  const listing: Listing = { dir, at: Date.now(), entries: [], foldersAt: foldersAt(dir) };
  for (const folder of FOLDERS) {
    const start = `${dir === "/" ? "" : dir}/${folder}/`;
    const names = listFolder(start);
    if (names.length > 1000) (process as EventEmitter).emit(LARGE_BOARD);
    for (const name of names) {
      const path = start + name;
      const stats = atNoRisk(() => fs.statSync(path, QUIET));
      const { ino, size, mtimeMs, ctimeMs, birthtimeMs } = stats?.isFile() ? stats : NO_FILE;
      listing.entries.push({ folder, name, path, ino, size, mtimeMs, ctimeMs, birthtimeMs, content: undefined });
    }
  }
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
