import { isUtf8 } from "node:buffer";
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";
import { diskFull, ExpectedError, errorCode, messageOf } from "./errors.ts";
import { atomic } from "./libraries.ts";
import { native } from "./native.ts";

/** Runs a file system call, and returns undefined if its path does not exist. */
export function ifPresent<T>(call: () => T): T | undefined {
  try {
    return call();
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** It never throws, not even for a text that the system refuses as a path. */
export function isFile(file: string, may: "read" | "run"): boolean {
  try {
    fs.accessSync(file, may === "run" ? fs.constants.X_OK : fs.constants.R_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

export function readText(file: string): string | undefined {
  return ifPresent(() => fs.readFileSync(file, "utf8"));
}

export function listFolder(folder: string): string[] {
  return ifPresent(() => fs.readdirSync(folder).sort()) ?? [];
}

export function remove(target: string): void {
  // `rmSync` builds two errors to learn that nothing is there, which is the usual case.
  if (ifPresent(() => fs.lstatSync(target, { throwIfNoEntry: false })))
    fs.rmSync(target, { recursive: true, force: true, maxRetries: 3 });
}

/**
 * Whether a further change would get a later time than this `ctimeMs`. Linux stamps files in steps of up to 10 ms. Some
 * file systems keep no fractions of a second, and count in steps of up to two.
 */
export function hasClockMoved(ctimeMs: number, now = Date.now()): boolean {
  return now - ctimeMs > (ctimeMs % 1000 === 0 ? 2000 : 20);
}

/** For files that only foldloop writes: after a crash there is the old content or the new. */
export function writeAtomic(file: string, content: string | Buffer): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  atomic().sync(file, content);
}

export function writeJson(file: string, value: unknown): void {
  writeAtomic(file, `${JSON.stringify(value, null, 1)}\n`);
}

/** Reads one of foldloop's own durable files. An older format goes through `migrate`, and any other is refused. */
export function readStored<T extends { version: number }>(
  file: string,
  version: T["version"],
  migrate?: (older: never) => T,
): T | undefined {
  const text = readText(file);
  if (text === undefined) return undefined;
  let stored: T;
  try {
    stored = JSON.parse(text);
  } catch (error) {
    throw new ExpectedError(
      `${file} is damaged: ${messageOf(error)}`,
      "Repair it, or move it aside to go on without it.",
    );
  }
  if (migrate && stored?.version < version) return migrate(stored as never);
  if (stored?.version !== version) {
    throw new ExpectedError(
      `${file} has format ${stored?.version}, and this foldloop reads ${version}.`,
      "Upgrade foldloop.",
    );
  }
  return stored;
}

/** Bytes as text, with any BOM kept; undefined where they are not UTF-8 text. */
export function asText(bytes: Buffer): string | undefined {
  return isUtf8(bytes) && !bytes.includes(0) ? bytes.toString("utf8") : undefined;
}

/** Creates a file, and returns false if the name is taken. */
export function createNew(file: string, content: string | Buffer): boolean {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  try {
    fs.writeFileSync(file, content, { flag: "wx", flush: true });
    return true;
  } catch (error) {
    if (errorCode(error) === "EEXIST") return false;
    remove(file);
    throw error;
  }
}

/**
 * Replaces a file that a person may be saving or dragging at this instant. False means that they got there first, and
 * that the file is as they left it. A plain rename would overwrite their save, or bring a dragged file back as a twin.
 */
export function replaceIfUnchanged(link: string, expected: string, next: string): boolean {
  const replace = (): boolean => {
    const file = fs.realpathSync(link);
    const { mode } = fs.statSync(file);
    const temporary = path.join(path.dirname(file), `.foldloop-${process.pid}.tmp`);
    try {
      fs.writeFileSync(temporary, next, { flush: true });
      fs.chmodSync(temporary, mode);
      if (fs.readFileSync(file, "utf8") !== expected) return false;
      if (!exchange(temporary, file) || fs.readFileSync(temporary, "utf8") === expected) return true;
      exchange(temporary, file);
      return false;
    } finally {
      remove(temporary);
    }
  };
  return ifPresent(replace) ?? false;
}

/** Swaps two files. Network and sync file systems cannot, so there it renames instead and returns false. */
function exchange(temporary: string, file: string): boolean {
  try {
    native().swapSync(temporary, file);
    return true;
  } catch (error) {
    if (errorCode(error) === "ENOENT") throw error;
    fs.renameSync(temporary, file);
    return false;
  }
}

const LEAST_FREE_BYTES = 20 * 1024 * 1024;

/** A command that ran out of disk fails like broken work does, so free space is checked before the work is blamed. */
export function requireFreeSpace(folder: string): void {
  const disk = ifPresent(() => fs.statfsSync(folder));
  if (disk && disk.blocks > 0 && disk.bavail * disk.bsize < LEAST_FREE_BYTES) throw diskFull(folder);
}

let manifest: string | undefined;

/** A file that ships with foldloop, such as a prompt. */
export function packageFile(name: string): string {
  manifest ??= createRequire(import.meta.url).resolve("foldloop/package.json");
  return path.join(path.dirname(manifest), name);
}

export function packageVersion(): string {
  return JSON.parse(fs.readFileSync(packageFile("package.json"), "utf8")).version;
}

/** A path in the settings: absolute, from `~/`, or from the person's checkout. */
export function settingsPath(root: string, written: string): string {
  return path.resolve(
    root,
    written.replace(/^~(?=\/)/, () => os.homedir()),
  );
}
