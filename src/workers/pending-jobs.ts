// The coordinator's note of each job that is out, so that after a restart it finds the job and does not send a second.
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { listFolder, readStored, remove, writeJson } from "../system/files.ts";
import { tryLock } from "../system/lock.ts";
import type { Repository } from "../system/repository.ts";

export interface PendingJob {
  version: 1;
  /** The activity's. */
  id: string;
  /** The key of the task's record, or the name of what else the job is for. */
  owner: string;
  /** The agent's role, or the kind of job. */
  purpose: string;
  at: number;
  /** Where a writer's work is kept if nobody waits for it. */
  unfinishedRef?: string;
  /** The same job would be a new one. */
  isClosed?: true;
  /** Set once it has ended and its result has been used: how many workers had it. Only its refs are left to remove. */
  attempts?: number;
}

/** Held by the process that waits for the job. */
export interface HeldJob extends PendingJob {
  /** It was there already. */
  isOld: boolean;
  close(attempts: number | undefined): void;
  release(): void;
  /** After `close`. */
  discard(): void;
}

export const pendingJobsDir = ({ stateDir }: Repository): string => path.join(stateDir, "jobs");

/** docs/unattended.md states it. */
export const isExpired = ({ at }: PendingJob): boolean => Date.now() - at > 7 * 24 * 60 * 60_000;

function hold(file: string, fresh?: PendingJob): HeldJob | undefined {
  const lock = tryLock(`${file}.lock`);
  if (!lock) return undefined;
  const release = (): void => {
    if (!fs.existsSync(file)) remove(`${file}.lock`);
    lock.release();
  };
  const stored = readStored<PendingJob>(file, 1);
  const ticket = stored ?? fresh;
  if (!ticket) return void release();
  if (!stored) writeJson(file, ticket);
  const closed = path.join(path.dirname(file), `${ticket.id}.json`);
  return {
    ...ticket,
    isOld: stored !== undefined,
    release,
    close(attempts) {
      writeJson(closed, { ...ticket, isClosed: true, attempts });
      if (closed !== file) remove(file);
    },
    discard: () => [closed, `${closed}.lock`].forEach(remove),
  };
}

/** The ticket of the job with this fingerprint. If another process is waiting for that job, this is a second one. */
export function takePendingJob(
  repository: Repository,
  fingerprint: string,
  about: Pick<PendingJob, "owner" | "purpose" | "unfinishedRef">,
): HeldJob {
  const id = `${about.purpose}-${fingerprint.slice(0, 8)}-${randomBytes(6).toString("hex")}`;
  const file = path.join(pendingJobsDir(repository), `${fingerprint}.json`);
  const fresh: PendingJob = { version: 1, id, ...about, at: Date.now() };
  return hold(file, fresh) ?? takePendingJob(repository, randomBytes(10).toString("hex"), about);
}

/** Those that nobody is waiting for. The caller releases them. */
export function loosePendingJobs(repository: Repository): HeldJob[] {
  const dir = pendingJobsDir(repository);
  return listFolder(dir).flatMap((name) => (name.endsWith(".json") && hold(path.join(dir, name))) || []);
}
