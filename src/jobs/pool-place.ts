// Where worktrees live. Test runners and static servers pass over files below a dot-folder such as ~/.cache, and tools
// that look upwards for packages or settings must not come to the person's checkout.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { bestEffort, cacheHome, readCachedBytes, writeCachedBytes } from "../system/cache.ts";
import { ExpectedError } from "../system/errors.ts";
import { writeAtomic } from "../system/files.ts";
import { isWithin, realPath } from "../system/paths.ts";
import type { Repository } from "../system/repository.ts";

function isSuitable({ root, gitDir }: Repository, place: string): boolean {
  // The checkout may be a linked one, and then the main one is the person's too.
  const checkouts = path.basename(gitDir) === ".git" ? [root, path.dirname(gitDir)] : [root];
  return !/\/(\.|node_modules(\/|$))/.test(place) && !checkouts.some((checkout) => isWithin(checkout, place));
}

/** A real folder that no other user can have planted or can write to, or a free name where one can be made. */
function isOurs(folder: string): boolean {
  const stats = bestEffort(() => fs.lstatSync(folder));
  if (stats) return stats.isDirectory() && stats.uid === process.getuid?.() && (stats.mode & 0o022) === 0;
  return bestEffort(() => fs.accessSync(path.dirname(folder), fs.constants.W_OK) ?? true) === true;
}

/** The folders that may hold every repository's worktrees when the cache cannot, best first. */
function homes(): string[] {
  const home = realPath(os.homedir());
  return [
    ...(process.platform === "darwin" ? [path.join(home, "Library", "Caches", "foldloop-worktrees")] : []),
    path.join(home, "foldloop-worktrees"),
    // The last resort, since other users can put files above these, where tools look.
    ...["/var/tmp", os.tmpdir()].map((shared) => path.join(realPath(shared), `foldloop-${process.getuid?.()}`)),
  ];
}

const inCache = ({ cacheDir }: Repository): string => path.join(realPath(cacheDir), "slots");

/**
 * The folder of this repository's slots.
 * It is a real path, because tools print real paths and readers must recognise them.
 */
export function slotsDir(repository: Repository): string {
  const cached = inCache(repository);
  if (isSuitable(repository, cached)) return cached;
  const home = homes().find((one) => isSuitable(repository, one) && isOurs(one));
  if (home) return path.join(home, path.basename(repository.cacheDir));
  throw new ExpectedError(
    `There is no place for worktrees: ${cacheHome()} is below a dot-folder or in your checkout, and none of ${homes().join(", ")} can be used.`,
    "Set XDG_CACHE_HOME to a folder outside your checkout that has no dot-folder in its path.",
  );
}

/** Where slots are, and where earlier releases kept them. */
export function slotFolders(repository: Repository): string[] {
  return [...new Set([slotsDir(repository), inCache(repository)])];
}

/** Backup programs skip a folder that has this file. The first line is fixed by https://bford.info/cachedir/. */
const CACHE_TAG = `Signature: 8a477f597d28d172789f06886806bc55
# foldloop keeps its worktrees here. Deleting this folder costs only time.
`;

const ownerNote = (folder: string): string => path.join(folder, ".repository");

/** The git folder of the repository that a folder of slots is for. */
export function ownerOf(folder: string): string | undefined {
  return readCachedBytes(ownerNote(folder))?.toString();
}

export function makeSlotsDir(repository: Repository): string {
  const folder = slotsDir(repository);
  const home = path.dirname(folder);
  const isOutsideCache = folder !== inCache(repository);
  if (isOutsideCache && fs.mkdirSync(home, { recursive: true, mode: 0o700 }))
    writeAtomic(path.join(home, "CACHEDIR.TAG"), CACHE_TAG);
  // Another user may have taken the name since it was chosen.
  if (isOutsideCache && !isOurs(home))
    throw new ExpectedError(`${home} is not yours alone.`, "Try again: foldloop will choose another place.");
  if (bestEffort(() => fs.lstatSync(folder).isFile())) fs.rmSync(folder);
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (isOutsideCache && ownerOf(folder) === undefined) writeCachedBytes(ownerNote(folder), repository.gitDir);
  return folder;
}
