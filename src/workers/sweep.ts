// What is left of jobs that nobody waits for any more.
import { ForgeRefusal } from "../forge/forge.ts";
import type { JobContext } from "../jobs/job.ts";
import { enterRun } from "../jobs/ledger.ts";
import { asExpectedError } from "../system/errors.ts";
import { keepCommit } from "../system/refs.ts";
import { clientFor } from "./client.ts";
import { ATTEMPTS, Courier, type JobResult, outcomeRef, type Reply } from "./parcel.ts";
import { type HeldJob, isExpired, loosePendingJobs, type PendingJob } from "./pending-jobs.ts";
import { lastRuns, runsOf } from "./runs.ts";
import { type Client, isNamed } from "./sdk.ts";

/** For a cancelled job to hand back its unfinished work. */
export const PARTING_MS = 20_000;

/** A remote that cannot be reached leaves the closed ticket, and a later sweep tries again. */
export async function clearAway(courier: Courier, ticket: HeldJob, attempts: number): Promise<void> {
  try {
    ticket.close(attempts);
    // Some hosts refuse to delete a ref that is not there, and still delete the others.
    await courier
      .drop(ticket.id, attempts)
      .catch((error: unknown) => error instanceof ForgeRefusal || Promise.reject(error));
    ticket.discard();
  } catch (error) {
    if (!asExpectedError(error)) throw error;
  } finally {
    ticket.release();
  }
}

/** Cancels the job, and gives its reply if it leaves one. It throws while a worker may still push for it. */
async function end(client: Client, id: string): Promise<Reply | undefined> {
  const handle = client.activity.getHandle(id);
  try {
    if ((await handle.describe()).status === "RUNNING") await handle.cancel("Nobody waits for it any more.");
    return (await client.withAbortSignal(AbortSignal.timeout(PARTING_MS), () => handle.result())) as Reply;
  } catch (error) {
    if (isNamed(error, "ActivityNotFoundError") || isNamed(error, "ActivityExecutionFailedError")) return undefined;
    throw error;
  }
}

/** Ends those of them that are `isUnwanted`, counts what they spent, keeps what a writer had written, and removes their refs. */
export async function sweepJobs(
  { repository, settings: { temporal } }: Pick<JobContext, "repository" | "settings">,
  isUnwanted: (ticket: PendingJob) => boolean,
): Promise<void> {
  if (!temporal) return;
  const courier = new Courier(repository, temporal.remote);
  const collect = async ({ id, owner, purpose, unfinishedRef }: PendingJob): Promise<number> => {
    const client = await clientFor(temporal, repository.root);
    const reply = await end(client, id);
    const runs = reply ? reply.runs : await lastRuns(client.activity.getHandle(id)).catch(() => undefined);
    for (const [runId, usage] of runsOf(id, runs))
      enterRun(repository, { id: runId, key: owner, role: purpose }, { usage });
    if (!reply || "refused" in reply) return ATTEMPTS;
    if (unfinishedRef) {
      const { unfinished, left } = await courier.receive<JobResult>(outcomeRef(id, reply.attempt), reply.commit);
      const work = left ?? unfinished;
      if (work) await keepCommit(repository, unfinishedRef, work);
    }
    return reply.attempt;
  };
  const sweep = async (ticket: HeldJob): Promise<void> => {
    if (!isUnwanted(ticket)) return ticket.release();
    ticket.close(ticket.attempts);
    // Temporal, the remote or the worker may be away. The ticket then stays for a later sweep.
    const attempts = ticket.attempts ?? (await collect(ticket).catch(() => undefined));
    if (attempts !== undefined || isExpired(ticket)) await clearAway(courier, ticket, attempts ?? ATTEMPTS);
    else ticket.release();
  };
  await Promise.all(loosePendingJobs(repository).map(sweep));
}
