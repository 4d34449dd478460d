// Whether a fresh worktree will have what the person's checkout has.

import fs from "node:fs";
import path from "node:path";
import { globSync } from "tinyglobby";
import type { Project } from "../../engine/engine.ts";
import { type Finding, failed, fine, warning } from "../../engine/status/finding.ts";
import { isIgnored } from "../../settings/detect/ignore.ts";
import { askGit, git, nulSeparated } from "../../system/git.ts";

/** `makes` is what set-up and the rungs leave about. */
export async function checkIgnored(root: string, makes: readonly string[]): Promise<Finding[]> {
  const ignored = await Promise.all(makes.map((made) => isIgnored(root, made)));
  const exposed = makes.filter((_, index) => !ignored[index]);
  if (exposed.length === 0) return [];
  return [
    warning(
      "ignore",
      `git does not ignore ${exposed.join(", ")}.\nThe loop deletes such files before a rung, and commits any that an agent leaves.`,
      `Add ${exposed.join(" and ")} to .gitignore, and commit that.`,
    ),
  ];
}

export function checkCopies({ repository, settings }: Project): Finding[] {
  if (settings.copy.length === 0) return [];
  const missing = settings.copy.filter(
    (glob) =>
      !glob.startsWith("!") && globSync(glob, { cwd: repository.root, dot: true, ignore: [".git/**"] }).length === 0,
  );
  if (missing.length === 0) return [fine("copy", settings.copy.join(", "))];
  return [warning("copy", `Nothing matches ${missing.join(", ")}.`, "Create it, or take it out of `copy`.")];
}

export async function checkSubmodules(root: string, commit: string): Promise<Finding[]> {
  const entries = nulSeparated(await git(root, ["ls-tree", "-r", "-z", commit]));
  const findings: Finding[] = [];
  for (const entry of entries) {
    const [, pinned, name] = /^160000 commit (\w+)\t(.+)$/s.exec(entry) ?? [];
    if (!pinned || !name) continue;
    const folder = path.join(root, name);
    const update = "git submodule update --init --recursive";
    if (!fs.existsSync(path.join(folder, ".git"))) {
      findings.push(warning("submodule", `${name} is not set up, so it will be empty in worktrees.`, update));
    } else if ((await askGit(folder, ["cat-file", "-e", `${pinned}^{commit}`])) === undefined) {
      findings.push(failed("submodule", `${name} lacks the commit that the base points to.`, update));
    } else {
      findings.push(fine("submodule", name), ...(await checkSubmodules(folder, pinned)));
    }
  }
  return findings;
}

export async function checkLfs(root: string, commit: string): Promise<Finding[]> {
  const search = ["grep", "-q", "-E", "^[^#]*filter=lfs", commit, "--", ":(glob)**/.gitattributes"];
  if ((await askGit(root, search)) === undefined) return [];
  const [version, filter] = await Promise.all([
    askGit(root, ["lfs", "version"]),
    askGit(root, ["config", "--get-regexp", "^filter\\.lfs\\.(process|smudge)$"]),
  ]);
  const cause = "This repository keeps files in LFS, and";
  if (!version) return [failed("git-lfs", `${cause} git-lfs is not installed.`, "Install it, then: git lfs install")];
  if (!filter) return [failed("git-lfs", `${cause} git is not set up to use it.`, "git lfs install")];
  return [fine("git-lfs", version.split(" ")[0] ?? version)];
}
