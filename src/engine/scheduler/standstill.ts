import { isPaused } from "../../board/folders.ts";
import { totalSpend } from "../../board/record.ts";
import { pendingRules } from "../../memory/rules.ts";
import { localTime, plural } from "../../system/text.ts";
import { dailyCap, describeSpend, spentOn } from "../calls/spend.ts";
import { readCheckpoint } from "../checkpoint.ts";
import type { Project } from "../engine.ts";
import { opensAt } from "./window.ts";

/** Why no new work may start, and when that ends by itself. */
export interface Standstill {
  note: string;
  until?: number;
}

/** The spend cap is not here, since it is asked before every agent call. `force` opens the work window. */
export function standstill({ settings, place }: Project, now: number, force = false): Standstill | undefined {
  if (isPaused(place.dir)) return { note: "Paused: no work starts until `foldloop resume`." };
  const until = force ? undefined : opensAt(settings.window, now);
  return until === undefined
    ? undefined
    : { note: `Outside the work window, which opens at ${localTime(until)}.`, until };
}

/** What the digest says of the loop as a whole. */
export function loopNotes(project: Project, now: number, force = false): string[] {
  const { repository, settings, place } = project;
  const byRole = spentOn(repository, now);
  const today = totalSpend(byRole);
  const rules = pendingRules(place).length;
  const { forgeErrors = [] } = readCheckpoint(repository);
  return [
    standstill(project, now, force)?.note,
    dailyCap(repository, settings.limits, now)?.message,
    ...(settings.forge ? forgeErrors : []),
    ...project.wiring.features.flatMap((feature) => feature.notes?.(project) ?? []),
    today.calls > 0 && `Today: ${describeSpend(today)}.`,
    rules > 0 && `${plural(rules, "proposed rule")} to accept or decline: foldloop rules`,
  ].filter((note) => typeof note === "string");
}
