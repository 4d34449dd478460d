// One job on a worker, from the coordinator's side.

import fs from "node:fs";
import path from "node:path";
import type { Usage } from "../agents/meter.ts";
import { masker } from "../agents/secrets.ts";
import { FenceDenied } from "../fence/denial.ts";
import { ForgeRefusal } from "../forge/forge.ts";
import { fencesCode } from "../jobs/fence.ts";
import { type JobContext, SetupFailed, Stopped } from "../jobs/job.ts";
import { filesToCopy } from "../jobs/prepare.ts";
import { servicesCommit } from "../jobs/services.ts";
import type { TemporalSettings } from "../settings/schema.ts";
import { asExpectedError, EXIT, ExpectedError, messageOf } from "../system/errors.ts";
import { ifPresent, packageVersion, writeAtomic } from "../system/files.ts";
import { keepCommit } from "../system/refs.ts";
import { hash, oneLine } from "../system/text.ts";
import { clientFor, NoWorker, reportProgress } from "./client.ts";
import { takePendingJob } from "./pending-jobs.ts";
import {
  ACTIVITY,
  type ActivityInput,
  type ActivityReply,
  ATTEMPTS,
  asAgentJob,
  JOB_SETTINGS,
  type JobRequest,
  type JobResult,
  JobTransport,
  type NamedJob,
  requestRef,
  resultRef,
} from "./protocol.ts";
import { type ActivityHandle, causesOf, isNamed, type TemporalClient, temporalError } from "./sdk.ts";
import { CANCEL_GRACE_MS, removeJob, sweepJobs } from "./sweep.ts";
import { lastUsage, type UsageByAttempt, usageEntries } from "./usage.ts";

/** Each process of a job has its own deadline on the worker, and a dead worker is found by its silence. */
const [LONGEST_RUN, LONGEST_WAIT] = ["7 days", "1 day"];

async function requestFor(context: JobContext, given: NamedJob): Promise<JobRequest> {
  const { task, isCold, settings } = context;
  const agentJob = asAgentJob(given);
  const files = (agentJob?.files ?? []).flatMap((file): JobRequest["files"] => {
    const bytes = "path" in file ? ifPresent(() => fs.readFileSync(file.path)) : Buffer.from(file.text);
    return bytes ? [[file.name, bytes.toString("base64")]] : [];
  });
  const job = agentJob ? { ...given, job: { ...agentJob, files: [] } } : given;
  const needed = Object.fromEntries(JOB_SETTINGS.map((key) => [key, settings[key]])) as JobRequest["settings"];
  const fence = { isFenced: fencesCode(context), servicesCommit: await servicesCommit(context) };
  return { ...job, task, isCold, ...fence, files, copies: filesToCopy(context), settings: needed };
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
  const transport = new JobTransport(repository, settings.remote);
  const request = await requestFor(context, job);
  const owner = path.basename(context.logDir);
  const agentJob = asAgentJob(job);
  const purpose = agentJob?.role ?? job.kind;
  const asked = {
    ...request,
    task: undefined,
    servicesCommit: undefined,
    job: identity,
    settings: { ...request.settings, limits: undefined },
  };
  const unfinishedRef = agentJob?.writes?.unfinishedRef;
  const fingerprint = hash(owner, asked, settings.queue, packageVersion());
  const pending = takePendingJob(repository, fingerprint, { owner, purpose, unfinishedRef });
  let reported = "";
  const onRuns = (runs: UsageByAttempt | undefined): void => {
    if (!runs || JSON.stringify(runs) === reported) return;
    reported = JSON.stringify(runs);
    for (const [id, usage] of usageEntries(pending.id, runs)) onUsage?.(id, usage);
  };
  let isAnswered = false;
  let attempts: number | undefined;
  try {
    // An agent that still works on an older version of the task would be paid for nothing.
    if (agentJob)
      await sweepJobs(
        context,
        (other) => other.owner === owner && other.purpose === purpose && other.attempts === undefined,
      );
    const handle =
      (pending.existed && (await find(client, pending.id))) ||
      (await start(client, settings, transport, pending.id, request));
    const reply = await wait(context, settings, client, handle, onRuns);
    onRuns(reply.runs);
    if ("refused" in reply) throw new ExpectedError(`On the worker ${reply.worker}: ${reply.refused}`, reply.next);
    isAnswered = true;
    const jobResult = await transport.receive<JobResult>(resultRef(pending.id, reply.attempt), reply.commit);
    attempts = reply.attempt;
    return (await acceptResult(context, request, reply.worker, jobResult)) as T;
  } catch (error) {
    const isOwn = [Stopped, SetupFailed, TypeError, SyntaxError].some((kind) => error instanceof kind);
    const failure = isOwn ? error : (asExpectedError(error) ?? temporalError(settings, error));
    // Through an outage, or until the person has logged in again, the job is kept, and its record finds it again.
    const isOutage =
      failure instanceof ExpectedError && failure.exitCode === EXIT.later && !(failure instanceof NoWorker);
    if (isOutage || (isAnswered && failure instanceof ForgeRefusal)) throw failure;
    // A worker that was slow to stop may still push, so a later sweep clears that away.
    if (attempts === undefined && failure instanceof Stopped) pending.close(undefined);
    else attempts ??= ATTEMPTS;
    throw failure;
  } finally {
    const taken = attempts;
    // The job is removed only after the caller has recorded its result, which it does at once.
    if (taken === undefined) pending.release();
    else setImmediate(() => void removeJob(transport, pending, taken));
  }
}

function find(client: TemporalClient, id: string): Promise<ActivityHandle | undefined> {
  const handle = client.activity.getHandle(id);
  return handle.describe().then(
    () => handle,
    (error: unknown) => (isNamed(error, "ActivityNotFoundError") ? undefined : Promise.reject(error)),
  );
}

async function start(
  client: TemporalClient,
  settings: TemporalSettings,
  transport: JobTransport,
  id: string,
  request: JobRequest,
): Promise<ActivityHandle> {
  const { alsoReads = [], writes } = asAgentJob(request) ?? {};
  const commit = await transport.send(requestRef(id), request, [
    request.job.commit,
    ...(request.servicesCommit ? [request.servicesCommit] : []),
    ...alsoReads,
    ...(writes?.parents ?? []),
  ]);
  const input: ActivityInput = { release: packageVersion(), id, commit };
  return client.activity.start(ACTIVITY, {
    id,
    args: [input],
    summary: oneLine(request.task, 100),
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
  client: TemporalClient,
  handle: ActivityHandle,
  onRuns: (runs: UsageByAttempt | undefined) => void,
): Promise<ActivityReply> {
  const { signal } = context;
  const done = new AbortController();
  let grace: NodeJS.Timeout | undefined;
  const cancel = (): void => {
    grace = setTimeout(() => done.abort(), CANCEL_GRACE_MS);
    handle.cancel("The task was moved, or the loop was stopped.").catch(() => {});
  };
  if (signal.aborted) cancel();
  signal.addEventListener("abort", cancel);
  try {
    const result = client.withAbortSignal(done.signal, () => handle.result());
    return (await Promise.race([
      result,
      reportProgress(context, settings, client, handle, done.signal, onRuns),
    ])) as ActivityReply;
  } catch (error) {
    if (isNamed(error, "ActivityExecutionFailedError")) onRuns(await lastUsage(handle).catch(() => undefined));
    if (signal.aborted) throw new Stopped();
    if (error instanceof NoWorker) await handle.cancel(error.message);
    if (!isNamed(error, "ActivityExecutionFailedError")) throw error;
    throw new ExpectedError(
      `No worker could finish a job for ${context.task}: ${oneLine(messageOf(causesOf(error).at(-1)), 300)}`,
      "See what the workers printed. No task is charged for it.",
    );
  } finally {
    clearTimeout(grace);
    signal.removeEventListener("abort", cancel);
    done.abort();
  }
}

async function acceptResult(
  context: JobContext,
  request: JobRequest,
  worker: string,
  jobResult: JobResult,
): Promise<unknown> {
  const { repository, settings, logDir, emit } = context;
  const { value, thrown, unfinished, logs, notices } = jobResult;
  const mask = masker(repository, settings);
  for (const [name, text] of logs) writeAtomic(path.join(logDir, path.basename(name)), mask(`# on ${worker}\n${text}`));
  for (const message of notices) emit({ type: "notice", message: `On the worker ${worker}: ${message}` });
  const writes = asAgentJob(request)?.writes;
  if (unfinished && writes) await keepCommit(repository, writes.unfinishedRef, unfinished);
  if (!thrown) return value;
  if ("stopped" in thrown) throw new Stopped();
  if ("step" in thrown) throw new SetupFailed(thrown.step, thrown.message);
  throw new (thrown.isDenial ? FenceDenied : ExpectedError)(
    `On the worker ${worker}: ${thrown.message}`,
    thrown.next,
    thrown.exitCode,
  );
}
