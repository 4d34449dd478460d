// The files that `setup` made in a worktree. They are all that outlives a job there, and only while they are unchanged.
import fs from "node:fs";
import path from "node:path";
import { bestEffort, readCached, writeCached } from "../system/cache.ts";
import { listFolder, remove } from "../system/files.ts";
import { lastEnd, type Slot } from "./pool.ts";
import type { SetupReads } from "./setup-inputs.ts";

export interface SetupOutput {
  /** From the worktree's root. */
  file: string;
  /** Changes whenever the file is written. */
  signature: string;
  /** The signature of its backup copy, if it has one. */
  backup?: string;
  isPackage: boolean;
}

/** What the last `setup` in a slot was given, and what it made. */
export interface SetupStamp {
  /** A hash of the command and of the variables that affect it. */
  commandKey: string;
  manifests: string;
  read: SetupReads;
  /** A hash of the content of what it read. */
  sources: string;
  outputs: SetupOutput[];
  /** Installed files that jobs have been seen to overwrite. They get backup copies. */
  overwritten: string[];
}

/** From the worktree's root. It takes the place of the person's CARGO_TARGET_DIR. */
export const CARGO_TARGET = "../../cargo-target";

/** The variables with which the person has moved cargo's output. */
export function cargoTargetVariables(): string[] {
  return ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"].filter((name) => process.env[name]);
}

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
export function hasBuilt(outputs: readonly SetupOutput[]): boolean {
  return outputs.some(({ signature, isPackage }) => !isPackage && signature !== FOLDER);
}

/** An installer writes a package whole. A build into node_modules does not, and may leave files of the old source. */
export function isPartlyRewritten(before: readonly SetupOutput[], after: readonly SetupOutput[]): boolean {
  const signatures = new Map(before.map(({ file, signature }) => [file, signature]));
  const [same, rewritten] = [new Set<string>(), new Set<string>()];
  for (const { file, signature } of before.length > 0 ? after : []) {
    const name = /^.*\bnode_modules\/(@[^/]+\/)?[^./][^/]*\//.exec(file)?.[0];
    if (name && signature !== FOLDER) (signatures.get(file) === signature ? same : rewritten).add(name);
  }
  return [...rewritten].some((name) => same.has(name));
}

/** Cargo checks these against the sources by itself, and links its programs into the folder above them anew. */
export function isCargoCache(full: string): boolean {
  return /\/(deps|build|incremental|\.fingerprint)$/.test(full) && fs.existsSync(path.join(full, "..", ".fingerprint"));
}

const stampFile = (slot: Slot): string => path.join(slot.dir, "setup-stamp");
const backupsDir = (slot: Slot): string => path.join(slot.dir, "spares");
const backupOf = (slot: Slot, file: string): string => path.join(backupsDir(slot), file.replace(/^(\.\.\/)+/, ".git/"));

export function readStamp(slot: Slot): SetupStamp | undefined {
  return readCached<SetupStamp>(stampFile(slot), slot.worktree.path);
}

export function writeStamp(slot: Slot, stamp: SetupStamp): void {
  writeCached(stampFile(slot), slot.worktree.path, stamp);
}

/** Makes the slot's next job run `setup` again. */
export function forgetSetup(slot: Slot): void {
  remove(stampFile(slot));
}

const statsOf = (full: string): fs.Stats | undefined => bestEffort(() => fs.lstatSync(full));

/** It leaves out the ctime of a file with hard links: pnpm and uv link from a store, and each new link changes that. */
function signatureOf(stats: fs.Stats | undefined): string {
  if (!stats) return "";
  if (stats.isDirectory()) return FOLDER;
  return `${stats.ino} ${stats.size} ${stats.mode} ${stats.mtimeMs} ${stats.nlink > 1 ? "" : stats.ctimeMs}`;
}

/** Replaces what is at `to`, and returns the copy's signature. */
function copy(from: string, to: string): string {
  remove(to);
  fs.cpSync(from, to, { mode: fs.constants.COPYFILE_FICLONE, preserveTimestamps: true, verbatimSymlinks: true });
  return signatureOf(statsOf(to));
}

/** Lists everything in and below `others`, except `copies`. What a job is likely to overwrite gets a backup copy. */
export function recordOutputs(
  slot: Slot,
  others: readonly string[],
  copies: Set<string>,
  overwritten: Set<string>,
): SetupOutput[] {
  remove(backupsDir(slot));
  const outputs: SetupOutput[] = [];
  const visit = (file: string, isInPackage: boolean): void => {
    const full = path.join(slot.worktree.path, file);
    const stats = statsOf(full);
    if (!stats || copies.has(file) || isCargoCache(full) || isState(slot, file)) return;
    const names = stats.isDirectory() ? listFolder(full) : [];
    const isPackage = isInPackage || INSTALLED.test(file) || names.some((name) => PYTHON_ENVIRONMENT.includes(name));
    const needsBackup = !stats.isDirectory() && (!isPackage || REWRITTEN.test(file) || overwritten.has(file));
    const backup = needsBackup ? bestEffort(() => copy(full, backupOf(slot, file))) : undefined;
    outputs.push({ file, signature: signatureOf(stats), backup, isPackage });
    for (const name of names) visit(`${file}/${name}`, isPackage);
  };
  for (const file of [...others, CARGO_TARGET]) visit(file, false);
  return outputs;
}

/** Removes all of `others` except what is in `kept` and unchanged. Returns the entries of `kept` that are now missing. */
export function removeOthers(
  slot: Slot,
  others: readonly string[],
  kept: readonly SetupOutput[],
  { withCaches = false } = {},
): SetupOutput[] {
  const wanted = new Map(kept.map((one) => [one.file, one]));
  const caches: string[] = [];
  const stays = (file: string): boolean => {
    const full = path.join(slot.worktree.path, file);
    const stats = statsOf(full);
    if (!stats) return false;
    if (isState(slot, file)) return true;
    if (!withCaches && stats.isDirectory() && isCargoCache(full)) return caches.push(full) > 0;
    const isKept = wanted.get(file)?.signature === signatureOf(stats) && wanted.delete(file);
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

/** It goes by mtime, since removing a program that cargo has hard-linked changes the ctime of its file in the cache. */
function changedSince(full: string, time: number): boolean {
  const stats = statsOf(full);
  if (!stats || stats.mtimeMs > time) return true;
  return stats.isDirectory() && listFolder(full).some((name) => changedSince(path.join(full, name), time));
}

/** Puts files back from their backups, and updates their signatures. Returns those that cannot be put back. */
export function restoreOutputs(slot: Slot, missing: readonly SetupOutput[]): string[] {
  const isBack = (output: SetupOutput): boolean => {
    const { file, signature, backup } = output;
    const full = path.join(slot.worktree.path, file);
    const folder = path.dirname(full);
    // The commit may have a file of its own there, or a link that leads out of the worktree.
    if (fs.realpathSync(folder) !== folder) return false;
    if (signature === FOLDER) {
      fs.mkdirSync(full, { recursive: true });
      return true;
    }
    if (statsOf(full) || backup !== signatureOf(statsOf(backupOf(slot, file)))) return false;
    output.signature = copy(backupOf(slot, file), full);
    return true;
  };
  return missing.filter((output) => !bestEffort(() => isBack(output))).map(({ file }) => file);
}
