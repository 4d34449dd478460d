import { setTimeout as sleep } from "node:timers/promises";
import { listProcesses, type ProcessInfo } from "./process-table.ts";

/**
 * Everything that foldloop starts carries a variable named after this process. Children inherit it, so they can be
 * found after they changed process group or lost their parent, and a reused process id is never mistaken for one.
 */
export const OWNER = `FOLDLOOP_OWNER_${Math.floor(Math.random() * 2 ** 52)
  .toString(16)
  .padStart(13, "0")}`;

/** The marked processes, the members of `groups`, the groups of the `known` processes, and all that descend from any. */
export function processTree(all: ProcessInfo[], groups: Set<number>, known: readonly string[]): ProcessInfo[] {
  const own = all.find((entry) => entry.pid === process.pid)?.group;
  // A known process is in a session that foldloop made, so its group is ours even if the leader has gone.
  for (const entry of all) if (known.includes(entry.identity)) groups.add(entry.group);
  const found = new Set<number>();
  for (let size = -1; size !== found.size; ) {
    size = found.size;
    for (const entry of all) {
      if (entry.group === own || !(entry.marked || groups.has(entry.group) || found.has(entry.parent))) continue;
      found.add(entry.pid);
      if (entry.group === entry.pid) groups.add(entry.group);
    }
  }
  return all.filter((entry) => found.has(entry.pid));
}

function signalAll(living: ProcessInfo[], signal: NodeJS.Signals): void {
  for (const { pid } of living) {
    try {
      process.kill(pid, signal);
    } catch {
      // It ended by itself.
    }
  }
}

const GRACE_MS = 2000;

/**
 * Ends the processes that have the mark, are in the group or are known, with their descendants: SIGTERM, then
 * SIGKILL.
 */
export async function endProcessTree(
  mark: string | undefined,
  group?: number,
  known: readonly string[] = [],
): Promise<void> {
  const groups = new Set(group === undefined ? [] : [group]);
  let living = processTree(listProcesses(mark), groups, known);
  signalAll(living, "SIGTERM");
  for (let waited = 0; living.length > 0 && waited < 2 * GRACE_MS; waited += 25) {
    await sleep(25);
    living = processTree(listProcesses(mark), groups, known);
    if (waited >= GRACE_MS) signalAll(living, "SIGKILL");
  }
}
