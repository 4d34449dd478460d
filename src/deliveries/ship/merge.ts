// Merges a batch as a person without admin rights would, whatever the token may do.

import { setTimeout as sleep } from "node:timers/promises";
import type { Approved } from "../../engine/approval/approved.ts";
import type { Pull } from "../../forge/forge.ts";
import type { MergeMethod, MergeQueue, ReviewVerdict } from "../../forge/merging.ts";
import { currentBase } from "../../jobs/base.ts";
import { trusts } from "../../pulls/context.ts";
import { publicText } from "../../pulls/publishing.ts";
import { isAncestor } from "../../system/commits.ts";
import { duration, oneLine } from "../../system/text.ts";
import { type MergeBlocker, type MergeFacts, mergeBlocker, type Objection, objectionsIn } from "./merge-blockers.ts";
import { batchMessage, squashSubject } from "./pull-text.ts";
import type { Batch } from "./shipping.ts";
import { announce, type ShipContext, tell, updateBatch, waitFor } from "./state.ts";

/** A host takes a moment to work out whether a pull request can be merged. */
const MERGE_TRIES = 12;
const MERGE_PAUSE_MS = 500;

/** The merged commit, a step's own result, or a blocker that may be gone in a moment. */
type Attempt = string | boolean | MergeBlocker;

const NOT_READY: MergeBlocker = { why: "The host is not ready to merge it.", isForPerson: false };
/** CI was green a moment ago, so the check has only just begun, or is one that the token may not read. */
const UNSTABLE: MergeBlocker = { why: "The host knows of a check that has not passed.", isForPerson: false };

/** Reviews of a closed batch still count for its tasks, or a rework or a split would bypass them. */
async function objectionsTo(
  shipper: ShipContext,
  members: readonly Approved[],
  current: { number: number; verdicts: ReviewVerdict[] },
): Promise<Objection[]> {
  const known = new Map<number, ReviewVerdict[]>();
  const objections: Objection[] = [];
  for (const { task } of members) {
    const { pulls = [] } = task.record;
    const earlier = [];
    for (const { number } of pulls.slice(pulls.findLastIndex(({ state }) => state === "merged") + 1)) {
      if (number === undefined || number === current.number) continue;
      const verdicts = known.get(number) ?? (await shipper.forge.verdicts(number));
      known.set(number, verdicts);
      earlier.push({ number, verdicts });
    }
    // Anyone may review a public repository's pull request.
    for (const one of objectionsIn([...earlier, current])) if (await trusts(shipper, one.author)) objections.push(one);
  }
  return objections;
}

async function readFacts(shipper: ShipContext, batch: Batch, pull: Pull, members: Approved[]): Promise<MergeFacts> {
  const { forge } = shipper;
  const { number, base } = pull;
  const rules = await forge.mergeRules(base);
  const checks = rules.requiredChecks.length > 0 ? await forge.checks(batch.head ?? "") : [];
  const state = await forge.mergeState(number, rules);
  const verdicts = await forge.verdicts(number);
  const objections = await objectionsTo(shipper, members, { number, verdicts });
  return { number, base, rules, state, verdicts, objections, checks };
}

const waitReason = ({ url }: Pull, why: string): string => `${why} ${url}`;

/** After `ciTimeout` any wait needs the person. Time that was spent waiting for a person is not counted. */
function wait(shipper: ShipContext, batch: Batch, pull: Pull, { why, isForPerson }: MergeBlocker): false {
  const { ciTimeout } = shipper.engine.settings.ship;
  if (isForPerson) updateBatch(shipper.engine, (stored) => Object.assign(stored, { heldAt: Date.now() }));
  const since = Math.max(batch.ciSince ?? 0, batch.heldAt ?? 0, batch.queued?.at ?? 0);
  const isOverdue = !isForPerson && Date.now() - since >= ciTimeout;
  const late = isOverdue ? `It is not merged after ${duration(ciTimeout)}. ` : "";
  return waitFor(shipper, batch, waitReason(pull, late + why), isForPerson || isOverdue);
}

function refused(what: string, words: string): MergeBlocker {
  const why = `The host does not let foldloop ${what}: ${oneLine(words, 300).replace(/\.$/, "")}.`;
  return { why: `${why} It is deployed once it has been merged.`, isForPerson: true };
}

/** The entry is recorded before it is asked for, so that after a crash a removal is not taken for a lost request. */
async function followQueue(shipper: ShipContext, batch: Batch, pull: Pull, queue: MergeQueue): Promise<false> {
  const { engine, forge } = shipper;
  const { head = "" } = batch;
  const { isQueued: holdsIt, removal } = queue;
  const known = batch.queued?.head === head ? batch.queued : undefined;
  if (known && !holdsIt && removal && removal.id !== known.lastRemoval) {
    const reason = removal.reason && ` (${oneLine(removal.reason, 200)})`;
    const why = `It was taken out of the merge queue${reason}. Add it to the queue again, or close it.`;
    return wait(shipper, batch, pull, { why, isForPerson: true });
  }
  const queued =
    known && known.lastRemoval === removal?.id ? known : { head, lastRemoval: removal?.id, at: Date.now() };
  updateBatch(engine, (stored) => Object.assign(stored, { queued }));
  if (!holdsIt) {
    const refusal = await forge.enqueue(pull.number, head);
    if (refusal) {
      updateBatch(engine, (stored) => delete stored.queued);
      return wait(shipper, batch, pull, refused("add it to the merge queue", refusal));
    }
    tell(engine, batch, true, `pull request #${pull.number} is in the merge queue`);
  }
  return wait(shipper, { ...batch, queued }, pull, { why: "It is in the merge queue.", isForPerson: false });
}

/** A merge queue obeys only the branch's own rules, and would merge what a reviewer has objected to since. */
async function leaveQueue(shipper: ShipContext, batch: Batch, pull: Pull): Promise<void> {
  updateBatch(shipper.engine, (stored) => delete stored.queued);
  const refusal = await shipper.forge.dequeue(pull.number);
  const outcome = refusal ? `could not be taken out of the merge queue: ${refusal}` : "is taken out of the merge queue";
  tell(shipper.engine, batch, false, `pull request #${pull.number} ${outcome}`);
}

/** The pull request stays, and so do its approvals. The new head gets CI of its own. */
async function updateBranch(shipper: ShipContext, batch: Batch, pull: Pull, method: MergeMethod): Promise<boolean> {
  const { head = "", branch = "" } = batch;
  const refusal = await shipper.forge.updateBranch(pull.number, { head, method });
  // GitHub answers first, and updates the branch afterwards.
  for (let tries = refusal ? 1 : MERGE_TRIES; tries > 0; tries--) {
    if ((await shipper.remote.tip(branch)) !== head) {
      tell(shipper.engine, batch, true, `pull request #${pull.number} is brought up to date with ${pull.base}`);
      return true;
    }
    await sleep(MERGE_PAUSE_MS);
  }
  const underWay = { why: `It is being brought up to date with ${pull.base}.`, isForPerson: false };
  return wait(shipper, batch, pull, refusal ? refused(`bring it up to date with ${pull.base}`, refusal) : underWay);
}

async function attempt(shipper: ShipContext, batch: Batch, pull: Pull, members: Approved[]): Promise<Attempt> {
  const { engine, forge } = shipper;
  const { head = "" } = batch;
  const facts = await readFacts(shipper, batch, pull, members);
  const { rules, state, objections } = facts;
  const { status, queue } = state;
  if (queue?.isQueued && objections.length === 0) return followQueue(shipper, batch, pull, queue);
  if (queue?.isQueued) await leaveQueue(shipper, batch, pull);
  const blocker = mergeBlocker(facts);
  if (blocker) return wait(shipper, batch, pull, blocker);
  if (status === "unknown" || status === "conflicting") return NOT_READY;
  if (status === "unstable") return wait(shipper, batch, pull, UNSTABLE);
  if (queue) return followQueue(shipper, batch, pull, queue);

  const [method] = rules.methods;
  if (!method) {
    const why = `No merge method is allowed both by the repository and by the rules of ${pull.base}. Allow one.`;
    return wait(shipper, batch, pull, { why, isForPerson: true });
  }
  const isBehind = !(await isAncestor(engine.repository, (await currentBase(engine)).commit, head));
  if (isBehind && (status === "behind" || rules.mustBeUpToDate)) return updateBranch(shipper, batch, pull, method);
  if (status === "behind") return NOT_READY;
  if (status === "blocked") {
    const why = `The protection of ${pull.base} blocks the merge, and the pull request's page says why. It is merged once that is met.`;
    return { why, isForPerson: true };
  }
  const title = await publicText(engine, squashSubject(pull));
  const message = await publicText(engine, batchMessage(members));
  const merging = await forge.merge(pull.number, { head, method, title, message });
  if (merging.outcome === "merged") return merging.commit;
  if (merging.outcome === "behind" && isBehind) return updateBranch(shipper, batch, pull, method);
  if (merging.outcome === "forbidden") return wait(shipper, batch, pull, refused("merge it", merging.why));
  return merging.outcome === "moved" ? wait(shipper, batch, pull, NOT_READY) : NOT_READY;
}

/** Gives the merged commit, or the step's own result. `isOvertaken` says whether the batch has had to leave this phase. */
export async function merge(
  shipper: ShipContext,
  batch: Batch,
  pull: Pull,
  members: Approved[],
  isOvertaken: () => Promise<boolean>,
): Promise<string | boolean> {
  const { engine } = shipper;
  if (batch.phase !== "merging") announce(engine, batch, "merging");
  updateBatch(engine, (stored) => Object.assign(stored, { phase: "merging" }));
  for (let tries = 1; ; tries++) {
    const result = await attempt(shipper, batch, pull, members);
    if (typeof result !== "object") return result;
    const isKnown = result.isForPerson && batch.waiting?.reason === waitReason(pull, result.why);
    if (isKnown || tries === MERGE_TRIES) return wait(shipper, batch, pull, result);
    await sleep(MERGE_PAUSE_MS);
    if (await isOvertaken()) return true;
  }
}
