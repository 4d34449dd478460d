// The files that `setup` made in a worktree. They are all that outlives a job there, and only while they are unchanged.
import fs from "node:fs";
import path from "node:path";
import { atNoRisk, keep, recall } from "../system/cache.ts";
import { listFolder, remove } from "../system/files.ts";
import { lastEnd, type Slot } from "./pool.ts";
import type { Reads } from "./setup-inputs.ts";

export interface Made {
  /** From the worktree's root. */
  file: string;
  look: string;
  /** How its spare copy looked, if it has one. */
  spare?: string;
  isPackage: boolean;
}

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
  /(^|\/)(node_modules|bower_components|vendor|site-packages|[^/]+\.egg-info|\.bundle|\.yarn|\.pnp\.[^/]+|\.husky|\.tox|\.pixi|Pods)(\/|$)/;
const PYTHON_ENVIRONMENT = ["pyvenv.cfg", "conda-meta"];
/** Tools keep their state there, beside the packages. */
const REWRITTEN = /(^|\/)node_modules\/\.(?!(pnpm|store|bun)(\/|$))/;

/** What a deploy keeps about a running service is no build, and cannot be made again. */
const isState = (slot: Slot, file: string): boolean =>
  slot.name.startsWith("deploy") &&
  !INSTALLED.test(file) &&
  /(^|[/.])(pid|log|db|sqlite3?|tfstate(\.backup)?|terraform)(-wal|-shm)?$/.test(file);

/** Whether `setup` made something other than installed packages. */
export function hasBuilt(made: readonly Made[]): boolean {
  return made.some(({ look, isPackage }) => !isPackage && look !== FOLDER);
}

/** An installer writes a package whole. A build into node_modules does not, and may leave files of the old source. */
export function isPartlyRewritten(before: readonly Made[], after: readonly Made[]): boolean {
  const looks = new Map(before.map(({ file, look }) => [file, look]));
  const [same, rewritten] = [new Set<string>(), new Set<string>()];
  for (const { file, look } of before.length > 0 ? after : []) {
    const name = /^.*\bnode_modules\/(@[^/]+\/)?[^./][^/]*\//.exec(file)?.[0];
    if (name && look !== FOLDER) (looks.get(file) === look ? same : rewritten).add(name);
  }
  return [...rewritten].some((name) => same.has(name));
}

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
  const visit = (file: string, isInPackage: boolean): void => {
    const full = path.join(slot.worktree.path, file);
    const stats = statsOf(full);
    if (!stats || copies.has(file) || isCargoCache(full) || isState(slot, file)) return;
    const names = stats.isDirectory() ? listFolder(full) : [];
    const isPackage = isInPackage || INSTALLED.test(file) || names.some((name) => PYTHON_ENVIRONMENT.includes(name));
    const needsSpare = !stats.isDirectory() && (!isPackage || REWRITTEN.test(file) || fragile.has(file));
    const spare = needsSpare ? atNoRisk(() => copy(full, spareOf(slot, file))) : undefined;
    made.push({ file, look: lookOf(stats), spare, isPackage });
    for (const name of names) visit(`${file}/${name}`, isPackage);
  };
  for (const file of [...others, CARGO_TARGET]) visit(file, false);
  return made;
}

/** Removes all of `others` but what is in `kept` and unchanged. It gives what `kept` has and the worktree now lacks. */
export function sweep(
  slot: Slot,
  others: readonly string[],
  kept: readonly Made[],
  { withCaches = false } = {},
): Made[] {
  const wanted = new Map(kept.map((one) => [one.file, one]));
  const caches: string[] = [];
  const stays = (file: string): boolean => {
    const full = path.join(slot.worktree.path, file);
    const stats = statsOf(full);
    if (!stats) return false;
    if (isState(slot, file)) return true;
    if (!withCaches && stats.isDirectory() && isCargoCache(full)) return caches.push(full) > 0;
    const isKept = wanted.get(file)?.look === lookOf(stats) && wanted.delete(file);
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
    const { file, look, spare } = made;
    const full = path.join(slot.worktree.path, file);
    const folder = path.dirname(full);
    // The commit may have a file of its own there, or a link that leads out of the worktree.
    if (fs.realpathSync(folder) !== folder) return false;
    if (look === FOLDER) {
      fs.mkdirSync(full, { recursive: true });
      return true;
    }
    if (statsOf(full) || spare !== lookOf(statsOf(spareOf(slot, file)))) return false;
    made.look = copy(spareOf(slot, file), full);
    return true;
  };
  return missing.filter((made) => !atNoRisk(() => isBack(made))).map(({ file }) => file);
}
