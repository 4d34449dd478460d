// Turns the errors that agent CLIs report into endings.
import { oneLine } from "../system/text.ts";
import type { AgentEnding } from "./agent.ts";

/** One CLI's name and its way to log in, for messages. */
export interface Vendor {
  title: string;
  login: string;
}

export function because(what: string, detail: string): string {
  const said = oneLine(detail, 400);
  return said ? `${what}: ${said}` : what;
}

export function loggedOut({ title, login }: Vendor, detail: string): AgentEnding {
  return { kind: "unusable", reason: because(`${title} is not logged in, or was refused`, detail), next: login };
}

export function usageLimit({ title }: Vendor, detail: string, resetsAt?: number): AgentEnding {
  return { kind: "usage-limit", reason: because(`${title} is at its usage limit`, detail), resetsAt };
}

export function outage({ title }: Vendor, detail: string): AgentEnding {
  return { kind: "outage", reason: because(`${title} cannot reach its model`, detail) };
}

export function failed({ title }: Pick<Vendor, "title">, detail: string): AgentEnding {
  return { kind: "failed", reason: because(`${title} failed`, detail) };
}

/** The problems that only the user can solve: what is wrong, and the next step. */
const REFUSALS = {
  noCredit: ["has no credit", "Add credit to its account, or give its roles to another agent."],
  unknownModel: ["cannot use that model", "Set this agent's `model` to one that the account can use."],
  notReadOnly: [
    "is not read-only here",
    "Check its version and its managed settings, or give this role to another agent.",
  ],
  spendCap: ["has reached its account's spend cap", "Raise that cap with the provider, or ask the account's owner to."],
  plan: ["is not in its account's plan", "Change to a plan that includes it, or log in with an API key."],
  onHold: ["says that its account is suspended", "Ask the provider to lift that, or log in with another account."],
  unverified: ["says that its account must be verified", "Complete the verification with the provider."],
  organization: [
    "may not use this login in its organization",
    "Ask the organization's administrator to allow it, or use an API key.",
  ],
  cloud: [
    "has no valid credentials for its cloud",
    "Log in to the cloud again, as with `aws sso login` or `gcloud auth application-default login`.",
  ],
  region: ["is not served in this region", "Use a provider that serves your region."],
  proxy: ["was refused by a proxy", "Check the proxy's credentials in HTTPS_PROXY."],
  setUp: ["cannot work with its settings", "Run it by hand to see what it needs."],
} as const;

type Refusal = keyof typeof REFUSALS;

export function refused({ title }: Vendor, refusal: Refusal, detail: string): AgentEnding {
  const [what, next] = REFUSALS[refusal];
  return { kind: "unusable", reason: because(`${title} ${what}`, detail), next };
}

/** What an API's error means by its HTTP status, if that says enough. */
function classifyStatus(vendor: Vendor, status: number, detail: string, resetsAt?: number): AgentEnding | undefined {
  if (status === 401 || status === 403) return loggedOut(vendor, detail);
  if (status === 402) return refused(vendor, "noCredit", detail);
  if (status === 404) return refused(vendor, "unknownModel", detail);
  if (status === 407) return refused(vendor, "proxy", detail);
  if (status === 413) return failed(vendor, detail);
  if (status === 429) return usageLimit(vendor, detail, resetsAt);
  return [408, 409, 425].includes(status) || status >= 499 ? outage(vendor, detail) : undefined;
}

/** Providers send these with any of the statuses 400, 401, 403 and 429, so the words decide. */
const REFUSAL_WORDS: [Refusal, RegExp][] = [
  ["noCredit", /credit balance|insufficient[ _](quota|credit|balance|funds)|out of credits|^Quota exceeded\. Check/i],
  ["spendCap", /spend(ing)? (cap|limit)|billing[ _]hard[ _]limit/i],
  ["plan", /with your ChatGPT plan, upgrade|usage_not_included/i],
  ["onHold", /(account|organi[sz]ation|workspace) (is|was|has been) (on hold|suspended|disabled|deactivated)/i],
  ["unverified", /verify your (account|identity|organi[sz]ation)|must be verified|VALIDATION_REQUIRED/i],
  ["region", /(location|territory) (is )?not supported|unsupported_country/i],
];
const LOGGED_OUT =
  /api[ _-]?key|permission_denied|unauthori[sz]ed|unauthenticated|authenticat|(log|sign)(ged|ed)? ?in\b|refresh token|environment variable/i;
const NO_MODEL = /model.{0,120}(not[ _]?found|not exist|not supported|not available)|(unknown|invalid) model/i;
const LIMITED = /(usage|rate)[ _-]?limit|quota|too many requests|resource[ _]exhausted|exhausted your/i;
const UNREACHABLE =
  /overloaded|high demand|capacity|unavailable|server error|gateway|connect|network|timed? ?out|fetch failed|stream|socket/i;
/** The only errors that the task causes: it outgrew the model's limits, or a content filter stopped it. */
const WORK_REFUSED = [
  /context (window|length|limit)|(?<!(took|taking|takes) )too (long|large)|token (count|limit|budget)|max_output_tokens/i,
  /(content|usage)[ _](policy|filter)|flagged|safety|response was blocked|image poisoning|could not process image/i,
];

/**
 * Classifies an error that a CLI reported, or returns undefined for one that is not recognised. Never pass the model's
 * text or a tool's output: a task about rate limits would be taken for a rate limit.
 */
export function classifyError(
  vendor: Vendor,
  message: string,
  status?: number,
  resetsAt?: number,
): AgentEnding | undefined {
  const [refusal] = REFUSAL_WORDS.find(([, words]) => words.test(message)) ?? [];
  // A cap that names its reset can be waited for.
  if (refusal === "spendCap" && resetsAt) return usageLimit(vendor, message, resetsAt);
  if (refusal) return refused(vendor, refusal, message);
  const known = status && classifyStatus(vendor, status, message, resetsAt);
  if (known) return known;
  if (LIMITED.test(message)) return usageLimit(vendor, message, resetsAt);
  if (WORK_REFUSED.some((words) => words.test(message))) return failed(vendor, message);
  if (NO_MODEL.test(message)) return refused(vendor, "unknownModel", message);
  if (LOGGED_OUT.test(message)) return loggedOut(vendor, message);
  return status === undefined && UNREACHABLE.test(message) ? outage(vendor, message) : undefined;
}
