import { boardPlace } from "../board/board.ts";
import { spentOn } from "../engine/calls/spend.ts";
import { plan } from "../engine/scheduler/plan.ts";
import { loopNotes } from "../engine/scheduler/standstill.ts";
import { digest } from "../engine/status/digest.ts";
import { report } from "../engine/status/report.ts";
import { look } from "../engine/status/view.ts";
import { EXIT, type ExitCode } from "../system/errors.ts";
import { say } from "./print.ts";
import { digestText } from "./print-digest.ts";
import { openProject } from "./project.ts";

export default async function status({ json }: { json?: boolean }): Promise<ExitCode> {
  const { repository, settings } = await openProject();
  const place = boardPlace(repository, settings);
  const view = await look(repository, place);
  const planned = plan(view, settings);
  const now = Date.now();
  if (json) say(JSON.stringify({ ...report(view, planned), spentToday: spentOn(repository, now) }));
  else say(digestText(digest(view, planned, loopNotes({ repository, settings, place }, now))));
  return EXIT.fine;
}
