// What the writer left that is not in its commit, as the receipt and a repair's prompt tell it.
import path from "node:path";
import type { LeftOut } from "../../board/run.ts";
import { listed } from "../../diff/change.ts";
import { git, nulSeparated } from "../../system/git.ts";
import type { Repository } from "../../system/repository.ts";
import { short } from "../../system/text.ts";

/** A repair starts without the ignored files of the run before it, so what was left out then still counts. */
export async function stillLeftOut(
  { root }: Repository,
  { from, to }: { from: string; to: string },
  earlier: readonly LeftOut[] = [],
  latest: readonly LeftOut[] = [],
): Promise<LeftOut[]> {
  const args = ["diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=AM", from, to];
  const changed = earlier.length > 0 ? nulSeparated(await git(root, args)) : [];
  // The writer has changed the ignore rule, or has put the file where no rule matches it.
  const names = new Set(changed.map((file) => path.basename(file)));
  const all = [...earlier.filter(({ file }) => !names.has(path.basename(file))), ...latest];
  return [...new Map(all.map((one) => [one.file, one])).values()];
}

export function describeLeftOut(leftOut: readonly LeftOut[] = []): { notes: string[]; doubts: string[] } {
  const litter = leftOut.filter(({ isSource }) => !isSource).map(({ file, why }) => `${file} (${why})`);
  const source = leftOut.filter(({ isSource }) => isSource);
  const doubts = [...new Set(source.map(({ keptIn }) => keptIn))].map((commit) => {
    const files = source.filter(({ keptIn }) => keptIn === commit).map(({ file }) => file);
    const kept = commit ? ` \`git show ${short(commit)}:FILE\` gives the text.` : "";
    return `The writer made source that git ignores, so it is not in the commit: ${listed(files, files.length)}.${kept}`;
  });
  return {
    notes: litter.length > 0 ? [`Left out of the commit: ${listed(litter, litter.length)}.`] : [],
    doubts,
  };
}
