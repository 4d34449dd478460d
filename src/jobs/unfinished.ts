import fs from "node:fs";
import path from "node:path";
import { makeCommit } from "../system/commits.ts";
import { listFolder, readStored, remove, writeJson } from "../system/files.ts";
import { GitFailure } from "../system/git.ts";
import { keepCommit } from "../system/refs.ts";
import type { Repository } from "../system/repository.ts";
import { capture } from "./capture.ts";
import { type Slot, slotsDir, trySlot } from "./pool.ts";

/** Left in a slot while a writer works there, so that its files can be saved even after a `kill -9`. */
interface Unfinished {
  ref: string;
  parents: string[];
  /** The tree that the writer started from. */
  tree: string;
  /** Files that the loop put there. */
  notWork: string[];
}

const noteOf = (slot: Slot): string => path.join(slot.dir, "unfinished.json");

export function noteUnfinished(slot: Slot, unfinished: Unfinished): void {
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
): Promise<void> {
  await keepCommit(repository, ref, await makeCommit(repository, { tree, parents, message: "Unfinished work" }));
}

/** Keeps what a writer that was cut off left in the slot, and gives the secrets that were removed from it. */
export async function salvage(repository: Repository, slot: Slot, known: readonly string[] = []): Promise<string[]> {
  const unfinished = readStored<Unfinished & { version: 1 }>(noteOf(slot), 1);
  if (!unfinished) return [];
  let secrets: string[] = [];
  try {
    for (const file of unfinished.notWork) remove(file);
    if (fs.existsSync(slot.worktree.path)) {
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

/** Salvages every free slot, and gives the refs that running writers would be kept under. */
export async function salvageAll(repository: Repository): Promise<string[]> {
  const running: string[] = [];
  for (const name of listFolder(slotsDir(repository)).filter((slot) => slot.startsWith("agent"))) {
    if (await trySlot(repository, name, (slot) => salvage(repository, slot))) continue;
    const note = readStored<Unfinished & { version: 1 }>(path.join(slotsDir(repository), name, "unfinished.json"), 1);
    if (note) running.push(note.ref);
  }
  return running;
}
