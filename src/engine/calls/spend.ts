import { NO_SPEND, type Spend, totalSpend } from "../../board/record.ts";
import { adjustRoleSpend, readDay, type SpendByRole } from "../../jobs/daily-spend.ts";
import type { Limits } from "../../settings/schema.ts";
import type { Repository } from "../../system/repository.ts";
import { dollars, plural } from "../../system/text.ts";
import { RetryLater } from "../engine.ts";

/** The ids of the runs that this process is waiting for. */
export const runsInFlight = new Set<string>();

/** What was spent on the local day of `at`, by role. */
export function spentOn(repository: Repository, at: number): SpendByRole {
  return readDay(repository, at).roles;
}

/** The day's total without these runs. */
export function spentBesides(repository: Repository, at: number, ids: ReadonlySet<string>): Spend {
  const { roles, open } = readDay(repository, at);
  const runs = Object.values(open).filter(({ id }) => ids.has(id));
  return totalSpend(runs.reduce((rest, { role, spend }) => adjustRoleSpend(rest, role, spend, NO_SPEND), roles));
}

const count = (tokens: number): string => String(tokens).replace(/\B(?=(\d{3})+$)/g, ",");

/** The cap that has been reached, as the rest of a sentence. */
export function capReached(spend: Spend, limits: Limits, scope: "daily" | "task"): string | undefined {
  const usd = limits[`${scope}Spend`];
  const tokens = limits[`${scope}Tokens`];
  if (usd !== undefined && spend.usd >= usd)
    return `${dollars(spend.usd)}, and limits.${scope}Spend is ${dollars(usd)}`;
  if (tokens === undefined || spend.tokens < tokens) return undefined;
  return `${count(spend.tokens)} tokens, and limits.${scope}Tokens is ${count(tokens)}`;
}

/** Set while today's cap is reached. A run in flight may yet prove cheaper than it seems, so it closes no day. */
export function dailyCap(repository: Repository, limits: Limits, now: number): RetryLater | undefined {
  const reached = capReached(spentBesides(repository, now, runsInFlight), limits, "daily");
  if (!reached) return undefined;
  const midnight = new Date(now).setHours(24, 0, 0, 0);
  return new RetryLater(
    `The daily spend cap is reached: today has cost ${reached}.`,
    "Work goes on after midnight, or when you raise the cap.",
    midnight,
  );
}

export interface Budget {
  budgetUsd: number | undefined;
  budgetTokens?: number;
}

/** What is left under the nearer cap. */
export function budgetLeft(limits: Limits, today: Spend, task: Spend): Budget {
  const left = (field: "usd" | "tokens", daily = Infinity, perTask = Infinity): number | undefined => {
    const least = Math.min(daily - today[field], perTask - task[field]);
    return Number.isFinite(least) ? least : undefined;
  };
  return {
    budgetUsd: left("usd", limits.dailySpend, limits.taskSpend),
    budgetTokens: left("tokens", limits.dailyTokens, limits.taskTokens),
  };
}

/** "$0.42 and 31,000 tokens in 3 agent calls". It never shows a missing price as free, or an estimate as a bill. */
export function describeSpend({ calls, tokens, usd, unpriced, estimated = 0 }: Spend): string {
  if (calls + tokens === 0) return "no agent calls";
  const amounts = [
    (unpriced < calls || usd > 0) && `${estimated > 0 ? "an estimated " : ""}${dollars(usd)}`,
    tokens > 0 && `${count(tokens)} tokens`,
  ]
    .filter(Boolean)
    .join(" and ");
  const caveat =
    unpriced === 0
      ? ""
      : unpriced === calls
        ? ", with no price reported"
        : `, ${unpriced} of them with no price reported`;
  return `${amounts && `${amounts} in `}${plural(calls, "agent call")}${caveat}`;
}
