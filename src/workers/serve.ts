// `foldloop worker`: takes jobs from the queue, until it is stopped.
import os from "node:os";
import type { UsageWatcher } from "../agents/agent.ts";
import { requireFence } from "../fence/run.ts";
import { noSuchRemote, remoteUrl } from "../forge/location.ts";
import { endOrphans } from "../jobs/orphans.ts";
import { usesFence } from "../settings/roles.ts";
import type { TemporalSettings } from "../settings/schema.ts";
import { asExpectedError, EXIT, ExpectedError, messageOf } from "../system/errors.ts";
import { packageVersion } from "../system/files.ts";
import { retry } from "../system/retry.ts";
import { duration, oneLine } from "../system/text.ts";
import { executeJob, type WorkerContext } from "./execute.ts";
import { startHeartbeats, watchForCancel } from "./heartbeats.ts";
import {
  ACTIVITY,
  type ActivityInput,
  type ActivityReply,
  asAgentJob,
  type JobRequest,
  JobTransport,
  requestRef,
  resultRef,
} from "./protocol.ts";
import { type ActivityContext, connectionOptions, loadSdk, temporalError, type WorkerConnection } from "./sdk.ts";
import { budgetAfter, type Heartbeat, type UsageByAttempt } from "./usage.ts";

/** Heartbeats are paced where they are made, so the SDK only merges those that come together. */
const THROTTLE_MS = 1000;
/** A remote that is down is waited for. So is one that refuses a result, since that has been paid for. */
const WAITS_MS = [5000, 15_000, 60_000, 300_000, 600_000];

export interface ServeOptions {
  jobs: number;
  /** Take no new job. The context's signal ends the running ones too, and other workers take them over. */
  stopping: AbortSignal;
  onReady(name: string): void;
}

export async function serve(
  host: WorkerContext,
  settings: TemporalSettings,
  { jobs, stopping, onReady }: ServeOptions,
): Promise<void> {
  const { repository, emit } = host;
  const { root } = repository;
  // A worker with no fence would take jobs from those that have one, and stop the loop with each.
  if (usesFence(host.settings)) await requireFence();
  const { Runtime, DefaultLogger, NativeConnection, Worker } = loadSdk("worker", root);
  const { Context } = loadSdk("activity", root);
  const options = connectionOptions(settings, root);
  if ((await remoteUrl(repository, settings.remote, "push")) === undefined) throw noSuchRemote(settings.remote);
  await endOrphans(repository, host.settings, emit);
  const transport = new JobTransport(repository, settings.remote);
  await transport.requirePush();
  const identity = `${os.hostname()}:${process.pid}`;
  const logger = new DefaultLogger("ERROR", ({ message }) => emit({ type: "notice", message: oneLine(message, 300) }));
  // Once the runtime is installed, the process cannot end until the connection has been tried.
  Runtime.install({ logger, shutdownSignals: [], telemetryOptions: { logging: { filter: "ERROR", forward: {} } } });
  let connection: WorkerConnection | undefined;
  try {
    const connected = await NativeConnection.connect(options);
    connection = connected;
    const run = (input: ActivityInput): Promise<ActivityReply> => {
      const activity = Context.current();
      const [cancelled, done] = [new AbortController(), new AbortController()];
      void watchForCancel(connected, settings.namespace, activity, done.signal, () => cancelled.abort());
      return handleActivity(host, transport, identity, activity, cancelled.signal, input).finally(() => done.abort());
    };
    const worker = await Worker.create({
      connection,
      identity,
      namespace: settings.namespace,
      taskQueue: settings.queue,
      activities: { [ACTIVITY]: run },
      maxConcurrentActivityTaskExecutions: jobs,
      maxConcurrentActivityTaskPolls: Math.min(jobs, 2),
      maxHeartbeatThrottleInterval: THROTTLE_MS,
      shutdownGraceTime: "7 days",
    });
    if (stopping.aborted) return;
    stopping.addEventListener("abort", () => worker.getState() === "RUNNING" && worker.shutdown());
    onReady(identity);
    await worker.run();
  } catch (error) {
    throw temporalError(settings, error);
  } finally {
    await connection?.close().catch(() => {});
  }
}

/** Runs one job. If this throws, Temporal gives the job to the next worker. */
async function handleActivity(
  host: WorkerContext,
  transport: JobTransport,
  worker: string,
  activity: ActivityContext,
  cancelled: AbortSignal,
  input: ActivityInput,
): Promise<ActivityReply> {
  const { repository, settings } = host;
  const { attempt } = activity.info;
  const began = Date.now();
  let [task, doing] = [input.id, ""];
  const runs: UsageByAttempt = { ...(activity.info.heartbeatDetails as Heartbeat | undefined)?.runs };
  const sendHeartbeat = (): void => activity.heartbeat({ doing, runs } satisfies Heartbeat);
  const heartbeats = startHeartbeats(activity, sendHeartbeat);
  const watcher: UsageWatcher = {
    isOverCap: () => false,
    onUsage(usage) {
      runs[attempt] = usage ?? null;
      heartbeats.onTokens(usage?.tokens ?? 0);
    },
  };
  const signal = AbortSignal.any([host.signal, activity.cancellationSignal, cancelled]);
  // Only a job that the coordinator has cancelled is still waited for.
  const requireWanted = (): void => {
    if (signal.aborted && !cancelled.aborted && !activity.cancellationDetails?.cancelRequested)
      throw new Error("the worker was stopped, or replaced");
  };
  const withRemote = <T>(isWorthWaiting: (failure: ExpectedError) => boolean, act: () => Promise<T>): Promise<T> =>
    retry(act, {
      tries: WAITS_MS.length + 1,
      pauseMs: WAITS_MS,
      signal,
      ifError(error) {
        const failure = asExpectedError(error);
        if (!failure || !isWorthWaiting(failure)) return false;
        doing = "waiting for its remote";
        host.emit({ type: "notice", message: `${failure.message} Trying again.` });
        return true;
      },
    });
  try {
    if (input.release !== packageVersion())
      throw new ExpectedError(
        `it has foldloop ${packageVersion()}, and the coordinator ${input.release}.`,
        "Install one release on every machine.",
      );
    await endOrphans(repository, settings, host.emit);
    const request = await withRemote(
      (failure) => failure.exitCode === EXIT.later,
      () => transport.receive<JobRequest>(requestRef(input.id), input.commit),
    );
    task = request.task;
    const agentJob = asAgentJob(request);
    const step =
      agentJob?.role ?? host.kinds.find(({ name }) => name === request.kind)?.title?.(request.job) ?? request.kind;
    host.emit({ type: "step", task, step });
    const emit: WorkerContext["emit"] = (event) => {
      // What follows the colon is a command, which is not for Temporal to see.
      if (event.type === "action") doing = oneLine(event.action.replace(/:.*/s, ""), 200);
      host.emit(event);
    };
    if (agentJob) Object.assign(agentJob, budgetAfter(runs, agentJob), { watcher });
    const jobResult = await executeJob({ ...host, signal, emit }, request);
    const commits = [jobResult.left, jobResult.unfinished].filter((commit) => commit !== undefined);
    const commit = await withRemote(
      () => true,
      () => {
        requireWanted();
        return transport.send(resultRef(input.id, attempt), jobResult, commits);
      },
    );
    const how = signal.aborted ? "was cancelled" : "is done";
    host.emit({ type: "result", task, good: true, message: `${step} ${how} (${duration(Date.now() - began)})` });
    return { worker, runs, attempt, commit };
  } catch (error) {
    host.emit({ type: "result", task, good: false, message: messageOf(error) });
    const failure = asExpectedError(error);
    if (failure && failure.exitCode !== EXIT.later)
      return { worker, runs, refused: failure.message, next: failure.next };
    // With no reply, only a heartbeat can hand on what the job has spent.
    sendHeartbeat();
    throw error;
  } finally {
    heartbeats.stop();
  }
}
