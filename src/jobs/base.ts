import { emptyRoot, isAncestor, treeOf } from "../system/commits.ts";
import { askGit, git } from "../system/git.ts";
import type { Branch, Branches } from "../system/refs.ts";
import { findBase, isLoopBranch, listWithBase } from "../system/refs.ts";
import type { Repository } from "../system/repository.ts";
import type { JobContext } from "./job.ts";

/** The branch that the person's first commit would make, where the loop has begun work in a repository with none. */
async function unbornBase(repository: Repository, branches: Branches, named?: string): Promise<Branch | undefined> {
  const [first] = branches.values();
  const commit = first && [...branches.keys()].every(isLoopBranch) && (await emptyRoot(repository, first.commit));
  if (!commit) return undefined;
  const { root } = repository;
  const head = await askGit(root, ["symbolic-ref", "-q", "--short", "HEAD"]);
  const name = named ?? (head && !isLoopBranch(head) ? head : "main");
  const tree = await treeOf(repository, commit);
  return { name, commit, tree, checkout: name === head ? root : undefined, isUnborn: true };
}

/** The local base branch or, with a forge, its upstream as last fetched. It asks nothing of the network. */
export async function currentBase(
  { repository, settings }: Pick<JobContext, "repository" | "settings">,
  branches?: Branches,
): Promise<Branch> {
  const all = branches ?? (await listWithBase(repository, settings.base, []));
  const unborn = await unbornBase(repository, all, settings.base);
  if (unborn) return unborn;
  const local = await findBase(repository, all, settings.base);
  if (!settings.forge) return local;
  const places = ["foldloop/upstream", `remotes/${settings.forge.remote}`, "foldloop/tracked"];
  const refs = places.map((place) => `refs/${place}/${local.name}`);
  const listed = await git(repository.root, ["for-each-ref", "--format=%(refname) %(objectname) %(tree)", ...refs]);
  const lines = listed.split("\n").map((line) => line.split(" "));
  const [ours, theirs, theirsThen] = refs.map((ref): Branch | undefined => {
    const [, commit, tree] = lines.find(([name]) => name === ref) ?? [];
    return commit && tree ? { name: local.name, commit, tree, checkout: undefined } : undefined;
  });
  if (!ours || !theirs || ours.commit === theirs.commit) return ours ?? local;
  // The person may have fetched since the loop did, and expects their next task to be built on that. After a forced
  // push the newer commit may be the ancestor, so what counts is whether their ref has changed.
  const isNewer = theirsThen
    ? theirsThen.commit !== theirs.commit
    : await isAncestor(repository, ours.commit, theirs.commit);
  return isNewer ? theirs : ours;
}
