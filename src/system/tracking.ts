// How a later foldloop finds this one's processes where their environment is hidden or cleared. Each command inherits
// an open file, so it is marked from its first instant. Programs may close that, so what runs is also recorded in a file.
import fs from "node:fs";
import path from "node:path";
import { processTree } from "./descendants.ts";
import { readStored, readText, writeJson } from "./files.ts";
import { holdersOf, identityOf, listProcesses, MARKED_FD } from "./process-table.ts";

const [MARK, SEEN] = ["mark", "seen"];
const POLL_MS = 2000;

export interface TrackedCommand {
  group: number | undefined;
  /** The identities of its processes, by which they can be found once their parents have gone. */
  known: string[];
  /** It may outlive this foldloop, so it is not recorded for a later one to end. */
  outlives: boolean;
}

let tracked: { folder: string; fd: number } | undefined;
let timer: NodeJS.Timeout | undefined;
const commands = new Set<TrackedCommand>();
const identitiesToRecord = (): string[] => [...commands].flatMap(({ known, outlives }) => (outlives ? [] : known));

/** From now on commands can be found through `folder`. Undefined ends that. */
export function trackIn(folder: string | undefined): void {
  if (tracked) fs.closeSync(tracked.fd);
  tracked = undefined;
  if (folder === undefined) return;
  fs.writeFileSync(path.join(folder, MARK), identityOf(process.pid) ?? "");
  tracked = { folder, fd: fs.openSync(path.join(folder, MARK), "r") };
}

/** What follows the three standard streams in a command's `stdio`. */
export function markedDescriptors(): ("ignore" | number)[] {
  return tracked ? [...Array<"ignore">(MARKED_FD - 3).fill("ignore"), tracked.fd] : [];
}

/** Records the processes of every running command, from one listing of the system's processes. */
export function recordProcesses(): void {
  try {
    const all = listProcesses(undefined);
    const before = String(identitiesToRecord());
    for (const command of commands) {
      // The number of an empty group may be given to another program's.
      if (!all.some(({ group }) => group === command.group)) command.group = undefined;
      const members = processTree(all, new Set(command.group ? [command.group] : []), command.known);
      command.known = members.map(({ identity }) => identity);
    }
    if (tracked && String(identitiesToRecord()) !== before)
      writeJson(path.join(tracked.folder, SEEN), { version: 1, processes: identitiesToRecord() });
  } catch {
    // A full disk must not end a command, whose processes still have their marks.
  }
}

/** Keeps `known` up to date until the returned function is called. */
export function trackCommand(command: TrackedCommand): () => void {
  commands.add(command);
  timer ??= setInterval(recordProcesses, POLL_MS).unref();
  return () => {
    commands.delete(command);
    if (commands.size > 0) return;
    clearInterval(timer);
    timer = undefined;
  };
}

/** Whether the foldloop that was tracked in `folder` still runs. It may, if this repository is a copy of its own. */
export function isStillRunning(folder: string): boolean {
  const identity = readText(path.join(folder, MARK));
  return !!identity && identityOf(Number.parseInt(identity, 10)) === identity;
}

/** The identities of what the foldloop that was tracked in `folder` may have left running. */
export function processesOf(folder: string): string[] {
  const holders = holdersOf(path.join(folder, MARK));
  const holding = listProcesses(undefined).filter(({ pid }) => holders.includes(pid));
  const seen = readStored<{ version: 1; processes: string[] }>(path.join(folder, SEEN), 1)?.processes ?? [];
  return [...holding.map(({ identity }) => identity), ...seen];
}
