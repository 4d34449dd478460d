import fs from "node:fs";
import path from "node:path";
import { ifPresent, listFolder, remove, writeAtomic } from "../system/files.ts";
import { hash } from "../system/text.ts";

const VERSION = 1;
const MOST_ENTRIES = 2000;
const MOST_BYTES = 50_000_000;
const WRITES_BETWEEN_TRIMS = 50;

/** What one process leaves for the next about a host. Any of it may be lost, so a damaged entry is a missing one. */
export class Cache {
  private writes = 0;

  constructor(private readonly folder: string) {}

  private file(key: unknown[]): string {
    return path.join(this.folder, `${hash(...key)}.json`);
  }

  read<T>(key: unknown[]): T | undefined {
    try {
      const stored = JSON.parse(fs.readFileSync(this.file(key), "utf8"));
      fs.utimesSync(this.file(key), new Date(), new Date());
      return stored.version === VERSION ? stored.value : undefined;
    } catch {
      return undefined;
    }
  }

  write(key: unknown[], value: unknown): void {
    try {
      // It holds the text of private repositories.
      fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      writeAtomic(this.file(key), JSON.stringify({ version: VERSION, value }));
      if (this.writes++ % WRITES_BETWEEN_TRIMS === 0) this.trim();
    } catch {
      // A full disk must not turn the reply to a write that went through into a failure.
    }
  }

  /** Drops what was used longest ago. */
  private trim(): void {
    const entries = listFolder(this.folder).flatMap((name) => {
      const file = path.join(this.folder, name);
      const stat = ifPresent(() => fs.statSync(file));
      return stat ? [{ file, size: stat.size, usedAt: stat.mtimeMs }] : [];
    });
    let bytes = 0;
    for (const [index, { file, size }] of entries.sort((one, other) => other.usedAt - one.usedAt).entries()) {
      bytes += size;
      if (index >= MOST_ENTRIES || bytes > MOST_BYTES) remove(file);
    }
  }
}
