import fs from "node:fs";
import path from "node:path";
import { bestEffort } from "../system/cache.ts";
import { makeCommit } from "../system/commits.ts";
import { listFolder, remove, writeJson } from "../system/files.ts";
import { GitFailure } from "../system/git.ts";
import { keepCommit } from "../system/refs.ts";
import type { Repository } from "../system/repository.ts";
import { capture } from "./capture.ts";
import { removeInside } from "./links.ts";
import { type Slot, trySlot } from "./pool.ts";
import { slotFolders } from "./pool-place.ts";
import { inWorktree } from "./worktree.ts";

/** Left in a slot while a writer works there, so that its files can be saved even after a `kill -9`. */
interface Unfinished {
  ref: string;
  parents: string[];
  /** The tree that the writer started from. */
  tree: string;
  /** Files that the loop put there. */
  notWork: string[];
}

const noteOf = ({ dir }: Pick<Slot, "dir">): string => path.join(dir, "unfinished.json");

/** A damaged note counts as missing. The task's writer then simply runs again. */
function readNote(slot: Pick<Slot, "dir">): Unfinished | undefined {
  const note = bestEffort(() => JSON.parse(fs.readFileSync(noteOf(slot), "utf8")));
  const lists = [note?.parents, note?.notWork, [note?.ref, note?.tree]];
  return lists.every((list) => Array.isArray(list) && list.every((one) => typeof one === "string")) ? note : undefined;
}

export function noteUnfinished(slot: Slot, unfinished: Unfinished): void {
  forgetUnfinished(slot);
  writeJson(noteOf(slot), { version: 1, ...unfinished });
}

export function forgetUnfinished(slot: Slot): void {
  remove(noteOf(slot));
}

export async function keepUnfinished(
  repository: Repository,
  ref: string,
  tree: string,
  parents: string[],
): Promise<string> {
  const commit = await makeCommit(repository, { tree, parents, message: "Unfinished work" });
  await keepCommit(repository, ref, commit);
  return commit;
}

/** Keeps what a writer that was cut off left in the slot, and returns the secrets that were removed from it. */
export async function saveUnfinished(
  repository: Repository,
  slot: Slot,
  known: readonly string[] = [],
): Promise<string[]> {
  const unfinished = readNote(slot);
  if (!unfinished) return [];
  let secrets: string[] = [];
  try {
    for (const file of unfinished.notWork) removeInside(slot.worktree.path, file);
    if (bestEffort(() => fs.statSync(slot.worktree.path).isDirectory())) {
      if (!fs.existsSync(slot.worktree.index)) await inWorktree(slot.worktree, ["read-tree", unfinished.tree]);
      const left = await capture(repository, slot.worktree, unfinished.tree, { known });
      secrets = left.secrets;
      if (left.tree !== unfinished.tree)
        await keepUnfinished(repository, unfinished.ref, left.tree, unfinished.parents);
    }
  } catch (error) {
    // What git cannot take must not keep the slot from being used again.
    if (!(error instanceof GitFailure)) throw error;
  }
  forgetUnfinished(slot);
  return secrets;
}

/** Saves the unfinished work in every free slot. Returns the refs for the work of the writers that are still running. */
export async function saveAllUnfinished(repository: Repository): Promise<string[]> {
  const running: string[] = [];
  for (const folder of slotFolders(repository)) {
    for (const name of listFolder(folder).filter((slot) => slot.startsWith("agent"))) {
      if (await trySlot(repository, name, (slot) => saveUnfinished(repository, slot), folder)) continue;
      const note = readNote({ dir: path.join(folder, name) });
      if (note) running.push(note.ref);
    }
  }
  return running;
}
