// What `setup` depends on. Manifests are known by name. It may also build from the source, as a `prepare` script does,
// and the file system's access times tell which files it read for that.
import fs from "node:fs";
import path from "node:path";
import picomatch from "picomatch";
import { fieldsOf } from "../diff/dependencies.ts";
import { bestEffort } from "../system/cache.ts";
import { readText } from "../system/files.ts";
import { hash } from "../system/text.ts";
import type { Slot } from "./pool.ts";
import { listFiles, type Worktree } from "./worktree.ts";

/** A change to one of these may change what `setup` installs. */
const isManifest = picomatch(
  [
    ...["package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-*.yaml", ".npmrc", ".yarnrc*", "bun.lockb"],
    ...["pyproject.toml", "setup.py", "setup.cfg", "*requirements*.txt", "requirements/*", "Pipfile"],
    ...["environment.y*ml", "go.mod", "go.sum", "go.work", "Cargo.toml", "Gemfile", "composer.json", "mix.exs"],
    ...["pom.xml", "*.gradle*", "*.csproj", "*.lock", "*.patch", "*.prisma", ".tool-versions", ".nvmrc"],
    ...[".python-version", ".gitmodules"],
    // What `setup` installed is cleaned away at a commit that does not ignore it.
    ".gitignore",
  ].map((name) => `**/${name}`),
  { dot: true },
);

/** Each path in the index, with its mode and object. */
export type TrackedFiles = Map<string, string>;

export interface SetupReads {
  files: string[];
  /** Folders whose list of names counts. */
  folders: string[];
  /** The `copy` files that were read. */
  copies: string[];
  /** `setup` built something and the file system did not record from what, so every file counts. */
  isAll: boolean;
}

export async function listTracked(worktree: Worktree): Promise<TrackedFiles> {
  const entries = await listFiles(worktree, "--stage");
  return new Map(entries.map((entry) => [entry.slice(entry.indexOf("\t") + 1), entry.slice(0, entry.indexOf("\t"))]));
}

/** A hash of the manifests, and of the submodules' commits, since reads of their files are not watched. */
export function manifestsKey(tracked: TrackedFiles): string {
  return hash([...tracked].filter(([file, entry]) => isManifest(file) || entry.startsWith("160000")));
}

/** Each folder that holds one of the files, with the names in it. */
function foldersOf(files: Iterable<string>): Map<string, Set<string>> {
  const folders = new Map<string, Set<string>>();
  for (let file of files) {
    for (let isNew = true; isNew && file !== "."; file = path.dirname(file)) {
      const names = folders.get(path.dirname(file)) ?? new Set();
      isNew = names.size === 0;
      folders.set(path.dirname(file), names.add(path.basename(file)));
    }
  }
  return folders;
}

/** A hash of the content of all that was read. */
export function sourcesKey(tracked: TrackedFiles, read: SetupReads, digests: Map<string, string | undefined>): string {
  const copies = [[...digests.keys()], read.copies.map((file) => digests.get(file))];
  if (read.isAll) return hash([...tracked], copies);
  const folders = foldersOf(read.folders.length > 0 ? tracked.keys() : []);
  return hash(
    read.files.map((file) => tracked.get(file)),
    read.folders.map((folder) => [...(folders.get(folder) ?? [])]),
    copies,
  );
}

/** Under the usual `relatime`, a read moves an access time that is older than the file. */
const LONG_AGO = 1;

/** The returned function lists what has been read since. It sets `isAll` if the file system does not record reads. */
export function watchReads(slot: Slot, tracked: readonly string[], copies: readonly string[]): () => SetupReads {
  const folders = [...foldersOf(tracked).keys()];
  const probe = path.join(slot.scratch, "probe");
  const full = (file: string): string => path.resolve(slot.worktree.path, file);
  const wasRead = (file: string): boolean => bestEffort(() => fs.lstatSync(full(file)).atimeMs) !== LONG_AGO * 1000;
  fs.writeFileSync(probe, ".");
  for (const file of [probe, ...tracked, ...folders, ...copies])
    bestEffort(() => fs.lutimesSync(full(file), LONG_AGO, fs.lstatSync(full(file)).mtimeMs / 1000));
  fs.readFileSync(probe);
  const isAll = !wasRead(probe);
  return () => ({
    files: tracked.filter(wasRead),
    folders: folders.filter(wasRead),
    copies: copies.filter((file) => isAll || wasRead(file)),
    isAll,
  });
}

/** Joins this run's reads with those of earlier runs, since an incremental build skips what has not changed. */
export function mergeReads(
  seen: SetupReads,
  earlier: SetupReads | undefined,
  hasBuilt: boolean,
  line: string,
  hooks: readonly string[],
): SetupReads {
  const named = line.match(/[\w-][\w./-]*\.\w+|(?<=\.\/)[\w/-]+/g) ?? [];
  // An installer lists folders too, in search of packages. A build reads the files that it finds there.
  const withSources = foldersOf(seen.files.filter((file) => !isManifest(file)));
  const folders = seen.folders.filter((folder) => hasBuilt || withSources.has(folder));
  const both = (now: string[], before: string[] = []): string[] => [...new Set([...now, ...before])];
  return {
    files: both([...seen.files, ...named], earlier?.files),
    folders: both(folders, earlier?.folders),
    copies: both(seen.copies, earlier?.copies),
    isAll: seen.isAll && (hasBuilt || BUILDS.test(line) || hooks.some((hook) => !READS_NO_SOURCE.test(hook))),
  };
}

/** pip copies a folder of the project among the packages, unless the install is editable. */
const BUILDS = /build|compile|generate|codegen|\bpip3? install\b[^;&|]*(?<! -e| --editable|-r) ["']?\.(?:[/[\s"']|$)/i;
const READS_NO_SOURCE = /^(npx )?(husky|lefthook|simple-git-hooks|patch-package|only-allow|prisma generate)\b[^;&]*$/;

/** The scripts that an install runs in the project's own packages. */
export function installHooks({ path: root }: Worktree, tracked: TrackedFiles): string[] {
  return [...tracked.keys()]
    .filter((file) => path.basename(file) === "package.json")
    .map((file) => fieldsOf(fieldsOf(bestEffort(() => readText(path.join(root, file))) ?? "{}").scripts))
    .flatMap((scripts) => ["preinstall", "install", "postinstall", "prepare"].map((name) => scripts[name]))
    .filter((hook) => typeof hook === "string");
}
