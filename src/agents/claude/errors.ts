// What Claude Code's errors mean for a run.

import type { AgentEnding } from "../agent.ts";
import { classifyError, failed, loggedOut, outage, refused, usageLimit, type Vendor } from "../failures.ts";

export const VENDOR: Vendor = { title: "Claude Code", login: "Run `claude auth login`, or check ANTHROPIC_API_KEY." };

/** The values of the SDK's `TerminalReason` that the task causes, by its size or its length. */
export const WORK_REASONS: readonly unknown[] = [
  "blocking_limit",
  "prompt_too_long",
  "rapid_refill_breaker",
  "image_error",
  "malformed_tool_use_exhausted",
  "max_turns",
];

/** Classifies an error by its name in the SDK's `SDKAssistantMessageError`, and then by its text. */
export function apiError(
  name: string | undefined,
  status: number | undefined,
  detail: string,
  resetsAt?: number,
): AgentEnding | undefined {
  const byText = classifyError(VENDOR, detail, status, resetsAt);
  switch (name) {
    case "authentication_failed":
      return byText?.kind === "unusable" ? byText : loggedOut(VENDOR, detail);
    case "oauth_org_not_allowed":
      return refused(VENDOR, "organization", detail);
    case "account_on_hold":
      return refused(VENDOR, "onHold", detail);
    case "verification_required":
      return refused(VENDOR, "unverified", detail);
    case "cloud_credential_error":
      return refused(VENDOR, "cloud", detail);
    case "billing_error":
      return refused(VENDOR, "noCredit", detail);
    case "model_not_found":
      return refused(VENDOR, "unknownModel", detail);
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
      return byText ?? (status === undefined ? outage(VENDOR, detail) : undefined);
    default:
      return byText;
  }
}
