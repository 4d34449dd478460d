import { forgetMergedWork, returnToWork } from "../board/moves.ts";
import type { FileEdit, TaskRecord } from "../board/record.ts";
import { inertBlock, inertLine } from "../board/sections.ts";
import { isIn, STOPPED } from "../board/state.ts";
import type { Pull } from "../forge/forge.ts";
import { resolveCommit } from "../system/refs.ts";
import { clip, fenced, localSecond, oneLine } from "../system/text.ts";
import type { ForgeContext } from "./context.ts";

/** An entry for `## Feedback`, in which outside text cannot become markup. */
export function feedbackEntry(text: string, details = "", room = 6000): string {
  const quoted = details.trim() && inertBlock(fenced(clip(details.trim(), room))).replace(/^/gm, "  ");
  return [`- ${localSecond(Date.now())}: ${inertLine(oneLine(text, 4000))}`, quoted].filter(Boolean).join("\n");
}

/** Sends a task back with this feedback, inside `update`. A task that waits for the person stays where it is. */
export function requestChanges(record: TaskRecord, feedback: string): FileEdit {
  if (record.merged) forgetMergedWork(record);
  if (isIn(record, ...STOPPED)) return { feedback };
  record.closedAt = undefined;
  if (record.run?.status === "queued") record.run.status = "running";
  return { ...returnToWork(record, record.folder), feedback };
}

/** The pull request's head, fetched if it is not here yet. */
export async function fetchHead(
  { engine, remote }: ForgeContext,
  key: string,
  pull: Pull,
): Promise<string | undefined> {
  return (
    (await resolveCommit(engine.repository, pull.head.commit)) ??
    (await remote.fetch(`refs/pull/${pull.number}/head`, `work/${key}/remote`))
  );
}
