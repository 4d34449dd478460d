import { type Engine, update } from "../../engine/engine.ts";
import type { Stores } from "../../engine/feature.ts";
import { nudge } from "../../engine/scheduler/sleep.ts";
import type { View } from "../../engine/status/view.ts";
import { isAncestor } from "../../system/commits.ts";
import { ExpectedError } from "../../system/errors.ts";
import { resolveCommit } from "../../system/refs.ts";
import { mergedTasks } from "./next-batch.ts";
import { awaitsManualDeploy, ids, shippingOf } from "./shipping.ts";
import { updateShipping } from "./state.ts";

/** Records that the person has deployed a manual service, or one whose deploy was cut off. It is still verified. */
export async function confirmDeployed(engine: Engine, view: View, service: string, from?: string): Promise<string> {
  const commit = from && (await resolveCommit(engine.repository, from));
  if (from && !commit)
    throw new ExpectedError(`There is no commit "${from}".`, "`foldloop status` names the one to deploy.");
  const waiting = mergedTasks(view).filter(({ record }) => awaitsManualDeploy(record.rollout));
  const tasks: typeof waiting = [];
  for (const task of waiting.filter(({ record }) => record.rollout?.byHand.some(({ name }) => name === service))) {
    // More may have been merged while the person was deploying.
    if (!commit || (await isAncestor(engine.repository, task.record.merged ?? "", commit))) tasks.push(task);
  }
  const cutOff = shippingOf(engine).halt?.service;
  if (tasks.length === 0 && cutOff !== service) {
    const names = new Set(
      [cutOff ?? [], ...waiting.map(({ record }) => record.rollout?.byHand.map(({ name }) => name) ?? [])].flat(),
    );
    const next =
      names.size > 0
        ? `These wait for you: ${[...names].join(", ")}.`
        : "`foldloop status` shows where shipping stands.";
    throw new ExpectedError(`Nothing waits for a deploy of "${service}".`, next);
  }
  for (const { record } of tasks) {
    update(engine, record.key, ({ rollout }) => {
      if (rollout) rollout.byHand = rollout.byHand.filter(({ name }) => name !== service);
    });
  }
  if (cutOff === service) {
    updateShipping(engine, (shipping) => {
      Object.assign(shipping.batch?.release?.targets.find(({ name }) => name === service) ?? {}, { state: "deployed" });
      shipping.halt = undefined;
    });
  }
  nudge(engine.repository);
  const named = tasks.length > 0 ? ` for ${ids(tasks)}` : "";
  return `Noted: ${service} is deployed${named}. The loop verifies that live before it closes a task.`;
}

/** A `resume` that ends a pause leaves the halt in place, or it would deploy what has failed. */
export function resumeShipping(stores: Stores, wasPaused: boolean): string | undefined {
  const { halt } = shippingOf(stores);
  if (!halt) return undefined;
  if (wasPaused) return `Shipping stays halted until you resume again. ${halt.reason}`;
  updateShipping(stores, (shipping) => {
    const { batch } = shipping;
    shipping.halt = undefined;
    Object.assign(batch?.release?.targets.find(({ name }) => name === halt.service) ?? {}, { state: "due" });
    // The cause of the halt may have been fixed on the base, so the batch takes the base in again.
    if (batch?.phase === "verifying") batch.phase = batch.pull ? "ci" : "combining";
  });
  nudge(stores.repository);
  return "Shipping goes on. What is merged and not live is verified and deployed with the next batch.";
}
