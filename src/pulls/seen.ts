import type { FileEdit, TaskRecord } from "../board/record.ts";
import type { Comment } from "../forge/forge.ts";
import { hash } from "../system/text.ts";

/** An edit keeps the id, and reviews have no time of edit, so the words are part of the name. */
export function seenAs({ id, body }: Comment): string {
  return `${id}@${hash(body.replace(/\s+/g, " ").trim()).slice(0, 8)}`;
}

export function markSeen(record: TaskRecord, comment: Comment): FileEdit {
  record.seen = [...(record.seen ?? []).filter((seen) => !seen.startsWith(`${comment.id}@`)), seenAs(comment)];
  record.remarks = record.remarks?.filter(({ id }) => id !== comment.id);
  return { seen: record.seen };
}
