// Few test suites can run twice at once, so at most `limits.ladders` ladders of a repository run on one machine.
// Each running ladder holds an OS lock. That counts the ladders of other processes too, and a killed one frees its own.
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type JobContext, Stopped } from "../../jobs/job.ts";
import { endOrphans } from "../../jobs/orphans.ts";
import { readCachedBytes, writeCachedBytes } from "../../system/cache.ts";
import { remove } from "../../system/files.ts";
import { type Lock, tryLock } from "../../system/lock.ts";

const POLL_MS = 50;

/** The right to run one ladder. `holder` is a file with the process id of whoever has it. */
interface Permit {
  lock: string;
  holder: string;
}

/** This process's requests for a turn, oldest first. */
const waiting = new Set<symbol>();

const lockPath = ({ repository }: JobContext, name: string): string => path.join(repository.stateDir, "slots", name);
const limitOf = ({ settings }: JobContext): number => settings.limits.ladders ?? 1;

/** Polls `attempt` until it gives a value. Unlike a blocking lock, this ends as soon as the job is stopped. */
async function waitFor<T>(signal: AbortSignal, attempt: () => T | undefined): Promise<T> {
  for (;;) {
    if (signal.aborted) throw new Stopped();
    const value = attempt();
    if (value !== undefined) return value;
    await sleep(POLL_MS);
  }
}

/** Every permit that may be held. There can be more than the limit, since other jobs may have started under a higher one. */
function permitsOf(context: JobContext): Permit[] {
  const permits: Permit[] = [];
  for (let number = 1; ; number++) {
    const stem = lockPath(context, number === 1 ? "turn" : `turn${number}`);
    if (number > limitOf(context) && !fs.existsSync(`${stem}.lock`)) return permits;
    permits.push({ lock: `${stem}.lock`, holder: `${stem}.holder` });
  }
}

function isFree(permit: Permit): boolean {
  const lock = tryLock(permit.lock);
  lock?.release();
  return lock !== undefined;
}

const holderOf = (permit: Permit): string | undefined => readCachedBytes(permit.holder)?.toString();

/** Gives a function to call while waiting. It tells the user, once, when another process is the reason. */
function waitAnnouncer(context: JobContext): () => undefined {
  let isAnnounced = false;
  return () => {
    const holders = isAnnounced ? [] : permitsOf(context).map(holderOf);
    const pid = holders.find((holder) => holder !== undefined && holder !== String(process.pid));
    if (pid === undefined) return;
    isAnnounced = true;
    const message = `Waiting for a turn: another foldloop (process ${pid}) is running the checks.`;
    context.emit({ type: "notice", message });
  };
}

async function takePermit(context: JobContext): Promise<Permit & Lock> {
  const { repository, settings, signal, emit } = context;
  const announceWait = waitAnnouncer(context);
  const request = Symbol();
  let next: Lock | undefined;
  waiting.add(request);
  try {
    await waitFor(signal, () => [...waiting][0] === request || undefined);
    // Only the holder of this lock may take a permit, so a busy loop cannot take turn after turn ahead of another process.
    next = await waitFor(signal, () => tryLock(lockPath(context, "turn.next")) ?? announceWait());
    const { permit, free } = await waitFor(signal, () => {
      const all = permitsOf(context);
      const free = all.filter(isFree);
      return free[0] && all.length - free.length < limitOf(context) ? { permit: free[0], free } : announceWait();
    });
    // A free permit that names a holder was a killed process's, whose tests may still be running in a worktree.
    if (free.some(holderOf)) await endOrphans(repository, settings, emit);
    for (const { holder } of free) remove(holder);
    const { release } = await waitFor(signal, () => tryLock(permit.lock));
    writeCachedBytes(permit.holder, String(process.pid));
    return { ...permit, release };
  } finally {
    next?.release();
    waiting.delete(request);
  }
}

/** `run` must not ask for another turn. Deadlines begin inside it, so the wait counts against none. */
export async function inLadderTurn<T>(context: JobContext, run: () => Promise<T>): Promise<T> {
  const permit = await takePermit(context);
  try {
    return await run().finally(() => remove(permit.holder));
  } finally {
    permit.release();
  }
}

/** Lets one task at a time measure a tree's baseline. Take it before a turn, and never inside one. */
export async function withBaselineLock<T>(context: JobContext, tree: string, run: () => Promise<T>): Promise<T> {
  const file = lockPath(context, `baseline-${tree}`);
  const announceWait = waitAnnouncer(context);
  const lock = await waitFor(context.signal, () => tryLock(file) ?? announceWait());
  try {
    return await run();
  } finally {
    // Lock files would otherwise pile up. A waiter that has just opened this one costs a second run at worst.
    remove(file);
    lock.release();
  }
}
