// The end of a batch that is live.

import { reasonFor } from "../../board/reason.ts";
import type { TaskRecord } from "../../board/record.ts";
import { update } from "../../engine/engine.ts";
import { mergedReceipt, receiptSection, sectionMarkdown } from "../../engine/receipt.ts";
import type { Settings } from "../../settings/schema.ts";
import { duration, localTime, short } from "../../system/text.ts";
import { describeNotLive } from "./delivery.ts";
import { checksOf, type Releasing, releasedTasks } from "./live.ts";
import { isManual } from "./services.ts";
import type { Release } from "./shipping.ts";
import { announce, endBatch, type ShipContext } from "./state.ts";

const REMEMBERED = 50;

function probeSentence({ key, verdict }: TaskRecord, { before = {} }: Release): string {
  if (!verdict?.fields?.probe) return "It has no probe, so its change was not checked in production.";
  if (before[key] === undefined) return "Its probe passes. It was not run before the deploy.";
  return before[key]
    ? "Its probe passes, but it passed before the deploy too, so it does not show the change."
    : "Its probe failed before the deploy, and passes now.";
}

/** What is known of one task in production, and what is not. */
function liveSentences({ ship }: Settings, record: TaskRecord, release: Release): string[] {
  const services = ship.services.filter(({ name }) => record.rollout?.services.includes(name));
  const deployed = services.map((service) => {
    const how = isManual(service)
      ? "was deployed by you"
      : record.rollout?.isDeployed
        ? "was deployed earlier"
        : `was deployed from ${short(release.commit)}`;
    const checks = checksOf(service);
    return `${service.name} ${how}${checks ? `, and passes its ${checks}` : "; it has no check of its own"}.`;
  });
  return [
    ...(deployed.length > 0 ? deployed : ["It touches no service, so nothing was deployed for it."]),
    ...(record.rollout?.isAltered ? ["Part of its change was edited or undone on the base before the deploy."] : []),
    probeSentence(record, release),
    ...(release.soakUntil && ship.soak ? [`The same held after a soak of ${duration(ship.soak)}.`] : []),
  ];
}

function liveReceipt({ id, verdict }: TaskRecord, merged: string, seen: readonly string[]): string {
  const opening = verdict
    ? mergedReceipt(id, verdict, merged, true)
    : `**Unverified.** It was merged in \`${short(merged)}\` without a standing verdict.`;
  return `${opening}\n\n${sectionMarkdown(receiptSection("What production showed:", seen))}`;
}

export async function close({ engine }: ShipContext, batch: Releasing): Promise<boolean> {
  const { release } = batch;
  const { commit, targets } = release;
  for (const { id, record: known } of releasedTasks(engine, release.tasks)) {
    const { task } = update(engine, known.key, (record) => {
      const { rollout, merged = commit } = record;
      if (rollout?.byHand.length) return void Object.assign(rollout, { stage: "merged", isDeployed: true });
      record.live = { commit, sentences: liveSentences(engine.settings, record, release) };
      const receipt = liveReceipt(record, merged, [...record.live.sentences, `Checked at ${localTime(Date.now())}.`]);
      return { receipt, move: { from: record.folder, to: "6-complete" } };
    });
    if (task?.folder === "5-in-review")
      engine.emit({ type: "attention", task: id, message: `${reasonFor(task, {})} ${describeNotLive(task.record)}` });
    else if (!task?.record.verdict?.fields?.probe)
      announce(engine, batch, `${id} has no probe, so its change was not checked in production`);
  }
  const left = releasedTasks(engine, release.tasks).map(({ id }) => id);
  return endBatch(engine, (shipping) => {
    const deployed = targets.flatMap(({ name, state }) => (state === "deployed" ? name : []));
    for (const name of deployed) shipping.live[name] = commit;
    Object.assign(shipping, { owed: [], failed: undefined });
    const done = release.tasks.flatMap(({ id }) => (left.includes(id) ? [] : id));
    shipping.done = [...shipping.done, ...done].slice(-REMEMBERED);
  });
}
