import path from "node:path";
import { asTree } from "./commits.ts";
import { EXIT, ExpectedError } from "./errors.ts";
import { readStored, writeJson } from "./files.ts";
import { askGit, git } from "./git.ts";
import { detachedOperations, type Operation } from "./operations.ts";
import { keepListing } from "./ref-listing.ts";
import type { Repository } from "./repository.ts";

export interface Branch {
  name: string;
  commit: string;
  tree: string;
  /** The checkout that has it checked out, or is rebasing or bisecting it. */
  checkout: string | undefined;
  operation?: Operation;
  /** It has no commit yet. `commit` is the empty one on which work for it was begun. */
  isUnborn?: boolean;
}

/** The local branches by name. `remoteDefault` is the one that origin's HEAD names. */
export type Branches = ReadonlyMap<string, Readonly<Branch>> & { remoteDefault?: string };

/** The tree of each branch's commit at the last whole listing. To give a tree, git must open the commit. */
let knownTrees: ReadonlyMap<string, string> = new Map();

const lastListing = keepListing<Branches>(["refs/heads", "refs/remotes/origin"]);

/** With `only`, it may leave out every other branch. git opens a file for each one that it lists. */
export async function listBranches(repository: Repository, only?: readonly string[]): Promise<Branches> {
  const heads = only?.map((name) => `refs/heads/${name}`);
  const listed = await (heads
    ? listHeads(repository, heads)
    : lastListing(repository.gitDir, () => listAllHeads(repository)));
  const operations = detachedOperations(repository);
  if (operations.size === 0) return listed;
  const branches = new Map(listed);
  for (const [name, operation] of operations) {
    const branch = listed.get(name);
    if (branch) branches.set(name, { ...branch, checkout: branch.checkout ?? operation.checkout, operation });
  }
  return Object.assign(branches, { remoteDefault: listed.remoteDefault });
}

async function listAllHeads(repository: Repository): Promise<Branches> {
  const recalled = knownTrees.size > 0 && (await listHeads(repository, ["refs/heads"], knownTrees));
  const isWhole = recalled && [...recalled.values()].every(({ commit, tree }) => tree !== commit);
  const branches = isWhole ? recalled : await listHeads(repository, ["refs/heads"]);
  knownTrees = new Map([...branches.values()].map(({ commit, tree }) => [commit, tree]));
  return branches;
}

/** With `trees`, git is not asked for any, and a branch whose tree is not known has its commit in that place. */
async function listHeads(
  { root }: Repository,
  heads: string[],
  trees?: ReadonlyMap<string, string>,
): Promise<Branches> {
  const fields = ["%(refname)", "%(objectname)", "%(worktreepath)", "%(symref:lstrip=3)", trees ? "" : "%(tree)"];
  const format = `--format=${fields.join("%00")}`;
  const listed = await git(root, ["for-each-ref", format, ...heads, "refs/remotes/origin/HEAD"]);
  const branches = new Map<string, Branch>();
  let remoteDefault: string | undefined;
  for (const line of listed.split("\n").filter(Boolean)) {
    const [ref = "", commit = "", checkout, target, given = ""] = line.split("\0");
    const name = ref.replace(/^refs\/heads\//, "");
    const tree = trees ? (trees.get(commit) ?? asTree(commit)) : given;
    if (name === ref) remoteDefault = target;
    else branches.set(name, { name, commit, tree, checkout: checkout || undefined });
  }
  return Object.assign(branches, { remoteDefault });
}

export async function listBranchNames(repository: Repository): Promise<string[]> {
  return [...(await listBranches(repository)).keys()];
}

/** One branch as it is now. */
export async function readBranch(repository: Repository, name: string): Promise<Branch | undefined> {
  return (await listBranches(repository, [name])).get(name);
}

export const isLoopBranch = (name: string): boolean => /^(loop[/-]|foldloop-vision$)/.test(name);

const USUAL_BASES = ["main", "master", "trunk", "develop"];

/** These branches, and enough others for `findBase`. It spares listing a branch for each task that waits for approval. */
export async function listWithBase(
  repository: Repository,
  named: string | undefined,
  others: readonly string[],
): Promise<Branches> {
  const few = await listBranches(repository, [...(named ? [named] : USUAL_BASES), ...others]);
  const base = named ?? (few.remoteDefault || USUAL_BASES.find((name) => few.has(name)));
  return base && few.has(base) && !isLoopBranch(base) ? few : listBranches(repository);
}

/** The branch that the settings name, or else the repository's default. */
export async function findBase(
  { stateDir }: Repository,
  branches: Branches,
  named: string | undefined,
): Promise<Branch> {
  if (branches.size === 0) {
    throw new ExpectedError(
      "This repository has no commits on any branch.",
      "Commit something first: work is measured against it.",
    );
  }
  if (named !== undefined) {
    const base = branches.get(named);
    if (base) return base;
    throw new ExpectedError(
      `There is no local branch "${named}" to use as the base.`,
      "Create it, or correct `base` in foldloop.yaml.",
    );
  }
  const candidates = [branches.remoteDefault, ...USUAL_BASES];
  const others = [...branches.values()].filter(({ name }) => !isLoopBranch(name));
  const usual = candidates.map((name) => branches.get(name ?? "")).find(Boolean);
  if (usual) return usual;
  // A lone branch is the default, and stays the default when the person makes a second.
  const note = path.join(stateDir, "base.json");
  const known = branches.get(readStored<{ version: 1; name: string }>(note, 1)?.name ?? "");
  if (known) return known;
  const [lone] = others;
  if (lone && others.length === 1) {
    writeJson(note, { version: 1, name: lone.name });
    return lone;
  }
  if (!lone)
    throw new ExpectedError(
      "This repository has no branch but foldloop's own.",
      "Commit something first, and push it if you use a forge.",
    );
  throw new ExpectedError("It is not clear which branch is the default.", "Name it as `base` in foldloop.yaml.");
}

/** The commit that a name stands for, if any. */
export function resolveCommit({ root }: Repository, name: string): Promise<string | undefined> {
  return askGit(root, ["rev-parse", "-q", "--verify", "--end-of-options", `${name}^{commit}`]);
}

/** Moves a branch only if it is still at `from` and nobody has it checked out; with no `from`, only if there is none. */
export async function swapBranch(
  repository: Repository,
  name: string,
  from: string | undefined,
  to: string,
): Promise<void> {
  const now = from === undefined ? undefined : await readBranch(repository, name);
  if (now?.commit !== from || now?.checkout) {
    const what = now?.checkout ? `checked out in ${now.checkout}` : "changed";
    throw new ExpectedError(
      `${name} has just been ${what}, so it was not moved.`,
      "Nothing is lost. Try again.",
      EXIT.later,
    );
  }
  await git(repository.root, ["update-ref", "-m", "foldloop", `refs/heads/${name}`, to, from ?? ""]);
}

/** Keeps a commit safe from git's garbage collection, under `refs/foldloop/`. */
export async function keepCommit({ root }: Repository, name: string, commit: string): Promise<void> {
  await git(root, ["update-ref", `refs/foldloop/${name}`, commit]);
}
