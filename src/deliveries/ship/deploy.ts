// The phases `deploying`, `live-verifying` and `soaking`.

import { setTimeout as sleep } from "node:timers/promises";
import type { Engine } from "../../engine/engine.ts";
import { localTime, shellWord, short } from "../../system/text.ts";
import { deployOnce } from "./deploy-job.ts";
import {
  checksOf,
  probedTasks,
  type Releasing,
  serviceFault,
  serviceHealth,
  serviceOf,
  serviceProbe,
  taskFault,
  variablesFor,
} from "./live.ts";
import { markStage } from "./release.ts";
import type { Service } from "./settings.ts";
import type { Phase, Release, Target } from "./shipping.ts";
import { announce, batchContext, enter, halt, type ShipContext, tell, updateBatch, waitFor } from "./state.ts";

export function noteOnTarget(engine: Engine, { name }: Target, change: Partial<Target>): true {
  return updateBatch(engine, ({ release }) =>
    Object.assign(release?.targets.find((target) => target.name === name) ?? {}, change),
  );
}

function noteOnRelease(engine: Engine, { release }: Releasing, phase: Phase, change: Partial<Release>): true {
  return updateBatch(engine, (batch) =>
    Object.assign(batch, { phase, waiting: undefined, release: { ...release, ...batch.release, ...change } }),
  );
}

function fail(engine: Engine, batch: Releasing, failure: string): true {
  tell(engine, batch, false, failure);
  return noteOnRelease(engine, batch, "rolling-back", { failure });
}

/** Whether a deploy that was cut off took effect. A check that passed with the old commit too cannot say. */
async function hasTakenEffect(
  engine: Engine,
  batch: Releasing,
  target: Target,
  service: Service,
): Promise<boolean | undefined> {
  const { commit, before = {}, targets } = batch.release;
  const stateOf = (name: string): Target["state"] | undefined => targets.find((one) => one.name === name)?.state;
  const indicators = probedTasks(engine, batch.release).filter(({ record: { key, rollout } }) => {
    const others = rollout?.services.filter((name) => name !== target.name) ?? [];
    return (
      before[key] === false &&
      rollout?.services.includes(target.name) &&
      others.every((name) => stateOf(name) !== "due")
    );
  });
  const isHealthy = !(await serviceProbe(engine, batch, service, commit, target.previous));
  const passes: boolean[] = [];
  for (const task of indicators) passes.push(!(await taskFault(engine, batch, task)));
  // The probe of a task that also touches an earlier service may pass because of that service alone.
  if (indicators.some(({ record }, index) => passes[index] && record.rollout?.services.length === 1)) return true;
  if (!isHealthy || passes.includes(false)) return false;
  return (await serviceProbe(engine, batch, service, target.previous, commit)) ? true : undefined;
}

async function resolveCutOff(
  shipper: ShipContext,
  batch: Releasing,
  target: Target,
  service: Service,
): Promise<boolean> {
  const { engine } = shipper;
  const { name, previous } = target;
  const { commit } = batch.release;
  announce(engine, batch, `the deploy of ${name} was cut off, so probing first`);
  // The old version was up, so a service that is down has the new version, or half of it.
  const down = await serviceFault(engine, batch, { ...service, probe: undefined }, commit, previous);
  if (down) return fail(engine, batch, `The deploy of ${name} was cut off. ${down}`);
  const hasRun = await hasTakenEffect(engine, batch, target, service);
  if (hasRun === false && target.tries > 1) return fail(engine, batch, `The deploy of ${name} was cut off twice`);
  if (hasRun !== undefined) {
    const finding = hasRun ? "show it live" : "do not show it live, so it runs again";
    tell(engine, batch, hasRun, `the deploy of ${name} was cut off, and the probes ${finding}`);
    return noteOnTarget(engine, target, { state: hasRun ? "deployed" : "due" });
  }
  const choice = `If ${short(commit)} is live there: \`foldloop deployed ${shellWord(name)}\`. To deploy it again: \`foldloop resume\`.`;
  return halt(shipper, `The deploy of ${name} was cut off, and no probe can tell whether it took effect. ${choice}`, {
    service: name,
  });
}

async function deployOne(shipper: ShipContext, batch: Releasing, target: Target): Promise<boolean> {
  const { engine } = shipper;
  const { commit, targets } = batch.release;
  const { name, previous, tries } = target;
  const service = serviceOf(engine, target);
  if (service?.deploy === undefined)
    return halt(shipper, `The settings no longer say how to deploy ${name}. Put that back, then: \`foldloop resume\`.`);
  if (target.state === "due") {
    // A later service may count on an earlier one.
    const earlier = targets.slice(0, targets.indexOf(target)).findLast(({ state }) => state === "deployed");
    const needed = earlier && serviceOf(engine, earlier);
    const fault = needed && (await serviceHealth(engine, batch, needed));
    return fault ? fail(engine, batch, fault) : noteOnTarget(engine, target, { state: "deploying", tries: tries + 1 });
  }
  announce(engine, batch, `deploying ${name}`);
  const result = await deployOnce(batchContext(engine, batch), {
    name: `${batch.id} deploy ${tries} ${name}`,
    title: `deploy of ${name}`,
    service: name,
    line: service.deploy,
    commit,
    variables: variablesFor(name, commit, previous),
  });
  if (result.ending === "failed") return fail(engine, batch, `The deploy of ${name} ${result.why}`);
  if (result.ending === "unknown") return resolveCutOff(shipper, batch, target, service);
  tell(engine, batch, true, `deployed ${name} from ${short(commit)}`);
  return noteOnTarget(engine, target, { state: "deployed" });
}

export async function deploy(shipper: ShipContext, batch: Releasing): Promise<boolean> {
  const { engine } = shipper;
  const { release } = batch;
  const next = release.targets.find(({ state }) => state === "due" || state === "deploying");
  if (!next) return enter(engine, "live-verifying");
  markStage(engine, release, "deploying");
  if (release.before) return deployOne(shipper, batch, next);
  // As with a test, a probe shows the change only if it fails without it.
  const before: Record<string, boolean> = {};
  for (const task of probedTasks(engine, release).filter(({ record }) => !record.rollout?.isDeployed)) {
    announce(engine, batch, "running the tasks' probes before the deploy");
    before[task.record.key] = !(await taskFault(engine, batch, task));
  }
  return noteOnRelease(engine, batch, "deploying", { before });
}

async function liveFault(engine: Engine, batch: Releasing): Promise<string | undefined> {
  const { commit, targets } = batch.release;
  for (const target of targets) {
    const service = serviceOf(engine, target);
    const fault = service && (await serviceFault(engine, batch, service, target.commit ?? commit, target.previous));
    if (fault) return fault;
    if (service && checksOf(service)) tell(engine, batch, true, `${target.name} passes its ${checksOf(service)}`);
  }
  for (const task of probedTasks(engine, batch.release)) {
    const fault = await taskFault(engine, batch, task);
    if (fault) return fault;
    tell(engine, batch, true, `the probe of ${task.id} passes`);
  }
  return undefined;
}

export async function verifyLive({ engine }: ShipContext, batch: Releasing): Promise<boolean> {
  const { soak } = engine.settings.ship;
  markStage(engine, batch.release, "live-verifying");
  announce(engine, batch, "verifying live");
  const fault = await liveFault(engine, batch);
  if (fault) return fail(engine, batch, fault);
  return soak === undefined
    ? enter(engine, "closing")
    : noteOnRelease(engine, batch, "soaking", { soakUntil: Date.now() + soak });
}

/** A wait as short as this is not worth leaving for another tick. */
const BRIEF_MS = 10_000;

export async function soak(shipper: ShipContext, batch: Releasing): Promise<boolean> {
  const { engine } = shipper;
  const { soakUntil = 0 } = batch.release;
  if (soakUntil - Date.now() > BRIEF_MS)
    return waitFor(shipper, batch, `The live checks run again at ${localTime(soakUntil)}.`);
  announce(engine, batch, "verifying live again, after the soak");
  await sleep(Math.max(0, soakUntil - Date.now()));
  const fault = await liveFault(engine, batch);
  return fault ? fail(engine, batch, `After the soak: ${fault}`) : enter(engine, "closing");
}
