// Ignored files survive in a slot, so what one run of the app stored there, such as an SQLite file, would meet the next.
import fs from "node:fs";
import path from "node:path";
import { listFolder, remove } from "../system/files.ts";
import { forgetBuilds } from "./ladder-builds.ts";
import type { Slot } from "./pool.ts";
import { forgetSetup } from "./prepare.ts";
import { listIgnored } from "./worktree.ts";

/** Dependencies, and caches that notice a change of source by themselves. They hold no data, and are slow to make. */
const SPARED =
  /^(node_modules|vendor|target|\.?venv|__pycache__|\.(next|nuxt|svelte-kit|angular|vite|turbo|nx|gradle|yarn|\w*-?cache))$/;

const keptIn = (slot: Slot): string => path.join(slot.dir, "before-app");

/** Each ignored file that could hold data, with a stamp that any write changes. */
async function survey({ worktree }: Slot): Promise<Map<string, string>> {
  const walk = (file: string): [string, string][] => {
    const full = path.join(worktree.path, file);
    const stats = SPARED.test(path.basename(file)) ? undefined : fs.lstatSync(full, { throwIfNoEntry: false });
    if (stats?.isDirectory()) return listFolder(full).flatMap((name) => walk(path.join(file, name)));
    return stats?.isFile() ? [[file, `${stats.ctimeMs} ${stats.size}`]] : [];
  };
  return new Map((await listIgnored(worktree)).flatMap((file) => walk(file.replace(/\/$/, ""))));
}

/** After a crash, nothing says which files were the app's, so all go, and `setup` and the builds run again. */
export async function clearAfterCrash(slot: Slot): Promise<void> {
  if (!fs.existsSync(keptIn(slot))) return;
  forgetSetup(slot);
  forgetBuilds(slot);
  for (const file of (await survey(slot)).keys()) remove(path.join(slot.worktree.path, file));
  remove(keptIn(slot));
}

/** Runs the app, then puts the ignored files back as they were. */
export async function leavingNoData<T>(slot: Slot, run: () => Promise<T>): Promise<T> {
  const [tree, kept] = [slot.worktree.path, keptIn(slot)];
  const copy = (file: string, from: string, to: string): void =>
    fs.cpSync(path.join(from, file), path.join(to, file), {
      mode: fs.constants.COPYFILE_FICLONE,
      preserveTimestamps: true,
    });
  const before = await survey(slot);
  fs.mkdirSync(kept);
  for (const file of before.keys()) copy(file, tree, kept);
  const result = await run();
  const after = await survey(slot);
  for (const [file, stamp] of after) if (before.get(file) !== stamp) remove(path.join(tree, file));
  for (const [file, stamp] of before) if (after.get(file) !== stamp) copy(file, kept, tree);
  remove(kept);
  return result;
}
