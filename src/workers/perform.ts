// One job on a worker, from its order to its outcome.
import fs from "node:fs";
import path from "node:path";
import { findBrowser, noBrowser } from "../check/browser.ts";
import { runAgentHere } from "../jobs/agent-job.ts";
import { runSpecHere } from "../jobs/check.ts";
import { type JobContext, Stopped, Unprepared } from "../jobs/job.ts";
import { runLadderHere } from "../jobs/ladder.ts";
import { makeCommit } from "../system/commits.ts";
import { listFolder, readText, remove, writeAtomic } from "../system/files.ts";
import { git } from "../system/git.ts";
import { resolveCommit } from "../system/refs.ts";
import { asTrouble, EXIT, Trouble } from "../system/trouble.ts";
import { JOB_SETTINGS, type Order, type Outcome, type Thrown } from "./parcel.ts";

export type Bench = Pick<JobContext, "repository" | "settings" | "signal" | "emit">;

/** With the commits that have to travel with it. It throws what another worker might not meet, such as a full disk. */
export async function perform(bench: Bench, order: Order): Promise<{ outcome: Outcome; commits: string[] }> {
  const { repository } = bench;
  fs.mkdirSync(repository.cacheDir, { recursive: true });
  const folder = fs.mkdtempSync(path.join(repository.cacheDir, "job-"));
  const outcome: Outcome = { logs: [], notices: [] };
  const commits: string[] = [];
  const context: JobContext = {
    ...bench,
    settings: { ...bench.settings, ...Object.fromEntries(JOB_SETTINGS.map((key) => [key, order.settings[key]])) },
    task: order.task,
    isCold: order.isCold,
    logDir: path.join(folder, "logs"),
    emit(event) {
      if (event.type === "notice") outcome.notices.push(event.message);
      bench.emit(event);
    },
  };
  try {
    outcome.value = await run(context, order, folder, commits).catch((error: unknown) => {
      outcome.thrown = asThrown(error);
    });
    const kept = order.kind === "agent" && order.job.writes && `refs/foldloop/${order.job.writes.unfinishedRef}`;
    outcome.unfinished = kept ? await resolveCommit(repository, kept) : undefined;
    if (kept && outcome.unfinished) {
      commits.push(outcome.unfinished);
      await git(repository.root, ["update-ref", "-d", kept]);
    }
    outcome.logs = listFolder(context.logDir).map((name) => [name, readText(path.join(context.logDir, name)) ?? ""]);
    return { outcome, commits };
  } finally {
    remove(folder);
  }
}

async function run(context: JobContext, order: Order, folder: string, commits: string[]): Promise<unknown> {
  const { repository, settings } = context;
  if (order.kind === "ladder") return runLadderHere(context, order.job);
  if (order.kind === "spec") {
    const { app } = settings;
    const browser = findBrowser(app?.browser, repository.root);
    if (!app || !browser)
      throw new Trouble(`${noBrowser(app?.browser)}.`, "Every worker needs a browser for the UI check.");
    return runSpecHere(context, { app, browser }, order.job.commit, order.job.spec, order.job.retrace);
  }
  const files = order.files.map(([name, base64], nth) => {
    writeAtomic(path.join(folder, String(nth)), Buffer.from(base64, "base64"));
    return { name, path: path.join(folder, String(nth)) };
  });
  const { job } = order;
  const result = await runAgentHere(context, { ...job, files });
  if (result.tree !== job.tree)
    commits.push(await makeCommit(repository, { tree: result.tree, parents: [job.commit], message: "What it left" }));
  return result;
}

function asThrown(error: unknown): Thrown {
  if (error instanceof Stopped) return { stopped: true };
  if (error instanceof Unprepared) return { step: error.step, message: error.message };
  const trouble = asTrouble(error);
  if (!trouble || trouble.exitCode === EXIT.later) throw error;
  return { message: trouble.message, next: trouble.next, exitCode: trouble.exitCode };
}
