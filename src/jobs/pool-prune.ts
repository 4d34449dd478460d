import fs from "node:fs";
import path from "node:path";
import { bestEffort } from "../system/cache.ts";
import { listFolder, remove } from "../system/files.ts";
import type { Repository } from "../system/repository.ts";
import { type Slot, trySlot } from "./pool.ts";
import { ownerOf, slotFolders, slotsDir } from "./pool-place.ts";
import { saveUnfinished } from "./unfinished.ts";

const slotsIn = (folder: string): string[] => listFolder(folder).filter((name) => !name.startsWith("."));

/** Each job writes into its slot, so the time of the last write is that of the last use. */
const isUnusedFor = (dir: string, ms: number): boolean =>
  Date.now() - (bestEffort(() => fs.statSync(dir).mtimeMs) ?? Date.now()) > ms;

async function removeSlots(repository: Repository, folder: string, isDue: (slot: Slot) => boolean): Promise<void> {
  const retire = async (slot: Slot): Promise<void> => {
    if (!isDue(slot)) return;
    await saveUnfinished(repository, slot);
    remove(slot.dir);
  };
  // A server may still run from the slot of a deploy.
  for (const name of slotsIn(folder)) if (!name.startsWith("deploy")) await trySlot(repository, name, retire, folder);
}

/** Removes the slots in the place that earlier releases used. */
export async function retireOldSlots(repository: Repository): Promise<void> {
  for (const folder of slotFolders(repository).slice(1)) await removeSlots(repository, folder, () => true);
}

/** Removes unused slots, also those of repositories that are gone, which nothing else would come back for. */
export async function pruneSlots(repository: Repository, keptMs: number): Promise<void> {
  for (const folder of slotFolders(repository))
    await removeSlots(repository, folder, ({ dir, worktree }) =>
      isUnusedFor(fs.existsSync(worktree.index) ? worktree.index : dir, keptMs),
    );
  const home = path.dirname(slotsDir(repository));
  for (const folder of listFolder(home).map((name) => path.join(home, name))) {
    const owner = ownerOf(folder);
    if (owner === undefined || fs.existsSync(owner)) continue;
    // The repository may be on a disk that is only unplugged.
    if (slotsIn(folder).every((name) => isUnusedFor(path.join(folder, name), keptMs))) bestEffort(() => remove(folder));
  }
}
