// A batch's one pull request, from its push to its merge.

import type { OwnPull } from "../../board/pulls.ts";
import type { Approved } from "../../engine/approval/approved.ts";
import { branchNames } from "../../engine/attempts/branch.ts";
import { type Engine, update } from "../../engine/engine.ts";
import type { Pull } from "../../forge/forge.ts";
import { currentBase } from "../../jobs/base.ts";
import { DeliveryRefused } from "../../jobs/hooks/run.ts";
import { fetchBase } from "../../pulls/base.ts";
import { askToPush, publicText } from "../../pulls/publishing.ts";
import { markOf, withOwnPart } from "../../pulls/pull-text.ts";
import { applyChange, makeCommit, mergeBase } from "../../system/commits.ts";
import { droppedIn } from "../../system/dropped.ts";
import { type Branch, keepCommit, listBranchNames } from "../../system/refs.ts";
import { short } from "../../system/text.ts";
import { awaitCi } from "./ci.ts";
import { standingMembers } from "./combine.ts";
import { merge } from "./merge.ts";
import { batchBody, batchTitle } from "./pull-text.ts";
import { servicesIn } from "./services.ts";
import { type Batch, ids } from "./shipping.ts";
import { announce, batchContext, drop, enter, type PhaseStep, type ShipContext, tell, waitFor } from "./state.ts";
import { blame } from "./verify.ts";

/** Only this batch uses its branch, so a pull request from that branch is one that a crash left unrecorded. */
export async function pullOf({ forge }: ShipContext, { pull, branch }: Batch): Promise<Pull | undefined> {
  if (pull) return forge.pull(pull.number);
  return branch === undefined ? undefined : (await forge.pullsFrom(branch)).at(-1);
}

/** Gives each member's record the pull request, in this state. */
export function noteOnMembers(
  engine: Engine,
  batch: Batch,
  { number, url }: Pick<Pull, "number" | "url">,
  now: Partial<OwnPull>,
): void {
  for (const { key, approval } of batch.members) {
    update(engine, key, (record) => {
      const own: OwnPull = {
        branch: batch.branch ?? "",
        state: "open",
        number,
        url,
        approval,
        mended: [],
        isBatch: true,
      };
      record.pulls = [...(record.pulls ?? []).filter((other) => other.number !== number), { ...own, ...now }];
    });
  }
}

export function followMerge(
  { engine }: ShipContext,
  batch: Batch,
  { number, url }: Pick<Pull, "number" | "url">,
  commit: string,
): true {
  tell(engine, batch, true, `pull request #${number} is merged as ${short(commit)}`);
  return enter(engine, "merged", { merged: commit, pull: { number, url }, drop: undefined });
}

/** The members, or undefined once the batch is being dropped: it holds work that is no longer approved. */
async function requireMembers(shipper: ShipContext, batch: Batch): Promise<Approved[] | undefined> {
  const members = await standingMembers(shipper, batch);
  const gone = batch.members.filter(({ key }) => !members.some(({ task }) => task.record.key === key));
  if (gone.length === 0) return members;
  return void drop(shipper, "retry", `No longer approved as it was combined: ${ids(gone)}.`);
}

/** Drops the batch if it would bring back a commit that the base has dropped since. */
async function dropIfRewritten(shipper: ShipContext, batch: Batch, base: Branch): Promise<true | undefined> {
  const dropped = await droppedIn(shipper.engine.repository, base, batch.head ?? "", batch.base ? [batch.base] : []);
  return dropped.length > 0 ? drop(shipper, "retry", `${base.name} was rewritten under the batch.`) : undefined;
}

/** Drops the batch if the person's pre-push hook refuses it. */
async function dropIfRefused(shipper: ShipContext, batch: Batch, branch: string): Promise<true | undefined> {
  const { engine } = shipper;
  try {
    const push = { base: await currentBase(engine), branch, commit: batch.head ?? "", tip: undefined };
    return void (await askToPush(shipper, batchContext(engine, batch), push));
  } catch (error) {
    if (!(error instanceof DeliveryRefused)) throw error;
    const { summary, details, message } = error;
    tell(engine, batch, false, message);
    if (batch.members.length === 1) shipper.noteRefusal();
    return enter(engine, "dropping", { drop: blame(batch, { summary, details, repairable: false }) });
  }
}

export const open: PhaseStep = async (shipper, batch) => {
  const { engine, forge, remote } = shipper;
  const { repository } = engine;
  const { branch, head = "", base = "" } = batch;
  if (branch === undefined) {
    const names = branchNames(`batch-${batch.number}-${batch.id}`, await listBranchNames(repository));
    return enter(engine, "opening", { branch: names.next().value });
  }
  announce(engine, batch, "opening its pull request");
  let pull = await pullOf(shipper, batch);
  if (!pull) {
    if (await dropIfRefused(shipper, batch, branch)) return true;
    if (await dropIfRewritten(shipper, batch, await fetchBase(engine))) return true;
    const members = await requireMembers(shipper, batch);
    if (!members) return true;
    // The push is refused only if someone has added to the branch since a crash, and the next phase handles that.
    await remote.push(head, branch, undefined);
    const services = await servicesIn(engine, { base, commit: head });
    const body = withOwnPart("", markOf(branch), await publicText(engine, batchBody(batch, members, services)));
    pull = await forge.openPull({
      branch,
      base: (await currentBase(engine)).name,
      title: await publicText(engine, await batchTitle(repository, batch, members)),
      body,
    });
  }
  noteOnMembers(engine, batch, pull, {});
  tell(engine, batch, true, `opened pull request #${pull.number}: ${pull.url}`);
  return enter(engine, "ci", { pull: { number: pull.number, url: pull.url }, ciSince: Date.now() });
};

/** Leaves this phase, unless the tree that a merge would make now is the one that was verified. */
async function followBase(shipper: ShipContext, batch: Batch): Promise<true | undefined> {
  const { engine } = shipper;
  const { repository } = engine;
  const { head = "" } = batch;
  const base = await fetchBase(engine);
  if (await dropIfRewritten(shipper, batch, base)) return true;
  const fork = await mergeBase(repository, base.commit, head);
  const joined = fork === undefined ? undefined : await applyChange(repository, fork, head, base.commit);
  if (!joined || joined.conflicts.length > 0)
    return drop(shipper, "retry", `${base.name} has moved, and the batch conflicts with it.`);
  if (joined.tree === batch.verified?.tree) return undefined;
  const commit = await makeCommit(repository, {
    tree: joined.tree,
    parents: [base.commit],
    message: `Batch ${batch.number}`,
  });
  await keepCommit(repository, "ship/candidate", commit);
  tell(engine, batch, true, `${base.name} or the branch has moved, so their merge is verified again`);
  return enter(engine, "verifying", { candidate: { commit, base: base.commit } });
}

/** The phases `ci` and `merging`. Every condition of a merge is asked afresh each time, so a restart trusts no old answer. */
export const follow: PhaseStep = async (shipper, batch) => {
  const { engine, remote } = shipper;
  const pull = await pullOf(shipper, batch);
  if (!pull) return enter(engine, "opening");
  if (pull.merge) return followMerge(shipper, batch, pull, pull.merge.commit);
  if (pull.state === "merged") return waitFor(shipper, batch, "The host has not said what it was merged as.");
  if (pull.state === "closed")
    return drop(shipper, "block", `Pull request #${pull.number} was closed without being merged.`);
  if (!shipper.isInHours()) return false;
  if (pull.base !== (await currentBase(engine)).name)
    return drop(shipper, "block", `Pull request #${pull.number} was turned to ${pull.base}.`);
  if (!(await requireMembers(shipper, batch))) return true;

  const tip = await remote.fetch(`refs/heads/${batch.branch}`, "ship/remote");
  if (!tip) return drop(shipper, "block", `The branch of pull request #${pull.number} was deleted.`);
  if (tip !== batch.head) return enter(engine, "ci", { head: tip, hasOthersCommits: true, ciSince: Date.now() });
  const ci = await awaitCi(shipper, batch);
  if (ci !== "green") return ci;
  await shipper.askSources();
  if (await followBase(shipper, batch)) return true;
  const members = await requireMembers(shipper, batch);
  if (!members) return true;
  const isOvertaken = async (): Promise<boolean> =>
    (await followBase(shipper, batch)) ?? !(await requireMembers(shipper, batch));
  const merged = await merge(shipper, batch, pull, members, isOvertaken);
  return typeof merged === "string" ? followMerge(shipper, batch, pull, merged) : merged;
};
