// A batch from its combining to production. Each step reads only the checkpoint, so a restart is an ordinary step.

import { SetupFailed } from "../../jobs/job.ts";
import { close } from "./close.ts";
import { combine } from "./combine.ts";
import { deploy, soak, verifyLive } from "./deploy.ts";
import { dropBatch } from "./drop.ts";
import type { Releasing } from "./live.ts";
import { CannotTell } from "./probe-job.ts";
import { follow, open } from "./pull.ts";
import { isDropped, planRelease } from "./release.ts";
import { rollBack } from "./roll-back.ts";
import { type Batch, isMergedPhase, type Phase } from "./shipping.ts";
import { enter, halt, type PhaseStep, type Shipper, shippingOf } from "./state.ts";
import { verify } from "./verify.ts";

const released =
  (step: (shipper: Shipper, batch: Releasing) => Promise<boolean>): PhaseStep =>
  async (shipper, { release, ...batch }) =>
    release ? step(shipper, { ...batch, release }) : enter(shipper.engine, "merged");

/** In place of a commit that the base has dropped, the base's head is released. */
async function deployUnlessDropped(shipper: Shipper, batch: Releasing): Promise<boolean> {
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

/** Takes the batch as far as it can go now. */
export async function moveBatch(shipper: Shipper): Promise<void> {
  for (let goesOn = true; goesOn && !shipper.engine.signal.aborted; ) {
    const { batch, halt: halted } = shippingOf(shipper.engine);
    if (halted && batch?.drop?.fate !== "off") return;
    if (!batch || batch.phase === "writing" || !(goesOnAnyway(batch) || shipper.mayGoOn())) return;
    try {
      goesOn = await STEPS[batch.phase](shipper, batch);
    } catch (error) {
      if (!(error instanceof CannotTell || error instanceof SetupFailed)) throw error;
      goesOn = halt(
        shipper,
        `Batch ${batch.number} cannot go on. ${error.message.trim()} When that is mended: \`foldloop resume\`.`,
      );
    }
  }
}
