import fs from "node:fs";
import path from "node:path";
import { native } from "./native.ts";

/** An OS lock: the kernel frees it when its holder dies, so it cannot go stale. */
export interface Lock {
  release(): void;
}

function open(file: string): number {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  return fs.openSync(file, "a+");
}

export function tryLock(file: string): Lock | undefined {
  const fd = open(file);
  if (native().tryLock(fd)) return { release: () => fs.closeSync(fd) };
  fs.closeSync(fd);
  return undefined;
}

const held = new Set<string>();

/** Runs a short, synchronous read-and-write while other processes wait. It may be nested. */
export function withLock<T>(file: string, act: () => T): T {
  if (held.has(file)) return act();
  const fd = open(file);
  try {
    native().waitForLockSync(fd);
    held.add(file);
    return act();
  } finally {
    held.delete(file);
    fs.closeSync(fd);
  }
}
