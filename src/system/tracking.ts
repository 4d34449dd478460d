// How a later foldloop finds this one's processes where their environment is hidden or cleared. Each command inherits
// an open file, so it is marked from its first instant. Programs may close that, so what runs is also written down.
import fs from "node:fs";
import path from "node:path";
import { readStored, writeJson } from "./files.ts";
import { holdersOf, listProcesses, MARKED_FD } from "./process-table.ts";

const [MARK, SEEN] = ["mark", "seen"];

let tracked: { folder: string; fd: number } | undefined;
/** The identities of each command's processes, by the command's serial. */
const seen = new Map<string, readonly string[]>();

/** From now on commands can be found through `folder`. Undefined ends that. */
export function trackIn(folder: string | undefined): void {
  if (tracked) fs.closeSync(tracked.fd);
  tracked = undefined;
  if (folder === undefined) return;
  fs.writeFileSync(path.join(folder, MARK), "");
  tracked = { folder, fd: fs.openSync(path.join(folder, MARK), "r") };
}

/** What follows the three standard streams in a command's `stdio`. */
export function markedDescriptors(): ("ignore" | number)[] {
  return tracked ? [...Array<"ignore">(MARKED_FD - 3).fill("ignore"), tracked.fd] : [];
}

export function noteProcesses(serial: string, identities: readonly string[]): void {
  if (String(identities) === String(seen.get(serial))) return;
  seen.set(serial, identities);
  if (tracked) writeJson(path.join(tracked.folder, SEEN), { version: 1, processes: [...seen.values()].flat() });
}

/** The file may go on naming them, since an identity is never given to another process. */
export function forgetProcesses(serial: string): void {
  seen.delete(serial);
}

/** The identities of what the foldloop that was tracked in `folder` may have left running. */
export function processesOf(folder: string): string[] {
  const holders = holdersOf(path.join(folder, MARK));
  const holding = listProcesses(undefined).filter(({ pid }) => holders.includes(pid));
  const noted = readStored<{ version: 1; processes: string[] }>(path.join(folder, SEEN), 1)?.processes ?? [];
  return [...holding.map(({ identity }) => identity), ...noted];
}
