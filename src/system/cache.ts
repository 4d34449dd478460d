// The disk cache. It only saves time: if an entry is missing, damaged or cannot be written, the result is the same.
import { createHash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { errorCode } from "./errors.ts";
import { hash } from "./text.ts";

/** The cache folder that all repositories share. */
export function cacheHome(): string {
  return path.resolve(process.env.XDG_CACHE_HOME || path.join(os.homedir(), ".cache"), "foldloop");
}

/** Runs `act`, and returns undefined if the file system refuses it or a file does not parse. */
export function bestEffort<T>(act: () => T): T | undefined {
  try {
    return act();
  } catch (error) {
    if (error instanceof SyntaxError || errorCode(error) !== undefined) return undefined;
    throw error;
  }
}

const CHECKSUM_LENGTH = 40;

/** It covers the file's name too, so that one entry cannot stand in for another. */
function checksum(file: string, content: string | Buffer): string {
  return createHash("sha1").update(path.basename(file)).update(content).digest("hex");
}

/** Writes one entry, behind its checksum. Only its owner can read it, since it may hold private code. */
export function writeCachedBytes(file: string, content: string | Buffer): void {
  const temporary = `${file}.${process.pid}`;
  bestEffort(() => {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(temporary, checksum(file, content), { mode: 0o600 });
    fs.appendFileSync(temporary, content);
    if (fs.lstatSync(file, { throwIfNoEntry: false })?.isDirectory()) fs.rmSync(file, { recursive: true });
    fs.renameSync(temporary, file);
  });
}

/** Reads what `keepBytes` wrote, if it is still whole. */
export function readCachedBytes(file: string): Buffer | undefined {
  const bytes = bestEffort(() => (fs.statSync(file).isFile() ? fs.readFileSync(file) : undefined));
  const content = bytes?.subarray(CHECKSUM_LENGTH);
  return content && bytes?.toString("latin1", 0, CHECKSUM_LENGTH) === checksum(file, content) ? content : undefined;
}

function recallJson<T>(file: string): T | undefined {
  const bytes = readCachedBytes(file);
  return bytes && bestEffort(() => JSON.parse(bytes.toString()));
}

let build: string | undefined;

/** Identifies the running build of foldloop, since another build may derive another value from the same input. */
function thisBuild(): string {
  if (build === undefined) {
    const stats = fs.statSync(new URL(import.meta.url), { throwIfNoEntry: false });
    build = `${stats?.ino} ${stats?.ctimeMs}`;
  }
  return build;
}

/** Caches one value in `file`. It is valid only for this key and this build. */
export function writeCached(file: string, key: string, value: unknown): void {
  writeCachedBytes(file, JSON.stringify({ build: thisBuild(), key, value }));
}

export function readCached<T>(file: string, key: string): T | undefined {
  const kept = recallJson<{ build: string; key: string; value: T }>(file);
  return kept?.build === thisBuild() && kept.key === key ? kept.value : undefined;
}

/** Many values in one folder. A key is any JSON value, and entries outlive a build, so it should name their format. */
export interface DiskCache {
  read<T>(key: unknown): T | undefined;
  write(key: unknown, value: unknown): void;
  remove(key: unknown): void;
}

/** Age counts from the write. Past the other two limits, the entries that were used longest ago go first. */
export interface CacheLimits {
  maxAgeMs?: number;
  maxEntries?: number;
  maxBytes?: number;
}

const WRITES_BETWEEN_TRIMS = 50;
/** By folder, since a cache is opened anew for each use, and a trim looks at every entry. */
const writesTo = new Map<string, number>();

export function openCache(folder: string, limits: CacheLimits): DiskCache {
  const { maxAgeMs = Infinity, maxEntries = Infinity, maxBytes = Infinity } = limits;
  const fileOf = (key: unknown): string => path.join(folder, hash(key));
  const statOf = (file: string): fs.Stats | undefined => bestEffort(() => fs.statSync(file));
  const remove = (file: string): void => bestEffort(() => fs.rmSync(file, { recursive: true, force: true }));
  const isExpired = ({ mtimeMs }: fs.Stats): boolean => Date.now() - mtimeMs > maxAgeMs;
  const trim = (): void => {
    const entries = fs.readdirSync(folder).flatMap((name) => {
      const stats = statOf(path.join(folder, name));
      return stats ? [{ file: path.join(folder, name), stats }] : [];
    });
    entries.sort((one, other) => other.stats.atimeMs - one.stats.atimeMs);
    let bytes = 0;
    for (const [index, { file, stats }] of entries.entries()) {
      bytes += stats.size;
      if (index >= maxEntries || bytes > maxBytes || isExpired(stats)) remove(file);
    }
  };
  return {
    read<T>(key: unknown): T | undefined {
      const file = fileOf(key);
      const stats = statOf(file);
      if (!stats || isExpired(stats)) return undefined;
      // Most file systems do not record each read by themselves.
      bestEffort(() => fs.utimesSync(file, new Date(), stats.mtime));
      return recallJson<{ value: T }>(file)?.value;
    },
    write(key, value): void {
      bestEffort(() => {
        fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
        writeCachedBytes(fileOf(key), JSON.stringify({ value }));
        const writes = writesTo.get(folder) ?? 0;
        writesTo.set(folder, writes + 1);
        if (writes % WRITES_BETWEEN_TRIMS === 0) trim();
      });
    },
    remove: (key) => remove(fileOf(key)),
  };
}
