// Few test suites can run twice at once, so every process that runs a repository's ladder waits for its turn.
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type JobContext, Stopped } from "../../jobs/job.ts";
import { takeOverFromTheDead } from "../../jobs/orphans.ts";
import { keepBytes, recallBytes } from "../../system/cache.ts";
import { remove } from "../../system/files.ts";
import { type Lock, tryLock } from "../../system/lock.ts";

const LOOK_MS = 50;

/** `run` must not ask for another turn. Deadlines begin inside it, so the wait counts against none. */
export async function inLadderTurn<T>(context: JobContext, run: () => Promise<T>): Promise<T> {
  const { repository, settings, signal, emit } = context;
  const file = (name: string): string => path.join(repository.stateDir, "slots", `turn.${name}`);
  const holder = (): string | undefined => recallBytes(file("holder"))?.toString();
  let hasSaid = false;
  const acquire = async (name: string): Promise<Lock> => {
    for (;;) {
      if (signal.aborted) throw new Stopped();
      const lock = tryLock(file(name));
      if (lock) return lock;
      const pid = holder();
      if (!hasSaid && pid !== undefined && pid !== String(process.pid)) {
        hasSaid = true;
        emit({
          type: "notice",
          message: `Waiting for a turn: another foldloop (process ${pid}) is running the checks.`,
        });
      }
      await sleep(LOOK_MS);
    }
  };

  // Whoever is next holds the first lock, so a busy loop cannot take turn after turn ahead of them.
  const next = await acquire("next");
  const turn = await acquire("lock").finally(next.release);
  try {
    // The last holder was killed, and its tests may still be running in the worktree.
    if (holder() !== undefined) await takeOverFromTheDead(repository, settings, emit);
    keepBytes(file("holder"), String(process.pid));
    return await run().finally(() => remove(file("holder")));
  } finally {
    turn.release();
  }
}
