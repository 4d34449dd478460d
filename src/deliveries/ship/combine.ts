// The members' approved work as one branch on the base, with a commit for each.

import { approvalOf } from "../../board/pulls.ts";
import type { Batch, Member } from "../../board/shipping.ts";
import { complete, requirePrerequisites, squashMessage, wantsSigning } from "../../engine/approval/approve.ts";
import { blockRefused } from "../../engine/approval/commit-hooks.ts";
import { type Approved, rebasedRun, sendBack, whyWithdrawn } from "../../engine/approval/send-back.ts";
import { blockWithoutStrike } from "../../engine/attempts/block.ts";
import { fetchBase } from "../../engine/base.ts";
import { withoutClosingWords } from "../../forge/closing-words.ts";
import { Refused } from "../../jobs/hooks.ts";
import { approvedWork } from "../../pulls/outgoing.ts";
import { publicDraft } from "../../pulls/publishing.ts";
import { makeCommit, transplant } from "../../system/commits.ts";
import { EXIT, ExpectedError } from "../../system/errors.ts";
import { type Branch, keepCommit } from "../../system/refs.ts";
import { announce, endBatch, enter, type PhaseStep, type Shipper } from "./state.ts";

/** Each member's work, if it is still approved as it was when the batch was combined. */
export async function standingMembers(shipper: Shipper, { members }: Batch): Promise<Approved[]> {
  const { approved } = await shipper.survey();
  return members.flatMap(({ key, approval }) => {
    const one = approved.get(key);
    return one && (approval === undefined || approval === approvalOf(one.ruling)) ? one : [];
  });
}

/** Its commit on top of `head`. Undefined: it has left the batch. */
async function add(shipper: Shipper, approved: Approved, base: Branch, head: string): Promise<string | undefined> {
  const { engine } = shipper;
  const { repository } = engine;
  const { task, ruling, branch } = approved;
  const leave = (message: string): undefined =>
    void engine.emit({ type: "result", task: task.id, good: false, message });
  // The hooks of the members before it may have taken minutes.
  if (await whyWithdrawn(engine, approved)) return undefined;
  try {
    await requirePrerequisites(engine, ruling, base);
  } catch (error) {
    if (!(error instanceof ExpectedError) || error.exitCode !== EXIT.refused) throw error;
    return void blockWithoutStrike(engine, task, `${error.message} ${error.next}`);
  }
  const work = await approvedWork(repository, approved);
  const alone = await transplant(repository, work.base, work.commit, base.commit);
  if (alone.conflicts.length > 0) {
    const why = `The work no longer merges into ${base.name}: it conflicts in ${alone.conflicts.join(", ")}.`;
    leave(why);
    return void sendBack(engine, task, await rebasedRun(engine, task, base, branch, why), why);
  }
  if (alone.tree === base.tree) return void complete(engine, task.record.key, base.commit, true);
  const { tree, conflicts } = head === base.commit ? alone : await transplant(repository, work.base, work.commit, head);
  // The sibling may yet fail, so the writer is not paid to rebase onto it.
  if (conflicts.length > 0)
    return leave(`It conflicts with a sibling in ${conflicts.join(", ")}, so it waits for a later batch.`);
  const words = withoutClosingWords(await squashMessage(repository, work));
  const message = task.record.issue ? `${words}\n\nRefs #${task.record.issue.number}` : words;
  try {
    const draft = await publicDraft(engine, task, base, head, { tree, message });
    return await makeCommit(repository, { ...draft, parents: [head], sign: await wantsSigning(repository) });
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    shipper.noteRefusal();
    return void blockRefused(engine, task, error);
  }
}

export const combine: PhaseStep = async (shipper, batch) => {
  const { engine } = shipper;
  announce(engine, batch, "combining");
  const base = await fetchBase(engine);
  await shipper.followIssues();
  const members: Member[] = [];
  let head = base.commit;
  for (const approved of await standingMembers(shipper, batch)) {
    const { task, ruling } = approved;
    const commit = await add(shipper, approved, base, head);
    if (commit) members.push({ key: task.record.key, id: task.id, approval: approvalOf(ruling) });
    head = commit ?? head;
  }
  if (members.length === 0) return endBatch(engine);
  await keepCommit(engine.repository, "ship/head", head);
  return enter(engine, "verifying", {
    members,
    head,
    base: base.commit,
    candidate: { commit: head, base: base.commit },
  });
};
