// Agents and checks run in a copy of the feature's folder, so that they cannot change the real one.

import fs from "node:fs";
import path from "node:path";
import type { Engine } from "../engine/engine.ts";
import { logDirOf } from "../engine/engine.ts";
import type { JobContext } from "../jobs/job.ts";
import { remove } from "../system/files.ts";
import { git } from "../system/git.ts";
import { type FileSet, putFile } from "./files.ts";
import type { WorkspaceFeature } from "./workspace.ts";
import { displayPath } from "./workspace.ts";

export function featureContext({ repository, settings, emit, signal }: Engine, feature: WorkspaceFeature): JobContext {
  return { repository, settings, emit, signal, task: displayPath(feature.dir), logDir: logDirOf(repository, "collab") };
}

/** Runs `use` in a throwaway copy of these files, whose folder has the feature's name. */
export async function withCopy<T>(
  feature: WorkspaceFeature,
  files: FileSet,
  use: (folder: { cwd: string; scratch: string }) => Promise<T>,
): Promise<T> {
  const copies = path.join(feature.workspace.repository.cacheDir, "collab", path.basename(feature.stateDir));
  // The caller holds the feature's lock, so anything there is from a run that was killed.
  remove(copies);
  fs.mkdirSync(path.join(copies, "scratch"), { recursive: true });
  const top = fs.realpathSync(copies);
  const cwd = path.join(top, "copy", feature.name);
  try {
    for (const folder of ["agents", "plan", "IR", "deliverables"])
      fs.mkdirSync(path.join(cwd, folder), { recursive: true });
    for (const [name, file] of files) putFile(cwd, name, file);
    // Some CLIs refuse to work outside a repository.
    await git(cwd, ["init", "-q", "--template="]);
    return await use({ cwd, scratch: path.join(top, "scratch") });
  } finally {
    remove(copies);
  }
}
