// Approved work on a base that has moved: it is rebased, verified again, and sent back to its writer if that fails.

import { masker } from "../../agents/secrets.ts";
import { returnToWork } from "../../board/moves.ts";
import type { TaskRecord } from "../../board/record.ts";
import { loadRecord } from "../../board/record.ts";
import type { TaskRun, VerdictRecord } from "../../board/run.ts";
import type { RecordedTask } from "../../board/task.ts";
import type { CommitRange } from "../../diff/change.ts";
import { labelsOf } from "../../ladder/failures.ts";
import { openReadingCache } from "../../ladder/job/cache.ts";
import { measureChange } from "../../ladder/measure.ts";
import { applyChange, isAncestor, treeOf } from "../../system/commits.ts";
import { EXIT, ExpectedError } from "../../system/errors.ts";
import type { Branch } from "../../system/refs.ts";
import type { Repository } from "../../system/repository.ts";
import { oneLine } from "../../system/text.ts";
import { attemptEntry } from "../attempts/block.ts";
import { beginOnBranch, rebase } from "../attempts/task-run.ts";
import type { Engine } from "../engine.ts";
import { jobContext, update } from "../engine.ts";
import { commandFor } from "../receipt.ts";
import type { Approved } from "./approved.ts";

/** A prerequisite that was only dragged to 6 is part of the work's base, but not of the base branch, so the merge would leave it behind. */
export async function requirePrerequisites(
  { repository }: Engine,
  verdict: VerdictRecord,
  base: Branch,
): Promise<void> {
  for (const { id, key, commit, base: from } of verdict.builtOn) {
    if (loadRecord(repository.stateDir, key)?.merged || !(await isAncestor(repository, commit, verdict.base))) continue;
    const { tree, conflicts } = await applyChange(repository, from, commit, base.commit);
    if (conflicts.length > 0 || tree === base.tree) continue;
    const next = `Nothing was merged. Merge its branch, or \`${commandFor("move", id, "4")}\` and approve it first.`;
    throw new ExpectedError(`It is built on ${id}, whose work is not in ${base.name}.`, next, EXIT.refused);
  }
}

/** What already fails on a base that the ladder has just measured. */
export function redOn(engine: Engine, task: RecordedTask, base: Branch): string[] {
  const cache = openReadingCache(jobContext(engine, task));
  const mask = masker(engine.repository, engine.settings);
  return engine.settings.verify.flatMap((rung) => {
    const reading = cache.recall(base.tree, rung);
    if (!reading || (reading.exitCode === 0 && reading.failures.length === 0)) return [];
    const names = reading.failures.slice(0, MOST_NAMED).map((failure) => labelsOf([failure]));
    const more = reading.failures.length > MOST_NAMED ? ` and ${reading.failures.length - MOST_NAMED} more` : "";
    const which = names.length > 0 ? `: ${names.join(", ")}${more}` : "";
    return oneLine(mask(`Without this work, ${base.name} already fails ${rung.name}${which}.`));
  });
}

const MOST_NAMED = 20;

/** Why approved work must go back to its writer. */
export interface Setback {
  why: string;
  details?: string;
}

/** The tree of the base with this change in it. It is the base's own tree if the base holds the change already. */
export async function treeOnBase(
  repository: Repository,
  { base: from, commit }: CommitRange,
  base: Branch,
): Promise<{ tree: string } | Setback> {
  if ((await treeOf(repository, from)) === base.tree) return { tree: await treeOf(repository, commit) };
  const { tree, conflicts } = await applyChange(repository, from, commit, base.commit);
  if (conflicts.length === 0) return { tree };
  return { why: `The work no longer merges into ${base.name}: it conflicts in ${conflicts.join(", ")}.` };
}

/**
 * Runs the ladder on approved work whose tree is not the one that its verdict is for. `where` says what has changed
 * around it. With `undecided`, the ladder can say neither yes nor no.
 */
export async function verifyAgain(
  engine: Engine,
  task: RecordedTask,
  range: CommitRange,
  where: string,
): Promise<Setback | { undecided: string } | undefined> {
  const { refusal } = await measureChange(jobContext(engine, task), range);
  if (!refusal) return undefined;
  if (!refusal.repairable) return { undecided: refusal.summary };
  return { why: `${where}, the work fails the ladder. ${refusal.summary}`, details: refusal.details };
}

/** A run for the writer that starts from the task's branch, rebased onto the base. */
export async function rebasedRun(
  { repository }: Engine,
  { task, branch }: Pick<Approved, "task" | "branch">,
  base: Branch,
  { why, details = "" }: Setback,
): Promise<TaskRun> {
  const onBranch = await beginOnBranch(repository, task, base, branch);
  return rebase(repository, task, onBranch, { base, branch, builtOn: [] }, `${why}\n${details}`.trim());
}

/** Returns approved work to the writer. `stored` has the run to go on from, and whatever else the same write must keep. */
export function sendBack(
  engine: Engine,
  task: RecordedTask,
  { why, details }: Setback,
  stored: Partial<TaskRecord> & { run: TaskRun },
): void {
  update(engine, task.record.key, (record) => ({
    ...returnToWork(Object.assign(record, stored), task.folder),
    attempt: attemptEntry("Approved, but sent back to the writer", why, [], details),
  }));
}
