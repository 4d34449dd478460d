// The stored form of a day's cost. `ledger.ts` writes it.
import path from "node:path";
import type { Usage } from "../agents/meter.ts";
import type { AgentSession } from "../agents/sessions.ts";
import { NO_SPEND, type Spend } from "../board/record.ts";
import type { Agent } from "../settings/roles.ts";
import { readStored } from "../system/files.ts";
import { originalOf, type Repository } from "../system/repository.ts";
import { localDay } from "../system/text.ts";

export type SpendByRole = Record<string, Spend>;

/** One start of an agent's program. */
export interface AgentRun {
  id: string;
  /** The record that pays for it. */
  key: string | undefined;
  role: string;
  /** Its name in the settings. */
  agent?: string;
}

/** A run whose cost may still change. */
export interface OpenRun extends AgentRun {
  /** What has been counted for it. */
  spend: Spend;
  /** The foldloop that recorded it last. */
  owner: string;
  session?: AgentSession & { kind: Agent["kind"] };
}

export interface Day {
  version: 1;
  roles: SpendByRole;
  open: Record<string, OpenRun>;
}

export const dayFile = (repository: Repository, at: number): string =>
  path.join(originalOf(repository).stateDir, "spend", `${localDay(at)}.json`);

/** Reads the spend of the local day that `at` falls in. */
export function readDay(repository: Repository, at: number): Day {
  return { version: 1, roles: {}, open: {}, ...readStored<Day>(dayFile(repository, at), 1) };
}

export function spendOf(usage: Usage | undefined): Spend {
  if (!usage) return NO_SPEND;
  const { tokens, usd, isEstimate } = usage;
  return { calls: 1, tokens, usd: usd ?? 0, unpriced: Number(usd === undefined), ...(isEstimate && { estimated: 1 }) };
}

/** `total` with `after` in the place of `before`. */
export function adjustSpend(total: Spend | undefined, before: Spend | undefined, after: Spend): Spend {
  // Rounding keeps the errors of many small corrections from adding up.
  const field = (name: keyof Spend): number =>
    Math.max(0, Number(((total?.[name] ?? 0) - (before?.[name] ?? 0) + (after[name] ?? 0)).toFixed(9)));
  const [calls, tokens, usd, unpriced] = [field("calls"), field("tokens"), field("usd"), field("unpriced")];
  const estimated = field("estimated");
  return { calls, tokens, usd, unpriced, ...(estimated > 0 && { estimated }) };
}

/** Makes the same correction to one role's total. */
export function adjustRoleSpend(
  byRole: SpendByRole,
  role: string,
  before: Spend | undefined,
  after: Spend,
): SpendByRole {
  const { [role]: total, ...others } = byRole;
  const spend = adjustSpend(total, before, after);
  return spend.calls + spend.tokens + spend.usd === 0 ? others : { ...byRole, [role]: spend };
}
