// Every job starts with no build output, so a rung that runs alone needs the rungs before it that build something. To
// skip those that only check, each run of a rung is watched for the files that it writes.
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { JobContext } from "../../jobs/job.ts";
import type { Slot } from "../../jobs/pool.ts";
import { CARGO_TARGET, isCargoCache } from "../../jobs/setup-outputs.ts";
import type { Rung } from "../../settings/schema.ts";
import { readCachedBytes, writeCachedBytes } from "../../system/cache.ts";
import { listFolder } from "../../system/files.ts";
import { hash } from "../../system/text.ts";
import { reportFiles } from "../output/report-files.ts";

/** Caches and reports that checkers write. A name that is missing here only costs a needless run. */
const NOT_A_BUILD =
  /(^|\/)(\.git|\.turbo|\.nx|\.?coverage|\.nyc_output|test-results|playwright-report|__pycache__|\.(mypy|ruff|pytest)_cache|\.(es|style)lintcache|node_modules\/(\.vite(-temp)?|\.cache\/(prettier|eslint))|CACHEDIR\.TAG|\.rustc_info\.json|\.cargo-[\w-]*lock)$|\.(tsbuildinfo|log)$/;
const SOUNDS_LIKE_A_BUILD = /build|compile|generate|codegen|bundle/i;

const noteOn = ({ repository }: JobContext, { run }: Rung): string =>
  path.join(repository.cacheDir, "builds", hash(run));

/** Undefined until the rung has been watched. */
function isKnownToBuild(context: JobContext, rung: Rung): boolean | undefined {
  const note = readCachedBytes(noteOn(context, rung));
  return note && note.toString() === "true";
}

export function rungsBefore(ladder: readonly Rung[], rung: Rung): Rung[] {
  const place = ladder.findIndex(({ name }) => name === rung.name);
  return ladder.slice(0, Math.max(0, place));
}

/** The rungs that must run in a job before `rung` can, or before the app can. */
export function buildsBefore(context: JobContext, rung: Rung | "app"): Rung[] {
  const { verify } = context.settings;
  // Until a rung has been watched, this is a guess. A rung with `paths` must wait for a change that needs it, and a
  // whole test suite is too slow to run on a guess, so these count only if their name suggests a build.
  const mayBuild = (one: Rung): boolean =>
    (one.paths === undefined && !(one.tests && rung === "app")) || SOUNDS_LIKE_A_BUILD.test(`${one.name} ${one.run}`);
  return (rung === "app" ? verify : rungsBefore(verify, rung)).filter(
    (one) => isKnownToBuild(context, one) ?? mayBuild(one),
  );
}

/** Runs a rung, and notes whether it wrote files. One that has done so once always counts as a build. */
export async function watchForBuild<T>(context: JobContext, slot: Slot, rung: Rung, run: () => Promise<T>): Promise<T> {
  const { app, verify } = context.settings;
  const isUsedLater = (app ? verify : verify.slice(0, -1)).some(({ name }) => name === rung.name);
  if (!isUsedLater || isKnownToBuild(context, rung)) return run();
  const began = await nextTick(path.join(slot.scratch, "began"));
  const result = await run();
  // A ladder that ran beside this one may have seen the rung build meanwhile.
  if (!isKnownToBuild(context, rung)) writeCachedBytes(noteOn(context, rung), String(wroteSince(context, slot, began)));
  return result;
}

/** Waits for the file system's coarse clock to advance, and gives a time later than that of every existing file. */
async function nextTick(marker: string): Promise<number> {
  const touch = (): number => {
    fs.writeFileSync(marker, ".");
    return fs.statSync(marker).ctimeMs;
  };
  const first = touch();
  for (let now = touch(); ; now = touch()) {
    if (now !== first) return now;
    await sleep(1);
  }
}

function wroteSince({ settings }: JobContext, { worktree }: Slot, began: number): boolean {
  const reports = new Set(settings.verify.flatMap(({ report }) => (report ? reportFiles(worktree.path, report) : [])));
  const written = (file: string): boolean => {
    if (NOT_A_BUILD.test(path.relative(worktree.path, file)) || reports.has(file) || isCargoCache(file)) return false;
    const stats = fs.lstatSync(file, { throwIfNoEntry: false });
    if (!stats?.isDirectory()) return stats !== undefined && stats.ctimeMs >= began;
    return listFolder(file).some((name) => written(path.join(file, name)));
  };
  return written(worktree.path) || written(path.join(worktree.path, CARGO_TARGET));
}
