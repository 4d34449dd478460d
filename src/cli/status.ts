import { boardPlace } from "../board/board.ts";
import { spentOn } from "../stages/spend.ts";
import { EXIT, type ExitCode } from "../system/trouble.ts";
import { digest } from "../tick/digest.ts";
import { loopNotes } from "../tick/gate.ts";
import { plan } from "../tick/plan.ts";
import { report } from "../tick/report.ts";
import { look } from "../tick/view.ts";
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
