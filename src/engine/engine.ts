import path from "node:path";
import type { BoardPlace } from "../board/board.ts";
import { isInLoopsCourt } from "../board/folders.ts";
import { reasonFor } from "../board/reason.ts";
import { isVisionTask, type RecordedTask, titleOf } from "../board/task.ts";
import { type Decide, type Updated, updateTask } from "../board/update.ts";
import type { JobContext } from "../jobs/job.ts";
import type { Settings } from "../settings/schema.ts";
import { EXIT, ExpectedError } from "../system/errors.ts";
import type { Emit } from "../system/events.ts";
import type { Repository } from "../system/repository.ts";
import { renewBudget } from "./calls/call-budget.ts";

/** An agent that cannot be called now. */
export interface AgentCooldown {
  trouble: ExpectedError;
  until: number;
  /** Refusals in a row, which lengthen the wait. */
  count: number;
  since: number;
}

/** What every stage works with. */
export interface Engine {
  repository: Repository;
  settings: Settings;
  place: BoardPlace;
  emit: Emit;
  /** Ends the running job at once. */
  signal: AbortSignal;
  /** By agent. It lasts as long as the process; a known reset time is in the checkpoint too. */
  cooldowns: Map<string, AgentCooldown>;
}

/** Trouble that ends by itself. */
export class RetryLater extends ExpectedError {
  constructor(
    cause: string,
    next: string,
    readonly until: number,
    readonly isUsageLimit = false,
  ) {
    super(cause, next, EXIT.later);
  }
}

/** Trouble that a second try could only repeat, perhaps at a price. */
export class FatalError extends ExpectedError {}

export function logDirOf({ stateDir }: Repository, key: string): string {
  return path.join(stateDir, "logs", key);
}

export function jobContext({ repository, settings, emit, signal }: Engine, task: RecordedTask): JobContext {
  const logDir = logDirOf(repository, task.record.key);
  return { repository, settings, emit, signal, task: task.id, logDir, mayStartProject: isVisionTask(task) };
}

/** `updateTask`, with a word to the listeners if the task moved. */
export function update({ place, emit }: Pick<Engine, "place" | "emit">, key: string, decide?: Decide): Updated {
  const updated = updateTask(place, key, (record, now) => {
    const change = decide?.(record, now) ?? undefined;
    if (change?.move && !isInLoopsCourt(change.move.to)) renewBudget(record);
    return change;
  });
  const { task, from } = updated;
  if (task && from) {
    const reason = reasonFor(task, { ruling: task.record.ruling }) ?? "";
    const verdict = task.folder === "4-ready" ? task.record.ruling?.verdict : undefined;
    const landsByItself = (verdict && isVisionTask(task)) || undefined;
    emit({ type: "moved", task: task.id, title: titleOf(task), from, to: task.folder, reason, verdict, landsByItself });
  }
  return updated;
}
