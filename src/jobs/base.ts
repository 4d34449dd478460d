import { isAncestor } from "../system/commits.ts";
import { git } from "../system/git.ts";
import type { Branch, Branches } from "../system/refs.ts";
import { findBase, listBranches } from "../system/refs.ts";
import type { JobContext } from "./job.ts";

/** The local base branch or, with a forge, its upstream as last fetched. It asks nothing of the network. */
export async function currentBase(
  { repository, settings }: Pick<JobContext, "repository" | "settings">,
  branches?: Branches,
): Promise<Branch> {
  const local = await findBase(repository, branches ?? (await listBranches(repository)), settings.base);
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
