// Where a job runs: on this machine or, with `temporal` in the settings, on a worker.
import type { Watcher } from "../agents/agent.ts";
import type { Report, Retrace } from "../app/report.ts";
import { type Rig, runSpecHere, type Visit } from "../app/visit.ts";
import { type AgentJob, type AgentJobResult, runAgentHere } from "../jobs/agent-job.ts";
import { type JobContext, Stopped } from "../jobs/job.ts";
import { type LadderJob, runLadderHere } from "../ladder/job/run.ts";
import type { Reading } from "../ladder/reading.ts";
import { treeOf } from "../system/commits.ts";
import { type OnUsage, send } from "./send.ts";

/** `asks` stands for the prompt, less what may differ after a restart without changing the question. */
export async function runAgentJob(
  context: JobContext,
  job: AgentJob,
  asks: unknown,
  watcherFor: (id?: string) => Watcher,
): Promise<AgentJobResult> {
  const { temporal } = context.settings;
  if (!temporal || job.folder || job.staysHere) return runAgentHere(context, { ...job, watcher: watcherFor() });
  // A worker knows only its own budget, so the coordinator cancels a job when others have used that up.
  const overCap = new AbortController();
  const onUsage: OnUsage = (id, usage) => {
    const watcher = watcherFor(id);
    watcher.onUsage(usage);
    if (usage?.tokens && watcher.isOverCap()) overCap.abort();
  };
  const signal = AbortSignal.any([context.signal, overCap.signal]);
  const identity = { ...job, prompt: asks, budgetUsd: undefined, budgetTokens: undefined };
  const sent = send<AgentJobResult>({ ...context, signal }, temporal, { kind: "agent", job }, identity, onUsage);
  const result = await sent.catch((error: unknown): AgentJobResult => {
    if (!(error instanceof Stopped) || context.signal.aborted || !overCap.signal.aborted) throw error;
    return {
      ending: { kind: "stopped" },
      usage: { tokens: 0, usd: undefined },
      tree: job.tree,
      changedAnything: false,
    };
  });
  const isOverCap = result.ending.kind === "stopped" && overCap.signal.aborted && !context.signal.aborted;
  return isOverCap ? { ...result, ending: { kind: "over-budget" } } : result;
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
