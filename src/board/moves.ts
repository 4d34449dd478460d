import { openItems } from "./content.ts";
import { type Folder, isInLoopsCourt } from "./folders.ts";
import type { FileEdit, TaskRecord } from "./record.ts";
import { isInFlight, type Task } from "./task.ts";

/** Whatever returns to 1 has no verdict until it has been through the gates again. */
export function returnToWork(record: TaskRecord, from: Folder): FileEdit {
  record.ruling = undefined;
  record.blocked = undefined;
  record.stumbles = 0;
  return { receipt: "", ...(from !== "1-outstanding" && { move: { from, to: "1-outstanding" } }) };
}

/** Its branch has been merged, so more work needs a new one. */
export function forgetMergedWork(record: TaskRecord): void {
  Object.assign(record, {
    mergedTrees: [...(record.mergedTrees ?? []), record.ruling?.tree ?? ""],
    merged: undefined,
    branch: undefined,
    published: [],
    progress: undefined,
    ruling: undefined,
    rollout: undefined,
    live: undefined,
  });
}

/** Takes a rename or a move by the person as the instruction that it is. */
export function followPerson(record: TaskRecord, { id, folder }: Task): FileEdit | undefined {
  if (id !== record.id) {
    record.formerIds = [...new Set([...record.formerIds, record.id])].filter((former) => former !== id);
    record.id = id;
  }
  if (folder === record.folder) return undefined;
  const from = record.folder;
  record.folder = folder;
  record.closedAt = undefined;
  record.blocked = undefined;
  record.stumbles = 0;
  record.isHeldBack = folder === "4-ready" || undefined;
  if (!isInLoopsCourt(folder)) return undefined;

  const { progress } = record;
  // Runs that could not be compared say nothing of the work, and the person has had the chance to mend that.
  if (progress?.measured?.refusal?.repairable === false) progress.measured = undefined;
  // A move to 2 or 3 asks for the UI check afresh.
  if (progress && (folder !== "1-outstanding" || progress.checked?.refusal?.repairable === false))
    progress.checked = undefined;
  if (folder !== "1-outstanding") return undefined;
  if (progress?.branched && isInLoopsCourt(from)) progress.outcome ??= "refused";
  if (record.merged) {
    forgetMergedWork(record);
  } else if (progress && !progress.outcome) {
    // Fresh attempts, but work that was interrupted rather than judged is not paid for twice.
    progress.earlier = progress.strikes.length > 0 ? progress.strikes : progress.earlier;
    progress.strikes = [];
    progress.repairs = 0;
  }
  return returnToWork(record, folder);
}

/** Where the ambiguity sweep sends a task, if anywhere. */
export function sweepAmbiguity({ folder, content, record }: Task): "block" | "free" | undefined {
  const isOpen = openItems(content).length > 0;
  if (isOpen) return isInLoopsCourt(folder) || folder === "4-ready" ? "block" : undefined;
  return folder === "7-blocked" && record?.blocked?.cause === "questions" ? "free" : undefined;
}

/** What the person is told of a task that is marked `manual`, until it is handed over. Their own branch may be checked. */
export function onlyByHand(task: Task): string | undefined {
  const { folder, content, record } = task;
  const { manual } = content;
  const isBeingChecked = isInLoopsCourt(folder) && isInFlight(task) && record?.progress?.branched;
  if (manual === undefined || (folder !== "1-outstanding" && !isBeingChecked)) return undefined;
  return `Only you can do this${manual ? `: ${manual.replace(/\.$/, "")}` : ""}. Then move it to 6-complete.`;
}

export function blockOnQuestions(record: TaskRecord, from: Folder): FileEdit {
  record.blocked = { cause: "questions", reason: "It has open questions." };
  return { move: { from, to: "7-blocked" } };
}

export function freeFromQuestions(record: TaskRecord): FileEdit {
  // Finished work is taken up where it stood: the writer is shown the answers, and need not start again.
  const { progress } = record;
  if (progress && progress.outcome !== "refused") Object.assign(progress, { outcome: undefined, mode: "write" });
  return returnToWork(record, "7-blocked");
}
