import fs from "node:fs";
import path from "node:path";
import { FOLDERS, isPaused } from "../../board/folders.ts";
import { BoardAway, type Listing, listTasks, stampOf } from "../../board/listing.ts";
import type { Task } from "../../board/task.ts";
import { LOCAL_SETTINGS_FILE, SETTINGS_FILE } from "../../settings/vocabulary.ts";
import { writeAtomic } from "../../system/files.ts";
import { hash } from "../../system/text.ts";
import type { Project } from "../engine.ts";

type Watched = Pick<Project, "place" | "repository" | "wiring">;

const NUDGE = "nudge";
const nudgeFile = ({ stateDir }: Watched["repository"]): string => path.join(stateDir, NUDGE);

/** Wakes a sleeping loop, after a command that changed no task file. */
export function nudge(repository: Watched["repository"]): void {
  writeAtomic(nudgeFile(repository), String(Date.now()));
}

/** It changes with any task file, PAUSE, the settings or the person's HEAD, and not with what a quiet tick writes. */
export function boardStamp(watched: Watched, ignored: readonly Task[] = []): string {
  return stamper(watched)(ignored);
}

/** Looks at the disk now. The stamp can then be had without the files of some tasks, whose changes are no news. */
export function stamper({ place, repository, wiring }: Watched, known?: Listing): (ignored: readonly Task[]) => string {
  const files = wiring.features.flatMap((feature) => feature.files ?? []);
  const others = [SETTINGS_FILE, LOCAL_SETTINGS_FILE, ...files].map((name) => path.join(repository.root, name));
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
    const listing = known ?? listTasks(place.dir);
    const isHeld = isPaused(place.dir);
    return (ignored) => {
      const names = new Set(ignored.map(({ path: file }) => path.basename(file)));
      const rest = names.size > 0 && { ...listing, entries: listing.entries.filter(({ name }) => !names.has(name)) };
      return hash(stampOf(rest || listing), stamps, isHeld);
    };
  } catch (error) {
    if (error instanceof BoardAway) return () => error.message;
    throw error;
  }
}

/** Timers stand still while a laptop sleeps and network disks send no events, so the clock and the board are looked at too. */
const LOOK_MS = 60_000;
/** One save is often several events. */
const GATHER_MS = 50;

/** Sleeps until a time on the wall clock, a change since `stamp`, or the signal. Returns true if there was a change. */
export function sleepUntil(
  watched: Watched,
  stamp: string,
  until: number,
  signal: AbortSignal,
  ignored: readonly Task[] = [],
): Promise<boolean> {
  const { dir } = watched.place;
  const { root, gitDir, stateDir } = watched.repository;
  return new Promise((wake) => {
    let timer: NodeJS.Timeout | undefined;
    let isSoon = false;
    const look = (): void => {
      clearTimeout(timer);
      isSoon = false;
      const hasChanged = !signal.aborted && boardStamp(watched, ignored) !== stamp;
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
    // A busy loop writes its state and its running tasks all the time, and each look lists the whole board.
    const ownNames = new Set(ignored.map(({ path: file }) => path.basename(file)));
    const isOwn = (folder: string, name: string): boolean =>
      folder === stateDir ? name !== NUDGE : ownNames.has(name) || name.startsWith(".foldloop-");
    const watchers = folders.flatMap((folder) => {
      try {
        return fs.watch(folder, (_, name) => (name && isOwn(folder, name)) || soon()).on("error", soon);
      } catch {
        return []; // It has just been removed, or the system has no watches left: then the looks are frequent.
      }
    });
    signal.addEventListener("abort", look);
    look();
  });
}
