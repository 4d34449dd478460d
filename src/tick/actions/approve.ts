import path from "node:path";
import { isHandedOver } from "../../board/folders.ts";
import type { Ruling } from "../../board/progress.ts";
import { briefOf, type RecordedTask, type Task } from "../../board/task.ts";
import { currentTask } from "../../board/update.ts";
import { Stopped } from "../../jobs/job.ts";
import { takeOverFromTheDead } from "../../jobs/orphans.ts";
import { approve as merge } from "../../stages/approve.ts";
import type { Engine } from "../../stages/engine.ts";
import { commandFor } from "../../stages/receipt.ts";
import { tryLock } from "../../system/lock.ts";
import { findBase } from "../../system/refs.ts";
import { short } from "../../system/text.ts";
import { EXIT, Trouble } from "../../system/trouble.ts";
import { gather } from "../gather.ts";
import { heldFromMerging } from "../report.ts";
import { standingOf } from "../view.ts";
import { pickTask } from "./task.ts";

/** The work that the person was looking at. */
export type Seen = Pick<Ruling, "commit" | "brief">;

export function approvalUnderWay(): Trouble {
  return new Trouble("Another approval is under way.", "Try again when it has finished.", EXIT.later);
}

/** Merges ready work. With `seen`, only if it is still that work. */
export async function approveTask(engine: Engine, task: Task, seen?: Seen): Promise<string> {
  const lock = tryLock(path.join(engine.repository.stateDir, "approve.lock"));
  if (!lock) throw approvalUnderWay();
  try {
    return await approveAlone(engine, task, seen);
  } finally {
    lock.release();
  }
}

const LOOK_MS = 250;

/** The ladder can take minutes. The signal stops it if the person moves the task or changes its brief meanwhile. */
function watchTask(
  engine: Engine,
  { record, folder }: RecordedTask,
  seen: Seen,
): { signal: AbortSignal; stop(): void } {
  const changed = new AbortController();
  const timer = setInterval(() => {
    try {
      const now = currentTask(engine.place, record.key);
      // An editor that saves in place leaves no readable file for an instant, which is no change.
      if (now && (now.folder !== folder || briefOf(now).hash !== seen.brief)) changed.abort();
    } catch {
      changed.abort();
    }
  }, LOOK_MS);
  return { signal: AbortSignal.any([engine.signal, changed.signal]), stop: () => clearInterval(timer) };
}

async function approveAlone(engine: Engine, named: Task, seen: Seen | undefined): Promise<string> {
  const { repository, settings } = engine;
  // Only this task is filed, but any prerequisite that the person has merged by hand is found too.
  const view = await gather(engine, (other) => other.path === named.path);
  const task = pickTask(view, named.id);
  if (task.folder === "6-complete" && task.record?.merged) return `${task.id} is merged already.`;
  if (!isHandedOver(task.folder)) {
    const next =
      task.folder === "7-blocked"
        ? `\`${commandFor("show", task.id)}\` says why it is blocked.`
        : "Only work in 4-ready or 5-in-review can be approved.";
    throw new Trouble(`${task.id} is in ${task.folder}.`, next);
  }
  const { ruling } = standingOf(view, task);
  const { record } = task;
  const branch = view.branches.get(record?.branch?.name ?? "");
  const held = heldFromMerging(view, task);
  if (held || !ruling || !record || !branch) {
    const next = ruling
      ? "Deal with that, then approve again."
      : `\`${commandFor("move", task.id, "2")}\` puts it through the gates, and \`foldloop accept\` overrules them.`;
    throw new Trouble(`${task.id} was not merged. ${held}`, next, EXIT.refused);
  }
  if (seen && (seen.commit !== ruling.commit || seen.brief !== ruling.brief)) {
    throw new Trouble(
      `${task.id} was not merged. Its ${seen.commit === ruling.commit ? "brief" : "commit"} has changed since you saw it.`,
      "Read it again, then approve.",
      EXIT.refused,
    );
  }

  await takeOverFromTheDead(repository, settings, engine.emit);
  const base = await findBase(repository, view.branches, settings.base);
  const recorded = { ...task, record };
  const watch = watchTask(engine, recorded, ruling);
  const approval = await merge({ ...engine, signal: watch.signal }, recorded, ruling, base, branch)
    .catch((error: unknown) => {
      if (!(error instanceof Stopped)) throw error;
      throw engine.signal.aborted
        ? new Trouble("The approval was stopped.", "Nothing was merged.", EXIT.later)
        : new Trouble(`${task.id} was moved or edited while the ladder ran.`, "Nothing was merged.", EXIT.refused);
    })
    .finally(watch.stop);
  if ("sentBack" in approval) {
    throw new Trouble(
      `${task.id} was not merged. ${approval.sentBack}`,
      "It is back in 1-outstanding: `foldloop run` has the writer rebase it, and proves it again.",
      EXIT.refused,
    );
  }
  return `Merged ${task.id} into ${base.name} as ${short(approval.merged)}.`;
}
