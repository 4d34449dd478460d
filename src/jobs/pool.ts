import fs from "node:fs";
import path from "node:path";
import { remove, requireFreeSpace } from "../system/files.ts";
import { tryLock } from "../system/lock.ts";
import type { Repository } from "../system/repository.ts";
import { EXIT, Trouble } from "../system/trouble.ts";
import type { Worktree } from "./worktree.ts";

/** No agent enters the ladder's pool, so the ladder measures what was committed and not what a writer left about. */
export type Pool = "agent" | "ladder" | "cold" | `deploy-${string}`;

/** One warm worktree of a pool, and the files that the loop keeps about it. */
export interface Slot {
  name: string;
  /** Holds the worktree and everything below. */
  dir: string;
  worktree: Worktree;
  /** Empty at the start of each job. */
  scratch: string;
}

export function slotsDir({ cacheDir }: Repository): string {
  return path.join(cacheDir, "slots");
}

/** Runs `use` unless another job has the slot. The lock is not in the cache, which may be deleted at any time. */
export async function trySlot<T>(
  repository: Repository,
  name: string,
  use: (slot: Slot) => Promise<T>,
): Promise<{ value: T } | undefined> {
  const lock = tryLock(path.join(repository.stateDir, "slots", `${name}.lock`));
  if (!lock) return undefined;
  const dir = path.join(slotsDir(repository), name);
  // Named like the person's checkout, since some tools take a project's name from its folder.
  const worktree = {
    path: path.join(dir, "tree", path.basename(repository.root)),
    gitDir: repository.gitDir,
    index: path.join(dir, "index"),
  };
  try {
    return { value: await use({ name, dir, worktree, scratch: path.join(dir, "scratch") }) };
  } finally {
    lock.release();
  }
}

/** Runs one job in the first free slot of a pool. The pool grows when all are busy. */
export async function withSlot<T>(repository: Repository, pool: Pool, use: (slot: Slot) => Promise<T>): Promise<T> {
  for (let number = 1; ; number++) {
    const done = await trySlot(repository, `${pool}-${number}`, (slot) => {
      // What was set up went with the worktree.
      if (pool === "cold" || !fs.existsSync(slot.worktree.path)) remove(slot.dir);
      remove(slot.scratch);
      fs.mkdirSync(slot.scratch, { recursive: true });
      requireFreeSpace(slot.dir);
      // Tools print real paths, and readers must recognise them.
      const real = path.join(fs.realpathSync(slot.dir), path.relative(slot.dir, slot.worktree.path));
      return use({ ...slot, worktree: { ...slot.worktree, path: real } });
    });
    if (done) return done.value;
  }
}

/** Call it after a job's command has ended: a full disk or a deleted cache says nothing about the work. */
export function requireIntact(slot: Slot): void {
  requireFreeSpace(slot.dir);
  if (!fs.existsSync(slot.worktree.index) || !fs.existsSync(slot.worktree.path)) throw new Vanished();
}

export class Vanished extends Trouble {
  constructor() {
    super("The worktree was removed while a job ran in it.", "Nothing was lost: the job runs again.", EXIT.later);
  }
}
