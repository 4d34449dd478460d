import { isHandedOver } from "../../board/folders.ts";
import { hasOwnPull, isDelivered } from "../../board/pulls.ts";
import type { VerdictRecord } from "../../board/run.ts";
import { briefOf, isVisionTask, type RecordedTask, type Task } from "../../board/task.ts";
import { currentTask } from "../../board/update.ts";
import { deliver } from "../../deliveries/pull-request/deliver.ts";
import { ForgeDown, ForgeError } from "../../forge/forge.ts";
import { Refused } from "../../jobs/hooks.ts";
import { Stopped } from "../../jobs/job.ts";
import { takeOverFromTheDead } from "../../jobs/orphans.ts";
import { type ForgeContext, forgeContextOf } from "../../pulls/team.ts";
import { EXIT, ExpectedError } from "../../system/errors.ts";
import { whileBaseMoves } from "../../system/fast-forward.ts";
import type { Branch } from "../../system/refs.ts";
import { short } from "../../system/text.ts";
import { lockApprovals, approve as merge } from "../approval/approve.ts";
import { changeOf, hasLeft } from "../approval/merge-status.ts";
import type { Approved } from "../approval/send-back.ts";
import { baseOf, currentBase } from "../base.ts";
import { type Engine, update } from "../engine.ts";
import { commandFor } from "../receipt.ts";
import { gather } from "../scheduler/gather.ts";
import { routeOf } from "../scheduler/plan.ts";
import { heldFromApproval, heldFromMerging } from "../status/report.ts";
import { standingOf } from "../status/view.ts";
import { changeByHand, pickTask } from "./task.ts";

/** The work that the person was looking at. */
export type Seen = Pick<VerdictRecord, "commit" | "brief">;

export function approvalUnderWay(): ExpectedError {
  return new ExpectedError("Another approval is under way.", "Try again when it has finished.", EXIT.later);
}

/** Merges ready work, or with a forge sends it on its way. With `seen`, only if it is still that work. */
export async function approveTask(engine: Engine, task: Task, seen?: Seen): Promise<string> {
  const lock = lockApprovals(engine.repository);
  if (!lock) throw approvalUnderWay();
  try {
    // Each round looks at the board afresh, and all are for the work that the first one saw.
    const pinned = { seen };
    return await whileBaseMoves(() => approveAlone(engine, task, pinned));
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

async function approveAlone(engine: Engine, named: Task, pinned: { seen?: Seen }): Promise<string> {
  const { seen } = pinned;
  const { settings } = engine;
  // Only this task is filed, but any prerequisite that the person has merged by hand is found too.
  const view = await gather(engine, (other) => other.path === named.path);
  const key = named.record?.key;
  const task = key ? view.tasks.find(({ record }) => record?.key === key) : pickTask(view, named.id);
  if (!task) throw new ExpectedError(`${named.id} is no longer on the board.`, "Nothing was merged.", EXIT.refused);
  if (/^[56]/.test(task.folder) && task.record?.merged) {
    const base = await baseOf(engine, task, view.branches);
    if (!(await hasLeft(engine.repository, base, changeOf(task.record), task.record.merged)))
      return `${task.id} is merged already.`;
    const next =
      settings.forge || isVisionTask(task)
        ? `\`${commandFor("move", task.id, "1")}\` has it written again.`
        : `To merge it again, run \`${commandFor("move", task.id, "4")}\` and approve it.`;
    throw new ExpectedError(`${task.id} was merged, but its work is no longer in ${base.name}.`, next, EXIT.refused);
  }
  if (!isHandedOver(task.folder)) {
    const next =
      task.folder === "7-blocked"
        ? `\`${commandFor("show", task.id)}\` says why it is blocked.`
        : "Only work in 4-ready or 5-in-review can be approved.";
    throw new ExpectedError(`${task.id} is in ${task.folder}.`, next);
  }
  const { ruling } = standingOf(view, task);
  const { record } = task;
  const branch = view.branches.get(record?.branch?.name ?? "");
  const route = routeOf(settings);
  const refused = `${task.id} was not ${route === "merge" ? "merged" : "approved"}.`;
  const held = route === "merge" ? heldFromMerging(view, task) : heldFromApproval(view, task);
  if (held || !ruling || !record || !branch) {
    const next =
      ruling || view.faults.has(task)
        ? "Deal with that, then approve again."
        : `\`${commandFor("move", task.id, "2")}\` puts it through the gates, and \`foldloop accept\` overrules them.`;
    throw new ExpectedError(
      [refused, held, !ruling && view.faults.get(task)].filter(Boolean).join(" "),
      next,
      EXIT.refused,
    );
  }
  if (seen && (seen.commit !== ruling.commit || seen.brief !== ruling.brief)) {
    throw new ExpectedError(
      `${refused} Its ${seen.commit === ruling.commit ? "brief" : "commit"} has changed since you saw it.`,
      "Read it again, then approve.",
      EXIT.refused,
    );
  }
  pinned.seen = ruling;

  if (isVisionTask(task)) return `${task.id} needs no approval: \`foldloop vision run\` lands it.`;
  const team = forgeContextOf(engine);
  if (!team)
    return mergeNow(engine, { task: { ...task, record }, ruling, branch }, await currentBase(engine, view.branches));
  if (task.folder === "5-in-review" && isDelivered(record))
    return `${task.id} is in review already: ${record.pulls?.at(-1)?.url}`;
  const moved = changeByHand(engine, task, "5-in-review");
  const waits =
    heldFromMerging(view, task) ??
    (route === "ship" && !hasOwnPull(record) ? "The loop ships it with the next batch." : undefined);
  if (waits || !moved.record) return `Approved ${task.id}. ${waits}`;
  return pushNow(team, { task: { ...moved, record: moved.record }, ruling, branch });
}

/** Runs the slow part of an approval, until the person stops it or thinks again. */
async function watched<T>(
  engine: Engine,
  { task, ruling }: Approved,
  nothing: string,
  act: (engine: Engine) => Promise<T>,
): Promise<T> {
  await takeOverFromTheDead(engine.repository, engine.settings, engine.emit);
  const watch = watchTask(engine, task, ruling);
  try {
    return await act({ ...engine, signal: watch.signal });
  } catch (error) {
    if (!(error instanceof Stopped)) throw error;
    throw engine.signal.aborted
      ? new ExpectedError("The approval was stopped.", nothing, EXIT.later)
      : new ExpectedError(`${task.id} was moved or edited during the approval.`, nothing, EXIT.refused);
  } finally {
    watch.stop();
  }
}

async function mergeNow(outer: Engine, approved: Approved, base: Branch): Promise<string> {
  const { id } = approved.task;
  const approval = await watched(outer, approved, "Nothing was merged.", (engine) => merge(engine, approved, base));
  const told = (first: string): string => [first, ...approval.notes].join("\n");
  if ("merged" in approval) return told(`Merged ${id} into ${base.name} as ${short(approval.merged)}.`);
  throw new ExpectedError(
    told(`${id} was not merged. ${approval.sentBack}`),
    "It is back in 1-outstanding: `foldloop run` has the writer rebase it, and proves it again.",
    EXIT.refused,
  );
}

/** The approval stands whatever the forge does, and the loop pushes it when it can. */
async function pushNow(team: ForgeContext, approved: Approved): Promise<string> {
  const { id } = approved.task;
  try {
    const { good, message } = await watched(team.engine, approved, "Nothing was pushed.", (engine) =>
      deliver({ ...team, engine }, approved),
    );
    if (good) return `Approved ${id}. ${message}`;
    throw new ExpectedError(
      `${id} was not pushed. ${message}`,
      `\`${commandFor("show", id)}\` shows where it stands.`,
      EXIT.refused,
    );
  } catch (error) {
    // Left in 5, the loop would ask the hook again.
    if (error instanceof Refused) {
      update(team.engine, approved.task.record.key, () => ({ move: { from: "5-in-review", to: "4-ready" } }));
    }
    if (error instanceof ForgeDown)
      return `Approved ${id}. ${error.message} The loop pushes it when the forge is back.`;
    if (!(error instanceof ForgeError)) throw error;
    throw new ExpectedError(
      `${id} is approved, but has no pull request yet. ${error.message}`,
      `${error.next} The loop then tries again.`,
    );
  }
}
