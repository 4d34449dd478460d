// Decides whether CI is green on the head of a batch.

import { listed } from "../../diff/change.ts";
import type { CiCheck } from "../../forge/checks.ts";
import { WEIGHT, weightOf } from "../../forge/checks-purpose.ts";
import { type Explained, forPerson, nameOf, newFailures, onBase } from "../../pulls/failed-checks.ts";
import type { Settings } from "../../settings/schema.ts";

type Ci =
  | { is: "green" }
  /** `held`: only a person can fix these. */
  | { is: "red" | "held"; checks: Explained[] }
  /** `inherited`: all that fails, fails on the base too. */
  | { is: "unfinished" | "inherited"; why: string };

export interface Expected extends Pick<Settings["ship"], "ci" | "testChecks"> {
  /** The head has workflow files, so an outside service is not the project's only CI. */
  hasWorkflows: boolean;
}

/** A nightly or manual run on the base says nothing about what a pull request gets. */
const CHANGE_EVENTS = ["", "push", "pull_request", "merge_group"];

const names = (checks: readonly CiCheck[]): string => listed(checks.map(nameOf));

/** Beside a skipped `test`, the other jobs of a workflow called "Tests" only prepare for it. */
function besideSkipped(check: CiCheck, skipped: readonly CiCheck[]): CiCheck {
  const alone = (one: CiCheck): CiCheck => ({ ...one, workflow: one.workflow && { ...one.workflow, name: "" } });
  const siblings = skipped.filter(({ workflow }) => workflow?.name === check.workflow?.name);
  return siblings.some((one) => weightOf(alone(one)) === WEIGHT.tests) ? alone(check) : check;
}

/** Why no passed check counts as a test run, given what this project's CI usually runs. Undefined: one does. */
function whyUntested(head: readonly CiCheck[], base: readonly CiCheck[], expected: Expected): string | undefined {
  const passed = head.filter(({ state }) => state === "passed");
  if (head.length === 0) return "No check has reported, which is not green. With no CI, set `ship.ci: none`.";
  if (expected.testChecks.length > 0) {
    const missing = expected.testChecks.filter((name) => !passed.some((one) => [one.name, nameOf(one)].includes(name)));
    return missing.length > 0 ? `These of \`ship.testChecks\` have not passed: ${listed(missing)}.` : undefined;
  }
  const skipped = head.filter(({ state }) => state === "skipped");
  const usual = base.filter(
    ({ state, workflow }) => state !== "skipped" && CHANGE_EVENTS.includes(workflow?.event ?? ""),
  );
  const known = (check: CiCheck): number => weightOf(check) ?? WEIGHT.nothing;
  const isOnlyCi = !expected.hasWorkflows && !usual.some(known);
  // A service with a name of its own is CI if it also runs on the base, or if the project has no other.
  const weight = (check: CiCheck): number =>
    weightOf(check) ?? (isOnlyCi || usual.some(({ name }) => name === check.name) ? WEIGHT.build : WEIGHT.nothing);
  const best = Math.max(WEIGHT.nothing, ...passed.map((check) => weight(besideSkipped(check, skipped))));
  const better = (checks: readonly CiCheck[]): CiCheck[] => checks.filter((check) => known(check) > best);
  // The base's name for a whole run stands for jobs that are not known yet.
  const unseen = better(usual.filter(({ workflow }) => !workflow || workflow.job));
  const advice = "If another check runs the tests, name it in `ship.testChecks`.";
  if (better(skipped).length > 0)
    return `No test run has passed, since CI skipped ${names(better(skipped))}. ${advice}`;
  if (unseen.length > 0)
    return `No test run has passed. The base has ${names(unseen)}, which has not reported here. ${advice}`;
  if (best > WEIGHT.nothing) return undefined;
  if (passed.length === 0) return "Every check was skipped, which is not green. With no CI, set `ship.ci: none`.";
  return `Only ${names(passed)} passed, which is no test run. ${advice} With no CI, set \`ship.ci: none\`.`;
}

export function judgeCi(head: readonly Explained[], base: readonly CiCheck[], expected: Expected): Ci {
  const inState = (wanted: CiCheck["state"]): CiCheck[] => head.filter(({ state }) => state === wanted);
  const failures = newFailures(head, base);
  if (failures.length > 0) return { is: "red", checks: failures };
  const held = forPerson(head);
  if (held.length > 0) return { is: "held", checks: held };
  const failed = inState("failed");
  if (failed.length > 0) {
    const isSettled = failed.every((check) => onBase(check, base) === "failed");
    const there = isSettled ? "on the base too" : "it is still running on the base";
    return { is: isSettled ? "inherited" : "unfinished", why: `CI fails in ${names(failed)}, and ${there}.` };
  }
  if (inState("pending").length > 0) return { is: "unfinished", why: `Still running: ${names(inState("pending"))}.` };
  if (inState("void").length > 0) return { is: "unfinished", why: `Cancelled: ${names(inState("void"))}.` };
  const why = expected.ci === "none" ? undefined : whyUntested(head, base, expected);
  return why === undefined ? { is: "green" } : { is: "unfinished", why };
}
