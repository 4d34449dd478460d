import path from "node:path";
import type { Usage } from "../agents/agent.ts";
import { addSpend, NO_SPEND, type Spend, totalSpend } from "../board/record.ts";
import type { Limits } from "../settings/schema.ts";
import { readStored, writeJson } from "../system/files.ts";
import type { Repository } from "../system/repository.ts";
import { dollars, localDay, plural } from "../system/text.ts";
import { Later } from "./engine.ts";

type ByRole = Record<string, Spend>;

const fileOf = ({ stateDir }: Repository, at: number): string => path.join(stateDir, "spend", `${localDay(at)}.json`);

/** What was spent on the local day of `at`, by role. */
export function spentOn(repository: Repository, at: number): ByRole {
  return readStored<{ version: 1; roles: ByRole }>(fileOf(repository, at), 1)?.roles ?? {};
}

export function withCall(byRole: ByRole, role: string, { tokens, usd }: Usage): ByRole {
  const call = { calls: 1, tokens, usd: usd ?? 0, unpriced: usd === undefined ? 1 : 0 };
  return { ...byRole, [role]: addSpend(byRole[role] ?? NO_SPEND, call) };
}

export function recordDailySpend(repository: Repository, role: string, usage: Usage): void {
  const now = Date.now();
  writeJson(fileOf(repository, now), { version: 1, roles: withCall(spentOn(repository, now), role, usage) });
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

/** Set while today's cap is reached. */
export function dailyCap(repository: Repository, limits: Limits, now: number): Later | undefined {
  const reached = capReached(totalSpend(spentOn(repository, now)), limits, "daily");
  if (!reached) return undefined;
  const midnight = new Date(now).setHours(24, 0, 0, 0);
  return new Later(
    `The daily spend cap is reached: today has cost ${reached}.`,
    "Work goes on after midnight, or when you raise the cap.",
    midnight,
  );
}

/** Dollars left under the nearer cap. */
export function budgetLeft(limits: Limits, today: Spend, task: Spend): number | undefined {
  const left = Math.min((limits.dailySpend ?? Infinity) - today.usd, (limits.taskSpend ?? Infinity) - task.usd);
  return Number.isFinite(left) ? left : undefined;
}

/** "$0.42 and 31,000 tokens in 3 agent calls". It never shows a missing price as free. */
export function describeSpend({ calls, tokens, usd, unpriced }: Spend): string {
  if (calls === 0) return "no agent calls";
  const amounts = [unpriced < calls && dollars(usd), tokens > 0 && `${count(tokens)} tokens`]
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
