// The one part of detection that looks at the disk.
import fs from "node:fs";
import path from "node:path";
import { askGit, git, nulSeparated } from "../../system/git.ts";
import type { ProjectFiles } from "./project-files.ts";

function readOrNothing(file: string): string | undefined {
  try {
    return new TextDecoder().decode(fs.readFileSync(file));
  } catch {
    // A folder, a dangling link or a file that may not be read says nothing about the project.
    return undefined;
  }
}

export async function readCheckout(root: string, cwd = root): Promise<ProjectFiles> {
  const [listed, deleted, atHead] = await Promise.all([
    git(root, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]),
    git(root, ["ls-files", "-z", "--deleted"]),
    askGit(root, ["ls-tree", "-r", "-z", "--name-only", "HEAD", "--"]),
  ]);
  const gone = new Set(nulSeparated(deleted));
  const committed = new Set(nulSeparated(atHead ?? ""));
  return {
    here: path.relative(root, cwd) || undefined,
    paths: [...new Set(nulSeparated(listed))].filter((file) => !gone.has(file)),
    read: (file) => readOrNothing(path.join(root, file)),
    isCommitted: (file) => committed.has(file),
  };
}
