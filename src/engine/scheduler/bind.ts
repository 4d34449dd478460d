import { isDeepStrictEqual } from "node:util";
import type { BoardPlace } from "../../board/board.ts";
import { Unreadable } from "../../board/document.ts";
import type { Task } from "../../board/task.ts";
import { ensureRecord, updateTask, withBoardLock } from "../../board/update.ts";
import type { View } from "../status/view.ts";

/**
 * Records which task each name in a `depends_on` means, so that it still does after a rename. That also claims the
 * dependent task for the clone that has its prerequisite's code. It gives whether it wrote anything.
 */
export function bindPrerequisites(place: BoardPlace, view: View, mayFile: (task: Task) => boolean): boolean {
  let hasWritten = false;
  for (const task of view.tasks) {
    const bound = view.bindings.get(task);
    if (task.folder === "6-complete" || task.folder === "9-abandoned" || task.held) continue;
    if (isDeepStrictEqual(bound, task.record?.prerequisites) || !mayFile(task)) continue;
    try {
      withBoardLock(place, () =>
        updateTask(place, ensureRecord(place, task), (record) => {
          record.prerequisites = bound;
        }),
      );
      hasWritten = true;
    } catch (error) {
      // Filing the task meets the same fault, and reports it.
      if (!(error instanceof Unreadable)) throw error;
    }
  }
  return hasWritten;
}
