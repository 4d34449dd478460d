// The files that `setup` made in a worktree. They are all that outlives a job there, and only while they are unchanged.
import fs from "node:fs";
import path from "node:path";
import { atNoRisk, keep, recall } from "../system/cache.ts";
import { listFolder, remove } from "../system/files.ts";
import { lastEnd, type Slot } from "./pool.ts";
import type { Reads } from "./setup-inputs.ts";

/** A path from the worktree's root, how it looked, and how its spare copy looked if it has one. */
export type Made = [file: string, look: string, spare?: string];

/** What the last `setup` in a slot was given, and what it made. */
export interface Stamp {
  /** Stands for the command and the variables that bear on it. */
  recipe: string;
  manifests: string;
  read: Reads;
  /** Stands for the content of what it read. */
  sources: string;
  made: Made[];
  /** Installed files that jobs have been seen to overwrite. They get spare copies. */
  fragile: string[];
}

/** From the worktree's root. It takes the place of the person's CARGO_TARGET_DIR. */
export const CARGO_TARGET = "../../cargo-target";

const FOLDER = "folder";
const INSTALLED =
  /(^|\/)(node_modules|bower_components|vendor|\.?venv[^/]*|site-packages|[^/]+\.egg-info|\.bundle|\.yarn|\.pnp\.[^/]+|\.husky|\.tox|\.pixi|Pods)(\/|$)/;
/** Tools keep their state there, beside the packages. */
const REWRITTEN = /(^|\/)node_modules\/\.(?!(pnpm|store|bun)(\/|$))/;

/** Whether it is something other than an installed package. */
export const isBuilt = (file: string): boolean => !INSTALLED.test(file);

/** Cargo checks these against the sources by itself, and links its programs into the folder above them anew. */
export function isCargoCache(full: string): boolean {
  return /\/(deps|build|incremental|\.fingerprint)$/.test(full) && fs.existsSync(path.join(full, "..", ".fingerprint"));
}

const stampFile = (slot: Slot): string => path.join(slot.dir, "setup-stamp");
const sparesDir = (slot: Slot): string => path.join(slot.dir, "spares");
const spareOf = (slot: Slot, file: string): string => path.join(sparesDir(slot), file.replace(/^(\.\.\/)+/, ".git/"));

export function readStamp(slot: Slot): Stamp | undefined {
  return recall<Stamp>(stampFile(slot), slot.worktree.path);
}

export function writeStamp(slot: Slot, stamp: Stamp): void {
  keep(stampFile(slot), slot.worktree.path, stamp);
}

/** Makes the slot's next job run `setup` again. */
export function forgetSetup(slot: Slot): void {
  remove(stampFile(slot));
}

const statsOf = (full: string): fs.Stats | undefined => atNoRisk(() => fs.lstatSync(full));

/** Any write changes it. pnpm and uv link files from a store, and each new link elsewhere changes their ctime. */
function lookOf(stats: fs.Stats | undefined): string {
  if (!stats) return "";
  if (stats.isDirectory()) return FOLDER;
  return `${stats.ino} ${stats.size} ${stats.mode} ${stats.mtimeMs} ${stats.nlink > 1 ? "" : stats.ctimeMs}`;
}

/** Replaces what is at `to`, and gives how the copy looks. */
function copy(from: string, to: string): string {
  remove(to);
  fs.cpSync(from, to, { mode: fs.constants.COPYFILE_FICLONE, preserveTimestamps: true, verbatimSymlinks: true });
  return lookOf(statsOf(to));
}

/** Lists `others` to their depth, less `copies`. What a job is likely to overwrite gets a spare copy. */
export function record(slot: Slot, others: readonly string[], copies: Set<string>, fragile: Set<string>): Made[] {
  remove(sparesDir(slot));
  const made: Made[] = [];
  const visit = (file: string): void => {
    const full = path.join(slot.worktree.path, file);
    const stats = statsOf(full);
    if (!stats || copies.has(file) || isCargoCache(full)) return;
    if (stats.isDirectory()) {
      made.push([file, FOLDER]);
      for (const name of listFolder(full)) visit(`${file}/${name}`);
    } else if (stats.isFile() || stats.isSymbolicLink()) {
      const needsSpare = isBuilt(file) || REWRITTEN.test(file) || fragile.has(file);
      const spare = needsSpare ? atNoRisk(() => copy(full, spareOf(slot, file))) : undefined;
      made.push(spare ? [file, lookOf(stats), spare] : [file, lookOf(stats)]);
    }
  };
  for (const file of [...others, CARGO_TARGET]) visit(file);
  return made;
}

/** Removes all of `others` but what is in `kept` and unchanged. It gives what `kept` has and the worktree now lacks. */
export function sweep(slot: Slot, others: readonly string[], kept: readonly Made[]): Made[] {
  const wanted = new Map(kept.map((one) => [one[0], one]));
  const caches: string[] = [];
  const stays = (file: string): boolean => {
    const full = path.join(slot.worktree.path, file);
    const stats = statsOf(full);
    if (!stats) return false;
    if (stats.isDirectory() && isCargoCache(full)) return caches.push(full) > 0;
    const isKept = wanted.get(file)?.[1] === lookOf(stats) && wanted.delete(file);
    // Some tools leave folders that even their owner may not write to.
    if (stats.isDirectory() && (stats.mode & 0o700) !== 0o700) fs.chmodSync(full, stats.mode | 0o700);
    const holds = stats.isDirectory() && listFolder(full).filter((name) => stays(`${file}/${name}`)).length > 0;
    if (!isKept && !holds) remove(full);
    return isKept || holds;
  };
  for (const file of [...others, CARGO_TARGET]) stays(file);
  const ended = caches.length > 0 ? lastEnd(slot) : 0;
  if (caches.some((cache) => changedSince(cache, ended))) caches.forEach(remove);
  return [...wanted.values()];
}

/** By mtime, since removing the programs that cargo has linked changes the ctime of their twins in the cache. */
function changedSince(full: string, time: number): boolean {
  const stats = statsOf(full);
  if (!stats || stats.mtimeMs > time) return true;
  return stats.isDirectory() && listFolder(full).some((name) => changedSince(path.join(full, name), time));
}

/** Puts files back from their spare copies, and updates how they look. It gives those that cannot be put back. */
export function restore(slot: Slot, missing: readonly Made[]): string[] {
  const isBack = (made: Made): boolean => {
    const [file, look, spare] = made;
    const full = path.join(slot.worktree.path, file);
    const folder = path.dirname(full);
    // The commit may have a file of its own there, or a link that leads out of the worktree.
    if (fs.realpathSync(folder) !== folder) return false;
    if (look === FOLDER) {
      fs.mkdirSync(full, { recursive: true });
      return true;
    }
    if (statsOf(full) || spare !== lookOf(statsOf(spareOf(slot, file)))) return false;
    made[1] = copy(spareOf(slot, file), full);
    return true;
  };
  return missing.filter((made) => !atNoRisk(() => isBack(made))).map(([file]) => file);
}
