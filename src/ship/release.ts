// From a merge to the plan of what is deployed.
import { approvalOf } from "../board/pulls.ts";
import type { TaskRecord } from "../board/record.ts";
import { type Batch, type Release, type Rollout, type Target, waitsForHand } from "../board/shipping.ts";
import type { RecordedTask } from "../board/task.ts";
import { CannotTell } from "../jobs/probes.ts";
import type { Service } from "../settings/schema.ts";
import { completion } from "../stages/approve.ts";
import { fetchBase } from "../stages/base.ts";
import { stuck } from "../stages/block.ts";
import { type Engine, update } from "../stages/engine.ts";
import { isAncestor, transplant, treeOf } from "../system/commits.ts";
import { keepCommit, resolveCommit } from "../system/refs.ts";
import type { Repository } from "../system/repository.ts";
import { short } from "../system/text.ts";
import { noteOnMembers } from "./pull.ts";
import { changedFiles, isManual, touchedServices } from "./services.ts";
import { endBatch, enter, halt, type Step, shippingOf, updateShipping, waitFor } from "./state.ts";
import { verifyCandidate } from "./verify.ts";

export function markStage(engine: Engine, { tasks }: Pick<Release, "tasks">, stage: Rollout["stage"]): void {
  for (const { key } of tasks) update(engine, key, ({ rollout }) => void Object.assign(rollout ?? {}, { stage }));
}

export function describeWayOn(tasks: readonly { id: string }[]): string {
  const left = `Merged but not live: ${tasks.map(({ id }) => id).join(", ")}.`;
  return `${left} Mend or revert that on the base, or have a task reworked with \`foldloop reject\`. Nothing more is deployed until \`foldloop resume\`.`;
}

/** A member that has been sent back or set aside meanwhile stays where it is. */
function fileMembers(engine: Engine, batch: Batch, commit: string): void {
  if (batch.pull) noteOnMembers(engine, batch, batch.pull, { state: "merged", endedAt: Date.now() });
  for (const { key, approval } of batch.members) {
    update(engine, key, (record) => {
      if (record.merged || !record.ruling || approvalOf(record.ruling) !== approval) return undefined;
      const change = completion(engine.settings, record, commit, true);
      return /^[457]/.test(record.folder) ? change : { ...change, move: undefined };
    });
  }
}

/** A task's own change. Where it has no verdict, the base's commit that holds it must stand in. */
export function changeOf({ ruling, merged = "", branch }: TaskRecord): { base: string; commit: string } {
  return ruling ?? { base: branch?.base || `${merged}^`, commit: merged };
}

async function isReverted(repository: Repository, record: TaskRecord, commit: string): Promise<boolean> {
  if (
    !(await resolveCommit(repository, record.merged ?? "")) ||
    !(await isAncestor(repository, record.merged ?? "", commit))
  )
    return true;
  const change = changeOf(record);
  // After a later mend it conflicts, and its probe has the last word.
  const { tree, conflicts } = await transplant(repository, change.base, change.commit, commit);
  return conflicts.length === 0 && tree !== (await treeOf(repository, commit));
}

/** Stores which services a task touches. Undefined: it has left the release. */
async function planRollout(engine: Engine, { record }: RecordedTask, commit: string): Promise<Rollout | undefined> {
  const { repository, settings } = engine;
  if (record.merged !== commit && (await isReverted(repository, record, commit))) {
    const why = `It was merged, but the base no longer holds it as of ${short(commit)}, so it is not live. Move it to 1-outstanding to have it written again.`;
    return void update(engine, record.key, (stored) => stuck(stored, why));
  }
  const change = changeOf(record);
  const touched = touchedServices(settings.ship.services, await changedFiles(repository, change.base, change.commit));
  const byHand = touched.filter(isManual).map(({ name, manual, deploy }) => ({
    name,
    instructions: typeof manual === "string" ? manual : deploy ? `run \`${deploy}\`` : "",
  }));
  const rollout: Rollout = { stage: "merged", services: touched.map(({ name }) => name), byHand };
  return update(engine, record.key, (stored) => {
    stored.rollout = stored.rollout?.isDeployed ? stored.rollout : rollout;
  }).task?.record.rollout;
}

/** Which services to deploy, and which only to check because the person has deployed them. */
export function targetsFor(
  services: readonly Service[],
  rollouts: readonly Rollout[],
  more: readonly string[],
): Pick<Target, "name" | "state">[] {
  const due = new Set([...more, ...rollouts.flatMap((one) => (one.isDeployed ? [] : one.services))]);
  const confirmed = new Set(rollouts.flatMap((one) => (one.isDeployed ? one.services : [])));
  return services.flatMap((service): Pick<Target, "name" | "state">[] => {
    const { name } = service;
    if (due.has(name) && !isManual(service)) return [{ name, state: "due" }];
    return confirmed.has(name) ? [{ name, state: "by-hand" }] : [];
  });
}

/** Where the earliest of these tasks' changes began. */
async function earliestBase(repository: Repository, tasks: readonly RecordedTask[], commit: string): Promise<string> {
  let earliest = commit;
  for (const { record } of tasks) {
    const isOwnMerge = record.pulls?.at(-1)?.state === "merged";
    const base = await resolveCommit(repository, isOwnMerge ? `${record.merged}^` : changeOf(record).base);
    if (base && (await isAncestor(repository, base, earliest))) earliest = base;
  }
  return earliest;
}

/** The phase `merged`. A batch with no members releases the base's head, for tasks that were merged earlier. */
export const planRelease: Step = async (shipper, batch) => {
  const { engine } = shipper;
  const { repository, settings } = engine;
  const base = await fetchBase(engine);
  const commit = batch.merged ?? base.commit;
  if (!(await resolveCommit(repository, commit)))
    return waitFor(shipper, batch, `The remote's ${base.name} does not have ${short(commit)} yet.`, true);
  await keepCommit(repository, "ship/merged", commit);
  if (batch.merged) fileMembers(engine, batch, commit);

  const planned: [RecordedTask, Rollout][] = [];
  for (const task of (await shipper.survey()).merged) {
    const { merged = "", rollout: known } = task.record;
    const isLater =
      merged !== commit && (await resolveCommit(repository, merged)) && (await isAncestor(repository, commit, merged));
    const rollout = isLater || waitsForHand(known) ? undefined : await planRollout(engine, task, commit);
    if (rollout) planned.push([task, rollout]);
  }
  const tasks = planned.map(([{ id, record }]) => ({ key: record.key, id }));
  const { candidate } = batch;
  const own = candidate
    ? touchedServices(settings.ship.services, await changedFiles(repository, candidate.base, candidate.commit))
    : [];
  const { live, owed } = shippingOf(engine);
  const wanted = targetsFor(
    settings.ship.services,
    planned.map(([, rollout]) => rollout),
    [...owed, ...own.map(({ name }) => name)],
  );
  if (tasks.length + wanted.length === 0) return endBatch(engine);

  const parent = (batch.merged && (await resolveCommit(repository, `${commit}^`))) || commit;
  const before = await earliestBase(
    repository,
    planned.map(([task]) => task),
    parent,
  );
  const targets = wanted.map((target) => ({ ...target, previous: live[target.name] ?? before, tries: 0 }));
  const due = targets.filter(({ state }) => state === "due");
  // The base can move between the last look and the merge, and people merge by hand.
  if (due.length > 0 && (await treeOf(repository, commit)) !== batch.verified?.tree) {
    const fault = await verifyCandidate(engine, batch, { commit, base: batch.merged ? parent : before }).then(
      ({ refusal }) => refusal && `${refusal.summary}.`,
      (error: unknown) => (error instanceof CannotTell ? error.message : Promise.reject(error)),
    );
    const why = `${short(commit)} was not verified before its merge and does not pass now, so nothing was deployed.`;
    if (fault) return halt(shipper, `${why} ${fault} ${describeWayOn(tasks)}`, { owed: due.map(({ name }) => name) });
  }
  updateShipping(engine, (shipping) => {
    for (const { name, previous } of due) shipping.live[name] = previous;
  });
  return enter(engine, "deploying", { release: { commit, tasks, targets } });
};
