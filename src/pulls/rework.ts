import { forgetMergedWork, returnToWork } from "../board/moves.ts";
import type { FileEdit, TaskRecord } from "../board/record.ts";
import { inertBlock, inertLine } from "../board/sections.ts";
import { isIn, STOPPED } from "../board/state.ts";
import type { RecordedTask } from "../board/task.ts";
import type { Pull } from "../forge/forge.ts";
import { isAncestor } from "../system/commits.ts";
import { listBranches, resolveCommit, swapBranch } from "../system/refs.ts";
import { clip, fenced, localSecond, oneLine } from "../system/text.ts";
import type { ForgeContext } from "./context.ts";

/** An entry for `## Feedback`, in which outside text is only text. */
export function feedbackEntry(text: string, details = "", room = 6000): string {
  const quoted = details.trim() && inertBlock(fenced(clip(details.trim(), room))).replace(/^/gm, "  ");
  return [`- ${localSecond(Date.now())}: ${inertLine(oneLine(text, 4000))}`, quoted].filter(Boolean).join("\n");
}

/** The record's and the file's part in asking for changes, for `update`. A task that waits for the person stays. */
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

/** Before rework begins, the branch gains what others have pushed to it, so that the writer builds on that. */
export async function catchUp(team: ForgeContext, task: RecordedTask, pull: Pull): Promise<void> {
  const { repository } = team.engine;
  const { branch: known, key } = task.record;
  if (!isIn(task, "queued") || !known || known.borrowed) return;
  const branch = (await listBranches(repository)).get(known.name);
  if (!branch || branch.checkout || branch.commit === pull.head.commit) return;
  const head = await fetchHead(team, key, pull);
  if (head && (await isAncestor(repository, branch.commit, head)))
    await swapBranch(repository, branch.name, branch.commit, head);
}
