import { randomUUID } from "node:crypto";
import type { Watcher } from "../../agents/agent.ts";
import { NO_SPEND, type Spend, totalSpend } from "../../board/record.ts";
import { enterRun } from "../../jobs/ledger.ts";
import { spendOf } from "../../jobs/spent.ts";
import type { Agent } from "../../settings/roles.ts";
import type { Engine } from "../engine.ts";
import { capReached, runsInFlight, spentBesides, spentOn } from "./spend.ts";

/** Hears that what a run has cost is now `after`, and no longer `before`. */
export type OnSpend = (before: Spend, after: Spend) => void;

/**
 * Makes one agent call, and keeps the ledger up to date while it runs. `watcherFor` gives the watcher of its run on this
 * machine or, by its id, of one of its runs on a worker.
 */
export async function withSpendWatched<T>(
  { repository, settings: { limits } }: Pick<Engine, "repository" | "settings">,
  { key, role, agent, onSpend }: { key: string | undefined; role: string; agent: Agent; onSpend?: OnSpend },
  call: (watcherFor: (id?: string) => Watcher) => Promise<T>,
): Promise<T> {
  const localId = randomUUID();
  const ids = new Set<string>();
  const before = spentBesides(repository, Date.now(), ids);
  let last: Parameters<Watcher["onUsage"]> | undefined;
  const told = new Map<string, Spend>();
  const isOverCap = (): boolean => {
    // Its own budget holds a run that is alone, and does so more exactly.
    const others = spentBesides(repository, Date.now(), ids);
    if (others.tokens <= before.tokens && others.usd <= before.usd + 1e-6) return false;
    return capReached(totalSpend(spentOn(repository, Date.now())), limits, "daily") !== undefined;
  };
  const watcherFor = (id: string = localId): Watcher => ({
    isOverCap,
    onUsage(usage, session) {
      ids.add(id);
      runsInFlight.add(id);
      if (id === localId) last = [usage];
      enterRun(repository, { id, key, role }, { usage, session: session && { ...session, kind: agent.kind } });
      onSpend?.(told.get(id) ?? NO_SPEND, spendOf(usage));
      told.set(id, spendOf(usage));
    },
  });
  try {
    return await call(watcherFor);
  } finally {
    for (const id of ids) runsInFlight.delete(id);
    // A run on a worker stays open, since a later coordinator may find its job again.
    if (last) enterRun(repository, { id: localId, key, role }, { usage: last[0], isFinal: true });
  }
}
