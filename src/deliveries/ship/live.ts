// What production shows.

import type { RecordedTask } from "../../board/task.ts";
import { currentTask } from "../../board/update.ts";
import type { Engine } from "../../engine/engine.ts";
import type { Environment } from "../../system/process.ts";
import { serviceUrls } from "./probe.ts";
import { healthFault, mountFault, probeFault } from "./probe-job.ts";
import type { Service } from "./settings.ts";
import type { Batch, Member, Release, Target } from "./shipping.ts";
import { batchContext } from "./state.ts";

/** A batch that has got as far as its release. */
export type Releasing = Batch & { release: Release };

export function serviceOf({ settings }: Engine, { name }: Pick<Target, "name">): Service | undefined {
  return settings.ship.services.find((service) => service.name === name);
}

/** `commit` is the one that should be live after the command, and `previous` the one that it replaces. */
export function variablesFor(service: string, commit: string, previous: string): Environment {
  return { FOLDLOOP_SERVICE: service, FOLDLOOP_COMMIT: commit, FOLDLOOP_PREVIOUS: previous };
}

export async function serviceHealth(
  engine: Engine,
  batch: Batch,
  { name, health }: Service,
): Promise<string | undefined> {
  const fault = health && (await healthFault(batchContext(engine, batch), health));
  return fault && `The health check of ${name} (${health}) ${fault}`;
}

export async function serviceProbe(
  engine: Engine,
  batch: Batch,
  { name, probe }: Service,
  commit: string,
  previous: string,
): Promise<string | undefined> {
  if (probe === undefined) return undefined;
  const job = { title: `probe of ${name}`, line: probe, commit, variables: variablesFor(name, commit, previous) };
  const fault = await probeFault(batchContext(engine, batch), job);
  return fault && `The probe of ${name} ${fault}`;
}

/** Why a service is not well with this commit: by its health, its probe, or its page in a browser. */
export async function serviceFault(
  engine: Engine,
  batch: Batch,
  service: Service,
  commit: string,
  previous: string,
): Promise<string | undefined> {
  const { name, mount } = service;
  const fault =
    (await serviceHealth(engine, batch, service)) ?? (await serviceProbe(engine, batch, service, commit, previous));
  if (fault || !mount) return fault;
  const unmounted = await mountFault(batchContext(engine, batch), mount.url, mount.selector);
  return unmounted && `The page of ${name} (${mount.url}) ${unmounted}`;
}

/** Names the checks that a service has, as in "health check and probe". */
export function checksOf({ health, probe, mount }: Service): string {
  const names = [health && "health check", probe !== undefined && "probe", mount && "mount check"].filter(
    (name) => typeof name === "string",
  );
  return new Intl.ListFormat("en-GB").format(names);
}

/** The release's tasks, except those that the person has taken back since. */
export function releasedTasks({ place }: Engine, tasks: readonly Member[]): RecordedTask[] {
  return tasks
    .flatMap(({ key }) => currentTask(place, key) ?? [])
    .filter(({ folder, record }) => folder === "5-in-review" && record.merged);
}

/** The tasks whose probe can pass with this release: none of their services waits for the person. */
export function probedTasks(engine: Engine, { tasks }: Release): RecordedTask[] {
  return releasedTasks(engine, tasks).filter(
    ({ record }) => record.verdict?.fields?.probe && record.rollout?.byHand.length === 0,
  );
}

export async function taskFault(
  engine: Engine,
  batch: Releasing,
  { id, record }: RecordedTask,
): Promise<string | undefined> {
  const { commit } = batch.release;
  const variables = { ...serviceUrls(engine.settings.ship.services), FOLDLOOP_COMMIT: commit };
  const job = {
    title: `probe of ${id}`,
    line: record.verdict?.fields?.probe ?? "",
    commit,
    variables,
    isAgentWritten: true,
  };
  const fault = await probeFault(batchContext(engine, batch), job);
  return fault && `The probe of ${id} ${fault}`;
}
