import { isHandedOver } from "../board/folders.ts";
import { returnToWork } from "../board/moves.ts";
import type { Ruling } from "../board/progress.ts";
import { loadRecord } from "../board/record.ts";
import { briefOf, type RecordedTask } from "../board/task.ts";
import { currentTask } from "../board/update.ts";
import { isAncestor, makeCommit, transplant, treeOf } from "../system/commits.ts";
import { askGit, git, gitFailure, tryGit } from "../system/git.ts";
import { type Branch, resolveCommit, swapBranch } from "../system/refs.ts";
import type { Repository } from "../system/repository.ts";
import { tail } from "../system/text.ts";
import { EXIT, Trouble } from "../system/trouble.ts";
import { attemptEntry } from "./block.ts";
import { type Engine, jobContext, update } from "./engine.ts";
import { beginOnBranch, messageOf, rebase } from "./footing.ts";
import { commandFor, mergedReceipt } from "./receipt.ts";
import { verifyChange } from "./verify.ts";

export type Approval = { merged: string } | { sentBack: string };

export function complete(engine: Pick<Engine, "place" | "emit">, key: string, commit: string, stands: boolean): void {
  update(engine, key, (record) => {
    record.merged = commit;
    record.blocked = undefined;
    const { ruling } = record;
    if (!stands) record.ruling = undefined;
    return {
      move: { from: record.folder, to: "6-complete" },
      receipt: ruling && mergedReceipt(ruling, commit, stands),
    };
  });
}

/** The first commit's message, since any others only adjust it. */
async function squashMessage(repository: Repository, { base }: Ruling, { commit }: Branch): Promise<string> {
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
async function requirePrerequisites({ repository }: Engine, ruling: Ruling, base: Branch): Promise<void> {
  for (const { id, key, commit, base: from } of ruling.builtOn) {
    if (loadRecord(repository.stateDir, key)?.merged || !(await isAncestor(repository, commit, ruling.base))) continue;
    const { tree, conflicts } = await transplant(repository, from, commit, base.commit);
    if (conflicts.length > 0 || tree === base.tree) continue;
    const next = `Nothing was merged. Merge its branch, or \`${commandFor("move", id, "4")}\` and approve it first.`;
    throw new Trouble(`It is built on ${id}, whose work is not in ${base.name}.`, next, EXIT.refused);
  }
}

/** The ladder takes minutes, in which the person may think again. */
async function requireUnchanged(
  { repository, place }: Engine,
  key: string,
  ruling: Ruling,
  branch: Branch,
): Promise<void> {
  const tip = await resolveCommit(repository, `refs/heads/${branch.name}`);
  const task = currentTask(place, key);
  const isStanding = task && task.record.ruling?.commit === ruling.commit && briefOf(task).hash === ruling.brief;
  if (isStanding && isHandedOver(task.folder) && tip === branch.commit) return;
  throw new Trouble("The task or its branch was changed during the approval.", "Nothing was merged.", EXIT.refused);
}

/** Squash-merges work with a standing verdict. If the base has moved, the result must merge cleanly and pass the ladder. */
export async function approve(
  engine: Engine,
  task: RecordedTask,
  ruling: Ruling,
  base: Branch,
  branch: Branch,
): Promise<Approval> {
  const { repository } = engine;
  const sendBack = async (why: string, details = ""): Promise<Approval> => {
    await requireUnchanged(engine, task.record.key, ruling, branch);
    const onBranch = await beginOnBranch(repository, task, base, branch);
    const progress = await rebase(
      repository,
      task,
      onBranch,
      { base, branch, builtOn: [] },
      `${why}\n${details}`.trim(),
    );
    update(engine, task.record.key, (record) => {
      record.progress = progress;
      return {
        ...returnToWork(record, task.folder),
        attempt: attemptEntry("Approved, but sent back to be rebased", why, [], details),
      };
    });
    return { sentBack: why };
  };

  await requirePrerequisites(engine, ruling, base);
  const hasMoved = (await treeOf(repository, ruling.base)) !== base.tree;
  const { tree, conflicts } = hasMoved
    ? await transplant(repository, ruling.base, ruling.commit, base.commit)
    : { tree: ruling.tree, conflicts: [] };
  if (conflicts.length > 0)
    return sendBack(`The work no longer merges into ${base.name}: it conflicts in ${conflicts.join(", ")}.`);

  if (tree === base.tree) {
    complete(engine, task.record.key, base.commit, true);
    return { merged: base.commit };
  }

  const squashed = { tree, parents: [base.commit], message: await squashMessage(repository, ruling, branch) };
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
      return sendBack(`On ${base.name} as it is now, the work fails the ladder. ${refusal.summary}`, refusal.details);
    if (refusal) throw new Trouble(refusal.summary, "Nothing was merged. Fix that, then approve again.", EXIT.refused);
  }
  const sign = (await askGit(repository.root, ["config", "--type=bool", "commit.gpgSign"])) === "true";
  const commit = await makeCommit(repository, { ...squashed, sign });
  await requireUnchanged(engine, task.record.key, ruling, branch);
  // A crash from here on is harmless: the next tick finds the work in the base, and completes the task.
  await fastForward(repository, base, commit);
  complete(engine, task.record.key, commit, true);
  return { merged: commit };
}
