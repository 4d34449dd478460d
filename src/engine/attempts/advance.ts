import fs from "node:fs";
import path from "node:path";
import { whereIs } from "../../board/board.ts";
import { openItems } from "../../board/content.ts";
import { FOLDERS } from "../../board/folders.ts";
import { onlyByHand } from "../../board/moves.ts";
import { loadRecord } from "../../board/record.ts";
import { lackOfRoom } from "../../board/room.ts";
import type { BuiltOn } from "../../board/run.ts";
import type { RecordedTask, Task } from "../../board/task.ts";
import { currentTask } from "../../board/update.ts";
import { FenceDenied } from "../../fence/denial.ts";
import { SetupFailed, Stopped } from "../../jobs/job.ts";
import { WorktreeVanished } from "../../jobs/pool.ts";
import { ExpectedError } from "../../system/errors.ts";
import type { Engine } from "../engine.ts";
import { TaskStuck } from "../engine.ts";
import { takeStep } from "../pipeline.ts";
import { blockWithoutStrike, stopIfTasksVanish } from "./block.ts";
import { watchForMove } from "./watch.ts";

/**
 * Takes steps on one task until it leaves its folder or must wait, and gives how many it took. The file is read afresh
 * before each step, and `mayGoOn` is asked.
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
    for (let task = await readAgain(); task; task = await readAgain()) {
      // The settings may be edited at any time, and a step keeps those that it began with.
      const engine = { ...outer, signal };
      const { path: file, content } = task;
      const isUnchanged = async (): Promise<boolean> => {
        const now = await readAgain();
        return now?.path === file && now.content.text === content.text && outer.settings === engine.settings;
      };
      try {
        if (!(await takeStep({ engine, task, builtOn, isUnchanged }))) return steps;
      } catch (error) {
        if (error instanceof TaskStuck) blockWithoutStrike(engine, task, error.message);
        else if (error instanceof FenceDenied)
          blockWithoutStrike(engine, task, `${error.message} ${error.next} Then move it to 1-outstanding.`, "fence");
        else if (error instanceof SetupFailed) throw unusableWorktree(error);
        else if (!(error instanceof Stopped) && (!(error instanceof WorktreeVanished) || ++vanished > 2)) throw error;
        if (error instanceof Stopped) {
          const message = "you moved it, so work on it has stopped";
          if (moved.signal.aborted) engine.emit({ type: "result", task: task.id, good: true, message });
          steps += 1;
          break;
        }
      }
      steps += 1;
    }
    if (steps > 0 && !outer.signal.aborted) stopIfGone(outer, key);
    return steps;
  } finally {
    clearInterval(watch);
  }
}

function unusableWorktree({ message }: SetupFailed): ExpectedError {
  const next = "Fix that, then run foldloop again. No task is charged for it.";
  return new ExpectedError(`A worktree could not be made usable. ${message}`, next);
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
