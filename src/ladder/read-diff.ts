import fs from "node:fs";
import path from "node:path";
import { filesBetween } from "../diff/between.ts";
import { type ChangedFile, SUBMODULE, type Version, versionsOf } from "../diff/change.ts";
import { isCMakeList } from "../diff/cmake.ts";
import { isManifest } from "../diff/dependencies.ts";
import { mayHoldGateSettings } from "../diff/gate-files.ts";
import { isSource } from "../diff/test-files.ts";
import { inWorktree } from "../jobs/worktree.ts";
import { readBlobs } from "../system/blobs.ts";
import { makeCommit, treeOf } from "../system/commits.ts";
import { remove } from "../system/files.ts";
import { cachedGit, gitFailure, nulSeparated, tryGit } from "../system/git.ts";
import type { Repository } from "../system/repository.ts";

export interface Revision {
  commit: string;
  tree: string;
}

export interface CommitDiff {
  base: Revision;
  change: Revision;
  files: ChangedFile[];
  /** The project's package.json at base, or "". */
  rootManifest: string;
}

export async function readDiff(repository: Repository, base: string, commit: string): Promise<CommitDiff> {
  const [baseTree, tree] = await Promise.all([treeOf(repository, base), treeOf(repository, commit)]);
  const files = await filesBetween(repository, baseTree, tree);
  const read = files.flatMap(versionsOf).filter(({ path: file, mode }) => mode !== SUBMODULE && isRead(file));
  // By their ids, these are mostly known from an earlier step.
  const manifest = await cachedGit([baseTree], repository.root, ["ls-tree", "--object-only", baseTree, "package.json"]);
  const texts = await readTexts(repository, [...read.map(({ blob }) => blob), ...(manifest ? [manifest] : [])]);
  const rootManifest = texts[read.length] ?? "";
  for (const [index, version] of read.entries()) version.text = texts[index] ?? "";
  return { base: { commit: base, tree: baseTree }, change: { commit, tree }, files, rootManifest };
}

const MAX_MATCHING_FILES = 200;

/** A commit's source files in which any of the phrases occurs. */
export async function filesContaining(
  repository: Repository,
  commit: string,
  phrases: readonly string[],
): Promise<Version[]> {
  const patterns = phrases.filter((phrase) => /^\P{Cc}+$/u.test(phrase)).flatMap((phrase) => ["-e", phrase]);
  if (patterns.length === 0) return [];
  const args = ["grep", "--no-color", "--no-recurse-submodules", "-lzF", ...patterns, commit, "--"];
  const { exitCode, stdout, stderr } = await tryGit(repository.root, args);
  if (exitCode !== 0 && exitCode !== 1) throw gitFailure(args, stderr);
  const names = nulSeparated(stdout.toString())
    .filter((name) => isSource(name) && !name.includes("\n"))
    .slice(0, MAX_MATCHING_FILES);
  const texts = await readTexts(repository, names);
  return names.map((name, index) => ({
    path: name.slice(commit.length + 1),
    mode: "",
    blob: name,
    text: texts[index] ?? "",
  }));
}

/** An object that does not exist reads as "". */
async function readTexts(repository: Repository, names: readonly string[]): Promise<string[]> {
  return (await readBlobs(repository, names)).map((bytes) => bytes?.toString() ?? "");
}

/** A commit that is `onto` with these files changed. No ref points to it, and no checkout is touched. */
export async function commitWithFiles(
  repository: Repository,
  onto: string,
  files: readonly ChangedFile[],
): Promise<string> {
  // Removals come first, since a file may take the name that another gave up.
  const entries = [
    ...files.flatMap(({ before }) => (before ? `0 ${"0".repeat(before.blob.length)}\t${before.path}\0` : [])),
    ...files.flatMap(({ after }) => (after ? `${after.mode} ${after.blob}\t${after.path}\0` : [])),
  ];
  fs.mkdirSync(repository.cacheDir, { recursive: true });
  const folder = fs.mkdtempSync(path.join(repository.cacheDir, "mixed-commit-"));
  const empty = { path: folder, gitDir: repository.gitDir, index: path.join(folder, "index") };
  try {
    await inWorktree(empty, ["read-tree", onto]);
    await inWorktree(empty, ["update-index", "-z", "--index-info"], entries.join(""));
    const tree = await inWorktree(empty, ["write-tree"]);
    return await makeCommit(repository, { tree, parents: [onto], message: "Cross the code with the tests" });
  } finally {
    remove(folder);
  }
}

/** Whether any check needs the text of a changed file. Other files are not read. */
function isRead(path: string): boolean {
  return isSource(path) || isManifest(path) || isCMakeList(path) || mayHoldGateSettings(path) || path.endsWith(".snap");
}
