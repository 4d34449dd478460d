// git opens a file for each ref that it lists, and one step of the loop often follows another at once.

import fs from "node:fs";
import { bestEffort } from "./cache.ts";
import { hasClockMoved } from "./files.ts";

/** Some of git's reimplementations write a ref in place, which no folder's time shows. */
const KEPT_MS = 2000;

interface Kept<T> {
  gitDir: string;
  at: number;
  places: string[];
  stamp: string;
  listing: T;
}

function foldersIn(place: string): string[] {
  const entries = bestEffort(() => fs.readdirSync(place, { withFileTypes: true })) ?? [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => `${place}/${name}`);
}

const withFoldersIn = (place: string): string[] => [place, ...foldersIn(place).flatMap(withFoldersIn)];

/** git renames each new ref or table into place, which changes its folder's time. So does a new folder or checkout. */
function placesOf(gitDir: string, folders: readonly string[]): string[] {
  const linked = foldersIn(`${gitDir}/worktrees`);
  return [
    ...["packed-refs", "config", "worktrees"].map((name) => `${gitDir}/${name}`),
    ...[gitDir, ...linked].flatMap((own) => ["HEAD", "gitdir", "reftable"].map((name) => `${own}/${name}`)),
    ...folders.flatMap((name) => withFoldersIn(`${gitDir}/${name}`)),
  ];
}

/** Undefined: a time is too new to trust. */
function stampOf(places: readonly string[], now: number): string | undefined {
  const times = places.map((place) => bestEffort(() => fs.statSync(place, { throwIfNoEntry: false }))?.ctimeMs ?? 0);
  return times.every((time) => hasClockMoved(time, now)) ? times.join() : undefined;
}

/** Makes a function that gives its last listing again, if no ref in these folders and no checkout has changed since. */
export function keepListing<T>(folders: readonly string[]): (gitDir: string, list: () => Promise<T>) => Promise<T> {
  let kept: Kept<T> | undefined;
  return async (gitDir, list) => {
    const at = Date.now();
    if (kept?.gitDir === gitDir && Math.abs(at - kept.at) < KEPT_MS && stampOf(kept.places, at) === kept.stamp)
      return kept.listing;
    const places = placesOf(gitDir, folders);
    const stamp = stampOf(places, at);
    const listing = await list();
    kept = stamp === undefined ? undefined : { gitDir, at, places, stamp, listing };
    return listing;
  };
}
