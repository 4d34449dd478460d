// Claude Code's errors, by the names in its SDK's types `SDKAssistantMessageError` and `TerminalReason`.
import type { Ending } from "./agent.ts";
import {
  byError,
  failed,
  loggedOut,
  noCredit,
  outage,
  refused,
  unknownModel,
  usageLimit,
  type Vendor,
} from "./failures.ts";

export const VENDOR: Vendor = { title: "Claude Code", login: "Run `claude auth login`, or check ANTHROPIC_API_KEY." };

/** The reasons for the end of a run that come from the work: its size, its length, or what the model made of it. */
export const WORK_REASONS: readonly unknown[] = [
  "blocking_limit",
  "prompt_too_long",
  "rapid_refill_breaker",
  "image_error",
  "malformed_tool_use_exhausted",
  "max_turns",
];

/** Undefined: it is of no known class. */
export function apiError(
  name: string | undefined,
  status: number | undefined,
  detail: string,
  resetsAt?: number,
): Ending | undefined {
  const byWords = byError(VENDOR, detail, status, resetsAt);
  switch (name) {
    case "authentication_failed":
      return byWords?.kind === "unusable" ? byWords : loggedOut(VENDOR, detail);
    case "oauth_org_not_allowed":
      return refused(VENDOR, "organization", detail);
    case "account_on_hold":
      return refused(VENDOR, "onHold", detail);
    case "verification_required":
      return refused(VENDOR, "unverified", detail);
    case "cloud_credential_error":
      return refused(VENDOR, "cloud", detail);
    case "billing_error":
      return noCredit(VENDOR, detail);
    case "model_not_found":
      return unknownModel(VENDOR, detail);
    case "rate_limit":
      return status === 529 ? outage(VENDOR, detail) : usageLimit(VENDOR, detail, resetsAt);
    case "overloaded":
    case "server_error":
      return outage(VENDOR, detail);
    case "max_output_tokens":
      return failed(VENDOR, detail);
    case "unknown":
    case undefined:
      // With no status, the request never got through.
      return byWords ?? (status === undefined ? outage(VENDOR, detail) : undefined);
    default:
      return byWords;
  }
}
