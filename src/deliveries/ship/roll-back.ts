import { changeOf } from "../../engine/approval/merge-status.ts";
import type { Engine } from "../../engine/engine.ts";
import { SetupFailed } from "../../jobs/job.ts";
import { short } from "../../system/text.ts";
import { noteOnTarget } from "./deploy.ts";
import { deployOnce } from "./deploy-job.ts";
import { checksOf, type Releasing, releasedTasks, serviceFault, serviceOf, variablesFor } from "./live.ts";
import { Inconclusive } from "./probe-job.ts";
import { describeNextSteps, markStage } from "./release.ts";
import type { Target } from "./shipping.ts";
import { announce, batchContext, halt, type ShipContext, tell, updateShipping } from "./state.ts";

/** What became of one service, and whether that is known to be good. */
async function rollBackOne(
  engine: Engine,
  batch: Releasing,
  target: Target,
): Promise<[sentence: string, good: boolean]> {
  const { name, previous } = target;
  const { commit } = batch.release;
  const service = serviceOf(engine, target);
  if (service?.rollback === undefined) return [`${name} has no rollback, so it may still run ${short(commit)}.`, false];
  announce(engine, batch, `rolling back ${name}`);
  // A rollback that was cut off is not run again, since that might go back a second version.
  const result = await deployOnce(batchContext(engine, batch), {
    name: `${batch.id} rollback ${name}`,
    title: `rollback of ${name}`,
    service: name,
    line: service.rollback,
    commit: previous,
    variables: variablesFor(name, previous, commit),
  });
  if (result.ending === "failed")
    return [`The rollback of ${name} ${result.why}. It may still run ${short(commit)}.`, false];
  const cutOff = `The rollback of ${name} was cut off, so it may still run ${short(commit)}`;
  const done = result.ending === "done" ? `${name} was rolled back to ${short(previous)}` : cutOff;
  const fault = await serviceFault(engine, batch, service, previous, commit);
  if (fault) return [`${done}, and is still not well: ${fault}.`, false];
  const checks = checksOf(service);
  return [
    checks ? `${done}, and it passes its ${checks}.` : `${done}; it has no check that could verify that.`,
    result.ending === "done",
  ];
}

/** Rolls the services back in reverse order. One that cannot be rolled back does not stop the others. */
export async function rollBack(shipper: ShipContext, batch: Releasing): Promise<boolean> {
  const { engine } = shipper;
  const { release } = batch;
  const begun = release.targets.filter(({ state }) => state === "deploying" || state === "deployed").reverse();
  const next = begun.find(({ rolledBack }) => rolledBack === undefined);
  if (next) {
    const [rolledBack, good] = await rollBackOne(engine, batch, next).catch((error: unknown): [string, boolean] => {
      if (!(error instanceof SetupFailed || error instanceof Inconclusive)) throw error;
      return [`The rollback of ${next.name} could not be run or verified: ${error.message}`, false];
    });
    tell(engine, batch, good, rolledBack);
    return noteOnTarget(engine, next, { rolledBack });
  }
  markStage(engine, release, "merged");
  const said = [
    `${release.failure?.replace(/\.$/, "")}.`,
    ...begun.map(({ rolledBack }) => rolledBack),
    describeNextSteps(release.tasks),
  ];
  const owed = release.targets.flatMap(({ name, state }) => (state === "by-hand" ? [] : name));
  const failed = releasedTasks(engine, release.tasks).map(({ id, record }) => ({
    key: record.key,
    id,
    ...changeOf(record),
  }));
  updateShipping(engine, (shipping) => Object.assign(shipping, { failed }));
  return halt(shipper, `Batch ${batch.number} failed live. ${said.join(" ")}`, { owed });
}
