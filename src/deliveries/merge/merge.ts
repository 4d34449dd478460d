import type { Approved } from "../../engine/approval/approved.ts";
import { whileUnchanged, whyWithdrawn } from "../../engine/approval/approved.ts";
import { squashMessage, throughHooks, wantsSigning } from "../../engine/approval/commit-hooks.ts";
import { complete } from "../../engine/approval/complete.ts";
import type { Setback } from "../../engine/approval/rebase.ts";
import {
  rebasedRun,
  redOn,
  requirePrerequisites,
  sendBack,
  treeOnBase,
  verifyAgain,
} from "../../engine/approval/rebase.ts";
import type { Engine } from "../../engine/engine.ts";
import type { View } from "../../engine/status/view.ts";
import { currentBase } from "../../jobs/base.ts";
import { makeCommit, treeOf } from "../../system/commits.ts";
import { EXIT, ExpectedError } from "../../system/errors.ts";
import { fastForward, requireUnchanged } from "../../system/fast-forward.ts";
import type { Branch } from "../../system/refs.ts";
import { short } from "../../system/text.ts";

/** Returns the sentences to show, or throws if the work was not merged. */
export async function merge(outer: Engine, approved: Approved, { branches }: View): Promise<string> {
  const base = await currentBase(outer, branches);
  const notes: string[] = [];
  const outcome = await whileUnchanged(outer, approved, "Nothing was merged.", (engine) =>
    squash(engine, approved, base, notes),
  );
  const { id } = approved.task;
  if (typeof outcome === "string") return [`Merged ${id} into ${base.name} as ${short(outcome)}.`, ...notes].join("\n");
  throw new ExpectedError(
    [`${id} was not merged. ${outcome.why}`, ...notes].join("\n"),
    "It is back in 1-outstanding: `foldloop run` has the writer rebase it, and proves it again.",
    EXIT.refused,
  );
}

/**
 * Gives the base's new commit. If the base has moved, the work must merge cleanly and pass the ladder there. It throws
 * `BaseMoved`, with nothing changed, if the base moves again meanwhile.
 */
async function squash(engine: Engine, approved: Approved, base: Branch, notes: string[]): Promise<string | Setback> {
  const { repository } = engine;
  const { task, verdict, branch } = approved;
  const requireApproved = async (): Promise<void> => {
    const why = await whyWithdrawn(engine, approved);
    if (why)
      throw new ExpectedError(`${task.id} was not merged. ${why}`, "Look at it again, then approve.", EXIT.refused);
  };
  const requireCurrent = (): Promise<void> => requireUnchanged(repository, base).then(requireApproved);
  const refuse = async (setback: Setback): Promise<Setback> => {
    const run = await rebasedRun(engine, approved, base, setback);
    await requireCurrent();
    sendBack(engine, task, setback, { run });
    return setback;
  };

  await requireUnchanged(repository, base);
  await requirePrerequisites(engine, verdict, base);
  const onBase = await treeOnBase(repository, verdict, base);
  if ("why" in onBase) return refuse(onBase);
  const { tree } = onBase;
  if (tree === base.tree) {
    await requireCurrent();
    complete(engine, task, base.commit);
    return base.commit;
  }

  const parents = [base.commit];
  const draft = { tree, message: await squashMessage(repository, { base: verdict.base, commit: branch.commit }) };
  if ((await treeOf(repository, verdict.base)) !== base.tree) {
    engine.emit({ type: "step", task: task.id, step: `${base.name} has moved, so running the ladder on the merge` });
    const range = { base: base.commit, commit: await makeCommit(repository, { ...draft, parents }) };
    const fault = await verifyAgain(engine, task, range, `On ${base.name} as it is now`);
    notes.push(...redOn(engine, task, base));
    if (fault && "why" in fault) return refuse(fault);
    await requireCurrent();
    if (fault)
      throw new ExpectedError(fault.undecided, "Nothing was merged. Fix that, then approve again.", EXIT.refused);
  }
  const hooked = await throughHooks(engine, task, base, base.commit, draft);
  if (hooked.tree !== tree) notes.push("Your pre-commit hook changed files, and the result passed the ladder.");
  const commit = await makeCommit(repository, { ...hooked, parents, sign: await wantsSigning(repository) });
  // A crash from here on is harmless: the next tick finds the work in the base, and completes the task.
  await fastForward(repository, base, commit, requireApproved);
  complete(engine, task, commit);
  return commit;
}
