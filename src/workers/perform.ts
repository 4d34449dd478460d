// One job on a worker, from its order to its outcome.
import fs from "node:fs";
import path from "node:path";
import { findBrowser, noBrowser } from "../app/browser.ts";
import { runSpecHere } from "../app/visit.ts";
import { runAgentHere } from "../jobs/agent-job.ts";
import { type JobContext, SetupFailed, Stopped } from "../jobs/job.ts";
import { runLadderHere } from "../ladder/job/run.ts";
import { makeCommit } from "../system/commits.ts";
import { asExpectedError, EXIT, ExpectedError } from "../system/errors.ts";
import { listFolder, readText, remove, writeAtomic } from "../system/files.ts";
import { git, nulSeparated } from "../system/git.ts";
import { takingTurns } from "../system/lock.ts";
import { resolveCommit } from "../system/refs.ts";
import { oneLine } from "../system/text.ts";
import { JOB_SETTINGS, type JobRequest, type JobResult, type Thrown } from "./parcel.ts";

export type Bench = Pick<JobContext, "repository" | "settings" | "signal" | "emit">;

/** Few test suites can run twice at once, and a baseline that is red by accident would hide a real failure. */
const inTurn = takingTurns();

/** It throws what another worker might not meet, such as a full disk. */
export async function perform(bench: Bench, order: JobRequest): Promise<JobResult> {
  const { repository } = bench;
  fs.mkdirSync(repository.cacheDir, { recursive: true });
  const folder = fs.mkdtempSync(path.join(repository.cacheDir, "job-"));
  const outcome: JobResult = { logs: [], notices: [] };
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
    outcome.value = await run(context, order, folder, outcome).catch((error: unknown) => {
      outcome.thrown = asThrown(error);
    });
    const kept = order.kind === "agent" && order.job.writes && `refs/foldloop/${order.job.writes.unfinishedRef}`;
    outcome.unfinished = kept ? await resolveCommit(repository, kept) : undefined;
    if (kept && outcome.unfinished) await git(repository.root, ["update-ref", "-d", kept]);
    outcome.logs = listFolder(context.logDir).map((name) => [name, readText(path.join(context.logDir, name)) ?? ""]);
    return outcome;
  } finally {
    remove(folder);
  }
}

async function run(context: JobContext, order: JobRequest, folder: string, outcome: JobResult): Promise<unknown> {
  const { repository, settings } = context;
  await requireCopies(context, order);
  if (order.kind === "ladder") return inTurn(() => runLadderHere(context, order.job));
  if (order.kind === "spec") {
    const { app } = settings;
    const browser = findBrowser(app?.browser, repository.root);
    if (!app || !browser)
      throw new ExpectedError(`${noBrowser(app?.browser)}.`, "Every worker needs a browser for the UI check.");
    return inTurn(() => runSpecHere(context, { app, browser }, order.job.commit, order.job.spec, order.job.retrace));
  }
  const files = order.files.map(([name, base64], nth) => {
    writeAtomic(path.join(folder, String(nth)), Buffer.from(base64, "base64"));
    return { name, path: path.join(folder, String(nth)) };
  });
  const { job } = order;
  const result = await runAgentHere(context, { ...job, files });
  const left = { tree: result.tree, parents: job.writes?.parents ?? [job.commit], message: "What it left" };
  if (result.tree !== job.tree) outcome.left = await makeCommit(repository, left);
  return result;
}

/** Without its file a test fails at the base too, and a change that breaks it would pass. */
async function requireCopies({ repository: { root } }: JobContext, { copies, job }: JobRequest): Promise<void> {
  const absent = copies.filter((file) => !fs.existsSync(path.join(root, file)));
  if (absent.length === 0) return;
  const tracked = new Set(nulSeparated(await git(root, ["ls-tree", "-rz", "--name-only", job.commit])));
  const missing = absent.filter((file) => !tracked.has(file));
  if (missing.length > 0)
    throw new ExpectedError(
      `its clone lacks ${oneLine(missing.join(", "), 300)}, which \`copy\` names.`,
      "Ignored files never travel. Put them into each worker's clone. No task is charged.",
    );
}

function asThrown(error: unknown): Thrown {
  if (error instanceof Stopped) return { stopped: true };
  if (error instanceof SetupFailed) return { step: error.step, message: error.message };
  const trouble = asExpectedError(error);
  if (!trouble || trouble.exitCode === EXIT.later) throw error;
  return { message: trouble.message, next: trouble.next, exitCode: trouble.exitCode };
}
