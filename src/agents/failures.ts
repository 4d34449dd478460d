import { oneLine } from "../system/text.ts";
import type { Ending } from "./agent.ts";

/** One CLI's name and its way to log in, for messages. */
export interface Vendor {
  title: string;
  login: string;
}

export function because(what: string, detail: string): string {
  const said = oneLine(detail, 400);
  return said ? `${what}: ${said}` : what;
}

export function loggedOut({ title, login }: Vendor, detail: string): Ending {
  return { kind: "unusable", reason: because(`${title} is not logged in, or was refused`, detail), next: login };
}

export function noCredit({ title }: Vendor, detail: string): Ending {
  return {
    kind: "unusable",
    reason: because(`${title} has no credit`, detail),
    next: "Add credit to its account, or give its roles to another agent.",
  };
}

export function unknownModel({ title }: Vendor, detail: string): Ending {
  return {
    kind: "unusable",
    reason: because(`${title} cannot use that model`, detail),
    next: "Set this agent's `model` to one that the account can use.",
  };
}

export function usageLimit({ title }: Vendor, detail: string, resetsAt?: number): Ending {
  return { kind: "usage-limit", reason: because(`${title} is at its usage limit`, detail), resetsAt };
}

export function outage({ title }: Vendor, detail: string): Ending {
  return { kind: "outage", reason: because(`${title} cannot reach its model`, detail) };
}

export function failed({ title }: Vendor, detail: string): Ending {
  return { kind: "failed", reason: because(`${title} failed`, detail) };
}

/** What an API's error means, by its HTTP status. With no status, the request never got through. */
export function byStatus(vendor: Vendor, status: number | undefined, detail: string, resetsAt?: number): Ending {
  if (status === 401 || status === 403) return loggedOut(vendor, detail);
  if (status === 402) return noCredit(vendor, detail);
  if (status === 404) return unknownModel(vendor, detail);
  if (status === 429) return usageLimit(vendor, detail, resetsAt);
  if (status === undefined || status === 408 || status >= 500) return outage(vendor, detail);
  return failed(vendor, detail);
}
