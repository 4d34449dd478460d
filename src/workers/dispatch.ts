// Where a job runs: on this machine or, with `temporal` in the settings, on a worker.
import type { Report, Retrace } from "../check/report.ts";
import { type AgentJob, type AgentJobResult, runAgentHere } from "../jobs/agent-job.ts";
import { type Rig, runSpecHere, type Visit } from "../jobs/check.ts";
import type { JobContext } from "../jobs/job.ts";
import { type LadderJob, runLadderHere } from "../jobs/ladder.ts";
import { treeOf } from "../system/commits.ts";
import type { Reading } from "../verify/reading.ts";
import { send } from "./send.ts";

/** `asks` stands for the prompt, less what may differ after a restart without changing the question. */
export function runAgentJob(context: JobContext, job: AgentJob, asks: unknown): Promise<AgentJobResult> {
  const { temporal } = context.settings;
  if (!temporal || job.folder || job.staysHere) return runAgentHere(context, job);
  return send(context, temporal, { kind: "agent", job }, { ...job, prompt: asks, budgetUsd: undefined });
}

export async function runLadder(context: JobContext, job: LadderJob): Promise<Reading[]> {
  const { temporal } = context.settings;
  if (!temporal) return runLadderHere(context, job);
  // A crossed commit is made anew after a restart, with the same tree.
  const identity = { ...job, commit: await treeOf(context.repository, job.commit) };
  return send(context, temporal, { kind: "ladder", job }, identity);
}

export function runSpecAt(
  context: JobContext,
  rig: Rig,
  commit: string,
  spec: string,
  retrace?: Retrace,
): Promise<Visit<Report>> {
  const { temporal } = context.settings;
  if (!temporal) return runSpecHere(context, rig, commit, spec, retrace);
  const job = { commit, spec, retrace };
  return send(context, temporal, { kind: "spec", job }, job);
}
