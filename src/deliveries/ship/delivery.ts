import type { Folder } from "../../board/folders.ts";
import { isDelivered } from "../../board/pulls.ts";
import type { TaskRecord } from "../../board/record.ts";
import { isIn } from "../../board/state.ts";
import type { Task } from "../../board/task.ts";
import type { Delivery } from "../../engine/feature.ts";
import { heldFromMerging } from "../../engine/status/report.ts";
import type { View } from "../../engine/status/view.ts";
import { shellWord, short } from "../../system/text.ts";
import { awaitsManualDeploy, isInBatch } from "./shipping.ts";

/** In ship mode, work is done only once it is live. */
export function awaitRelease(record: TaskRecord): Folder {
  record.shipsAlone = record.ejections = undefined;
  return "5-in-review";
}

export function describeNotLive({ merged = "", rollout }: TaskRecord): string {
  const steps = (awaitsManualDeploy(rollout) ? (rollout?.byHand ?? []) : []).map(
    ({ name, instructions }) =>
      `Only you can deploy ${name}${instructions && `: ${instructions.replace(/\.$/, "")}`}. Then: \`foldloop deployed ${shellWord(name)} ${short(merged)}\`.`,
  );
  return ["It is not verified live yet.", ...steps].join(" ");
}

/** What only the person can do for a task in 5, as shipping stands. */
function stalledOn(view: View, task: Task): string | undefined {
  const { batch, halt } = view.checkpoint.ship ?? {};
  const isMember = isInBatch(view, task);
  if (halt && (isMember || (task.record?.merged && !awaitsManualDeploy(task.record.rollout))))
    return "Shipping is halted.";
  return isMember && batch?.waiting?.isForPerson ? `Batch ${batch.number} waits for you.` : undefined;
}

export const shipDelivery: Delivery = {
  name: "ship",
  async approve(engine, { task }, view) {
    if (isIn(task, "approved") && isDelivered(task.record))
      return `${task.id} is in review already: ${task.record.pulls?.at(-1)?.url}`;
    (await import("../../engine/actions/task.ts")).changeByHand(engine, task, "5-in-review");
    return `Approved ${task.id}. ${heldFromMerging(view, task) ?? "The loop ships it with the next batch."}`;
  },
  describe: () => "The loop will ship it.",
  court(view, task) {
    const { record } = task;
    const stalled = stalledOn(view, task);
    const reason = [record?.merged && describeNotLive(record), stalled].filter(Boolean).join(" ");
    return { court: stalled || (record?.merged && awaitsManualDeploy(record.rollout)) ? "person" : "loop", reason };
  },
  hasStarted: isInBatch,
  onMerge: awaitRelease,
};
