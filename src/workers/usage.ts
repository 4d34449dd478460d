// What an agent spends on a worker. It travels in heartbeats, which Temporal hands on when a worker is lost.
import type { Usage } from "../agents/meter.ts";
import type { ActivityHandle } from "./sdk.ts";

/** Keyed by the number of Temporal's attempt. Null means that the provider refused that run. */
export type UsageByAttempt = Record<string, Usage | null>;

export interface Heartbeat {
  doing?: string;
  runs?: UsageByAttempt;
}

/** Each run's usage, under an id that is the same for every coordinator that hears of it. */
export function usageEntries(jobId: string, runs: UsageByAttempt = {}): [id: string, usage: Usage | undefined][] {
  return Object.entries(runs).map(([attempt, usage]) => [`${jobId}-${attempt}`, usage ?? undefined]);
}

/** The usage in a job's last heartbeat, for a job that gave no reply. */
export async function lastUsage(handle: ActivityHandle): Promise<UsageByAttempt | undefined> {
  const state = await handle.describe({ includeHeartbeatDetails: true });
  return ((await state.getHeartbeatDetails()) as Heartbeat | undefined)?.runs;
}

/** A job's budget, less what lost workers spent on it. */
export function budgetAfter(
  runs: UsageByAttempt,
  { budgetUsd, budgetTokens }: { budgetUsd: number | undefined; budgetTokens?: number },
): { budgetUsd: number | undefined; budgetTokens: number | undefined } {
  const less = (budget: number | undefined, field: "usd" | "tokens"): number | undefined =>
    budget && Object.values(runs).reduce((left, usage) => left - (usage?.[field] ?? 0), budget);
  return { budgetUsd: less(budgetUsd, "usd"), budgetTokens: less(budgetTokens, "tokens") };
}
