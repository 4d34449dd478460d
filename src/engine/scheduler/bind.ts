import { isDeepStrictEqual } from "node:util";
import type { BoardPlace } from "../../board/board.ts";
import { CLOSED, isIn } from "../../board/state.ts";
import type { Task } from "../../board/task.ts";
import { claimRecord, updateTask } from "../../board/update.ts";
import type { View } from "../status/view.ts";

/**
 * Records which task each name in a `depends_on` means, so that it still does after a rename. That also claims the
 * dependent task for the clone that has its prerequisite's code. It gives whether it wrote anything.
 */
export function bindPrerequisites(place: BoardPlace, view: View, mayFile: (task: Task) => boolean): boolean {
  let hasWritten = false;
  for (const task of view.tasks) {
    const bound = view.bindings.get(task);
    if (isIn(task, ...CLOSED) || task.held) continue;
    if (isDeepStrictEqual(bound, task.record?.prerequisites) || !mayFile(task)) continue;
    const key = claimRecord(place, task);
    if (!key) continue;
    updateTask(place, key, (record) => {
      record.prerequisites = bound;
    });
    hasWritten = true;
  }
  return hasWritten;
}
