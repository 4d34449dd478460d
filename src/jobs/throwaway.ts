// The `.git` inside a worktree, for agents and tools. It is written anew at each checkout, and the loop never uses it.

import fs from "node:fs";
import path from "node:path";
import { remove } from "../system/files.ts";
import { git } from "../system/git.ts";
import { keepListing } from "../system/ref-listing.ts";

/** The parts of a `Worktree` that its `.git` is made from. */
interface Source {
  path: string;
  gitDir: string;
  index: string;
}

const FOLDERS = ["", "/objects", "/objects/info", "/refs", "/info"];
const SHOWN_REFS = ["refs/heads", "refs/tags", "refs/remotes"];

export async function writeThrowawayRepository({ path: root, gitDir, index }: Source, commit: string): Promise<void> {
  const refs = await listRefs(gitDir);
  const dotGit = path.join(root, ".git");
  const format =
    commit.length === 64
      ? "repositoryformatversion = 1\n[extensions]\nobjectFormat = sha256"
      : "repositoryformatversion = 0";
  for (const folder of FOLDERS) empty(dotGit, folder);
  const write = (file: string, text: string): void => fs.writeFileSync(`${dotGit}/${file}`, text, { flag: "wx" });
  write("HEAD", `${commit}\n`);
  write("config", `[core]\nbare = false\n${format}\n[gc]\nauto = 0\n[submodule]\nactive = .\n`);
  write("packed-refs", refs && `${refs}\n`);
  write("objects/info/alternates", `${path.join(gitDir, "objects")}\n`);
  for (const file of ["shallow", "info/exclude", "info/attributes"])
    if (fs.existsSync(`${gitDir}/${file}`)) fs.copyFileSync(`${gitDir}/${file}`, `${dotGit}/${file}`);
  // The copy keeps the index's time, since git trusts an entry only if the index is newer than the file.
  const { atime, mtime } = fs.statSync(index);
  fs.copyFileSync(index, `${dotGit}/index`);
  fs.utimesSync(`${dotGit}/index`, atime, mtime);
}

/** Leaves a real folder that holds nothing but the other `FOLDERS`. Removing a folder costs far more than emptying it. */
function empty(dotGit: string, folder: string): void {
  const full = dotGit + folder;
  if (!fs.lstatSync(full, { throwIfNoEntry: false })?.isDirectory()) {
    remove(full);
    fs.mkdirSync(full);
  }
  for (const name of fs.readdirSync(full)) if (!FOLDERS.includes(`${folder}/${name}`)) remove(`${full}/${name}`);
}

const lastListing = keepListing<string>(SHOWN_REFS);

/** The person's branches and tags. */
function listRefs(gitDir: string): Promise<string> {
  const args = ["for-each-ref", "--format=%(objectname) %(refname)", ...SHOWN_REFS];
  return lastListing(gitDir, () => git(gitDir, args, { env: { GIT_DIR: gitDir } }));
}
