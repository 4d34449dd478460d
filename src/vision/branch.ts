// The branch that the vision is built on.
import { VISION_BRANCH } from "../settings/vocabulary.ts";
import { currentBase } from "../stages/base.ts";
import type { Engine } from "../stages/engine.ts";
import { isAncestor, makeCommit } from "../system/commits.ts";
import { git } from "../system/git.ts";
import { type Branch, type Branches, listBranches, swapBranch } from "../system/refs.ts";
import { EXIT, Trouble } from "../system/trouble.ts";

type Project = Pick<Engine, "repository" | "settings">;

/** What the vision's branch starts from, and is merged into. An empty repository has none. */
export async function trunkOf(project: Project, branches: Branches): Promise<Branch | undefined> {
  const hasOthers = [...branches.keys()].some((name) => name !== VISION_BRANCH && !/^loop[/-]/.test(name));
  return hasOthers ? currentBase(project, branches) : undefined;
}

/** Where the vision stands, without making its branch. */
export async function tipOf(project: Project, branches: Branches): Promise<Branch | undefined> {
  return branches.get(VISION_BRANCH) ?? trunkOf(project, branches);
}

export async function emptyCommit({ repository }: Project): Promise<{ commit: string; tree: string }> {
  const tree = await git(repository.root, ["mktree"], { input: "" });
  return { tree, commit: await makeCommit(repository, { tree, parents: [], message: "Begin" }) };
}

export function requireFree({ checkout }: Branch): void {
  if (!checkout) return;
  throw new Trouble(
    `You have ${VISION_BRANCH} checked out in ${checkout}, and the loop never moves it then.`,
    "Switch to another branch, or `git switch --detach`. The work goes on where it stopped.",
    EXIT.later,
  );
}

/** Makes the branch if there is none. Once the person has merged it, it goes on from their base. */
export async function openBranch(project: Project): Promise<Branch> {
  const { repository } = project;
  const branches = await listBranches(repository);
  const own = branches.get(VISION_BRANCH);
  const trunk = await trunkOf(project, branches);
  const isBehind =
    own &&
    trunk &&
    !own.checkout &&
    own.commit !== trunk.commit &&
    (await isAncestor(repository, own.commit, trunk.commit));
  if (own && !isBehind) return own;
  const { commit, tree } = trunk ?? (await emptyCommit(project));
  await swapBranch(repository, VISION_BRANCH, own?.commit, commit);
  return { name: VISION_BRANCH, commit, tree, checkout: undefined };
}
