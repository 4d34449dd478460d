import { boardPlace } from "../board/board.ts";
import { sweepAmbiguity } from "../board/moves.ts";
import { isInFlight, isRework, stageOf, type Task } from "../board/task.ts";
import { inProgressIds } from "../memory/state.ts";
import { dailyCap } from "../stages/spend.ts";
import { oneLine } from "../system/text.ts";
import { EXIT, type ExitCode } from "../system/trouble.ts";
import { digest } from "../tick/digest.ts";
import { closure, loopNotes } from "../tick/gate.ts";
import { plan } from "../tick/plan.ts";
import { look } from "../tick/view.ts";
import { drive } from "./drive.ts";
import { say } from "./print.ts";
import { digestText } from "./print-digest.ts";
import { openProject, type Project } from "./project.ts";

function road(task: Task): string {
  if (isInFlight(task)) return `go on with ${task.id}, from ${stageOf(task)}`;
  if (isRework(task)) return `rework ${task.id}`;
  return `${task.content.hasApplyPrompt ? "" : "expand, "}write, verify and review ${task.id}`;
}

async function dryRun({ repository, settings }: Project, force: boolean): Promise<ExitCode> {
  const project = { repository, settings, place: boardPlace(repository, settings) };
  const now = Date.now();
  const view = await look(repository, project.place);
  const planned = plan(view, settings, new Set(inProgressIds(project.place)));
  const filing = view.tasks.flatMap((task) => {
    const sweep = task.held ? undefined : sweepAmbiguity(task);
    return sweep
      ? sweep === "block"
        ? `block ${task.id} on its open questions`
        : `return ${task.id} to work, now that it is answered`
      : [];
  });
  const work = [
    ...planned.writes.slice(0, settings.limits.writesPerTick).map(road),
    ...planned.checks.map(({ id }) => `put the branch of ${id} through the gates`),
  ];
  const actions = closure(project, now, force)
    ? []
    : [...filing, ...(dailyCap(repository, settings.limits, now) ? [] : work)];
  say(digestText(digest(view, planned, loopNotes(project, now, force))));
  say(
    actions.length > 0
      ? `\nA tick would:\n${actions.map((action) => `  ${oneLine(action)}`).join("\n")}`
      : "\nA tick would call no agent.",
  );
  return EXIT.fine;
}

export default async function tick({
  dryRun: isDry = false,
  force = false,
}: {
  dryRun?: boolean;
  force?: boolean;
}): Promise<ExitCode> {
  const project = await openProject();
  return isDry ? dryRun(project, force) : drive(project, { until: "once", force });
}
