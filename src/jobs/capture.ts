// Turns the files that an agent left in a worktree into a tree that is fit to commit.

import fs from "node:fs";
import path from "node:path";
import type { LeftOut } from "../board/run.ts";
import { filesBetween } from "../diff/between.ts";
import { type ChangedFile, SUBMODULE, type Version } from "../diff/change.ts";
import { readBlobs } from "../system/blobs.ts";
import { ifPresent, remove } from "../system/files.ts";
import { GitFailure } from "../system/git.ts";
import type { Repository } from "../system/repository.ts";
import { installedFolder, sourceDetector, whyNotCommitted } from "./file-kinds.ts";
import { findSecrets, REMOVED, withoutSecrets } from "./leaks.ts";
import { isInside } from "./links.ts";
import { inWorktree, listChanges, listFiles, listIgnored, submodulesIn, tagged, type Worktree } from "./worktree.ts";

export interface Captured {
  tree: string;
  leftOut: LeftOut[];
  /** What was removed from its files. The caller hides these wherever else the agent has put them. */
  secrets: string[];
}

interface CaptureOptions {
  /** When the agent started. */
  began?: number;
  /** Values that are secret whatever their form. */
  known?: readonly string[];
  /** Ignored files to store all the same. */
  ignored?: readonly string[];
}

const KEY_FILE_BYTES = 50_000;
const MOST_NAMED = 40;

function changedSince(worktree: Worktree, file: string, began: number): boolean {
  return (ifPresent(() => fs.lstatSync(path.join(worktree.path, file)).ctimeMs) ?? 0) >= began;
}

/** The new files and folders that must stay out of the commit. */
async function findLeftOut(worktree: Worktree, untracked: readonly string[]): Promise<LeftOut[]> {
  const environments = untracked.filter((file) => file.endsWith("/pyvenv.cfg")).map(path.dirname);
  const folderOf = (file: string): string | undefined =>
    environments.find((folder) => file.startsWith(`${folder}/`)) ?? installedFolder(file);
  // A project may commit packages on purpose, as a resolver's tests do.
  const committed = new Set(untracked.some(folderOf) ? (await listFiles(worktree)).map(installedFolder) : []);
  const leftOut = new Map<string, string>();
  for (const file of untracked) {
    const folder = folderOf(file);
    if (folder !== undefined && !committed.has(folder)) leftOut.set(folder, "it holds installed or compiled files");
    else if (file.endsWith("/")) leftOut.set(file.slice(0, -1), "it is a repository of its own");
    else {
      const why = whyNotCommitted(file, () => smallText(path.join(worktree.path, file)));
      if (why) leftOut.set(file, why);
    }
  }
  return [...leftOut].map(([file, why]) => ({ file, why }));
}

function smallText(file: string): string {
  const stats = ifPresent(() => fs.lstatSync(file));
  return stats?.isFile() && stats.size <= KEY_FILE_BYTES ? fs.readFileSync(file, "latin1") : "";
}

/** Puts back each file that differs from its old version in its line ends alone, and returns their paths. */
async function restoreLineEnds(
  repository: Repository,
  worktree: Worktree,
  files: readonly ChangedFile[],
): Promise<string[]> {
  const pairs = files.flatMap(({ before, after }): [Version, Version][] =>
    before && after?.path === before.path && before.mode === after.mode && after.mode !== SUBMODULE
      ? [[before, after]]
      : [],
  );
  const blobs = await readBlobs(
    repository,
    pairs.flat().map(({ blob }) => blob),
  );
  const plain = (at: number): string | undefined => blobs[at]?.toString("latin1").replaceAll("\r\n", "\n");
  const olds = pairs
    .filter((_, index) => !blobs[2 * index]?.includes(0) && plain(2 * index) === plain(2 * index + 1))
    .map(([before]) => before);
  const entries = olds.map(({ mode, blob, path: file }) => `${mode} ${blob}\t${file}\0`).join("");
  if (entries) await inWorktree(worktree, ["update-index", "-z", "--index-info"], entries);
  return olds.map(({ path: file }) => file);
}

async function stage(worktree: Worktree, staged: readonly string[], leftOut: readonly LeftOut[]): Promise<void> {
  // `git add` would run `git status` in a submodule, and so obey settings that the job has written there.
  const submodules = submodulesIn(staged)
    .map(({ name }) => name)
    .filter((name) => isInside(worktree.path, `${name}/.git`) && fs.existsSync(path.join(worktree.path, name, ".git")));
  const exclusions = [...leftOut.map(({ file }) => file), ...submodules].map((file) => `:(exclude,literal)${file}\0`);
  const paths = exclusions.length > 0 ? ["--pathspec-from-file=-", "--pathspec-file-nul"] : [];
  await inWorktree(worktree, ["add", "--all", ...paths], paths.length > 0 ? `.\0${exclusions.join("")}` : "");
  if (submodules.length > 0) await inWorktree(worktree, ["update-index", "--", ...submodules]);
}

/**
 * Stores a worktree's files in the person's object store. `start` is the tree that was checked out.
 * Secrets are taken out here, before any commit holds them, since a worker pushes its commits.
 */
export async function capture(
  repository: Repository,
  worktree: Worktree,
  start: string,
  { began = Infinity, known = [], ignored = [] }: CaptureOptions = {},
): Promise<Captured> {
  remove(`${worktree.index}.lock`);
  if (ignored.length > 0) await inWorktree(worktree, ["update-index", "--add", "--", ...ignored]);
  const entries = await listFiles(worktree, "-t", "--stage", "--others", "--exclude-standard");
  const leftOut = await findLeftOut(worktree, tagged(entries, "?"));
  const store = async (): Promise<{ tree: string; restored: string[] }> => {
    await stage(worktree, tagged(entries, "H"), leftOut);
    const tree = await inWorktree(worktree, ["write-tree"]);
    const files = tree === start ? [] : await filesBetween(repository, start, tree);
    const restored = await restoreLineEnds(repository, worktree, files);
    return { tree: restored.length > 0 ? await inWorktree(worktree, ["write-tree"]) : tree, restored };
  };
  const first = await store();
  const found = first.tree === start ? [] : await findSecrets(repository, start, first.tree, known);
  const leaks = found.filter(({ secret }) => secret !== REMOVED);
  const secrets = [...new Set(leaks.map(({ secret }) => secret))];
  for (const name of new Set(leaks.map(({ file }) => file))) {
    const file = path.join(worktree.path, name);
    if (fs.lstatSync(file).isFile())
      fs.writeFileSync(file, withoutSecrets(fs.readFileSync(file, "latin1"), secrets, REMOVED), "latin1");
  }
  const { tree, restored } = leaks.length > 0 ? await store() : first;
  // A rule in .gitattributes makes git rewrite a file that nobody has touched.
  const rewritten = restored
    .filter((file) => changedSince(worktree, file, began))
    .map((file) => ({ file, why: "only its line ends changed" }));
  return { tree, leftOut: [...leftOut, ...rewritten].slice(0, MOST_NAMED), secrets };
}

/** Removes what a reader has added to `ignored`, and says if it left any change. What git cannot take is a change. */
export async function undoAdditions(
  repository: Repository,
  worktree: Worktree,
  { tree: start, ignored, began }: { tree: string; ignored: readonly string[]; began: number },
): Promise<boolean> {
  try {
    const { modified, others } = await listChanges(worktree);
    const before = new Set(ignored);
    const added = others.filter((file) => !before.has(file));
    for (const file of added) remove(path.join(worktree.path, file));
    if (added.length > 0 || modified.length === 0) return added.length > 0;
    const { tree, leftOut } = await capture(repository, worktree, start, { began });
    return tree !== start || leftOut.length > 0;
  } catch (error) {
    if (error instanceof GitFailure) return true;
    throw error;
  }
}

/** The source files that were written since `began`, and that an ignore rule keeps out of the captured tree. */
export async function findIgnoredSource(worktree: Worktree, began: number): Promise<string[]> {
  const entries = (await listIgnored(worktree)).map((entry) => entry.replace(/\/$/, ""));
  if (entries.every((entry) => installedFolder(entry) !== undefined)) return [];
  const detector = sourceDetector(await listFiles(worktree));
  const found = new Set<string>();
  const visit = (file: string, entry: string): void => {
    const full = path.join(worktree.path, file);
    if (found.size >= MOST_NAMED || !detector.mayHoldSource(file)) return;
    if (!ifPresent(() => fs.lstatSync(full).isDirectory())) {
      if (detector.isSource(file, entry) && changedSince(worktree, file, began)) found.add(file);
    } else if (![".git", "pyvenv.cfg", "CACHEDIR.TAG"].some((mark) => fs.existsSync(path.join(full, mark)))) {
      for (const name of fs.readdirSync(full)) visit(`${file}/${name}`, entry);
    }
  };
  for (const entry of entries) visit(entry, entry);
  return [...found];
}
