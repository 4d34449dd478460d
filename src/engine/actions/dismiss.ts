import type { Task } from "../../board/task.ts";
import { plural } from "../../system/text.ts";
import { type Engine, update } from "../engine.ts";

/** Takes a task's remarks out of the digest. One that has come in since `task` was read stays. */
export function dismissRemarks(engine: Engine, { id, record }: Task): string {
  const seen = record?.remarks ?? [];
  if (!record || seen.length === 0) return `${id} has no remarks.`;
  update(engine, record.key, (stored) => {
    stored.remarks = stored.remarks?.filter(
      (remark) => !seen.some(({ id, text }) => id === remark.id && text === remark.text),
    );
  });
  return `Dismissed ${plural(seen.length, "remark")} on ${id}.`;
}
