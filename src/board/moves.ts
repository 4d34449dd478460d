import { closingOf } from "./closing.ts";
import { openItems } from "./content.ts";
import type { Folder } from "./folders.ts";
import type { FileEdit, TaskRecord } from "./record.ts";
import { isIn, isUnderWay, WITH_LOOP } from "./state.ts";
import type { Task } from "./task.ts";

/** Whatever returns to 1 has no verdict until it has been through the gates again. */
export function returnToWork(record: TaskRecord, from: Folder): FileEdit {
  record.verdict = undefined;
  record.blocked = undefined;
  record.roleFailures = 0;
  return { receipt: "", ...(from !== "1-outstanding" && { move: { from, to: "1-outstanding" } }) };
}

/** Its branch has been merged, so more work needs a new one. */
export function forgetMergedWork(record: TaskRecord): void {
  Object.assign(record, {
    mergedTrees: [...(record.mergedTrees ?? []), record.verdict?.tree ?? ""],
    merged: undefined,
    branch: undefined,
    published: [],
    run: undefined,
    verdict: undefined,
  });
}

/** Takes a rename or a move by the person as the instruction that it is. */
export function followPerson(record: TaskRecord, task: Task): FileEdit | undefined {
  const { id, folder } = task;
  if (id !== record.id) {
    record.formerIds = [...new Set([...record.formerIds, record.id])].filter((former) => former !== id);
    record.id = id;
  }
  if (folder === record.folder) return undefined;
  const wasWithLoop = isIn(record, ...WITH_LOOP);
  record.folder = folder;
  record.closedAt = undefined;
  record.abandonedFor =
    isIn(task, "abandoned") && record.blocked
      ? `You abandoned it while it was blocked. ${record.blocked.reason}`
      : undefined;
  record.blocked = undefined;
  record.roleFailures = 0;
  record.isHeldBack = isIn(task, "ready") || undefined;
  if (!isIn(task, ...WITH_LOOP)) return undefined;

  const { run } = record;
  for (const [gate, { refusal, isQueued }] of Object.entries(run?.results ?? {})) {
    // A gate that could not decide says nothing of the work, and a move to 2 or 3 asks for the gate that runs there.
    if (refusal?.repairable === false || (isQueued && folder !== "1-outstanding")) delete run?.results[gate];
  }
  if (folder !== "1-outstanding") return undefined;
  if (run?.status === "queued" && wasWithLoop) run.status = "refused";
  if (record.merged) {
    forgetMergedWork(record);
  } else if (isUnderWay(run)) {
    // Fresh attempts, but work that was interrupted rather than judged is not paid for twice.
    run.earlier = run.strikes.length > 0 ? run.strikes : run.earlier;
    run.strikes = [];
    run.repairs = [];
  }
  return returnToWork(record, folder);
}

/** Whether a task must be blocked for an open question, freed since all are answered, or closed since an answer says so. */
export function sweepAmbiguity(task: Task): "block" | "free" | "close" | undefined {
  const isAsking = task.record?.blocked?.cause === "questions" && isIn(task, "blocked");
  if (task.content.items.length === 0) return isAsking ? "free" : undefined;
  if ((isAsking || isIn(task, "queued", "writing")) && closingOf(task)) return "close";
  if (openItems(task.content).length > 0) return isIn(task, ...WITH_LOOP, "ready") ? "block" : undefined;
  return isAsking ? "free" : undefined;
}

/** What the person is told of a task that is marked `manual`, until it is handed over. Their own branch may be checked. */
export function onlyByHand(task: Task): string | undefined {
  const { manual } = task.content;
  if (manual === undefined) return undefined;
  const isBeingChecked = isIn(task, ...WITH_LOOP) && task.record?.run?.status === "queued";
  if (!(isIn(task, "queued", "writing") || isBeingChecked)) return undefined;
  return `Only you can do this${manual ? `: ${manual.replace(/\.$/, "")}` : ""}. Then move it to 6-complete.`;
}

export function blockOnQuestions(record: TaskRecord, from: Folder): FileEdit {
  record.blocked = { cause: "questions", reason: "It has open questions." };
  return { move: { from, to: "7-blocked" } };
}

export function closeOnAnswer(record: TaskRecord, task: Task): FileEdit | undefined {
  const closing = closingOf(task);
  if (!closing) return undefined;
  Object.assign(record, { closedBy: closing.stamp, blocked: undefined });
  return { move: { from: task.folder, to: closing.to } };
}

export function freeFromQuestions(record: TaskRecord): FileEdit {
  // Finished work is taken up where it stood: the writer is shown the answers, and need not start again.
  const { run } = record;
  if (run && run.status !== "refused") Object.assign(run, { status: "running", mode: "write" });
  return returnToWork(record, "7-blocked");
}
