// The person's `up` and `down`. They run outside the fence, so for a fenced job they run from the base's files.

import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { makeCommit } from "../system/commits.ts";
import { listFolder } from "../system/files.ts";
import { git } from "../system/git.ts";
import type { Environment, ProcessResult } from "../system/process.ts";
import { resolveCommit } from "../system/refs.ts";
import { currentBase } from "./base.ts";
import type { JobContext } from "./job.ts";
import { noteServices } from "./orphans.ts";
import type { Slot } from "./pool.ts";
import { fileClock, withSlot } from "./pool.ts";
import { prepare, runStep, slotEnvironment } from "./prepare.ts";
import { copyInto, listFiles } from "./worktree.ts";

type Use<T> = (variables: Environment) => Promise<T>;

/** Runs `use` between `up` and `down`, with the variables that name this job's services. `down` always runs. */
export async function withServices<T>(context: JobContext, slot: Slot, use: Use<T>): Promise<T> {
  const base = slot.isFenced ? await servicesCommit(context) : undefined;
  if (base === undefined) return between(context, slot, use);
  return withSlot(context.repository, "services", false, async (own) => {
    await prepare(context, own, base);
    const began = fileClock(own);
    return between(context, own, async (variables) => {
      await handOverFiles(own, slot, began);
      return use(variables);
    });
  });
}

/** The base branch holds only what the person has approved. A repository with no commits has no files to run. */
export async function servicesCommit(context: JobContext): Promise<string | undefined> {
  const { repository, settings } = context;
  if ((settings.up ?? settings.down) === undefined) return undefined;
  if (context.servicesCommit) return context.servicesCommit;
  if (await resolveCommit(repository, "HEAD")) return (await currentBase(context)).commit;
  const tree = await git(repository.root, ["mktree"], { input: "" });
  return makeCommit(repository, { tree, parents: [], message: "Nothing" });
}

async function between<T>(context: JobContext, slot: Slot, use: Use<T>): Promise<T> {
  const { up, down, limits } = context.settings;
  const variables = { FOLDLOOP_SLOT: `foldloop_${randomBytes(5).toString("hex")}` };
  const env = { ...slotEnvironment(context, slot), ...variables };
  const cwd = slot.worktree.path;
  const runDown =
    down === undefined
      ? undefined
      : noteServices(context.repository, { down, cwd, variables, timeoutMs: limits.rungTimeout });
  let services: ProcessResult | undefined;
  try {
    if (up !== undefined) services = await runStep(context, slot, "up", up, env);
    return await use(variables);
  } finally {
    const problem = await runDown?.(env);
    if (problem) context.emit({ type: "notice", message: problem });
    await services?.endLeftovers();
  }
}

/** `up` may write a file for the tests, such as one with a port. Each is copied to the job's worktree. */
async function handOverFiles(from: Slot, to: Slot, began: number): Promise<void> {
  const tracked = new Set(await listFiles(to.worktree));
  const isNew = (file: string): fs.Stats | undefined => {
    const stats = fs.lstatSync(path.join(from.worktree.path, file), { throwIfNoEntry: false });
    return stats && stats.ctimeMs >= began ? stats : undefined;
  };
  // A folder is looked into one level deep, so a database's own files stay where they are.
  const files = (await listFiles(from.worktree, "--others", "--directory")).flatMap((entry) =>
    isNew(entry)?.isDirectory() ? listFolder(path.join(from.worktree.path, entry)).map((name) => entry + name) : entry,
  );
  for (const file of files.filter((one) => isNew(one)?.isFile() && !tracked.has(one)))
    copyInto(to.worktree, file, path.join(from.worktree.path, file));
}
