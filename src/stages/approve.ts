import path from "node:path";
import type { Ruling } from "../board/progress.ts";
import { type Change, loadRecord, type TaskRecord } from "../board/record.ts";
import type { Settings } from "../settings/schema.ts";
import { isAncestor, makeCommit, transplant, treeOf } from "../system/commits.ts";
import { askGit, git, gitFailure, tryGit } from "../system/git.ts";
import { type Lock, tryLock } from "../system/lock.ts";
import { type Branch, swapBranch } from "../system/refs.ts";
import type { Repository } from "../system/repository.ts";
import { tail } from "../system/text.ts";
import { EXIT, Trouble } from "../system/trouble.ts";
import { type Engine, jobContext, update } from "./engine.ts";
import { messageOf } from "./footing.ts";
import { commandFor, mergedReceipt } from "./receipt.ts";
import { type Approved, isUnchanged, rebasedGo, sendBack } from "./send-back.ts";
import { verifyChange } from "./verify.ts";

/** One approval at a time, by a command or by the loop. Undefined: another is under way. */
export function lockApprovals({ stateDir }: Repository): Lock | undefined {
  return tryLock(path.join(stateDir, "approve.lock"));
}

export type Approval = { merged: string } | { sentBack: string };

/** The record's and the file's part in completing merged work, for `update`. `stands`: it is what the verdict is for. */
export function completion({ delivery }: Settings, record: TaskRecord, commit: string, stands: boolean): Change {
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
  { base, commit }: Pick<Ruling, "base" | "commit">,
): Promise<string> {
  const commits = await git(repository.root, ["rev-list", "--reverse", "--first-parent", `${base}..${commit}`]);
  return messageOf(repository, commits.split("\n")[0] || commit);
}

/** Moves the base forward, and with it the files of whichever checkout has it. Uncommitted work is never overwritten. */
async function fastForward(repository: Repository, base: Branch, commit: string): Promise<void> {
  if (!base.checkout) return swapBranch(repository, base.name, base.commit, commit);
  if ((await askGit(base.checkout, ["symbolic-ref", "-q", "HEAD"])) !== `refs/heads/${base.name}`) {
    throw new Trouble(
      `${base.checkout} has left ${base.name} meanwhile.`,
      "Nothing was merged. Approve again.",
      EXIT.later,
    );
  }
  const args = [
    "merge",
    "--ff-only",
    "--no-autostash",
    "--no-overwrite-ignore",
    "--no-verify-signatures",
    "-q",
    commit,
  ];
  const { exitCode, stderr } = await tryGit(base.checkout, args);
  if (exitCode === 0) return;
  if (!/would be overwritten|not concluded|unmerged files/.test(stderr)) throw gitFailure(args, stderr);
  throw new Trouble(
    `Your uncommitted work in ${base.checkout} is in the way:\n${tail(stderr, 1000)}`,
    "Nothing was merged. Commit or stash it, then approve again.",
  );
}

/** A prerequisite that was only dragged to 6 is in the work's footing, and the merge would leave it behind. */
export async function requirePrerequisites({ repository }: Engine, ruling: Ruling, base: Branch): Promise<void> {
  for (const { id, key, commit, base: from } of ruling.builtOn) {
    if (loadRecord(repository.stateDir, key)?.merged || !(await isAncestor(repository, commit, ruling.base))) continue;
    const { tree, conflicts } = await transplant(repository, from, commit, base.commit);
    if (conflicts.length > 0 || tree === base.tree) continue;
    const next = `Nothing was merged. Merge its branch, or \`${commandFor("move", id, "4")}\` and approve it first.`;
    throw new Trouble(`It is built on ${id}, whose work is not in ${base.name}.`, next, EXIT.refused);
  }
}

async function requireUnchanged(engine: Engine, approved: Approved): Promise<void> {
  if (await isUnchanged(engine, approved)) return;
  throw new Trouble("The task or its branch was changed during the approval.", "Nothing was merged.", EXIT.refused);
}

/** Squash-merges work with a standing verdict. If the base has moved, the result must merge cleanly and pass the ladder. */
export async function approve(engine: Engine, approved: Approved, base: Branch): Promise<Approval> {
  const { repository } = engine;
  const { task, ruling, branch } = approved;
  const refuse = async (why: string, details = ""): Promise<Approval> => {
    await requireUnchanged(engine, approved);
    sendBack(engine, task, await rebasedGo(engine, task, base, branch, `${why}\n${details}`.trim()), why, details);
    return { sentBack: why };
  };

  await requirePrerequisites(engine, ruling, base);
  const hasMoved = (await treeOf(repository, ruling.base)) !== base.tree;
  const { tree, conflicts } = hasMoved
    ? await transplant(repository, ruling.base, ruling.commit, base.commit)
    : { tree: ruling.tree, conflicts: [] };
  if (conflicts.length > 0)
    return refuse(`The work no longer merges into ${base.name}: it conflicts in ${conflicts.join(", ")}.`);

  if (tree === base.tree) {
    complete(engine, task.record.key, base.commit, true);
    return { merged: base.commit };
  }

  const squashed = {
    tree,
    parents: [base.commit],
    message: await squashMessage(repository, { base: ruling.base, commit: branch.commit }),
  };
  if (hasMoved) {
    engine.emit({ type: "step", task: task.id, step: `${base.name} has moved, so running the ladder on the merge` });
    const commit = await makeCommit(repository, squashed);
    const { refusal } = await verifyChange(jobContext(engine, task), {
      base: base.commit,
      commit,
      kind: "chore",
      ladderOnly: true,
    });
    if (refusal?.repairable)
      return refuse(`On ${base.name} as it is now, the work fails the ladder. ${refusal.summary}`, refusal.details);
    if (refusal) throw new Trouble(refusal.summary, "Nothing was merged. Fix that, then approve again.", EXIT.refused);
  }
  const commit = await makeCommit(repository, { ...squashed, sign: await wantsSigning(repository) });
  await requireUnchanged(engine, approved);
  // A crash from here on is harmless: the next tick finds the work in the base, and completes the task.
  await fastForward(repository, base, commit);
  complete(engine, task.record.key, commit, true);
  return { merged: commit };
}
