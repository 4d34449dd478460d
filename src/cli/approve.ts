import path from "node:path";
import { isHandedOver } from "../board/folders.ts";
import { Stopped } from "../jobs/job.ts";
import { takeOverFromTheDead } from "../jobs/orphans.ts";
import { approve as merge } from "../stages/approve.ts";
import { commandFor } from "../stages/receipt.ts";
import { tryLock } from "../system/lock.ts";
import { findBase } from "../system/refs.ts";
import { short } from "../system/text.ts";
import { EXIT, type ExitCode, Trouble } from "../system/trouble.ts";
import { gather } from "../tick/gather.ts";
import { heldFromMerging } from "../tick/report.ts";
import { standingOf } from "../tick/view.ts";
import { catchInterrupts } from "./interrupts.ts";
import { live } from "./live.ts";
import { openTask, pickTask } from "./named-task.ts";
import { inert, say } from "./print.ts";

export default async function approve(id: string): Promise<ExitCode> {
  const display = live();
  const { engine, task: named } = await openTask(
    id,
    catchInterrupts().now,
    (event) => event.type !== "moved" && display.listen(event),
  );
  const { repository, settings } = engine;
  if (!tryLock(path.join(repository.stateDir, "approve.lock"))) {
    throw new Trouble("Another approval is under way.", "Try again when it has finished.", EXIT.later);
  }
  // Only this task is filed, but any prerequisite that the person has merged by hand is found too.
  const view = await gather(engine, (other) => other.path === named.path);
  const task = pickTask(view, named.id);
  if (task.folder === "6-complete" && task.record?.merged) {
    say(inert(`${task.id} is merged already.`));
    return EXIT.fine;
  }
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

  await takeOverFromTheDead(repository, settings, engine.emit);
  const base = await findBase(repository, view.branches, settings.base);
  const approval = await merge(engine, { ...task, record }, ruling, base, branch)
    .catch((error: unknown) => {
      throw error instanceof Stopped
        ? new Trouble("The approval was stopped.", "Nothing was merged.", EXIT.later)
        : error;
    })
    .finally(display.rest);
  if ("sentBack" in approval) {
    throw new Trouble(
      `${task.id} was not merged. ${approval.sentBack}`,
      "It is back in 1-outstanding: `foldloop run` has the writer rebase it, and proves it again.",
      EXIT.refused,
    );
  }
  say(inert(`Merged ${task.id} into ${base.name} as ${short(approval.merged)}.`));
  return EXIT.fine;
}
