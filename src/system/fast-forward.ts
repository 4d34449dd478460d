// Moves a branch that the person may have checked out, by compare-and-swap.
import fs from "node:fs";
import path from "node:path";
import { EXIT, ExpectedError } from "./errors.ts";
import { git, gitFailure, nulSeparated, tryGit, withLockedRef } from "./git.ts";
import { attachedOperation } from "./operations.ts";
import { type Branch, readBranch } from "./refs.ts";
import type { Repository } from "./repository.ts";
import { retry } from "./retry.ts";
import { tail } from "./text.ts";

/** What was prepared for one commit of the base must be prepared again. */
export class BaseMoved extends ExpectedError {
  constructor(name: string) {
    super(`${name} keeps changing.`, "Nothing was delivered. Approve again when it is still.", EXIT.later);
  }
}

/** Runs a delivery again, a few times, if the base moves under it. */
export function whileBaseMoves<T>(deliver: () => Promise<T>): Promise<T> {
  return retry(() => deliver(), { tries: 3, ifError: (error) => error instanceof BaseMoved });
}

/** Throws unless the branch is as it was seen, and the person is not in the middle of changing it. */
export async function requireUnchanged(repository: Repository, seen: Branch): Promise<void> {
  const now = await readBranch(repository, seen.name);
  if (seen.isUnborn && !now) return;
  if (now?.checkout && !fs.existsSync(now.checkout)) {
    const next = "Nothing was merged. Bring it back or run `git worktree prune`, then approve again.";
    throw new ExpectedError(`${seen.name} is checked out in ${now.checkout}, which is missing.`, next);
  }
  const operation = now?.operation ?? (now?.checkout ? await attachedOperation(now.checkout) : undefined);
  if (operation) {
    throw new ExpectedError(
      `You are in the middle of ${operation.name} on ${seen.name}, in ${operation.checkout}.`,
      "Nothing was merged. Finish or abort it, then approve again.",
      EXIT.later,
    );
  }
  if (now?.commit !== seen.commit || now.checkout !== seen.checkout) throw new BaseMoved(seen.name);
}

async function addedFiles(checkout: string, from: string, to: string): Promise<string[]> {
  return nulSeparated(await git(checkout, ["diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", from, to]));
}

/**
 * Before the first commit all of the person's files are untracked, such as the .gitignore that `init` wrote. Those that
 * the commit has too become uncommitted edits of it. Returns the ones that differ.
 */
async function keepUntracked(checkout: string, from: string, to: string): Promise<string[]> {
  const untracked = new Set(nulSeparated(await git(checkout, ["ls-files", "-z", "--others"])));
  const both = (await addedFiles(checkout, from, to)).filter((file) => untracked.has(file));
  if (both.length === 0) return [];
  await git(checkout, ["--literal-pathspecs", "reset", "-q", to, "--", ...both]);
  return nulSeparated(await git(checkout, ["--literal-pathspecs", "diff", "-z", "--name-only", "--", ...both]));
}

/** Ignored files where the commit adds a file or needs a folder. git would overwrite them without a word. */
async function ignoredInTheWay(checkout: string, from: string, to: string): Promise<string[]> {
  const taken = (await addedFiles(checkout, from, to)).flatMap((file) => {
    const parts = file.split("/");
    for (let depth = 1; depth <= parts.length; depth++) {
      const name = parts.slice(0, depth).join("/");
      const stats = fs.lstatSync(path.join(checkout, name), { throwIfNoEntry: false });
      if (!stats) break;
      if (name === file || !stats.isDirectory()) return name;
    }
    return [];
  });
  if (taken.length === 0) return [];
  const ignored = ["--literal-pathspecs", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"];
  return nulSeparated(await git(checkout, [...ignored, ...taken]));
}

async function updateFiles(checkout: string, from: string, to: string): Promise<void> {
  const inTheWay = (what: string): ExpectedError =>
    new ExpectedError(
      `Your uncommitted work in ${checkout} is in the way:\n${tail(what, 1000)}`,
      "Nothing was merged. Commit, stash or move it, then approve again.",
    );
  const ignored = await ignoredInTheWay(checkout, from, to);
  if (ignored.length > 0) throw inTheWay(ignored.join("\n"));
  // read-tree takes a file that was only touched for one that was edited.
  await tryGit(checkout, ["update-index", "-q", "--refresh"]);
  const args = ["read-tree", "-m", "-u", "--no-recurse-submodules", from, to];
  const { exitCode, stderr } = await tryGit(checkout, args);
  if (exitCode === 0) return;
  throw /would be (overwritten|removed)|would lose|not uptodate|resolve your current index/.test(stderr)
    ? inTheWay(stderr)
    : gitFailure(args, stderr);
}

/**
 * Moves the branch from where it was seen, and with it the files of whichever checkout has it. Uncommitted work is never
 * overwritten. `confirm` is the last chance to throw: git's lock on the branch is held by then. Returns the files
 * that were left as the person had them, though the commit has them too.
 */
export async function fastForward(
  repository: Repository,
  seen: Branch,
  to: string,
  confirm: () => Promise<void>,
): Promise<string[]> {
  const { name, commit: from, checkout, isUnborn } = seen;
  const old = isUnborn ? "0".repeat(from.length) : from;
  let kept: string[] = [];
  await requireUnchanged(repository, seen);
  const isMoved = await withLockedRef(checkout ?? repository.root, `refs/heads/${name}`, old, to, async () => {
    await confirm();
    await requireUnchanged(repository, seen);
    if (checkout && isUnborn) kept = await keepUntracked(checkout, from, to);
    if (checkout) await updateFiles(checkout, from, to);
  });
  if (!isMoved) throw new BaseMoved(name);
  return kept;
}
