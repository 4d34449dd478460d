import { isAncestor } from "../system/commits.ts";
import { askGit } from "../system/git.ts";
import { resolveCommit } from "../system/refs.ts";
import type { Repository } from "../system/repository.ts";

/** What a rebase keeps of each commit, newest first. */
async function stamps({ root }: Repository, ...range: string[]): Promise<string[]> {
  const listed = await askGit(root, ["log", "--no-show-signature", "--format=%at %ae %s", ...range, "--"]);
  return listed?.split("\n").filter(Boolean) ?? [];
}

/**
 * The base as it was before a pull request with this `head` was merged as `merged`. No host says which method was used.
 * A squash or a merge commit is one step, a rebase has a step for each commit, and a fast-forward began at `from`.
 */
export async function mergedOnto(
  repository: Repository,
  merged: string,
  head: string | undefined,
  from: string | undefined,
): Promise<string | undefined> {
  const isHere = async (commit: string): Promise<boolean> => (await resolveCommit(repository, commit)) !== undefined;
  if (!(await isHere(merged))) return undefined;
  if (merged === head && from && (await isHere(from)) && (await isAncestor(repository, from, merged))) return from;
  let steps = 1;
  if (head && (await isHere(head)) && !(await isHere(`${merged}^2`))) {
    const own = await stamps(repository, "--no-merges", `${merged}..${head}`);
    // The newest is not compared, since a host may reword it.
    const [, ...below] = await stamps(repository, "--first-parent", `-${own.length}`, `${head}..${merged}`);
    const foreign = below.findIndex((stamp) => !own.includes(stamp));
    steps += foreign < 0 ? below.length : foreign;
  }
  return resolveCommit(repository, `${merged}~${steps}`);
}
