import path from "node:path";
import { masker } from "../../agents/secrets.ts";
import { type FileEdit, loadRecord, type TaskRecord } from "../../board/record.ts";
import type { VerdictRecord } from "../../board/run.ts";
import type { RecordedTask } from "../../board/task.ts";
import { labelsOf } from "../../ladder/failures.ts";
import { openReadingCache } from "../../ladder/job/cache.ts";
import { measureChange } from "../../ladder/measure.ts";
import type { Settings } from "../../settings/schema.ts";
import { isAncestor, makeCommit, transplant, treeOf } from "../../system/commits.ts";
import { EXIT, ExpectedError } from "../../system/errors.ts";
import { fastForward, requireStill } from "../../system/fast-forward.ts";
import { askGit, git } from "../../system/git.ts";
import { type Lock, tryLock } from "../../system/lock.ts";
import type { Branch } from "../../system/refs.ts";
import type { Repository } from "../../system/repository.ts";
import { oneLine } from "../../system/text.ts";
import { messageOf } from "../attempts/task-run.ts";
import { type Engine, jobContext, update } from "../engine.ts";
import { commandFor, mergedReceipt } from "../receipt.ts";
import { throughHooks } from "./commit-hooks.ts";
import { type Approved, rebasedRun, sendBack, whyWithdrawn } from "./send-back.ts";

/** One approval at a time, by a command or by the loop. Undefined: another is under way. */
export function lockApprovals({ stateDir }: Repository): Lock | undefined {
  return tryLock(path.join(stateDir, "approve.lock"));
}

/** `notes` tell the person what else was seen. */
export type Approval = ({ merged: string } | { sentBack: string }) & { notes: string[] };

/** The record's and the file's part in completing merged work, for `update`. `stands`: it is what the verdict is for. */
export function completion({ delivery }: Settings, record: TaskRecord, commit: string, stands: boolean): FileEdit {
  Object.assign(record, { merged: commit, blocked: undefined, shipsAlone: undefined, ejections: undefined });
  const { ruling } = record;
  if (!stands) record.ruling = undefined;
  // In ship mode it is done only once it is live.
  const to = delivery === "ship" && record.folder !== "6-complete" ? "5-in-review" : "6-complete";
  return { move: { from: record.folder, to }, receipt: ruling && mergedReceipt(ruling, commit, stands) };
}

export function complete(engine: Engine, key: string, commit: string, stands: boolean): void {
  update(engine, key, (record) => completion(engine.settings, record, commit, stands));
}

export async function wantsSigning({ root }: Repository): Promise<boolean> {
  return (await askGit(root, ["config", "--type=bool", "commit.gpgSign"])) === "true";
}

/** The first commit's message, since any others only adjust it. */
export async function squashMessage(
  repository: Repository,
  { base, commit }: Pick<VerdictRecord, "base" | "commit">,
): Promise<string> {
  const commits = await git(repository.root, ["rev-list", "--reverse", "--first-parent", `${base}..${commit}`]);
  return messageOf(repository, commits.split("\n")[0] || commit);
}

/** A prerequisite that was only dragged to 6 is in the work's footing, and the merge would leave it behind. */
export async function requirePrerequisites({ repository }: Engine, ruling: VerdictRecord, base: Branch): Promise<void> {
  for (const { id, key, commit, base: from } of ruling.builtOn) {
    if (loadRecord(repository.stateDir, key)?.merged || !(await isAncestor(repository, commit, ruling.base))) continue;
    const { tree, conflicts } = await transplant(repository, from, commit, base.commit);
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

/**
 * Squash-merges work with a standing verdict. If the base has moved, the result must merge cleanly and pass the ladder.
 * It throws `BaseMoved`, with nothing changed, if the base moves again meanwhile.
 */
export async function approve(engine: Engine, approved: Approved, base: Branch): Promise<Approval> {
  const { repository } = engine;
  const { task, ruling, branch } = approved;
  const notes: string[] = [];
  const requireApproved = async (): Promise<void> => {
    const why = await whyWithdrawn(engine, approved);
    if (why)
      throw new ExpectedError(`${task.id} was not merged. ${why}`, "Look at it again, then approve.", EXIT.refused);
  };
  const requireCurrent = async (): Promise<void> => {
    await requireStill(repository, base);
    await requireApproved();
  };
  const refuse = async (why: string, details = ""): Promise<Approval> => {
    const go = await rebasedRun(engine, task, base, branch, `${why}\n${details}`.trim());
    await requireCurrent();
    sendBack(engine, task, go, why, details);
    return { sentBack: why, notes };
  };

  await requireStill(repository, base);
  await requirePrerequisites(engine, ruling, base);
  const hasMoved = (await treeOf(repository, ruling.base)) !== base.tree;
  const { tree, conflicts } = hasMoved
    ? await transplant(repository, ruling.base, ruling.commit, base.commit)
    : { tree: ruling.tree, conflicts: [] };
  if (conflicts.length > 0)
    return refuse(`The work no longer merges into ${base.name}: it conflicts in ${conflicts.join(", ")}.`);

  if (tree === base.tree) {
    await requireCurrent();
    complete(engine, task.record.key, base.commit, true);
    return { merged: base.commit, notes };
  }

  const parents = [base.commit];
  const squashed = { tree, message: await squashMessage(repository, { base: ruling.base, commit: branch.commit }) };
  if (hasMoved) {
    engine.emit({ type: "step", task: task.id, step: `${base.name} has moved, so running the ladder on the merge` });
    const { refusal } = await measureChange(jobContext(engine, task), {
      base: base.commit,
      commit: await makeCommit(repository, { ...squashed, parents }),
    });
    notes.push(...redOn(engine, task, base));
    if (refusal?.repairable)
      return refuse(`On ${base.name} as it is now, the work fails the ladder. ${refusal.summary}`, refusal.details);
    await requireCurrent();
    if (refusal)
      throw new ExpectedError(refusal.summary, "Nothing was merged. Fix that, then approve again.", EXIT.refused);
  }
  const hooked = await throughHooks(engine, task, base, base.commit, squashed);
  if (hooked.tree !== tree) notes.push("Your pre-commit hook changed files, and the result passed the ladder.");
  const commit = await makeCommit(repository, { ...hooked, parents, sign: await wantsSigning(repository) });
  // A crash from here on is harmless: the next tick finds the work in the base, and completes the task.
  await fastForward(repository, base, commit, requireApproved);
  complete(engine, task.record.key, commit, true);
  return { merged: commit, notes };
}
