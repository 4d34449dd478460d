import { asTree, PLAIN_DIFF } from "../system/commits.ts";
import { cachedGit } from "../system/git.ts";
import type { Repository } from "../system/repository.ts";
import { type ChangedFile, parseRawDiff, pathsOf } from "./change.ts";

/** The files that differ between two commits or trees. Many steps ask this of one change, and git answers once. */
export async function filesBetween({ root }: Repository, from: string, to: string): Promise<ChangedFile[]> {
  const trees = [asTree(from), asTree(to)];
  return parseRawDiff(await cachedGit(trees, root, ["diff-tree", "-r", "-z", "--raw", ...PLAIN_DIFF, ...trees]));
}

/** A file that moved counts at both its places. */
export async function pathsBetween(repository: Repository, from: string, to: string): Promise<string[]> {
  return pathsOf(await filesBetween(repository, from, to));
}
