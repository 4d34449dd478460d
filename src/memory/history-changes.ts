import { isNote, taskIdAt } from "./history-files.ts";

/** What happened to one path between two snapshots. `before` and `after` are blobs. */
export interface Difference {
  path: string;
  before?: string;
  after?: string;
}

export interface FileChange extends Difference {
  kind: "added" | "moved" | "edited" | "removed";
  /** Where a moved file was. */
  from?: string;
}

/**
 * Why a snapshot was taken. `restore` brings back what went in a `wiped` one, or in a `missing` one, which it takes
 * itself before it starts; it looks no further back than the last `restored`.
 */
export const MARKS = ["changed", "wiped", "missing", "restored"] as const;
export type Mark = (typeof MARKS)[number];

export interface Snapshot {
  commit: string;
  at: number;
  mark: Mark;
  changes: FileChange[];
}

/** Blobs by path. */
export type Tree = ReadonlyMap<string, string>;

export function differences(before: Tree, after: Tree): Difference[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => before.get(path) !== after.get(path))
    .map((path) => ({ path, before: before.get(path), after: after.get(path) }));
}

/** Pairs a file that went with one that came, if they are the same task, or else have the same bytes. */
export function asChanges(found: readonly Difference[]): FileChange[] {
  const gone = new Set(found.filter(({ after }) => !after));
  const origins = new Map<Difference, Difference>();
  const byId = ({ path }: Difference): string | undefined => taskIdAt(path);
  const byBytes = ({ path, before, after }: Difference): string | undefined =>
    isNote(path) ? undefined : `${Boolean(taskIdAt(path))} ${before ?? after}`;
  for (const keyOf of [byId, byBytes]) {
    const candidates = new Map([...gone].map((one) => [keyOf(one), one]));
    candidates.delete(undefined);
    for (const come of found.filter((one) => !one.before && !origins.has(one))) {
      const origin = candidates.get(keyOf(come));
      if (origin && gone.delete(origin)) origins.set(come, origin);
    }
  }
  return found.flatMap((one): FileChange[] => {
    const origin = origins.get(one);
    if (origin) return [{ ...one, kind: "moved", from: origin.path, before: origin.before }];
    if (!one.after) return gone.has(one) ? [{ ...one, kind: "removed" }] : [];
    return [{ ...one, kind: one.before ? "edited" : "added" }];
  });
}

/** A loss that does not look like a choice: the folder is a new one, a memory file went, or every task did. */
export function isWipe(before: Tree, changes: readonly FileChange[], isNewFolder: boolean): boolean {
  const removed = changes.filter(({ kind }) => kind === "removed").map(({ path }) => path);
  if (isNewFolder && (removed.length > 0 || changes.some(({ kind, path }) => kind === "edited" && isNote(path)))) {
    return true;
  }
  const lostTasks = removed.filter(taskIdAt).length;
  return removed.some(isNote) || (lostTasks > 0 && lostTasks === [...before.keys()].filter(taskIdAt).length);
}

/** A version of a file that `restore` should bring back. */
export interface Loss {
  path: string;
  blob: string;
  /** The snapshot in which it was gone. */
  commit: string;
}

/** What was lost since the last `restore` and has not been on the board since. Both lists are newest first. */
export function lossesIn(snapshots: readonly Snapshot[]): Loss[] {
  const losses: Loss[] = [];
  const seenLater = new Set<string>();
  for (const { commit, mark, changes } of snapshots) {
    if (mark === "restored") break;
    const keyOf = (path: string): string => (taskIdAt(path) ? `task/${taskIdAt(path)}` : `file/${path}`);
    for (const { kind, path, before } of changes) {
      // A tick makes a fresh STATE.md, so a memory file that is there again may still lack what it had.
      const isLost = isNote(path)
        ? mark === "wiped"
        : mark !== "changed" && kind === "removed" && !seenLater.has(keyOf(path));
      if (isLost && before) losses.push({ path, blob: before, commit });
    }
    for (const { path } of changes) seenLater.add(keyOf(path));
  }
  return losses;
}

/** The snapshots that touched a task or its evidence, under this id or an earlier one, with those changes alone. */
export function historyOf(snapshots: readonly Snapshot[], id: string): Snapshot[] {
  const ids = new Set([id.normalize("NFC")]);
  const concerns = (path = ""): boolean =>
    ids.has(taskIdAt(path) ?? /^evidence\/([^/]+)\//.exec(path)?.[1]?.normalize("NFC") ?? "/");
  return snapshots.flatMap((snapshot) => {
    const changes = snapshot.changes.filter(({ path, from }) => concerns(path) || concerns(from));
    for (const { from = "" } of changes) ids.add(taskIdAt(from) ?? id);
    return changes.length > 0 ? [{ ...snapshot, changes }] : [];
  });
}
