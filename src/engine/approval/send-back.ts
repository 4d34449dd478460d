import { readBoard } from "../../board/board.ts";
import { openItems } from "../../board/content.ts";
import { isHandedOver } from "../../board/folders.ts";
import { returnToWork } from "../../board/moves.ts";
import type { TaskRun, VerdictRecord } from "../../board/run.ts";
import type { RecordedTask } from "../../board/task.ts";
import { type Branch, listBranches } from "../../system/refs.ts";
import { attemptEntry } from "../attempts/block.ts";
import { beginOnBranch, rebase } from "../attempts/task-run.ts";
import { type Engine, update } from "../engine.ts";
import { findLost, judgeBoard } from "../prerequisites.ts";

/** Work whose verdict stood when it was last looked at. */
export interface Approved {
  task: RecordedTask;
  ruling: VerdictRecord;
  branch: Branch;
}

/**
 * Why the approval no longer holds, if it does not. The ladder, a hook or a signing prompt can take minutes, so this is
 * asked just before each effect.
 */
export async function whyWithdrawn(
  { repository, settings, place }: Engine,
  { task, ruling, branch }: Approved,
): Promise<string | undefined> {
  const branches = await listBranches(repository);
  const board = readBoard(place);
  const lost = await findLost({ repository, settings: () => settings }, board, branches);
  const { standings, faults } = judgeBoard(board, branches, lost);
  const now = board.tasks.find(({ record }) => record?.key === task.record.key);
  // From 5 back to 4 takes the approval away.
  if (!now || !isHandedOver(now.folder) || now.folder < task.folder) return "It was moved meanwhile.";
  const standing = standings.get(now);
  if (standing?.lapsed) return `Its verdict has lapsed: ${standing.lapsed}.`;
  if (openItems(now.content).length > 0) return "It has an open question.";
  const isSame =
    standing?.ruling?.commit === ruling.commit &&
    standing.ruling.brief === ruling.brief &&
    branches.get(branch.name)?.commit === branch.commit;
  return now.held ?? faults.get(now) ?? (isSame ? undefined : "The task or its branch was changed meanwhile.");
}

/** A go that starts from a task's branch, carried onto the base. */
export async function rebasedRun(
  { repository }: Engine,
  task: RecordedTask,
  base: Branch,
  branch: Branch,
  why: string,
): Promise<TaskRun> {
  const onBranch = await beginOnBranch(repository, task, base, branch);
  return rebase(repository, task, onBranch, { base, branch, builtOn: [] }, why);
}

/** Returns approved work to the writer, who goes on from `progress`. */
export function sendBack(
  engine: Engine,
  task: RecordedTask,
  progress: TaskRun,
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
