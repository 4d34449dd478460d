// Finds a rebase, merge or other git operation that the person has begun and not finished.
import fs from "node:fs";
import path from "node:path";
import { listFolder, readText } from "./files.ts";
import { askGit, git } from "./git.ts";
import type { Repository } from "./repository.ts";

export interface Operation {
  /** With its article: "a rebase". */
  name: string;
  checkout: string;
}

/** The files in which git names the branches that it will come back to. `update-refs` lists several. */
const NAMING_FILES = {
  "rebase-merge/head-name": "a rebase",
  "rebase-merge/update-refs": "a rebase",
  "rebase-apply/head-name": "a rebase",
  BISECT_START: "a bisect",
};

/** The rebases and bisects, by branch. They detach HEAD, so git lists their branch as checked out nowhere. */
export function detachedOperations({ root, gitDir }: Repository): Map<string, Operation> {
  const linked = listFolder(path.join(gitDir, "worktrees")).map((name) => path.join(gitDir, "worktrees", name));
  const operations = new Map<string, Operation>();
  for (const dir of [gitDir, ...linked]) {
    for (const [file, name] of Object.entries(NAMING_FILES)) {
      if (!fs.existsSync(path.join(dir, file))) continue;
      const dotGit = path.resolve(dir, readText(path.join(dir, "gitdir"))?.trim() ?? ".");
      const checkout = path.basename(dotGit) === ".git" ? path.dirname(dotGit) : root;
      for (const line of readText(path.join(dir, file))?.split("\n") ?? [])
        operations.set(line.replace(/^refs\/heads\//, ""), { name, checkout });
    }
  }
  return operations;
}

const MARKING_REFS = { MERGE_HEAD: "a merge", CHERRY_PICK_HEAD: "a cherry-pick", REVERT_HEAD: "a revert" };

/** The unfinished operation, if any, of a kind that leaves HEAD on the checkout's branch. */
export async function attachedOperation(checkout: string): Promise<Operation | undefined> {
  const dir = await git(checkout, ["rev-parse", "--absolute-git-dir"]);
  const has = (file: string): boolean => fs.existsSync(path.join(dir, file));
  for (const [ref, name] of Object.entries(MARKING_REFS))
    if (await askGit(checkout, ["rev-parse", "-q", "--verify", ref])) return { name, checkout };
  if (has("rebase-apply")) return { name: "`git am`", checkout };
  if (has("sequencer")) return { name: "a cherry-pick or a revert", checkout };
  // git can leave this file behind, so it counts only while something is staged.
  const isSquashing = has("SQUASH_MSG") && (await askGit(checkout, ["diff", "--cached", "--quiet"])) === undefined;
  return isSquashing ? { name: "a merge", checkout } : undefined;
}
