// A batch from its forming to production. Each step reads only the checkpoint, so a restart is an ordinary step.

import { isFiled } from "../../board/state.ts";
import { claimRecord } from "../../board/update.ts";
import { type Engine, update } from "../../engine/engine.ts";
import type { RoutineContext } from "../../engine/scheduler/routine.ts";
import { SetupFailed } from "../../jobs/job.ts";
import { forgeContextOf } from "../../pulls/context.ts";
import type { Candidate } from "./choose.ts";
import { close } from "./close.ts";
import { combine } from "./combine.ts";
import { deploy, soak, verifyLive } from "./deploy.ts";
import { dropBatch } from "./drop.ts";
import type { Releasing } from "./live.ts";
import { awaitingRelease, isShippable } from "./next-batch.ts";
import { Inconclusive } from "./probe-job.ts";
import { follow, open } from "./pull.ts";
import { isDropped, planRelease } from "./release.ts";
import { rollBack } from "./roll-back.ts";
import { type Batch, isInBatch, isMergedPhase, type Phase, shippingOf } from "./shipping.ts";
import { beginBatch, endBatch, enter, halt, type PhaseStep, type ShipContext } from "./state.ts";
import { verify } from "./verify.ts";

const released =
  (step: (shipper: ShipContext, batch: Releasing) => Promise<boolean>): PhaseStep =>
  async (shipper, { release, ...batch }) =>
    release ? step(shipper, { ...batch, release }) : enter(shipper.engine, "merged");

/** If a forced push has dropped the merged commit, the head of the base is released instead. */
async function deployUnlessDropped(shipper: ShipContext, batch: Releasing): Promise<boolean> {
  if (!(await isDropped(shipper.engine, batch.release))) return deploy(shipper, batch);
  return enter(shipper.engine, "merged", { merged: undefined, candidate: undefined, release: undefined });
}

const STEPS: Record<Exclude<Phase, "writing">, PhaseStep> = {
  combining: combine,
  verifying: verify,
  opening: open,
  ci: follow,
  merging: follow,
  dropping: dropBatch,
  merged: planRelease,
  deploying: released(deployUnlessDropped),
  "live-verifying": released(verifyLive),
  soaking: released(soak),
  closing: released(close),
  "rolling-back": released(rollBack),
};

/** What is merged is never left halfway, and someone may merge an open pull request at any time. */
function goesOnAnyway(batch: Batch): boolean {
  return isMergedPhase(batch) || batch.phase === "ci" || batch.phase === "merging";
}

/** Takes the batch as far as it can go now. PAUSE takes effect only once the batch has ended. */
async function runPhases(shipper: ShipContext): Promise<void> {
  for (let goesOn = true; goesOn && !shipper.engine.signal.aborted; ) {
    const { batch, halt: halted } = shippingOf(shipper.engine);
    if (halted && batch?.drop?.fate !== "off") return;
    if (!batch || batch.phase === "writing" || !(goesOnAnyway(batch) || shipper.isInHours())) return;
    try {
      goesOn = await STEPS[batch.phase](shipper, batch);
    } catch (error) {
      if (!(error instanceof Inconclusive || error instanceof SetupFailed)) throw error;
      goesOn = halt(
        shipper,
        `Batch ${batch.number} cannot go on. ${error.message.trim()} When that is fixed: \`foldloop resume\`.`,
      );
    }
  }
}

export function formBatch(engine: Engine, chosen: readonly Candidate[]): void {
  const members = chosen.map(({ task }) => ({ id: task.id, key: claimRecord(engine.place, task) ?? "" }));
  beginBatch(engine, chosen[0]?.subsystem ?? "", members);
}

/** Moves a batch on once its members are written. True: the batch has come to its end. */
export async function moveBatch(context: RoutineContext): Promise<boolean> {
  const { engine, view, refresh, askSources, isInHours, noteRefusal } = context;
  if (shippingOf(engine).batch?.phase === "writing") {
    // Members that did not get through their gates are left behind.
    const finished = view.order.filter(isFiled).filter((task) => isInBatch(view, task) && isShippable(view, task));
    const members = finished.map(({ id, record: { key } }) => ({ id, key }));
    if (members.length === 0) return endBatch(engine);
    for (const { key } of members) update(engine, key, () => ({ move: { from: "4-ready", to: "5-in-review" } }));
    enter(engine, "combining", { members });
  }
  const hadMembers = Boolean(shippingOf(engine).batch?.members.length);
  await runPhases({ ...forgeContextOf(engine), refresh, askSources, isInHours, noteRefusal });
  // A release that has left its own tasks as they were would only be made again.
  return !shippingOf(engine).batch && (hadMembers || awaitingRelease(await refresh()).length === 0);
}

/** Takes a merged batch to production. One that is not merged is closed, since shipping has been turned off. */
export function finishBatch(context: RoutineContext): Promise<boolean> {
  const { batch } = shippingOf(context.engine);
  if (batch && !isMergedPhase(batch))
    enter(context.engine, "dropping", { drop: { fate: "off", summary: "Shipping was turned off." } });
  return moveBatch(context);
}
