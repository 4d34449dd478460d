// CI verifies a pull request as it would be merged, and shows annotations in the files of its head.

import { filesBetween } from "../../diff/between.ts";
import { type Hunk, readHunks } from "../../gates/verify/mutants/hunks.ts";
import type { Place } from "../../gates/verify/output/summary.ts";
import { readBlobs } from "../../system/blobs.ts";
import type { Repository } from "../../system/repository.ts";

/** A line that the other commit lacks is put where it would be. */
export function lineAfter(hunks: readonly Hunk[], line: number): number {
  const hunk = hunks.findLast(({ oldStart }) => oldStart <= line);
  if (!hunk) return line;
  const beyond = line - hunk.oldStart - hunk.removed.length;
  return beyond < 0 ? hunk.start : hunk.start + hunk.added.length + beyond;
}

/** Gives a function that finds a place of one commit in the other. It knows the files in `paths`. */
export async function followPlaces(
  repository: Repository,
  { commit, paths }: { commit: string; paths: readonly string[] },
  other: string,
): Promise<(place: Place) => Place> {
  const moves = new Map<string, { path: string; hunks: Hunk[] }>();
  for (const { before, after } of await filesBetween(repository, commit, other)) {
    if (!before || !after || !paths.includes(before.path)) continue;
    const [old, next] = await readBlobs(repository, [before.blob, after.blob]);
    // A submodule has no lines.
    if (!old || !next) continue;
    const file = { before: { ...before, text: old.toString() }, after: { ...after, text: next.toString() } };
    moves.set(before.path, { path: after.path, hunks: (await readHunks(repository, file)).hunks });
  }
  return (place) => {
    const { path, hunks } = moves.get(place.path) ?? { path: place.path, hunks: [] };
    return { path, line: lineAfter(hunks, place.line), endLine: lineAfter(hunks, place.endLine) };
  };
}
