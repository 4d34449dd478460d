import { isMemoryFile, taskIdAt } from "./files.ts";

/** What happened to one path between two snapshots. `before` and `after` are blobs. */
export interface PathDifference {
  path: string;
  before?: string;
  after?: string;
  /** The `loop_id` of each version. These are set only if the blobs have been read. */
  beforeKey?: string;
  afterKey?: string;
}

export interface FileChange extends PathDifference {
  kind: "added" | "moved" | "edited" | "removed";
  /** Where a moved file was. */
  from?: string;
}

/**
 * Why a snapshot was taken. `restore` takes a `missing` snapshot before its work and a `restored` one after it. It
 * brings back what `wiped` and `missing` snapshots lost, looking no further back than the last `restored`.
 */
export const SNAPSHOT_MARKS = ["changed", "wiped", "missing", "restored"] as const;
export type SnapshotMark = (typeof SNAPSHOT_MARKS)[number];

export interface BoardSnapshot {
  commit: string;
  at: number;
  mark: SnapshotMark;
  changes: FileChange[];
}

/** Blobs by path. */
export type BlobTree = ReadonlyMap<string, string>;

export function differences(before: BlobTree, after: BlobTree): PathDifference[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => before.get(path) !== after.get(path))
    .map((path) => ({ path, before: before.get(path), after: after.get(path) }));
}

/**
 * Classifies differences. A removed file and an added one are a move if they have the same `loop_id`, or else the same
 * task id, or else the same bytes. `areDifferentTasks` tells whether two blobs with one name are unrelated.
 */
export function asChanges(
  all: readonly PathDifference[],
  areDifferentTasks: (before: string, after: string) => boolean = () => false,
): FileChange[] {
  const [oldKeys, newKeys] = [new Set(all.map((one) => one.beforeKey)), new Set(all.map((one) => one.afterKey))];
  const isReplaced = ({ before, after, beforeKey, afterKey }: PathDifference): boolean => {
    if (!before || !after || beforeKey === afterKey) return false;
    return (
      Boolean((beforeKey && newKeys.has(beforeKey)) || (afterKey && oldKeys.has(afterKey))) ||
      areDifferentTasks(before, after)
    );
  };
  // A file that another task has replaced counts as one removal and one addition.
  const found = all.flatMap((one): PathDifference[] => {
    const { path, before, beforeKey, after, afterKey } = one;
    return isReplaced(one)
      ? [
          { path, before, beforeKey },
          { path, after, afterKey },
        ]
      : [one];
  });
  const gone = new Set(found.filter(({ after }) => !after));
  const origins = new Map<PathDifference, PathDifference>();
  const byKey = ({ beforeKey, afterKey }: PathDifference): string | undefined => beforeKey ?? afterKey;
  const byId = ({ path }: PathDifference): string | undefined => taskIdAt(path);
  const byBytes = ({ path, before, after }: PathDifference): string | undefined =>
    isMemoryFile(path) ? undefined : `${Boolean(taskIdAt(path))} ${before ?? after}`;
  for (const keyOf of [byKey, byId, byBytes]) {
    const candidates = new Map([...gone].map((one) => [keyOf(one), one]));
    candidates.delete(undefined);
    for (const added of found.filter((one) => !one.before && !origins.has(one))) {
      const origin = candidates.get(keyOf(added));
      if (keyOf === byId && areDifferentTasks(origin?.before ?? "", added.after ?? "")) continue;
      if (origin && gone.delete(origin)) origins.set(added, origin);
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

/** Whether a loss looks like an accident: the board's folder was made again, or a memory file or every task is gone. */
export function isWipe(before: BlobTree, changes: readonly FileChange[], isNewFolder: boolean): boolean {
  const removed = changes.filter(({ kind }) => kind === "removed").map(({ path }) => path);
  if (
    isNewFolder &&
    (removed.length > 0 || changes.some(({ kind, path }) => kind === "edited" && isMemoryFile(path)))
  ) {
    return true;
  }
  const lostTasks = removed.filter(taskIdAt).length;
  return removed.some(isMemoryFile) || (lostTasks > 0 && lostTasks === [...before.keys()].filter(taskIdAt).length);
}

/** A version of a file that `restore` should bring back. */
export interface LostFile {
  path: string;
  blob: string;
  /** The snapshot in which it was gone. */
  commit: string;
}

/** The files that were lost since the last `restore` and have not come back. Input and result are newest first. */
export function lossesIn(snapshots: readonly BoardSnapshot[]): LostFile[] {
  const losses: LostFile[] = [];
  const seenLater = new Set<string>();
  for (const { commit, mark, changes } of snapshots) {
    if (mark === "restored") break;
    const nameOf = (path: string): string => (taskIdAt(path) ? `task/${taskIdAt(path)}` : `file/${path}`);
    for (const { kind, path, before, beforeKey } of changes) {
      // A tick makes a fresh STATE.md, so a memory file that is there again may still lack what it had.
      const isLost = isMemoryFile(path)
        ? mark === "wiped"
        : mark !== "changed" && kind === "removed" && !seenLater.has(beforeKey ?? nameOf(path));
      if (isLost && before) losses.push({ path, blob: before, commit });
    }
    for (const { path, beforeKey, afterKey } of changes)
      for (const known of [nameOf(path), beforeKey, afterKey]) if (known) seenLater.add(known);
  }
  return losses;
}

/** The changes to the latest task with this id and to its evidence, following it back through renames. */
export function historyOf(snapshots: readonly BoardSnapshot[], id: string): BoardSnapshot[] {
  let name = id.normalize("NFC");
  // The task's next change in time. If that added the file, only a removal of the same task can precede it.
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
