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

export function failed({ title }: Pick<Vendor, "title">, detail: string): Ending {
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

const NO_CREDIT = /credit balance|insufficient[ _](quota|credit|balance|funds)|out of credits|^Quota exceeded\. Check/i;
const LOGGED_OUT =
  /api[ _-]?key|unauthori[sz]ed|unauthenticated|authenticat|(log|sign)(ged|ed)? ?in\b|refresh token|environment variable/i;
const NO_MODEL = /model.{0,120}(not[ _]?found|not exist|not supported|not available)|(unknown|invalid) model/i;
const LIMITED = /(usage|rate)[ _-]?limit|quota|too many requests|resource[ _]exhausted|exhausted your/i;
const UNREACHABLE =
  /overloaded|high demand|capacity|unavailable|server error|gateway|connect|network|timed? ?out|fetch failed|stream|socket/i;
const WORK_REFUSED = /context (window|length)|too (long|large)|token count|content policy|usage policy|flagged|safety/i;

/**
 * What a CLI's own error event means, where it has words and perhaps a status. Never give it the model's words or a
 * tool's output: a task about rate limits is no rate limit.
 */
export function byError(vendor: Vendor, message: string, status?: number, resetsAt?: number): Ending | undefined {
  if (NO_CREDIT.test(message)) return noCredit(vendor, message);
  if (status !== undefined && status !== 400) return byStatus(vendor, status, message, resetsAt);
  if (LIMITED.test(message)) return usageLimit(vendor, message, resetsAt);
  if (WORK_REFUSED.test(message)) return failed(vendor, message);
  if (NO_MODEL.test(message)) return unknownModel(vendor, message);
  if (LOGGED_OUT.test(message)) return loggedOut(vendor, message);
  return status === undefined && UNREACHABLE.test(message) ? outage(vendor, message) : undefined;
}

export function notReadOnly({ title }: Vendor, detail: string): Ending {
  return {
    kind: "unusable",
    reason: because(`${title} is not read-only here`, detail),
    next: "Check its version and its managed settings, or give this role to another agent.",
  };
}
