import { masker } from "../agents/secrets.ts";
import type { Batch } from "../board/shipping.ts";
import type { Check } from "../forge/checks.ts";
import type { ShipSettings } from "../settings/schema.ts";
import { fetchBase } from "../stages/base.ts";
import { duration, oneLine, short } from "../system/text.ts";
import { describeChecks, newFailures } from "../team/mend.ts";
import { listed } from "../verify/change.ts";
import { drop, enter, type Shipper, tell, waitFor } from "./state.ts";
import { blame } from "./verify.ts";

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

/** Unless CI is green on the head, it gives the step's own result. */
export async function awaitCi(shipper: Shipper, batch: Batch): Promise<"green" | boolean> {
  const { head = "", base = "" } = batch;
  const { engine, forge } = shipper;
  const { ci: mode, ciTimeout } = engine.settings.ship;
  const checks = await forge.checks(head);
  const isFailing = checks.some(({ state }) => state === "failed");
  // CI may run on the branch as it is, or on its merge with the base as that is now.
  const tip = isFailing ? (await fetchBase(engine)).commit : base;
  const atBase = [];
  for (const commit of isFailing ? new Set([base, tip]) : []) atBase.push(...(await forge.checks(commit)));
  const ci = judgeCi(checks, atBase, mode);
  if (ci.is === "green") return "green";
  if (ci.is === "red") {
    const mask = masker(engine.repository, engine.settings);
    const summary = mask(
      oneLine(`CI fails at ${short(head)}, and not on the base: ${ci.failures.map(({ name }) => name).join(", ")}`),
    );
    tell(engine, batch, false, summary);
    return enter(engine, "dropping", {
      drop: blame(batch, { summary, details: mask(describeChecks(ci.failures)), repairable: true }),
    });
  }
  if (ci.is === "inherited" && tip !== base)
    return drop(shipper, "retry", `${ci.why} The base has moved, so the work is combined again.`);
  const byHand = "merge the pull request yourself, or close it";
  if (ci.is === "inherited") return waitFor(shipper, batch, `${ci.why} Mend the base, ${byHand}.`, true);
  if (Date.now() - (batch.ciSince ?? 0) < ciTimeout) return waitFor(shipper, batch, ci.why);
  return waitFor(
    shipper,
    batch,
    `CI is not green after ${duration(ciTimeout)}. ${ci.why} Get it to finish, ${byHand}.`,
    true,
  );
}
