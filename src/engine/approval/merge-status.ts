// Whether merged work is still in the base, since people revert and amend it.

import type { TaskRecord } from "../../board/record.ts";
import type { CommitRange } from "../../diff/change.ts";
import { applyChange, isAncestor, treeOf } from "../../system/commits.ts";
import { git, nulSeparated } from "../../system/git.ts";
import { type Branch, resolveCommit } from "../../system/refs.ts";
import type { Repository } from "../../system/repository.ts";
import { holds } from "./merged.ts";

/** A task's own change. Where it has no verdict, the base's commit that holds it must stand in. */
export function changeOf({ verdict, merged = "", branch }: TaskRecord): CommitRange {
  return { base: verdict?.base ?? (branch?.base || `${merged}^`), commit: verdict?.commit ?? merged };
}

export async function mergeStatus(
  repository: Repository,
  holder: string,
  { base, commit }: CommitRange,
): Promise<"whole" | "altered" | "gone"> {
  if (!(await resolveCommit(repository, commit))) return "gone";
  const own = await treeOf(repository, holder);
  const changesNothing = async (from: string, to: string): Promise<boolean> => {
    const { tree, conflicts } = await applyChange(repository, from, to, holder);
    return conflicts.length === 0 && tree === own;
  };
  if (await changesNothing(base, commit)) return "whole";
  return (await changesNothing(commit, base)) ? "gone" : "altered";
}

/** Whether the latest word in the base's history is a revert of this commit. A revert can be reverted too. */
async function isReverted(repository: Repository, base: Branch, commit: string): Promise<boolean> {
  const search = ["rev-list", "-1", "--fixed-strings", `--grep=This reverts commit ${commit}`];
  const revert = await git(repository.root, [...search, `${commit}..${base.commit}`]);
  return revert !== "" && !(await isReverted(repository, base, revert));
}

/** Whether the base has a commit with this one's author, date and subject, as an amend or a rebase leaves it. */
async function hasRewritten({ root }: Repository, base: Branch, commit: string): Promise<boolean> {
  const stamps = (...range: string[]): Promise<string> =>
    git(root, ["log", "--no-show-signature", "--format=%at %ae %s", ...range, "--"]);
  return (await stamps(`${commit}..${base.commit}`)).split("\n").includes(await stamps("-1", commit));
}

/** Whether the base has one of the change's files exactly as the change left it. */
async function sharesFile({ root }: Repository, base: Branch, change: CommitRange): Promise<boolean> {
  const differing = async (other: string): Promise<string[]> =>
    nulSeparated(await git(root, ["diff-tree", "-r", "-z", "--name-only", "--diff-filter=d", other, change.commit]));
  const fromBase = new Set(await differing(base.commit));
  return (await differing(change.base)).some((file) => !fromBase.has(file));
}

/** Whether work was reset, dropped or reverted after it reached the base as `merged`. Later edits do not count. */
export async function hasLeft(
  repository: Repository,
  base: Branch,
  change: CommitRange,
  merged?: string,
): Promise<boolean> {
  if (merged === base.commit) return false;
  const landed = merged && (await resolveCommit(repository, merged));
  const isInHistory = landed !== undefined && (await isAncestor(repository, landed, base.commit));
  // The commits of work that was finished long ago may have been pruned.
  if (!(await resolveCommit(repository, change.commit)) || !(await resolveCommit(repository, change.base)))
    return landed !== undefined && isInHistory && isReverted(repository, base, landed);
  const status = await mergeStatus(repository, base.commit, change);
  if (status !== "altered") return status === "gone";
  if (landed && isInHistory) return isReverted(repository, base, landed);
  if (landed && (await hasRewritten(repository, base, landed))) return false;
  return !(await holds(repository, base, change.base, change.commit)) && !(await sharesFile(repository, base, change));
}
