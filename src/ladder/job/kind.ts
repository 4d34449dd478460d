import type { JobContext, JobKind } from "../../jobs/job.ts";
import { treeOf } from "../../system/commits.ts";
import { runJob } from "../../workers/run-job.ts";
import type { Reading } from "../reading.ts";
import { type LadderJob, runLadderHere } from "./run.ts";

export const ladderJob: JobKind<LadderJob, Reading[]> = {
  name: "ladder",
  runHere: runLadderHere,
  // A commit that mixes old code with new tests is made anew after a restart, but with the same tree.
  identity: async ({ repository }, job) => ({ ...job, commit: await treeOf(repository, job.commit) }),
  title: (job) => `ladder ${job.title}`,
};

export function runLadder(context: JobContext, job: LadderJob): Promise<Reading[]> {
  return runJob(context, ladderJob, job);
}
