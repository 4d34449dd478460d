import { ForgeDown } from "./forge.ts";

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
