import type { Ending } from "../agents/agent.ts";
import { installHint, isInstalled } from "../agents/installed.ts";
import { type Agent, agentsFor, fallbackAgent } from "../settings/roles.ts";
import type { Role } from "../settings/vocabulary.ts";
import { localTime } from "../system/text.ts";
import { EXIT, type Trouble } from "../system/trouble.ts";
import { readCheckpoint, updateCheckpoint } from "./checkpoint.ts";
import { type Engine, Halt, Later } from "./engine.ts";

const MINUTE = 60_000;
const LONGEST_OUTAGE = 24 * 60 * MINUTE;
/** Clocks differ, and a call a moment before the reset is refused again. */
const AFTER_RESET = 5000;

/** Nothing in here is the work's fault, so none of it is a strike. */
export type Refusal = Extract<Ending, { kind: "usage-limit" | "outage" | "unusable" }>;

function usageLimit(agent: Agent, until: number, detail = ""): Later {
  const next = `No task is charged for it. Work can go on at ${localTime(until)}.`;
  return new Later(`The agent "${agent.name}" is at its usage limit.${detail && ` ${detail}`}`, next, until, true);
}

/** Why an agent must not be called now, if there is a reason. */
export function absenceOf({ absences, repository }: Engine, agent: Agent): Trouble | undefined {
  const now = Date.now();
  const absence = absences.get(agent.name);
  if (absence && absence.until > now) return absence.trouble;
  const resetsAt = readCheckpoint(repository).usageLimits[agent.name] ?? 0;
  return resetsAt > now ? usageLimit(agent, resetsAt) : undefined;
}

export function noteAbsence({ absences, repository }: Engine, agent: Agent, refusal: Refusal): Trouble {
  const now = Date.now();
  const { count = 0, since = now } = absences.get(agent.name) ?? {};
  const backOff = (first: number, most: number): number => now + Math.min(first * 2 ** count, most) * MINUTE;
  let until = backOff(1, 30);
  let trouble: Trouble;
  if (refusal.kind === "unusable") {
    // Only a fallback agent keeps the loop running past this, and meanwhile the person may log in again.
    until = now + 60 * MINUTE;
    trouble = new Halt(refusal.reason, refusal.next);
  } else if (refusal.kind === "usage-limit") {
    const resetsAt =
      refusal.resetsAt !== undefined && refusal.resetsAt > now ? refusal.resetsAt + AFTER_RESET : undefined;
    until = resetsAt ?? backOff(5, 60);
    trouble = usageLimit(agent, until, refusal.reason);
    if (resetsAt)
      updateCheckpoint(repository, ({ usageLimits }) => Object.assign(usageLimits, { [agent.name]: resetsAt }));
  } else if (now - since < LONGEST_OUTAGE || count < 10) {
    trouble = new Later(refusal.reason, `No task is charged for it. The next try is at ${localTime(until)}.`, until);
  } else {
    trouble = new Halt(
      `"${agent.name}" has been unreachable for a day. ${refusal.reason}`,
      "Check the network and the provider, then run foldloop again.",
      EXIT.wrong,
    );
  }
  absences.set(agent.name, { trouble, until, count: count + 1, since });
  return trouble;
}

const FREE_UNKNOWN_ERRORS = 2;
/** By piece of work. */
const unknownErrors = new Map<string, number>();

/** An unknown error that keeps ending the same `work` comes from that work, and each further try would be paid for. */
export function blameIfRepeated(work: string, ending: Ending): Ending {
  if (ending.kind === "finished") unknownErrors.delete(work);
  if (ending.kind !== "outage" || !ending.isUnknown) return ending;
  const count = (unknownErrors.get(work) ?? 0) + 1;
  unknownErrors.set(work, count);
  return count > FREE_UNKNOWN_ERRORS ? { kind: "failed", reason: ending.reason } : ending;
}

export function forgetAbsences({ absences, repository }: Engine): void {
  absences.clear();
  updateCheckpoint(repository, (checkpoint) => Object.assign(checkpoint, { usageLimits: {} }));
}

/** Found out before the first agent is paid, and not when the reviewer's turn comes. */
export function requireInstalled({ settings }: Engine, roles: readonly Role[]): void {
  const fallback = fallbackAgent(settings);
  if (fallback && isInstalled(fallback)) return;
  // What a worker lacks, it says when it is asked.
  for (const role of roles.filter((one) => !settings.temporal || one === "checker")) {
    const missing = agentsFor(settings, role).find((agent) => !isInstalled(agent));
    if (!missing) continue;
    const next = `${installHint(missing)} Or name another agent under \`roles\` in foldloop.yaml.`;
    throw new Halt(`The ${role} is "${missing.name}", and its program was not found.`, next);
  }
}
