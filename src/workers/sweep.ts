// Clears up after jobs that nobody waits for any more.
import { ForgeRefusal } from "../forge/forge.ts";
import type { JobContext } from "../jobs/job.ts";
import { recordRunSpend } from "../jobs/ledger.ts";
import { asExpectedError } from "../system/errors.ts";
import { keepCommit } from "../system/refs.ts";
import { clientFor } from "./client.ts";
import { type HeldJob, isExpired, type PendingJob, unheldPendingJobs } from "./pending-jobs.ts";
import { type ActivityReply, ATTEMPTS, type JobResult, JobTransport, resultRef } from "./protocol.ts";
import { isNamed, type TemporalClient } from "./sdk.ts";
import { lastUsage, usageEntries } from "./usage.ts";

/** How long a cancelled job gets to hand back its unfinished work. */
export const CANCEL_GRACE_MS = 20_000;

/** Removes a job's refs and its record. If the remote cannot be reached, the record stays for a later sweep. */
export async function removeJob(transport: JobTransport, pending: HeldJob, attempts: number): Promise<void> {
  try {
    pending.close(attempts);
    // Some hosts refuse to delete a ref that is not there, and still delete the others.
    await transport
      .drop(pending.id, attempts)
      .catch((error: unknown) => error instanceof ForgeRefusal || Promise.reject(error));
    pending.discard();
  } catch (error) {
    if (!asExpectedError(error)) throw error;
  } finally {
    pending.release();
  }
}

/** Cancels the job, and returns its reply if it leaves one. It throws while a worker may still push for it. */
async function cancel(client: TemporalClient, id: string): Promise<ActivityReply | undefined> {
  const handle = client.activity.getHandle(id);
  try {
    if ((await handle.describe()).status === "RUNNING") await handle.cancel("Nobody waits for it any more.");
    return (await client.withAbortSignal(AbortSignal.timeout(CANCEL_GRACE_MS), () => handle.result())) as ActivityReply;
  } catch (error) {
    if (isNamed(error, "ActivityNotFoundError") || isNamed(error, "ActivityExecutionFailedError")) return undefined;
    throw error;
  }
}

/** Cancels the unwanted jobs, counts what they spent, keeps what a writer had written, and removes their refs. */
export async function sweepJobs(
  { repository, settings: { temporal } }: Pick<JobContext, "repository" | "settings">,
  isUnwanted: (pending: PendingJob) => boolean,
): Promise<void> {
  if (!temporal) return;
  const transport = new JobTransport(repository, temporal.remote);
  const collect = async ({ id, owner, purpose, unfinishedRef }: PendingJob): Promise<number> => {
    const client = await clientFor(temporal, repository.root);
    const reply = await cancel(client, id);
    const runs = reply ? reply.runs : await lastUsage(client.activity.getHandle(id)).catch(() => undefined);
    for (const [runId, usage] of usageEntries(id, runs))
      recordRunSpend(repository, { id: runId, key: owner, role: purpose }, { usage });
    if (!reply || "refused" in reply) return ATTEMPTS;
    if (unfinishedRef) {
      const { unfinished, left } = await transport.receive<JobResult>(resultRef(id, reply.attempt), reply.commit);
      const work = left ?? unfinished;
      if (work) await keepCommit(repository, unfinishedRef, work);
    }
    return reply.attempt;
  };
  const sweep = async (pending: HeldJob): Promise<void> => {
    if (!isUnwanted(pending)) return pending.release();
    pending.close(pending.attempts);
    // Temporal, the remote or the worker may be down. The record then stays for a later sweep.
    const attempts = pending.attempts ?? (await collect(pending).catch(() => undefined));
    if (attempts !== undefined || isExpired(pending)) await removeJob(transport, pending, attempts ?? ATTEMPTS);
    else pending.release();
  };
  await Promise.all(unheldPendingJobs(repository).map(sweep));
}
