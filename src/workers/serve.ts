// `foldloop worker`: takes jobs from the queue, for as long as it is let.
import os from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Watcher } from "../agents/agent.ts";
import { noSuchRemote, remoteUrl } from "../forge/place.ts";
import { takeOverFromTheDead } from "../jobs/orphans.ts";
import type { TemporalSettings } from "../settings/schema.ts";
import { asExpectedError, EXIT, ExpectedError, messageOf } from "../system/errors.ts";
import { packageVersion } from "../system/files.ts";
import { duration, oneLine } from "../system/text.ts";
import { startHeartbeats, watchForCancel } from "./heartbeats.ts";
import {
  ACTIVITY,
  asAgentJob,
  type Call,
  Courier,
  type JobRequest,
  orderRef,
  outcomeRef,
  type Reply,
} from "./parcel.ts";
import { type Bench, perform } from "./perform.ts";
import { budgetAfter, type Heartbeat, type Runs } from "./runs.ts";
import { type Activity, connectionOptions, loadSdk, temporalError, type WorkerConnection } from "./sdk.ts";

/** Heartbeats are paced where they are made, so the SDK only merges those that come together. */
const THROTTLE_MS = 1000;
/** A remote that is down is waited for. So is one that refuses a result, since that has been paid for. */
const WAITS_MS = [5000, 15_000, 60_000, 300_000, 600_000];

export interface Shift {
  jobs: number;
  /** Take no new job. The bench's signal ends the running ones too, and other workers take them over. */
  stopping: AbortSignal;
  onReady(name: string): void;
}

export async function serve(
  bench: Bench,
  settings: TemporalSettings,
  { jobs, stopping, onReady }: Shift,
): Promise<void> {
  const { repository, emit } = bench;
  const { root } = repository;
  const { Runtime, DefaultLogger, NativeConnection, Worker } = loadSdk("worker", root);
  const { Context } = loadSdk("activity", root);
  const options = connectionOptions(settings, root);
  if ((await remoteUrl(repository, settings.remote, "push")) === undefined) throw noSuchRemote(settings.remote);
  await takeOverFromTheDead(repository, bench.settings, emit);
  const courier = new Courier(repository, settings.remote);
  await courier.requirePush();
  const identity = `${os.hostname()}:${process.pid}`;
  const logger = new DefaultLogger("ERROR", ({ message }) => emit({ type: "notice", message: oneLine(message, 300) }));
  // From here on the process ends only once the connection has been tried.
  Runtime.install({ logger, shutdownSignals: [], telemetryOptions: { logging: { filter: "ERROR", forward: {} } } });
  let connection: WorkerConnection | undefined;
  try {
    const connected = await NativeConnection.connect(options);
    connection = connected;
    const run = (call: Call): Promise<Reply> => {
      const activity = Context.current();
      const [cancelled, done] = [new AbortController(), new AbortController()];
      void watchForCancel(connected, settings.namespace, activity, done.signal, () => cancelled.abort());
      return take(bench, courier, identity, activity, cancelled.signal, call).finally(() => done.abort());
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

async function patiently<T>(
  signal: AbortSignal,
  waitsFor: (trouble: ExpectedError) => boolean,
  act: () => Promise<T>,
): Promise<T> {
  for (const wait of WAITS_MS) {
    try {
      return await act();
    } catch (error) {
      const trouble = asExpectedError(error);
      if (!trouble || !waitsFor(trouble)) throw error;
      await sleep(wait, undefined, { signal });
    }
  }
  return act();
}

/** What it throws, Temporal gives to the next worker. */
async function take(
  bench: Bench,
  courier: Courier,
  worker: string,
  activity: Activity,
  cancelled: AbortSignal,
  call: Call,
): Promise<Reply> {
  const { repository, settings } = bench;
  const { attempt } = activity.info;
  const began = Date.now();
  let [task, doing] = [call.id, ""];
  const runs: Runs = { ...(activity.info.heartbeatDetails as Heartbeat | undefined)?.runs };
  const tell = (): void => activity.heartbeat({ doing, runs } satisfies Heartbeat);
  const heartbeats = startHeartbeats(activity, tell);
  const watcher: Watcher = {
    isOverCap: () => false,
    onUsage(usage) {
      runs[attempt] = usage ?? null;
      heartbeats.onTokens(usage?.tokens ?? 0);
    },
  };
  const signal = AbortSignal.any([bench.signal, activity.cancellationSignal, cancelled]);
  // Only a job that the coordinator has cancelled is still waited for.
  const requireWanted = (): void => {
    if (signal.aborted && !cancelled.aborted && !activity.cancellationDetails?.cancelRequested)
      throw new Error("the worker was stopped, or replaced");
  };
  const waiting = (trouble: ExpectedError): true => {
    doing = "waiting for its remote";
    bench.emit({ type: "notice", message: `${trouble.message} Trying again.` });
    return true;
  };
  try {
    if (call.release !== packageVersion())
      throw new ExpectedError(
        `it has foldloop ${packageVersion()}, and the coordinator ${call.release}.`,
        "Install one release on every machine.",
      );
    await takeOverFromTheDead(repository, settings, bench.emit);
    const order = await patiently(
      signal,
      (trouble) => trouble.exitCode === EXIT.later && waiting(trouble),
      () => courier.receive<JobRequest>(orderRef(call.id), call.commit),
    );
    task = order.task;
    const agentJob = asAgentJob(order);
    const step =
      agentJob?.role ?? bench.kinds.find(({ name }) => name === order.kind)?.title?.(order.job) ?? order.kind;
    bench.emit({ type: "step", task, step });
    const emit: Bench["emit"] = (event) => {
      // What follows the colon is a command, which is not for Temporal to see.
      if (event.type === "action") doing = oneLine(event.action.replace(/:.*/s, ""), 200);
      bench.emit(event);
    };
    if (agentJob) Object.assign(agentJob, budgetAfter(runs, agentJob), { watcher });
    const outcome = await perform({ ...bench, signal, emit }, order);
    const commits = [outcome.left, outcome.unfinished].filter((commit) => commit !== undefined);
    const commit = await patiently(signal, waiting, () => {
      requireWanted();
      return courier.send(outcomeRef(call.id, attempt), outcome, commits);
    });
    const how = signal.aborted ? "was cancelled" : "is done";
    bench.emit({ type: "result", task, good: true, message: `${step} ${how} (${duration(Date.now() - began)})` });
    return { worker, runs, attempt, commit };
  } catch (error) {
    bench.emit({ type: "result", task, good: false, message: messageOf(error) });
    const trouble = asExpectedError(error);
    if (trouble && trouble.exitCode !== EXIT.later)
      return { worker, runs, refused: trouble.message, next: trouble.next };
    // With no reply, only a heartbeat can hand on what the job has spent.
    tell();
    throw error;
  } finally {
    heartbeats.stop();
  }
}
