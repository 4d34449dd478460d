import fs from "node:fs";
import path from "node:path";
import type { Emit } from "../../system/events.ts";
import type { Repository } from "../../system/repository.ts";
import { localDay } from "../../system/text.ts";

/** Keeps every event but an agent's passing actions, as a line of JSON in one file a day. */
export function journal({ stateDir }: Repository): Emit {
  const folder = path.join(stateDir, "journal");
  return (event) => {
    if (event.type === "action" || event.type === "together") return;
    const now = new Date();
    try {
      fs.mkdirSync(folder, { recursive: true });
      fs.appendFileSync(
        path.join(folder, `${localDay(now.getTime())}.jsonl`),
        `${JSON.stringify({ version: 1, at: now.toISOString(), ...event })}\n`,
      );
    } catch {
      // Nothing is decided from the journal, so a full disk must not stop the loop here.
    }
  };
}
