import type { VerdictRecord } from "../../board/run.ts";
import { HANDED_OVER, isFiled, isIn } from "../../board/state.ts";
import type { Task } from "../../board/task.ts";
import { EXIT, ExpectedError } from "../../system/errors.ts";
import { whileBaseMoves } from "../../system/fast-forward.ts";
import { lockApprovals } from "../approval/approved.ts";
import { changeOf, hasLeft } from "../approval/merge-status.ts";
import { baseOf } from "../base.ts";
import type { Engine } from "../engine.ts";
import { policyOf } from "../feature.ts";
import { commandFor } from "../receipt.ts";
import { gather } from "../scheduler/gather.ts";
import { heldFromApproving } from "../status/report.ts";
import { standingOf } from "../status/view.ts";
import { pickTask } from "./task.ts";

/** The work that the person was looking at. */
export type Seen = Pick<VerdictRecord, "commit" | "brief">;

export function approvalUnderWay(): ExpectedError {
  return new ExpectedError("Another approval is under way.", "Try again when it has finished.", EXIT.later);
}

/** Hands ready work to its delivery. With `seen`, only if it is still that work. */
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

async function approveAlone(engine: Engine, named: Task, pinned: { seen?: Seen }): Promise<string> {
  const { seen } = pinned;
  // Only this task is filed, but any prerequisite that the person has merged by hand is found too.
  const view = await gather(engine, (other) => other.path === named.path);
  const key = named.record?.key;
  const task = key ? view.tasks.find(({ record }) => record?.key === key) : pickTask(view, named.id);
  if (!task) throw new ExpectedError(`${named.id} is no longer on the board.`, "Nothing was merged.", EXIT.refused);
  const { delivery } = policyOf(engine, task);
  if (isIn(task, "merged", "complete") && task.record?.merged) {
    const base = await baseOf(engine, task, view.branches);
    if (!(await hasLeft(engine.repository, base, changeOf(task.record), task.record.merged)))
      return `${task.id} is merged already.`;
    const next = !delivery.isImmediate
      ? `\`${commandFor("move", task.id, "1")}\` has it written again.`
      : `To merge it again, run \`${commandFor("move", task.id, "4")}\` and approve it.`;
    throw new ExpectedError(`${task.id} was merged, but its work is no longer in ${base.name}.`, next, EXIT.refused);
  }
  if (!isIn(task, ...HANDED_OVER)) {
    const next = isIn(task, "blocked")
      ? `\`${commandFor("show", task.id)}\` says why it is blocked.`
      : "Only work in 4-ready or 5-in-review can be approved.";
    throw new ExpectedError(`${task.id} is in ${task.folder}.`, next);
  }
  const { verdict } = standingOf(view, task);
  const branch = view.branches.get(task.record?.branch?.name ?? "");
  const refused = `${task.id} was not ${delivery.isImmediate ? "merged" : "approved"}.`;
  const held = heldFromApproving(view, task);
  if (held || !verdict || !isFiled(task) || !branch) {
    const next =
      verdict || view.faults.has(task)
        ? "Deal with that, then approve again."
        : `\`${commandFor("move", task.id, "2")}\` puts it through the gates, and \`foldloop accept\` overrules them.`;
    throw new ExpectedError(
      [refused, held, !verdict && view.faults.get(task)].filter(Boolean).join(" "),
      next,
      EXIT.refused,
    );
  }
  if (seen && (seen.commit !== verdict.commit || seen.brief !== verdict.brief)) {
    throw new ExpectedError(
      `${refused} Its ${seen.commit === verdict.commit ? "brief" : "commit"} has changed since you saw it.`,
      "Read it again, then approve.",
      EXIT.refused,
    );
  }
  pinned.seen = verdict;
  return delivery.approve(engine, { task, verdict, branch }, view);
}
