import path from "node:path";
import { type ChangedFile, renamesOf, subtract, type Version } from "./change.ts";
import { declaredTests } from "./test-text.ts";

/**
 * Old path to new path for each moved file. Git misses a move that also changed half of a file, so a removed file is
 * matched with the one added file that has all its tests or, if it had none, its name.
 */
export function movesOf(files: readonly ChangedFile[]): Map<string, string> {
  const moves = renamesOf(files);
  const removed = files.flatMap(({ before, after }) => (after ? [] : (before ?? [])));
  if (removed.length === 0) return moves;
  const added = files.flatMap(({ before, after }) => (before ? [] : (after ?? [])));
  const free = new Map(added.map((version) => [version, declaredTests(version.text)]));
  for (const old of removed) {
    const tests = declaredTests(old.text);
    const succeeds = (next: Version): boolean =>
      tests.length > 0
        ? subtract(tests, free.get(next) ?? [], String).length === 0
        : path.basename(next.path) === path.basename(old.path);
    const [next, ...others] = [...free.keys()].filter(succeeds);
    if (!next || others.length > 0) continue;
    moves.set(old.path, next.path);
    free.delete(next);
  }
  return moves;
}
