import type { Check } from "../forge/forge.ts";
import type { ShipSettings } from "../settings/schema.ts";
import { newFailures } from "../team/mend.ts";
import { listed } from "../verify/change.ts";

export type Ci =
  | { is: "green" }
  | { is: "red"; failures: Check[] }
  /** `inherited`: all that fails, fails on the base too. */
  | { is: "unfinished" | "inherited"; why: string };

/** What the checks of one head come to. Only a check that has passed is green: none, skipped and cancelled are not. */
export function judgeCi(head: readonly Check[], base: readonly Check[], mode: ShipSettings["ci"]): Ci {
  const named = (wanted: Check["state"]): string =>
    listed(head.flatMap(({ name, state }) => (state === wanted ? name : [])));
  const failures = newFailures(head, base);
  if (failures.length > 0) return { is: "red", failures };
  const failed = head.filter(({ state }) => state === "failed");
  if (failed.length > 0) {
    const isSettled = failed.every(({ name }) => base.some((other) => other.name === name && other.state === "failed"));
    const there = isSettled ? "on the base too" : "it is still running on the base";
    return { is: isSettled ? "inherited" : "unfinished", why: `CI fails in ${named("failed")}, and ${there}.` };
  }
  if (named("pending")) return { is: "unfinished", why: `Still running: ${named("pending")}.` };
  if (named("void")) return { is: "unfinished", why: `Cancelled, or waiting to be allowed: ${named("void")}.` };
  if (named("passed") || mode === "none") return { is: "green" };
  const none = head.length > 0 ? "Every check was skipped" : "No check has reported";
  return { is: "unfinished", why: `${none}, which is not green. With no CI, set \`ship.ci: none\`.` };
}
