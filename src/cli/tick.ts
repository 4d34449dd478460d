import { boardPlace } from "../board/board.ts";
import { forecast } from "../engine/scheduler/forecast.ts";
import { plan } from "../engine/scheduler/plan.ts";
import { loopNotes } from "../engine/scheduler/standstill.ts";
import { digest } from "../engine/status/digest.ts";
import { look } from "../engine/status/view.ts";
import { inProgressIds } from "../memory/state.ts";
import { EXIT, type ExitCode } from "../system/errors.ts";
import { oneLine } from "../system/text.ts";
import { drive } from "./drive.ts";
import { say } from "./print.ts";
import { digestText } from "./print-digest.ts";
import { openProject, type Project } from "./project.ts";

async function dryRun({ repository, settings }: Project, force: boolean): Promise<ExitCode> {
  const project = { repository, settings, place: boardPlace(repository, settings) };
  const now = Date.now();
  const view = await look(repository, project.place);
  const planned = plan(view, settings, new Set(inProgressIds(project.place)));
  const actions = await forecast(project, view, planned, force);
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
