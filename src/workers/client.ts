// The coordinator's line to Temporal.
import { setTimeout as sleep } from "node:timers/promises";
import type { JobContext } from "../jobs/job.ts";
import type { TemporalSettings } from "../settings/schema.ts";
import { EXIT, ExpectedError } from "../system/errors.ts";
import { hash, oneLine } from "../system/text.ts";
import type { Heartbeat, Runs } from "./runs.ts";
import { type Client, connectionOptions, type Handle, loadSdk, temporalError } from "./sdk.ts";

const clients = new Map<string, Promise<Client>>();

/** One for the whole process. */
export function clientFor(settings: TemporalSettings, root: string): Promise<Client> {
  const key = hash(settings);
  const known = clients.get(key);
  if (known) return known;
  const { Client, Connection } = loadSdk("client", root);
  const made = Connection.connect(connectionOptions(settings, root)).then(
    (connection) => new Client({ connection, namespace: settings.namespace }),
    (error: unknown) => {
      clients.delete(key);
      throw temporalError(settings, error);
    },
  );
  clients.set(key, made);
  return made;
}

const ACTIVITY_QUEUE = 2;

/** The workers that have asked for a job in the last few minutes. */
export async function listWorkers(client: Client, { namespace, queue }: TemporalSettings): Promise<string[]> {
  const request = { namespace, taskQueue: { name: queue }, taskQueueType: ACTIVITY_QUEUE };
  const { pollers = [] } = await client.workflowService.describeTaskQueue(request);
  return pollers.map(({ identity = "" }) => oneLine(identity, 100));
}

export class NoWorker extends ExpectedError {}

/** Looks grow rarer, since a job that is running changes only with its heartbeats. */
const [FIRST_LOOK_MS, LONGEST_LOOK_MS] = [2000, 10_000];
/** A busy worker asks for no job, so one that runs a job of ours counts too. */
let workerSeenAt = 0;

/** Tells the listeners what the worker is doing, until `done`. It throws `NoWorker` if there is none to wait for. */
export async function follow(
  { task, emit }: JobContext,
  settings: TemporalSettings,
  client: Client,
  handle: Handle,
  done: AbortSignal,
  onRuns: (runs: Runs | undefined) => void,
): Promise<never> {
  const began = Date.now();
  let [told, attempts] = ["", 1];
  const longest = Math.max(FIRST_LOOK_MS, Math.min(settings.heartbeat / 6, LONGEST_LOOK_MS));
  for (let looks = 1; ; looks++) {
    await sleep(Math.min(looks * FIRST_LOOK_MS, longest), undefined, { signal: done });
    const state = await handle.describe({ includeHeartbeatDetails: true });
    const isTaken = state.runState !== "SCHEDULED";
    if (isTaken || (await listWorkers(client, settings)).length > 0) workerSeenAt = Date.now();
    if (Date.now() - Math.max(began, workerSeenAt) > settings.heartbeat) {
      throw new NoWorker(
        `No worker is listening on the queue "${settings.queue}".`,
        "Start one: `foldloop worker`, in a clone of this repository. No task is charged.",
        EXIT.later,
      );
    }
    const beat = (await state.getHeartbeatDetails()) as Heartbeat | undefined;
    const doing = oneLine(beat?.doing ?? "", 200);
    const action = isTaken
      ? `on ${oneLine(state.lastWorkerIdentity ?? "", 100)}${doing && `: ${doing}`}`
      : "waiting for a worker";
    done.throwIfAborted();
    onRuns(beat?.runs);
    if (state.attempt > attempts)
      emit({ type: "notice", message: `A worker was lost, and its job for ${task} runs again. It is no strike.` });
    if (action !== told) emit({ type: "action", task, action });
    [told, attempts] = [action, state.attempt];
  }
}
