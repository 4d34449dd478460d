import { isHandedOver } from "../board/folders.ts";
import { returnToWork } from "../board/moves.ts";
import type { Progress, Ruling } from "../board/progress.ts";
import { briefOf, type RecordedTask } from "../board/task.ts";
import { currentTask } from "../board/update.ts";
import { type Branch, resolveCommit } from "../system/refs.ts";
import { attemptEntry } from "./block.ts";
import { type Engine, update } from "./engine.ts";
import { beginOnBranch, rebase } from "./footing.ts";

/** Work whose verdict stood when it was last looked at. */
export interface Approved {
  task: RecordedTask;
  ruling: Ruling;
  branch: Branch;
}

/** The ladder takes minutes, in which the person may think again. */
export async function isUnchanged({ repository, place }: Engine, { task, ruling, branch }: Approved): Promise<boolean> {
  const tip = await resolveCommit(repository, `refs/heads/${branch.name}`);
  const now = currentTask(place, task.record.key);
  if (!now || now.record.ruling?.commit !== ruling.commit || briefOf(now).hash !== ruling.brief) return false;
  // From 5 back to 4 takes the approval away.
  return isHandedOver(now.folder) && now.folder >= task.folder && tip === branch.commit;
}

/** A go that starts from a task's branch, carried onto the base. */
export async function rebasedGo(
  { repository }: Engine,
  task: RecordedTask,
  base: Branch,
  branch: Branch,
  why: string,
): Promise<Progress> {
  const onBranch = await beginOnBranch(repository, task, base, branch);
  return rebase(repository, task, onBranch, { base, branch, builtOn: [] }, why);
}

/** Returns approved work to the writer, who goes on from `progress`. */
export function sendBack(
  engine: Engine,
  task: RecordedTask,
  progress: Progress,
  why: string,
  details = "",
  ejections = task.record.ejections,
): void {
  update(engine, task.record.key, (record) => {
    Object.assign(record, { progress, ejections });
    return {
      ...returnToWork(record, task.folder),
      attempt: attemptEntry("Approved, but sent back to the writer", why, [], details),
    };
  });
}
