import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { bestEffort } from "../system/cache.ts";
import { listFolder, remove } from "../system/files.ts";
import { askGit, GitFailure, git, nulSeparated } from "../system/git.ts";
import { isWithin, realPath } from "../system/paths.ts";
import { hash, short } from "../system/text.ts";
import { installedFolder } from "./file-kinds.ts";
import { SetupFailed } from "./job.ts";
import { clearWayTo } from "./links.ts";
import { writeThrowawayRepository } from "./throwaway.ts";

/**
 * A folder of files, filled from the person's object store through an index of its own. The loop never uses the `.git`
 * inside it: that is a throwaway repository for agents and tools, made anew at each checkout. So nothing that they do to
 * config, stash, hooks, refs or index reaches the person, the next job, or what the loop measures.
 */
export interface Worktree {
  path: string;
  /** The person's git folder, or that of one of their submodules. */
  gitDir: string;
  index: string;
  /** Further flags for each git command that works on its files. */
  flags?: readonly string[];
}

// The person may have set these for their own checkout, and they must not apply to a worktree.
const WORKTREE_SETTINGS = [
  "core.sparseCheckout=false",
  "index.sparse=false",
  "core.splitIndex=false",
  "core.untrackedCache=false",
  "core.ignoreStat=false",
  "core.trustctime=true",
  "core.checkStat=default",
  "index.skipHash=false",
  "core.safecrlf=false",
  "submodule.recurse=false",
].flatMap((setting) => ["-c", setting]);

export function inWorktree(worktree: Worktree, args: readonly string[], input?: string): Promise<string> {
  const env = { GIT_DIR: worktree.gitDir, GIT_WORK_TREE: worktree.path, GIT_INDEX_FILE: worktree.index };
  return git(worktree.path, [...WORKTREE_SETTINGS, ...(worktree.flags ?? []), ...args], { env, input });
}

/** The paths that `git ls-files` lists with these flags. */
export async function listFiles(worktree: Worktree, ...flags: string[]): Promise<string[]> {
  return nulSeparated(await inWorktree(worktree, ["ls-files", "-z", ...flags]));
}

/** The entries of `git ls-files -t` that have this tag. */
export function tagged(entries: readonly string[], tag: string): string[] {
  return entries.filter((entry) => entry[0] === tag).map((entry) => entry.slice(2));
}

/** The submodules among the entries of `git ls-files --stage`, each with the commit that the index has for it. */
export function submodulesIn(entries: readonly string[]): { name: string; commit: string }[] {
  return entries.flatMap((entry) => {
    const [, commit, name] = /^160000 (\w+) \d\t(.+)$/s.exec(entry) ?? [];
    return commit && name ? { name, commit } : [];
  });
}

/** An ignore pattern that matches this one path. */
export const patternFor = (file: string): string => `/${file.replace(/[\\*?[ ]/g, "\\$&")}`;

/** Removes an index whose checksum is wrong, which git would not notice. Every file is then written anew. */
export function dropDamagedIndex({ index }: Worktree): void {
  const bytes = bestEffort(() => fs.readFileSync(index));
  const endsIn = (algorithm: string, length: number): boolean =>
    bytes !== undefined &&
    createHash(algorithm).update(bytes.subarray(0, -length)).digest().equals(bytes.subarray(-length));
  if (!endsIn("sha1", 20) && !endsIn("sha256", 32)) bestEffort(() => remove(index));
}

/**
 * Leaves exactly the commit's files, the ignored ones and those in `spared`. `checkoutRoot` is the person's, for its
 * submodules.
 */
export async function checkOut(
  worktree: Worktree,
  commit: string,
  checkoutRoot: string,
  spared: readonly string[] = [],
): Promise<void> {
  const exclusions = spared.map((file) => `--exclude=${patternFor(file)}`);
  await fillAll(worktree, commit, checkoutRoot, async (one) => {
    await inWorktree(one, ["clean", "-ffdq", ...(one === worktree ? exclusions : [])]);
  });
}

/**
 * Puts the commit's files in place, and returns all else that is there, ignored or not, without looking
 * inside folders.
 */
export async function checkOutOver(worktree: Worktree, commit: string, checkoutRoot: string): Promise<string[]> {
  const others: string[] = [];
  await fillAll(worktree, commit, checkoutRoot, async (one) => {
    const listed = await listFiles(one, "--others", "--directory");
    for (const file of listed) others.push(path.relative(worktree.path, path.join(one.path, file)));
  });
  return others;
}

/** Leaves exactly the commit's files and the ignored ones, and returns those, as `listChanges` would. */
export async function checkOutForReading(worktree: Worktree, commit: string, checkoutRoot: string): Promise<string[]> {
  let ignored: string[] = [];
  await fillAll(worktree, commit, checkoutRoot, async (one) => {
    if ((await listFiles(one, "--others", "--directory")).length === 0) return;
    await inWorktree(one, ["clean", "-ffdq"]);
    if (one === worktree) ignored = (await listChanges(one)).others;
  });
  return ignored;
}

/** The tracked files that may have changed, and all that is not tracked, ignored or not, without looking inside folders. */
export async function listChanges(worktree: Worktree): Promise<{ modified: string[]; others: string[] }> {
  const entries = await listFiles(worktree, "-t", "--modified", "--others", "--directory", "--no-empty-directory");
  return { modified: tagged(entries, "C"), others: tagged(entries, "?") };
}

/** It is called for the worktree and for each submodule, once its files are in place. */
type AfterCheckout = (worktree: Worktree) => Promise<void>;

async function fillAll(worktree: Worktree, commit: string, checkoutRoot: string, after: AfterCheckout): Promise<void> {
  const fill = async (): Promise<void> => {
    fs.mkdirSync(worktree.path, { recursive: true });
    // The slot's lock is ours, so this can only be left from a crash.
    remove(`${worktree.index}.lock`);
    await inWorktree(worktree, ["read-tree", "--reset", "-u", commit]);
    await after(worktree);
  };
  await fill().catch((error: unknown) => {
    if (!(error instanceof GitFailure)) throw error;
    // Whatever a job did to it, a worktree can be made again.
    remove(worktree.path);
    remove(worktree.index);
    return fill();
  });
  await writeThrowawayRepository(worktree, commit);
  if (fs.existsSync(path.join(worktree.path, ".gitmodules"))) await checkOutSubmodules(worktree, checkoutRoot, after);
}

/** Uses the person's own copies, so no address in a change is ever fetched. One that they have not set up stays empty. */
async function checkOutSubmodules(worktree: Worktree, checkoutRoot: string, after: AfterCheckout): Promise<void> {
  for (const { name, commit } of submodulesIn(await listFiles(worktree, "--stage"))) {
    // An older git finds a submodule through a link and takes it for unchanged, so the link would still be there.
    clearWayTo(worktree.path, `${name}/.git`);
    const theirs = path.join(checkoutRoot, name);
    const ours = path.join(worktree.path, name);
    if (!fs.existsSync(path.join(theirs, ".git"))) {
      for (const file of listFolder(ours)) remove(path.join(ours, file));
      continue;
    }
    if ((await askGit(theirs, ["cat-file", "-e", `${commit}^{commit}`])) === undefined) {
      throw new SetupFailed(
        "checkout",
        `The submodule ${name} has no commit ${short(commit)} in your checkout; fetch it there.`,
      );
    }
    const gitDir = await git(theirs, ["rev-parse", "--path-format=absolute", "--git-common-dir"]);
    const submodule = { ...worktree, path: ours, gitDir, index: `${worktree.index}-${hash(name)}` };
    dropDamagedIndex(submodule);
    await fillAll(submodule, commit, theirs, after);
  }
}

/** Ignored files and folders, without looking inside the folders. */
export function listIgnored(worktree: Worktree): Promise<string[]> {
  return listFiles(worktree, "--others", "--ignored", "--exclude-standard", "--directory");
}

/** Files and folders that are neither tracked nor ignored, without looking inside the folders. */
export function listUntracked(worktree: Worktree): Promise<string[]> {
  return listFiles(worktree, "--others", "--exclude-standard", "--directory");
}

/** Makes each folder of installed packages that nothing ignores ignore itself, as uv's environments do. */
export async function ignoreInstalled(worktree: Worktree): Promise<void> {
  for (const folder of (await listUntracked(worktree)).filter((entry) => entry.endsWith("/"))) {
    const inside = (name: string): string => path.join(worktree.path, folder, name);
    if (installedFolder(folder) === undefined && !fs.existsSync(inside("pyvenv.cfg"))) continue;
    // What is there may be a link that leads out of the worktree.
    remove(inside(".gitignore"));
    fs.writeFileSync(inside(".gitignore"), "*\n", { flag: "wx" });
  }
}

/** Copies a file in from outside, and gives its path. A link on the way is removed, since it could lead out of the worktree. */
export function copyInto(worktree: Worktree, file: string, from: string): string {
  const copy = path.join(worktree.path, file);
  const names = file.split("/");
  for (let depth = 1; depth < names.length; depth++) {
    const folder = path.join(worktree.path, ...names.slice(0, depth));
    if (!fs.existsSync(folder) || !isWithin(realPath(worktree.path), realPath(folder))) remove(folder);
  }
  remove(copy);
  fs.cpSync(from, copy, { dereference: true });
  return copy;
}
