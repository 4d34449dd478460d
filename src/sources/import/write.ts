import fs from "node:fs";
import path from "node:path";
import type { BoardPlace } from "../../board/board.ts";
import { createTask } from "../../board/edit.ts";
import { ensureBoard } from "../../board/folders.ts";
import { EXIT, ExpectedError } from "../../system/errors.ts";
import { remove } from "../../system/files.ts";
import { addToLedger } from "./imported.ts";
import type { NewTask } from "./plan.ts";

/** Puts planned tasks on the board. The caller holds the lock under which they were planned. */
export function writeTasks(place: BoardPlace, tasks: readonly NewTask[]): void {
  // A task is made here and then moved, so that a kill leaves all of it on the board or none.
  const bench = { ...place, dir: path.join(place.dir, ".import") };
  remove(bench.dir);
  if (tasks.length === 0) return;
  ensureBoard(place.dir);
  addToLedger(place, Object.fromEntries(tasks.map(({ key, id }) => [key, id])));
  // Equal priorities go by age, so each is a millisecond younger than the one before it.
  const start = Date.now() - tasks.length;
  try {
    for (const [index, { id, folder, title, keys, body }] of tasks.entries()) {
      const made = createTask(bench, title, { ...keys, loop_added: new Date(start + index).toISOString() }, body, {
        folder,
      });
      const file = path.join(place.dir, folder, `${id}.md`);
      if (fs.existsSync(file))
        throw new ExpectedError(`${file} appeared during the import.`, "Import again to add the rest.", EXIT.later);
      fs.renameSync(made, file);
    }
  } finally {
    remove(bench.dir);
  }
}
