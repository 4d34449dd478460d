// When to leave a host alone: during a rate limit, and for a while after an outage.
import { ForgeDown } from "./forge.ts";

/** A rate limit that is in force. `strikes` counts the refusals in a row that named no time to come back. */
export interface RateLimit {
  until: number;
  strikes: number;
}

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

/** The limit that a reply announces, if any. A successful reply that used up the quota announces one too. */
export function limitIn(
  { status, headers, body }: { status: number; headers: Headers; body: string },
  strikes: number,
  now: number,
): RateLimit | undefined {
  // The host's times are read against its own clock.
  const hostNow = Date.parse(headers.get("date") ?? "") || now;
  const after = (ms: number): number => now + Math.min(Math.max(ms, 1000), HOUR + MINUTE);
  const retry = headers.get("retry-after");
  const asked = /^\d+$/.test(retry ?? "") ? Number(retry) * 1000 : Date.parse(retry ?? "") - hostNow;
  if ([403, 429, 503].includes(status) && !Number.isNaN(asked)) return { until: after(asked), strikes };
  const reset = Number(headers.get("x-ratelimit-reset"));
  if (headers.get("x-ratelimit-remaining") === "0" && reset > 0) {
    return { until: after(reset * 1000 - hostNow + 1000), strikes };
  }
  const isLimited = status === 429 || (status === 403 && /rate limit|abuse detection/i.test(body));
  return isLimited ? { until: after(MINUTE * 2 ** strikes), strikes: strikes + 1 } : undefined;
}

const SHORTEST_PAUSE_MS = 3000;
const LONGEST_PAUSE_MS = 120_000;

/** Remembers that a host is down, so that a tick waits for it once and not once for each task. */
export class Outage {
  private last: { error: ForgeDown; until: number } | undefined;

  throwIfRecent(): void {
    if (this.last && Date.now() < this.last.until) throw this.last.error;
  }

  /** The longer it took to find out, the longer the host is left alone. */
  note(cause: string, began: number): ForgeDown {
    const pause = Math.min(Math.max(4 * (Date.now() - began), SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);
    this.last = { error: new ForgeDown(cause), until: Date.now() + pause };
    return this.last.error;
  }
}
