import fs from "node:fs";
import path from "node:path";
import { readAttachments } from "../board/attachments.ts";
import { whereIs } from "../board/board.ts";
import { openItems } from "../board/content.ts";
import { FOLDERS, type Folder } from "../board/folders.ts";
import { onlyByHand, returnToWork } from "../board/moves.ts";
import { loadRecord } from "../board/record.ts";
import { lackOfRoom } from "../board/room.ts";
import type { BuiltOn, TaskRun } from "../board/run.ts";
import { briefOf, isInFlight, isVisionTask, newFeedback, type RecordedTask, type Task } from "../board/task.ts";
import { currentTask } from "../board/update.ts";
import { check, checkHash } from "../gates/check/check.ts";
import { review } from "../gates/review/review.ts";
import { gateHash, measure } from "../gates/verify/measure.ts";
import { SetupFailed, Stopped } from "../jobs/job.ts";
import { WorktreeVanished } from "../jobs/pool.ts";
import { measureBaseline } from "../ladder/measure.ts";
import { recordIncident } from "../memory/incidents.ts";
import { agentsFor } from "../settings/roles.ts";
import { ExpectedError } from "../system/errors.ts";
import { listBranches, resolveCommit } from "../system/refs.ts";
import { hash } from "../system/text.ts";
import { attemptEntry, blockWithoutStrike, stopIfTasksVanish, strike } from "./attempts/block.ts";
import { commitOutput } from "./attempts/commit.ts";
import { expand } from "./attempts/expand.ts";
import { handOver, queueForCheck } from "./attempts/hand-over.ts";
import {
  beginGates,
  beginWriting,
  type CurrentRefs,
  isStale,
  NoTaskBase,
  rebase,
  standsOn,
} from "./attempts/task-run.ts";
import { watchForMove } from "./attempts/watch.ts";
import { write } from "./attempts/write.ts";
import { baseOf } from "./base.ts";
import { requireInstalled } from "./calls/cooldown.ts";
import { OverTaskCap } from "./calls/run-agent.ts";
import { type Engine, jobContext, update } from "./engine.ts";
import { type Now, nextStep } from "./next-step.ts";

/**
 * Takes one task in 1, 2 or 3 as far as it can go, a recorded step at a time. The file is read afresh before each step,
 * and `mayGoOn` is asked. It gives how many steps were taken.
 */
export async function advance(
  outer: Engine,
  first: Task,
  key: string,
  builtOn: BuiltOn[],
  mayGoOn: (task: RecordedTask) => Promise<boolean>,
): Promise<number> {
  const moved = new AbortController();
  const signal = AbortSignal.any([outer.signal, moved.signal]);
  const watch = watchForMove(outer.place, first, key, moved);
  const readAgain = async (): Promise<RecordedTask | undefined> => {
    const task = currentTask(outer.place, key);
    const isOurs =
      task?.folder === first.folder && task.record.folder === first.folder && task.record.pending.length === 0;
    if (!isOurs || openItems(task.content).length > 0 || onlyByHand(task) || lackOfRoom(task)) return undefined;
    return !signal.aborted && (await mayGoOn(task)) ? task : undefined;
  };
  let steps = 0;
  let vanished = 0;
  try {
    for (; ; steps++) {
      const task = await readAgain();
      if (!task) {
        if (steps > 0 && !outer.signal.aborted) stopIfGone(outer, key);
        return steps;
      }
      // The settings may have been edited during the last step.
      const engine = { ...outer, signal };
      const isUnchanged = async (): Promise<boolean> => {
        const now = await readAgain();
        return now?.path === task.path && now.content.text === task.content.text && outer.settings === engine.settings;
      };
      try {
        if (!(await takeStep(engine, task, builtOn, isUnchanged))) return steps;
      } catch (error) {
        if (error instanceof Stopped) {
          if (moved.signal.aborted)
            engine.emit({
              type: "result",
              task: task.id,
              good: true,
              message: "you moved it, so work on it has stopped",
            });
          if (!outer.signal.aborted) stopIfGone(outer, key);
          return steps + 1;
        }
        if (error instanceof OverTaskCap || error instanceof Unattachable || error instanceof NoTaskBase)
          blockWithoutStrike(engine, task, error.message);
        else if (error instanceof SetupFailed)
          throw new ExpectedError(
            `A worktree could not be made usable. ${error.message}`,
            "Fix that, then run foldloop again. No task is charged for it.",
          );
        else if (!(error instanceof WorktreeVanished) || ++vanished > 2) throw error;
      }
    }
  } finally {
    clearInterval(watch);
  }
}

/** A task that took the name of one that vanished has its count of calls too, so only a lost name needs this guard. */
function stopIfGone(engine: Engine, key: string): void {
  const { dir, stateDir } = engine.place;
  const record = loadRecord(stateDir, key);
  if (!record) return;
  const found = whereIs(engine.place, record);
  const hasNamesake = FOLDERS.some((folder) => fs.existsSync(path.join(dir, folder, `${record.id}.md`)));
  if (found !== "unknown" && (found !== "gone" || !hasNamesake)) stopIfTasksVanish(engine, key);
}

/** Whether the task and the settings are still as they were when the step began, and work may go on. */
type IsUnchanged = () => Promise<boolean>;

/** The agents would not get all of the person's files. */
class Unattachable extends Error {}

/** It gives what the task names and no agent can be given. */
function requireAttachments({ place, repository }: Engine, task: RecordedTask): string[] {
  const { refusal, missing } = readAttachments(place, task, repository.root);
  if (refusal) throw new Unattachable(`${refusal} Put that right, then move it to 1-outstanding.`);
  return missing;
}

async function currentRefs(engine: Engine, task: RecordedTask, builtOn: BuiltOn[]): Promise<CurrentRefs> {
  const { record } = task;
  const branches = await listBranches(engine.repository);
  const base = await baseOf(engine, task, branches);
  return { base, branch: record.branch && branches.get(record.branch.name), builtOn };
}

/** False: nothing can be done for the task now. */
async function takeStep(
  engine: Engine,
  task: RecordedTask,
  builtOn: BuiltOn[],
  isUnchanged: IsUnchanged,
): Promise<boolean> {
  const { progress } = task.record;
  const isQueued = task.folder !== "1-outstanding";
  const mode = isQueued && !(await isStillBranched(engine, task)) ? "gates" : "write";
  if (!progress || !isInFlight(task) || progress.mode !== mode) {
    return begin(engine, task, await currentRefs(engine, task, builtOn), mode, isUnchanged);
  }
  if (progress.delivery) {
    await commitOutput(engine, task, progress, progress.delivery);
    return true;
  }
  // A task of the vision lands with no approval that would rebase it, so it follows its branch as it goes.
  const refs = isVisionTask(task) ? await currentRefs(engine, task, builtOn) : undefined;
  if (refs && !(await standsOn(engine.repository, progress, refs.base)))
    return restack(engine, task, progress, refs, `${refs.base.name} has moved, and the work has been rebased onto it.`);
  if (isStale(progress, builtOn)) return restack(engine, task, progress, await currentRefs(engine, task, builtOn));

  const now: Now = {
    brief: briefOf(task).hash,
    kind: task.content.kind ?? "feature",
    // The gate runs the tests of the task's scenarios too.
    gate: gateHash(engine.settings) + (task.content.scenarios?.join() ?? ""),
    check: engine.settings.app && checkHash(engine.settings),
    reviewers: agentsFor(engine.settings, "reviewer").map(({ name }) => name),
    repairs: engine.settings.limits.repairs,
  };
  const step = nextStep(progress, now);
  if (step.do === "write" || step.do === "review" || step.do === "check") requireAttachments(engine, task);
  switch (step.do) {
    case "write":
      if (isQueued) return move(engine, task, "1-outstanding");
      if (step.errand !== "repair") {
        // The baseline can take many minutes, and the writer is paid only for the task as it is after them.
        await measureBaseline(jobContext(engine, task), progress.base);
        if (!(await isUnchanged())) return true;
      }
      await write(engine, task, progress, step.errand, step.problem);
      return true;
    case "verify":
      await measure(engine, task, progress, step.work, now);
      return true;
    case "review":
      await review(engine, task, progress, step.work, step.reviewer);
      return true;
    case "check":
      if (!isQueued) return queueForCheck(engine, task, progress, step.work);
      if (task.folder === "2-branched") return move(engine, task, "3-checking");
      await check(engine, task, progress, step.work);
      return true;
    case "strike":
      strike(engine, task, step.strike);
      return true;
    case "give-up":
      blockWithoutStrike(engine, task, step.summary, step.stage, step.details);
      return true;
    case "hand-over":
      return handOver(engine, task, progress, step.work, now);
  }
}

/** The branch is as the loop queued it, so the go carries on, repairs and all. Any other branch in 2 or 3 is the person's. */
async function isStillBranched({ repository }: Engine, task: RecordedTask): Promise<boolean> {
  const { progress, branch } = task.record;
  if (!progress?.branched || !branch || !isInFlight(task)) return false;
  return (await resolveCommit(repository, `refs/heads/${branch.name}`)) === progress.branchTip;
}

function move(engine: Engine, { folder, record }: RecordedTask, to: Folder): true {
  update(engine, record.key, ({ progress }) => {
    if (progress && to === "1-outstanding") progress.branched = false;
    return { move: { from: folder, to } };
  });
  return true;
}

function store(engine: Engine, task: RecordedTask, progress: TaskRun): true {
  update(engine, task.record.key, (record) => {
    if (record.folder === task.folder) record.progress = progress;
  });
  return true;
}

async function begin(
  engine: Engine,
  task: RecordedTask,
  refs: CurrentRefs,
  mode: TaskRun["mode"],
  isUnchanged: IsUnchanged,
): Promise<true> {
  const { repository } = engine;
  if (mode === "gates") {
    if (refs.branch) return store(engine, task, await beginGates(repository, task, refs.base, refs.branch));
    const why = `It was moved to ${task.folder}, but it has no branch to put through the gates.`;
    update(engine, task.record.key, (record) => ({
      ...returnToWork(record, task.folder),
      attempt: attemptEntry("Returned to 1-outstanding", why),
    }));
    engine.emit({ type: "result", task: task.id, good: false, message: why });
    return true;
  }
  const missing = requireAttachments(engine, task);
  const progress = await beginWriting(repository, task, refs);
  const needsExpanding = !task.content.hasApplyPrompt;
  // A project that cannot be measured, or an agent that is missing, is found out before anyone is paid.
  requireInstalled(engine, ["writer", "reviewer"]);
  if (needsExpanding) requireInstalled(engine, ["expander"]);
  if (engine.settings.app) requireInstalled(engine, ["checker"]);
  noteRejection(engine, task);
  if (!needsExpanding) {
    if (missing.length > 0)
      engine.emit({ type: "result", task: task.id, good: false, message: `not attached: ${missing.join("; ")}` });
    return store(engine, task, progress);
  }
  engine.emit({ type: "step", task: task.id, step: "measuring the baseline" });
  await measureBaseline(jobContext(engine, task), progress.base);
  if (await isUnchanged()) await expand(engine, task, progress.start);
  return true;
}

/** Work that the person sends back may hold a lesson, and more so if it had been merged. */
function noteRejection({ repository }: Engine, task: RecordedTask): void {
  const { key, branch, progress, ownLines } = task.record;
  const text = newFeedback(task).join("\n");
  if (!text || ownLines.length === 0 || (progress && !branch)) return;
  recordIncident(repository.stateDir, {
    id: `${key}-${hash(text)}`,
    task: task.id,
    kind: branch ? "rejection" : "defect",
    text,
  });
}

async function restack(
  engine: Engine,
  task: RecordedTask,
  progress: TaskRun,
  refs: CurrentRefs,
  why = "This task's prerequisites have changed, and its work has been rebased onto them.",
): Promise<true> {
  const rebased = await rebase(engine.repository, task, progress, refs, why);
  if (rebased.mode === "gates" && !rebased.work) {
    const files = rebased.rebased?.conflicts.join(", ");
    throw new NoTaskBase(
      `It conflicts with its base or its prerequisites as they now stand, in ${files}. Move it to 1-outstanding to have it written again.`,
    );
  }
  return store(engine, task, rebased);
}
