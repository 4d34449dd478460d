// One job on a worker, from the coordinator's side.
import fs from "node:fs";
import path from "node:path";
import type { Usage } from "../agents/meter.ts";
import { masker } from "../agents/secrets.ts";
import { ForgeRefusal } from "../forge/forge.ts";
import { type JobContext, SetupFailed, Stopped } from "../jobs/job.ts";
import { filesToCopy } from "../jobs/prepare.ts";
import type { TemporalSettings } from "../settings/schema.ts";
import { asExpectedError, EXIT, ExpectedError, messageOf } from "../system/errors.ts";
import { ifPresent, packageVersion, writeAtomic } from "../system/files.ts";
import { keepCommit } from "../system/refs.ts";
import { hash, oneLine } from "../system/text.ts";
import { clientFor, follow, NoWorker } from "./client.ts";
import {
  ACTIVITY,
  ATTEMPTS,
  asAgentJob,
  type Call,
  Courier,
  JOB_SETTINGS,
  type JobRequest,
  type JobResult,
  type NamedJob,
  orderRef,
  outcomeRef,
  type Reply,
} from "./parcel.ts";
import { takePendingJob } from "./pending-jobs.ts";
import { lastRuns, type Runs, runsOf } from "./runs.ts";
import { type Client, causesOf, type Handle, isNamed, temporalError } from "./sdk.ts";
import { clearAway, PARTING_MS, sweepJobs } from "./sweep.ts";

/** Each process of a job has its own deadline on the worker, and a dead worker is found by its silence. */
const [LONGEST_RUN, LONGEST_WAIT] = ["7 days", "1 day"];

function orderFor(context: JobContext, given: NamedJob): JobRequest {
  const { task, isCold, settings } = context;
  const agentJob = asAgentJob(given);
  const files = (agentJob?.files ?? []).flatMap((file): JobRequest["files"] => {
    const bytes = "path" in file ? ifPresent(() => fs.readFileSync(file.path)) : Buffer.from(file.text);
    return bytes ? [[file.name, bytes.toString("base64")]] : [];
  });
  const job = agentJob ? { ...given, job: { ...agentJob, files: [] } } : given;
  const needed = Object.fromEntries(JOB_SETTINGS.map((key) => [key, settings[key]])) as JobRequest["settings"];
  return { ...job, task, isCold, files, copies: filesToCopy(context), settings: needed };
}

export type OnUsage = (runId: string, usage: Usage | undefined) => void;

/** `identity` is what makes it the same job after a restart. */
export async function send<T>(
  context: JobContext,
  settings: TemporalSettings,
  job: NamedJob,
  identity: unknown,
  onUsage?: OnUsage,
): Promise<T> {
  const { repository, signal } = context;
  if (signal.aborted) throw new Stopped();
  const client = await clientFor(settings, repository.root);
  const courier = new Courier(repository, settings.remote);
  const order = orderFor(context, job);
  const owner = path.basename(context.logDir);
  const agentJob = asAgentJob(job);
  const purpose = agentJob?.role ?? job.kind;
  const asked = { ...order, task: undefined, job: identity, settings: { ...order.settings, limits: undefined } };
  const unfinishedRef = agentJob?.writes?.unfinishedRef;
  const fingerprint = hash(owner, asked, settings.queue, packageVersion());
  const ticket = takePendingJob(repository, fingerprint, { owner, purpose, unfinishedRef });
  let told = "";
  const onRuns = (runs: Runs | undefined): void => {
    if (!runs || JSON.stringify(runs) === told) return;
    told = JSON.stringify(runs);
    for (const [id, usage] of runsOf(ticket.id, runs)) onUsage?.(id, usage);
  };
  let isAnswered = false;
  let attempts: number | undefined;
  try {
    // An agent that still works to an older brief would be paid for nothing.
    if (agentJob)
      await sweepJobs(
        context,
        (other) => other.owner === owner && other.purpose === purpose && other.attempts === undefined,
      );
    const handle =
      (ticket.isOld && (await find(client, ticket.id))) || (await start(client, settings, courier, ticket.id, order));
    const reply = await wait(context, settings, client, handle, onRuns);
    onRuns(reply.runs);
    if ("refused" in reply) throw new ExpectedError(`On the worker ${reply.worker}: ${reply.refused}`, reply.next);
    isAnswered = true;
    const outcome = await courier.receive<JobResult>(outcomeRef(ticket.id, reply.attempt), reply.commit);
    attempts = reply.attempt;
    return (await unpack(context, order, reply.worker, outcome)) as T;
  } catch (error) {
    const isOwn = [Stopped, SetupFailed, TypeError, SyntaxError].some((kind) => error instanceof kind);
    const trouble = isOwn ? error : (asExpectedError(error) ?? temporalError(settings, error));
    // Through an outage, or until the person has logged in again, the job is kept, and its ticket finds it again.
    const isAway =
      trouble instanceof ExpectedError && trouble.exitCode === EXIT.later && !(trouble instanceof NoWorker);
    if (isAway || (isAnswered && trouble instanceof ForgeRefusal)) throw trouble;
    // A worker that was slow to stop may still push, so a later sweep clears that away.
    if (attempts === undefined && trouble instanceof Stopped) ticket.close(undefined);
    else attempts ??= ATTEMPTS;
    throw trouble;
  } finally {
    const taken = attempts;
    // Only after the caller has recorded the result, which it does at once.
    if (taken === undefined) ticket.release();
    else setImmediate(() => void clearAway(courier, ticket, taken));
  }
}

function find(client: Client, id: string): Promise<Handle | undefined> {
  const handle = client.activity.getHandle(id);
  return handle.describe().then(
    () => handle,
    (error: unknown) => (isNamed(error, "ActivityNotFoundError") ? undefined : Promise.reject(error)),
  );
}

async function start(
  client: Client,
  settings: TemporalSettings,
  courier: Courier,
  id: string,
  order: JobRequest,
): Promise<Handle> {
  const { alsoReads = [], writes } = asAgentJob(order) ?? {};
  const commit = await courier.send(orderRef(id), order, [order.job.commit, ...alsoReads, ...(writes?.parents ?? [])]);
  const call: Call = { release: packageVersion(), id, commit };
  return client.activity.start(ACTIVITY, {
    id,
    args: [call],
    summary: oneLine(order.task, 100),
    taskQueue: settings.queue,
    heartbeatTimeout: settings.heartbeat,
    startToCloseTimeout: LONGEST_RUN,
    scheduleToStartTimeout: LONGEST_WAIT,
    retry: { maximumAttempts: ATTEMPTS, initialInterval: "1s", backoffCoefficient: 3 },
    idConflictPolicy: "USE_EXISTING",
    idReusePolicy: "REJECT_DUPLICATE",
  });
}

async function wait(
  context: JobContext,
  settings: TemporalSettings,
  client: Client,
  handle: Handle,
  onRuns: (runs: Runs | undefined) => void,
): Promise<Reply> {
  const { signal } = context;
  const done = new AbortController();
  let parting: NodeJS.Timeout | undefined;
  const cancel = (): void => {
    parting = setTimeout(() => done.abort(), PARTING_MS);
    handle.cancel("The task was moved, or the loop was stopped.").catch(() => {});
  };
  if (signal.aborted) cancel();
  signal.addEventListener("abort", cancel);
  try {
    const result = client.withAbortSignal(done.signal, () => handle.result());
    return (await Promise.race([result, follow(context, settings, client, handle, done.signal, onRuns)])) as Reply;
  } catch (error) {
    if (isNamed(error, "ActivityExecutionFailedError")) onRuns(await lastRuns(handle).catch(() => undefined));
    if (signal.aborted) throw new Stopped();
    if (error instanceof NoWorker) await handle.cancel(error.message);
    if (!isNamed(error, "ActivityExecutionFailedError")) throw error;
    throw new ExpectedError(
      `No worker could finish a job for ${context.task}: ${oneLine(messageOf(causesOf(error).at(-1)), 300)}`,
      "See what the workers printed. No task is charged for it.",
    );
  } finally {
    clearTimeout(parting);
    signal.removeEventListener("abort", cancel);
    done.abort();
  }
}

async function unpack(context: JobContext, order: JobRequest, worker: string, outcome: JobResult): Promise<unknown> {
  const { repository, settings, logDir, emit } = context;
  const { value, thrown, unfinished, logs, notices } = outcome;
  const mask = masker(repository, settings);
  for (const [name, text] of logs) writeAtomic(path.join(logDir, path.basename(name)), mask(`# on ${worker}\n${text}`));
  for (const message of notices) emit({ type: "notice", message: `On the worker ${worker}: ${message}` });
  const writes = asAgentJob(order)?.writes;
  if (unfinished && writes) await keepCommit(repository, writes.unfinishedRef, unfinished);
  if (!thrown) return value;
  if ("stopped" in thrown) throw new Stopped();
  if ("step" in thrown) throw new SetupFailed(thrown.step, thrown.message);
  throw new ExpectedError(`On the worker ${worker}: ${thrown.message}`, thrown.next, thrown.exitCode);
}
