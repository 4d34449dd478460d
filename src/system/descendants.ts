import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * Everything that foldloop starts carries a variable named after this process. Children inherit it, so they can be
 * found after they changed process group or lost their parent, and a reused process id is never mistaken for one.
 */
export const OWNER = `FOLDLOOP_OWNER_${Math.floor(Math.random() * 2 ** 52)
  .toString(16)
  .padStart(13, "0")}`;

interface Listed {
  pid: number;
  parent: number;
  group: number;
  marked: boolean;
}

const KERNEL_THREAD = 0x200000;

function listByProc(mark: string | undefined): Listed[] {
  return fs.readdirSync("/proc").flatMap((name) => {
    if (!/^\d+$/.test(name)) return [];
    const read = (file: string): string => {
      try {
        return fs.readFileSync(`/proc/${name}/${file}`, "utf8");
      } catch {
        return ""; // It has just ended, or it is another user's.
      }
    };
    const stat = read("stat");
    const [state, parent, group, , , , flags] = stat.slice(stat.lastIndexOf(")") + 2).split(" ", 7);
    if (!stat || state === "Z" || Number(flags) & KERNEL_THREAD) return [];
    return [
      {
        pid: Number(name),
        parent: Number(parent),
        group: Number(group),
        marked: mark !== undefined && read("environ").includes(mark),
      },
    ];
  });
}

function listByPs(mark: string | undefined): Listed[] {
  const table = execFileSync("ps", ["axeww", "-o", "pid=,ppid=,pgid=,stat=,command="], {
    encoding: "latin1",
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  return table.split("\n").flatMap((line) => {
    const [pid, parent, group, state] = line.trim().split(/\s+/, 4);
    if (!state || state.startsWith("Z")) return [];
    return [
      {
        pid: Number(pid),
        parent: Number(parent),
        group: Number(group),
        marked: mark !== undefined && line.includes(mark),
      },
    ];
  });
}

export const LISTERS = { proc: listByProc, ps: listByPs };

/** The marked processes, the members of `groups`, and all that descend from either. */
function family(mark: string | undefined, groups: Set<number>): number[] {
  const all = LISTERS[process.platform === "linux" ? "proc" : "ps"](mark);
  const own = all.find((entry) => entry.pid === process.pid)?.group;
  const found = new Set<number>();
  for (let size = -1; size !== found.size; ) {
    size = found.size;
    for (const entry of all) {
      if (entry.group === own || !(entry.marked || groups.has(entry.group) || found.has(entry.parent))) continue;
      found.add(entry.pid);
      if (entry.group === entry.pid) groups.add(entry.group);
    }
  }
  return [...found];
}

/** Whether this process still runs, and is not another that has been given its id. */
export function isMarked(pid: number, mark: string): boolean {
  return family(mark, new Set()).includes(pid);
}

function signalAll(pids: number[], signal: NodeJS.Signals): void {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch {
      // It ended by itself.
    }
  }
}

const GRACE_MS = 2000;

/** Asks every process whose environment holds `mark` to end, with its descendants, and then makes it. */
export async function endFamily(mark: string | undefined, group?: number): Promise<void> {
  const groups = new Set(group === undefined ? [] : [group]);
  let living = family(mark, groups);
  signalAll(living, "SIGTERM");
  for (let waited = 0; living.length > 0 && waited < 2 * GRACE_MS; waited += 25) {
    await sleep(25);
    living = family(mark, groups);
    if (waited >= GRACE_MS) signalAll(living, "SIGKILL");
  }
}
