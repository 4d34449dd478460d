import fs from "node:fs";
import path from "node:path";
import { FOLDERS, isPaused } from "../../board/folders.ts";
import { BoardAway, type Listing, listTasks, stampOf } from "../../board/listing.ts";
import { LOCAL_SETTINGS_FILE, SETTINGS_FILE, VISION_FILE } from "../../settings/vocabulary.ts";
import { writeAtomic } from "../../system/files.ts";
import { hash } from "../../system/text.ts";
import type { Engine } from "../engine.ts";

type Watched = Pick<Engine, "place" | "repository">;

const nudgeFile = ({ stateDir }: Watched["repository"]): string => path.join(stateDir, "nudge");

/** Wakes a sleeping loop, after a command that changed no task file. */
export function nudge(repository: Watched["repository"]): void {
  writeAtomic(nudgeFile(repository), String(Date.now()));
}

/** It changes with any task file, PAUSE, the settings or the person's HEAD, and not with what a quiet tick writes. */
export function boardStamp({ place, repository }: Watched, listing?: Listing): string {
  const others = [SETTINGS_FILE, LOCAL_SETTINGS_FILE, VISION_FILE].map((name) => path.join(repository.root, name));
  // A switch of branch frees a task that waited for it, and a commit may be a merge.
  const heads = ["HEAD", "logs/HEAD"].map((name) => path.join(repository.gitDir, name));
  const stamps = [...others, ...heads, nudgeFile(repository)].map((file) => {
    try {
      const { mtimeMs, size } = fs.statSync(file);
      return `${file} ${mtimeMs} ${size}`;
    } catch {
      return file;
    }
  });
  try {
    return hash(stampOf(listing ?? listTasks(place.dir)), stamps, isPaused(place.dir));
  } catch (error) {
    if (error instanceof BoardAway) return error.message;
    throw error;
  }
}

/** Timers stand still while a laptop sleeps and network disks send no events, so the clock and the board are looked at too. */
const LOOK_MS = 60_000;
/** One save is often several events. */
const GATHER_MS = 50;

/** Sleeps until a time on the wall clock, a change since `stamp`, or the signal. It gives whether there was a change. */
export function sleepUntil(watched: Watched, stamp: string, until: number, signal: AbortSignal): Promise<boolean> {
  const { dir } = watched.place;
  const { root, gitDir, stateDir } = watched.repository;
  return new Promise((wake) => {
    let timer: NodeJS.Timeout | undefined;
    let isSoon = false;
    const look = (): void => {
      clearTimeout(timer);
      isSoon = false;
      const hasChanged = boardStamp(watched) !== stamp;
      if (!hasChanged && !signal.aborted && Date.now() < until) {
        timer = setTimeout(look, Math.min(watchers.length < folders.length ? 1000 : LOOK_MS, until - Date.now()));
        return;
      }
      for (const watcher of watchers) watcher.close();
      signal.removeEventListener("abort", look);
      wake(hasChanged);
    };
    const soon = (): void => {
      if (isSoon) return;
      isSoon = true;
      clearTimeout(timer);
      timer = setTimeout(look, GATHER_MS);
    };
    // A dozen folders and not each file, so that 10,000 tasks cost no more to watch than ten.
    const folders = [root, gitDir, stateDir, dir, ...FOLDERS.map((folder) => path.join(dir, folder))];
    const watchers = folders.flatMap((folder) => {
      try {
        return fs.watch(folder, soon).on("error", soon);
      } catch {
        return []; // It has just been removed, or the system has no watches left: then the looks are frequent.
      }
    });
    signal.addEventListener("abort", look);
    look();
  });
}
