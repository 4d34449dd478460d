// What an agent spends on a worker. It travels in heartbeats, which Temporal hands on when a worker is lost.
import type { Usage } from "../agents/meter.ts";
import type { Handle } from "./sdk.ts";

/** By the number of the attempt. Null: that run was turned away. */
export type Runs = Record<string, Usage | null>;

export interface Heartbeat {
  doing?: string;
  runs?: Runs;
}

/** Each run's usage, under an id that is the same for every coordinator that hears of it. */
export function runsOf(jobId: string, runs: Runs = {}): [id: string, usage: Usage | undefined][] {
  return Object.entries(runs).map(([attempt, usage]) => [`${jobId}-${attempt}`, usage ?? undefined]);
}

/** What a job's last heartbeat said, for one that gave no reply. */
export async function lastRuns(handle: Handle): Promise<Runs | undefined> {
  const state = await handle.describe({ includeHeartbeatDetails: true });
  return ((await state.getHeartbeatDetails()) as Heartbeat | undefined)?.runs;
}

/** A job's budget, less what lost workers spent on it. */
export function budgetAfter(
  runs: Runs,
  { budgetUsd, budgetTokens }: { budgetUsd: number | undefined; budgetTokens?: number },
): { budgetUsd: number | undefined; budgetTokens: number | undefined } {
  const less = (budget: number | undefined, field: "usd" | "tokens"): number | undefined =>
    budget && Object.values(runs).reduce((left, usage) => left - (usage?.[field] ?? 0), budget);
  return { budgetUsd: less(budgetUsd, "usd"), budgetTokens: less(budgetTokens, "tokens") };
}
