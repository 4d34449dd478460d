// A rung may build what a later rung tests. When the later one runs alone, that build is of some other commit.
import fs from "node:fs";
import path from "node:path";
import type { Rung } from "../settings/schema.ts";
import { listFolder, readText, remove, writeAtomic } from "../system/files.ts";
import { hash } from "../system/text.ts";
import { reportFiles } from "../verify/report-files.ts";
import type { JobContext } from "./job.ts";
import type { Slot } from "./pool.ts";
import { filesToCopy } from "./prepare.ts";
import { listIgnored } from "./worktree.ts";

/** What checkers keep for themselves, and what `setup` owns. */
const NOT_A_BUILD = /^(node_modules|\.?venv|\.turbo|\.nx|coverage|__pycache__|\.\w*cache)$|\.(tsbuildinfo|log)$/;
const ONLY_CHECKS = /^cargo (check|clippy|fmt)\b[^;&|]*$/;

/** A slot's note on a rung holds this, or else the commit that the rung last built there. */
const BUILDS_NOTHING = "nothing";
const UNFINISHED = "unfinished";

const noteOn = (slot: Slot, { run }: Rung): string => path.join(slot.dir, "builds", hash(run));

function mayBuild({ settings }: JobContext, rung: Rung): boolean {
  const isUsedLater = settings.app !== undefined || rung.name !== settings.verify.at(-1)?.name;
  return !rung.tests && !ONLY_CHECKS.test(rung.run) && isUsedLater;
}

export function forgetBuilds(slot: Slot): void {
  remove(path.join(slot.dir, "builds"));
}

/** The rungs that must run at this commit before `rung` can, or before the app can. */
export function staleBuilds(context: JobContext, slot: Slot, rung: Rung | "app", commit: string): Rung[] {
  const { verify } = context.settings;
  const before = rung === "app" ? verify.length : verify.findIndex(({ name }) => name === rung.name);
  return verify.slice(0, Math.max(0, before)).filter((one) => {
    if (!mayBuild(context, one)) return false;
    const note = readText(noteOn(slot, one));
    // No rung can count on one that `paths` may skip, until it has left something here.
    return note === undefined ? one.paths === undefined : note !== BUILDS_NOTHING && note !== commit;
  });
}

/** Runs a rung, and notes whether it wrote ignored files. */
export async function notingBuilds<T>(
  context: JobContext,
  slot: Slot,
  rung: Rung,
  commit: string,
  run: () => Promise<T>,
): Promise<T> {
  if (!mayBuild(context, rung)) return run();
  const note = noteOn(slot, rung);
  // An incremental build may write nothing, so a rung that has built once always counts.
  const known = (readText(note) ?? BUILDS_NOTHING) !== BUILDS_NOTHING;
  const marker = known ? note : path.join(slot.scratch, "began");
  writeAtomic(marker, UNFINISHED);
  const began = fs.statSync(marker).ctimeMs;
  const result = await run();
  const builds = known || (await wroteSince(context, slot, began));
  writeAtomic(note, builds ? commit : BUILDS_NOTHING);
  return result;
}

async function wroteSince(context: JobContext, { worktree }: Slot, began: number): Promise<boolean> {
  const reports = context.settings.verify.flatMap(({ report }) => (report ? reportFiles(worktree.path, report) : []));
  const notBuilt = new Set([...filesToCopy(context), ...reports.map((file) => path.relative(worktree.path, file))]);
  const written = (file: string): boolean => {
    if (NOT_A_BUILD.test(path.basename(file)) || notBuilt.has(file)) return false;
    const full = path.join(worktree.path, file);
    const stats = fs.lstatSync(full, { throwIfNoEntry: false });
    if (!stats?.isDirectory()) return stats !== undefined && stats.ctimeMs >= began;
    return listFolder(full).some((name) => written(path.join(file, name)));
  };
  return (await listIgnored(worktree)).some((file) => written(file.replace(/\/$/, "")));
}
