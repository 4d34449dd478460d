// Finds the commits that `foldloop verify` compares.

import path from "node:path";
import type { CommitRange } from "../../diff/change.ts";
import { mergeBase } from "../../system/commits.ts";
import { ExpectedError } from "../../system/errors.ts";
import { readText } from "../../system/files.ts";
import { git } from "../../system/git.ts";
import { findBase, listBranches, resolveCommit } from "../../system/refs.ts";
import type { Repository } from "../../system/repository.ts";
import { shellWord, short } from "../../system/text.ts";
import { note } from "../print.ts";

export interface Change extends CommitRange {
  /** The base branch's latest commit. `base` is where HEAD left it. */
  tip: string;
}

export async function requireCommit(repository: Repository, name: string): Promise<string> {
  const commit = await resolveCommit(repository, name);
  if (commit) return commit;
  if (name === "HEAD") throw new ExpectedError("HEAD has no commit to verify.", "Commit something first.");
  throw new ExpectedError(`There is no branch or commit "${name}".`, "Fetch it, or check its name.");
}

/** `named` is from `--base`, and `branch` from the settings. `head` is what to verify. */
export async function findChange(
  repository: Repository,
  named?: string,
  branch?: string,
  head = "HEAD",
): Promise<Change> {
  const [commit, status] = await Promise.all([
    requireCommit(repository, head),
    head !== "HEAD" ? "" : git(repository.root, ["status", "--porcelain", "--untracked-files=normal"]),
  ]);
  // These are the commits at which a shallow clone's history is cut.
  const cuts = readText(path.join(repository.gitDir, "shallow"))?.match(/\w+/g) ?? [];
  const name = named ?? (await defaultBase(repository, branch, cuts.length > 0));
  const tip = await resolveCommit(repository, name);
  const base = tip && (await mergeBase(repository, tip, commit));
  if (!tip || !base) {
    const cause = tip ? `${head} and ${name} have no merge base` : `There is no commit "${name}"`;
    if (cuts.length > 0) throw tooShallow(cause, name);
    throw new ExpectedError(
      `${cause}.`,
      "Give `--base` the branch that this one started from, and fetch it if need be.",
    );
  }
  if (cuts.length > 0 && (await mayHideLaterBase(repository, { base, commit, tip }, cuts)))
    throw tooShallow(`The merge base of ${head} and ${name} cannot be known`, name);
  if (status !== "") note(`Uncommitted changes are left out: this verifies the commit ${short(commit)}.`);
  if (base === commit)
    note(`${head} has no commit that ${name} lacks, so there is no change to verify. \`--base\` names another base.`);
  return { base, commit, tip };
}

/** A CI checkout often has no local branch at all, so the remote's stands in. */
async function defaultBase(repository: Repository, branch: string | undefined, isShallow: boolean): Promise<string> {
  const branches = await listBranches(repository);
  const usual = branch === undefined ? ["main", "master", "trunk", "develop"] : [branch];
  if (!usual.some((name) => branches.has(name))) {
    for (const name of branch === undefined ? ["HEAD", ...usual] : usual) {
      if (await resolveCommit(repository, `refs/remotes/origin/${name}`)) return `refs/remotes/origin/${name}`;
    }
    // Its only branch is the one to be verified, which would be compared with itself.
    if (isShallow) throw tooShallow("There is no branch to compare with", branch ?? "main");
    if (branches.size === 0)
      throw new ExpectedError("There is no branch to compare with.", "Fetch one, and name it with `--base`.");
  }
  return `refs/heads/${(await findBase(repository, branches, branch)).name}`;
}

/** With too old a merge base, the tests of other people's commits could prove this change. */
async function mayHideLaterBase({ root }: Repository, { base, commit, tip }: Change, cuts: string[]): Promise<boolean> {
  if (base === tip || base === commit) return false;
  const [time] = (await git(root, ["rev-list", "--timestamp", "--max-count=1", base, "--"])).split(" ");
  const apart = await git(root, ["rev-list", `--max-age=${time}`, `${tip}...${commit}`, "--"]);
  return cuts.some((cut) => apart.includes(cut));
}

/** A shallow clone usually follows one branch, so `--unshallow` alone would not bring the base. */
function tooShallow(cause: string, name: string): ExpectedError {
  const branch = name.replace(/^(refs\/heads\/|(refs\/remotes\/)?origin\/)/, "");
  const isBranch = !/^(HEAD|[\da-f]{7,})$|[~^:]/.test(branch);
  const wanted = isBranch ? ` ${shellWord(`+refs/heads/${branch}:refs/remotes/origin/${branch}`)}` : "";
  const then = isBranch ? `, and give \`--base ${shellWord(`origin/${branch}`)}\`` : "";
  return new ExpectedError(
    `${cause} in this shallow clone.`,
    `Run \`git fetch --unshallow origin${wanted}\`${then}. For actions/checkout, set \`fetch-depth: 0\`.`,
  );
}
