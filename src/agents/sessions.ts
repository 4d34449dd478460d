// Reads the files in which a CLI records a session. Most CLIs print their usage only at the end, and never when they
// are killed, but they write it to these files as they go. The formats are private, so finding nothing is no error.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { tinyglobby } from "../system/libraries.ts";
import type { Environment } from "../system/process.ts";
import { type JsonObject, parseObject, textAt } from "./json.ts";
import type { Meter } from "./meter.ts";
import type { Tokens } from "./price.ts";

/** Enough to find the files again, also after the loop was killed. */
export interface AgentSession {
  /** The CLI's own folder. */
  home: string;
  id: string;
  beganAt: number;
  /** What the session had used before this run, if the run continues one. */
  earlier?: Used;
}

export interface Used {
  tokens: Tokens;
  usd: number;
}

/** A session that a later run can continue, with what it has used so far. Some CLIs report only a session's total. */
export interface Resumable extends Used {
  id: string;
}

/** Returns a function that adds to `meter` whatever the files have gained since its last call. */
export type SessionReader = (session: AgentSession, meter: Meter) => (isLast: boolean) => void;

export function inHome(env: Environment, name: string): string {
  return path.join(env.HOME ?? os.homedir(), name);
}

const CHUNK_BYTES = 4_000_000;
/** A subagent adds a file now and then, and a search costs more than a read. */
const SEARCH_MS = 5000;

/** Reads from `offset` to the last line break, and returns the new offset. */
function readNewLines(file: string, offset: number, onLine: (line: string) => void): number {
  const fd = fs.openSync(file, "r");
  try {
    const { size } = fs.fstatSync(fd);
    // A shorter file has been written anew. A reply that is read twice still counts once.
    let at = size < offset ? 0 : offset;
    while (at < size) {
      const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size - at));
      const length = fs.readSync(fd, chunk, 0, chunk.length, at);
      const end = chunk.subarray(0, length).lastIndexOf("\n") + 1;
      if (end === 0 && length < CHUNK_BYTES) break;
      for (const line of chunk.toString("utf8", 0, end).split("\n")) onLine(line);
      // A line that fills a whole chunk is a tool's output, and is passed over.
      at += end || length;
    }
    return at;
  } finally {
    fs.closeSync(fd);
  }
}

/**
 * Passes `onRecord` each new record that matches `wanted`, from the files written since the run began.
 * The records of a session's earlier runs are left out.
 */
export function followFiles(
  { home, beganAt, earlier }: AgentSession,
  globs: () => string[],
  wanted: RegExp,
  onRecord: (record: JsonObject, file: string) => void,
): ReturnType<SessionReader> {
  const offsets = new Map<string, number>();
  let searchedAt = 0;
  return (isLast) => {
    try {
      if (isLast || offsets.size === 0 || performance.now() - searchedAt > SEARCH_MS) {
        searchedAt = performance.now();
        for (const file of tinyglobby().globSync(globs(), { cwd: home, absolute: true }))
          if (!offsets.has(file) && fs.statSync(file).mtimeMs >= beganAt - SEARCH_MS) offsets.set(file, 0);
      }
      for (const [file, offset] of offsets) {
        const next = readNewLines(file, offset, (line) => {
          const record = wanted.test(line) && parseObject(line);
          if (!record || (earlier && Date.parse(textAt(record, "timestamp") ?? "") < beganAt)) return;
          onRecord(record, file);
        });
        offsets.set(file, next);
      }
    } catch {
      // A file has gone. The next search finds those that are left.
      offsets.clear();
    }
  };
}

/** This run's part of a total for the whole session. A total that is smaller than before cannot include the past. */
export function beyond(total: number | undefined, earlier = 0): number | undefined {
  return total !== undefined && total >= earlier - 1e-9 ? Math.max(0, total - earlier) : total;
}
