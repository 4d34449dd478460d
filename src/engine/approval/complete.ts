import type { FileEdit, TaskRecord } from "../../board/record.ts";
import type { RecordedTask } from "../../board/task.ts";
import type { Engine } from "../engine.ts";
import { update } from "../engine.ts";
import type { Delivery } from "../feature.ts";
import { policyOf } from "../feature.ts";
import { mergedReceipt } from "../receipt.ts";

/** Notes a merge, inside `update`. `stands` is false if what was merged is not the work that the verdict is for. */
export function completion(record: TaskRecord, delivery: Delivery, commit: string, stands: boolean): FileEdit {
  const { id, folder, verdict } = record;
  record.merged = commit;
  record.blocked = undefined;
  if (!stands) record.verdict = undefined;
  const next = delivery.onMerge?.(record) ?? "6-complete";
  const move = { from: folder, to: folder === "6-complete" ? folder : next };
  return { move, receipt: verdict && mergedReceipt(id, verdict, commit, stands) };
}

export function complete(engine: Engine, task: RecordedTask, commit: string, stands = true): void {
  update(engine, task.record.key, (record) => completion(record, policyOf(engine, task).delivery, commit, stands));
}
