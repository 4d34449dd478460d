import fs from "node:fs";
import { type BoardPlace, whereIs } from "../../board/board.ts";
import { loadRecord } from "../../board/record.ts";
import type { Task } from "../../board/task.ts";
import { bestEffort } from "../../system/cache.ts";

const LOOK_MS = 200;
/** Some editors save by deleting the file and making it again. */
const LOOKS_BEFORE_GONE = 8;
/** While the task cannot be read, each look is at the whole board. */
const LOOKS_SKIPPED = 4;

function stampOf(file: string): string | undefined {
  const stats = bestEffort(() => fs.statSync(file));
  return stats && `${stats.ino} ${stats.ctimeMs} ${stats.size}`;
}

/**
 * A move by the person is an instruction even in the middle of a stage, so it ends the running job. So does a deletion,
 * also where a new task has taken the file's name, or another clone the task. A file that cannot be read ends nothing.
 */
export function watchForMove(place: BoardPlace, first: Task, key: string, moved: AbortController): NodeJS.Timeout {
  let file = first.path;
  let known: string | undefined;
  let misses = 0;
  let skips = 0;
  return setInterval(() => {
    const stamp = stampOf(file);
    if (moved.signal.aborted || (stamp !== undefined && stamp === known) || skips-- > 0) return;
    try {
      const record = loadRecord(place.stateDir, key);
      const found = record ? whereIs(place, record) : "unknown";
      misses = found === "gone" ? misses + 1 : 0;
      if (found === "unknown") {
        skips = LOOKS_SKIPPED;
      } else if (found === "gone") {
        if (misses >= LOOKS_BEFORE_GONE) moved.abort();
      } else if (found.folder === first.folder) {
        known = found.path === file ? stamp : undefined;
        file = found.path;
      } else {
        moved.abort();
      }
    } catch {
      // The next step reads the same files, and reports what is wrong with them.
    }
  }, LOOK_MS);
}
