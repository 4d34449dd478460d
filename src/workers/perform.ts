// One job on a worker, from its order to its outcome.
import fs from "node:fs";
import path from "node:path";
import { runAgentHere } from "../jobs/agent-job.ts";
import { type JobContext, type JobKind, SetupFailed, Stopped } from "../jobs/job.ts";
import { makeCommit } from "../system/commits.ts";
import { asExpectedError, EXIT, ExpectedError } from "../system/errors.ts";
import { listFolder, readText, remove, writeAtomic } from "../system/files.ts";
import { git, nulSeparated } from "../system/git.ts";
import { createQueue } from "../system/queue.ts";
import { resolveCommit } from "../system/refs.ts";
import { oneLine } from "../system/text.ts";
import { asAgentJob, JOB_SETTINGS, type JobRequest, type JobResult, type Thrown } from "./parcel.ts";

export type Bench = Pick<JobContext, "repository" | "settings" | "signal" | "emit"> & { kinds: readonly JobKind[] };

/** Few test suites can run twice at once, and a baseline that is red by accident would hide a real failure. */
const inTurn = createQueue();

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
    outcome.value = await run(context, bench.kinds, order, folder, outcome).catch((error: unknown) => {
      outcome.thrown = asThrown(error);
    });
    const writes = asAgentJob(order)?.writes;
    const kept = writes && `refs/foldloop/${writes.unfinishedRef}`;
    outcome.unfinished = kept ? await resolveCommit(repository, kept) : undefined;
    if (kept && outcome.unfinished) await git(repository.root, ["update-ref", "-d", kept]);
    outcome.logs = listFolder(context.logDir).map((name) => [name, readText(path.join(context.logDir, name)) ?? ""]);
    return outcome;
  } finally {
    remove(folder);
  }
}

async function run(
  context: JobContext,
  kinds: readonly JobKind[],
  order: JobRequest,
  folder: string,
  outcome: JobResult,
): Promise<unknown> {
  const { repository } = context;
  await requireCopies(context, order);
  const kind = kinds.find(({ name }) => name === order.kind);
  if (kind) return inTurn(() => kind.runHere(context, order.job));
  const job = asAgentJob(order);
  if (!job)
    throw new ExpectedError(`it knows no job of the kind "${order.kind}".`, "Install one release on every machine.");
  const files = order.files.map(([name, base64], nth) => {
    writeAtomic(path.join(folder, String(nth)), Buffer.from(base64, "base64"));
    return { name, path: path.join(folder, String(nth)) };
  });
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
