// Whether a UI check could run: a browser, an app that starts on the base, and its sign-in.

import { findBrowser, noBrowser } from "../../app/browser.ts";
import { type Obstacle, withAppAndBrowser } from "../../app/jobs.ts";
import type { Project } from "../../engine/engine.ts";
import { type Finding, failed, fine, skipped } from "../../engine/status/finding.ts";
import { endOrphans } from "../../jobs/orphans.ts";
import type { Branch } from "../../system/refs.ts";
import { tail } from "../../system/text.ts";
import { doctorJob } from "./job.ts";

const START_IT = "`app.start` must serve on $PORT and keep running, in a worktree that has only `setup` and `copy`.";
const NEXT: Record<Obstacle["what"], string> = {
  browser: "Install Chromium or Chrome, or name another as `app.browser`.",
  start: START_IT,
  crash: START_IT,
  "sign-in": "Save the state again, or correct `app.signIn`.",
};

/** With no signal, nothing is started. */
export async function checkApp(project: Project, base: Branch, signal: AbortSignal | undefined): Promise<Finding[]> {
  const { repository, settings } = project;
  const { app } = settings;
  if (!app) return [];
  const browser = findBrowser(app.browser, repository.root);
  if (!browser) return [failed("browser", `${noBrowser(app.browser)}.`, "Until then, every UI check blocks its task.")];
  if (!signal) return [fine("browser", browser), skipped("app", `${app.start}, not started`)];

  const { context, notices } = doctorJob(project, "app", signal);
  await endOrphans(repository, settings, context.emit);
  const visited = await withAppAndBrowser(context, { app, browser }, base.commit, async () => undefined);
  if ("value" in visited) {
    const signedIn = app.signIn ? ", and signing in works" : "";
    return [fine("browser", browser), fine("app", `${app.start} answers on ${app.ready}${signedIn}`), ...notices];
  }
  const { what, why, output } = visited.obstacle;
  const text = [`On ${base.name}, ${why}.`, tail(output, 600)].filter(Boolean).join("\n");
  return [
    failed(what === "browser" ? "browser" : "app", text, NEXT[what]),
    ...notices,
    skipped("logs", context.logDir),
  ];
}
