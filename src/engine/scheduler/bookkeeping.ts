import fs from "node:fs";
import path from "node:path";
import type { Listing } from "../../board/listing.ts";
import { hasCompleted } from "../../board/parts.ts";
import { reasonFor } from "../../board/reason.ts";
import { CLOSED, HANDED_OVER, isIn, isUnderWay, stageOf, WITH_LOOP } from "../../board/state.ts";
import type { Task } from "../../board/task.ts";
import { snapshotBoard } from "../../memory/history/snapshot.ts";
import { recordTick } from "../../memory/state.ts";
import { asExpectedError, EXIT } from "../../system/errors.ts";
import { writeAtomic } from "../../system/files.ts";
import { hash, short } from "../../system/text.ts";
import { updateCheckpoint } from "../checkpoint.ts";
import { type Engine, update } from "../engine.ts";
import { askFeatures } from "../feature.ts";
import { type Digest, statusMarkdown } from "../status/digest.ts";
import type { TaskOrder } from "../status/order.ts";
import { courtOf, type TaskReport } from "../status/report.ts";
import { standingOf, type View } from "../status/view.ts";

export function writeStatus({ place }: Engine, digest: Digest, now: number): void {
  writeAtomic(path.join(place.dir, "STATUS.md"), statusMarkdown(digest, now));
}

/** For bookkeeping, whose failure is no reason to stop working. A full disk still is. */
export async function noteIfFails({ emit }: Pick<Engine, "emit">, failure: string, act: () => unknown): Promise<void> {
  try {
    await act();
  } catch (error) {
    const expected = asExpectedError(error);
    if (!expected || expected.exitCode === EXIT.later) throw error;
    emit({ type: "notice", message: `${failure} ${expected.message} ${expected.next}` });
  }
}

/** The history is a safety net, and a hole in it is no reason to stop working. */
export async function snapshot(
  { repository, place, emit }: Pick<Engine, "repository" | "place" | "emit">,
  listing?: Listing,
): Promise<void> {
  try {
    await snapshotBoard(repository, place.dir, listing);
  } catch (error) {
    const failure = asExpectedError(error);
    if (!failure) throw error;
    emit({ type: "notice", message: `The board could not be saved to its history. ${failure.message}` });
  }
}

/** Tells the listeners once of each problem, since only the person can fix it. A file being typed in is not one yet. */
export function announceProblems({ repository, place, emit }: Engine, { problems }: View, settleMs: number): void {
  const isStill = (file: string): boolean =>
    Math.abs(Date.now() - (fs.lstatSync(path.join(place.dir, file), { throwIfNoEntry: false })?.mtimeMs ?? 0)) >=
    settleMs;
  const fresh = updateCheckpoint(repository, (checkpoint) => {
    const told = new Set(checkpoint.toldProblems);
    const standing = problems.filter((problem) => told.has(hash(problem)) || isStill(problem.file));
    checkpoint.toldProblems = standing.length > 0 ? standing.map((problem) => hash(problem)) : undefined;
    return standing.filter((problem) => !told.has(hash(problem)));
  });
  if (fresh.length > 0) emit({ type: "problems", problems: fresh });
}

const WAITS: Partial<Record<TaskReport["court"], string>> = { person: "; waits for you", team: "; waits for the team" };

function outcomeOf(engine: Engine, { record }: Task): string {
  if (hasCompleted(record?.split)) return "completed with its parts";
  const further = record && askFeatures(engine, (feature) => feature.outcome?.(record));
  return further ?? (record?.merged ? `merged in ${short(record.merged)}` : "closed by you");
}

/** Brings STATE.md up to date at the end of a tick. */
export function writeState(
  engine: Engine,
  view: View,
  planned: TaskOrder,
  outcome: string,
  stopConditions: string[],
): void {
  const at = Date.now();
  const isInProgress = (task: Task): boolean =>
    !task.otherClone && (isIn(task, ...HANDED_OVER) || (isUnderWay(task.record?.run) && isIn(task, ...WITH_LOOP)));
  const status = (task: Task): string => {
    if (isIn(task, ...WITH_LOOP)) return [stageOf(task), planned.waiting.get(task)].filter(Boolean).join(". ");
    return `${stageOf(task)}, ${standingOf(view, task).verdict?.name ?? "unverified"}${WAITS[courtOf(view, task)] ?? ""}`;
  };
  const closed = view.tasks.filter(
    (task) => task.record?.folder === task.folder && task.record.closedAt === undefined && isIn(task, ...CLOSED),
  );
  const problem = recordTick(engine.place, {
    at,
    outcome,
    stopConditions,
    inProgress: view.tasks.filter(isInProgress).map((task) => ({ id: task.id, status: status(task) })),
    completed: closed
      .filter((task) => isIn(task, "complete"))
      .map((task) => ({ id: task.id, outcome: outcomeOf(engine, task) })),
    escalated: view.tasks
      .filter((task) => task.record?.blocked && isIn(task, "blocked"))
      .map((task) => ({ id: task.id, key: task.record?.key, reason: reasonFor(task, {}) ?? "" })),
  });
  if (problem) engine.emit({ type: "notice", message: problem });
  for (const { record } of closed) {
    update(engine, record?.key ?? "", (stored) => {
      stored.closedAt = at;
    });
  }
}
