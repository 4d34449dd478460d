import { isNote, taskIdAt } from "./history-files.ts";

/** What happened to one path between two snapshots. `before` and `after` are blobs. */
export interface Difference {
  path: string;
  before?: string;
  after?: string;
  /** The `loop_id` in each, where they have been read. */
  beforeKey?: string;
  afterKey?: string;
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

/**
 * Pairs a file that went with one that came, if they are the same task, or else have the same bytes. `differ` says of
 * two blobs with one name that they are two tasks.
 */
export function asChanges(
  all: readonly Difference[],
  differ: (before: string, after: string) => boolean = () => false,
): FileChange[] {
  const [went, came] = [new Set(all.map((one) => one.beforeKey)), new Set(all.map((one) => one.afterKey))];
  const isReplaced = ({ before, after, beforeKey, afterKey }: Difference): boolean => {
    if (!before || !after || beforeKey === afterKey) return false;
    return Boolean((beforeKey && came.has(beforeKey)) || (afterKey && went.has(afterKey))) || differ(before, after);
  };
  const found = all.flatMap((one): Difference[] => {
    const { path, before, beforeKey, after, afterKey } = one;
    return isReplaced(one)
      ? [
          { path, before, beforeKey },
          { path, after, afterKey },
        ]
      : [one];
  });
  const gone = new Set(found.filter(({ after }) => !after));
  const origins = new Map<Difference, Difference>();
  const byKey = ({ beforeKey, afterKey }: Difference): string | undefined => beforeKey ?? afterKey;
  const byId = ({ path }: Difference): string | undefined => taskIdAt(path);
  const byBytes = ({ path, before, after }: Difference): string | undefined =>
    isNote(path) ? undefined : `${Boolean(taskIdAt(path))} ${before ?? after}`;
  for (const keyOf of [byKey, byId, byBytes]) {
    const candidates = new Map([...gone].map((one) => [keyOf(one), one]));
    candidates.delete(undefined);
    for (const come of found.filter((one) => !one.before && !origins.has(one))) {
      const origin = candidates.get(keyOf(come));
      if (keyOf === byId && differ(origin?.before ?? "", come.after ?? "")) continue;
      if (origin && gone.delete(origin)) origins.set(come, origin);
    }
  }
  return found.flatMap((one): FileChange[] => {
    const origin = origins.get(one);
    if (origin)
      return [{ ...one, kind: "moved", from: origin.path, before: origin.before, beforeKey: origin.beforeKey }];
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
    const nameOf = (path: string): string => (taskIdAt(path) ? `task/${taskIdAt(path)}` : `file/${path}`);
    for (const { kind, path, before, beforeKey } of changes) {
      // A tick makes a fresh STATE.md, so a memory file that is there again may still lack what it had.
      const isLost = isNote(path)
        ? mark === "wiped"
        : mark !== "changed" && kind === "removed" && !seenLater.has(beforeKey ?? nameOf(path));
      if (isLost && before) losses.push({ path, blob: before, commit });
    }
    for (const { path, beforeKey, afterKey } of changes)
      for (const known of [nameOf(path), beforeKey, afterKey]) if (known) seenLater.add(known);
  }
  return losses;
}

/** The snapshots that touched the last task with this id, or its evidence, under any of its names, with those changes alone. */
export function historyOf(snapshots: readonly Snapshot[], id: string): Snapshot[] {
  let name = id.normalize("NFC");
  // The change that is next in time. Where that added the file, only the loss of the same task comes before it.
  let next: FileChange | undefined;
  return snapshots.flatMap((snapshot) => {
    const named = snapshot.changes.filter(({ path }) => taskIdAt(path) === name);
    const own =
      next?.kind === "added"
        ? named.find(({ kind, beforeKey }) => kind === "removed" && beforeKey === next?.afterKey)
        : (named.find(({ after }) => after) ??
          (next ? undefined : (named[0] ?? snapshot.changes.find(({ from = "" }) => taskIdAt(from) === name))));
    const isEvidence = (path = ""): boolean => path.normalize("NFC").startsWith(`evidence/${name}/`);
    const changes = snapshot.changes.filter((one) => one === own || isEvidence(one.path) || isEvidence(one.from));
    next = own ?? next;
    name = taskIdAt(own?.from ?? "") ?? name;
    return changes.length > 0 ? [{ ...snapshot, changes }] : [];
  });
}
