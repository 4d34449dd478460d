// How CI is read from each host, as far as the verdict on a batch.
import { describe, expect } from "vitest";
import { judgeCi } from "../../src/deliveries/ship/judge-ci.ts";
import { plainLog } from "../../src/forge/log-excerpt.ts";
import { eventually, test } from "../support/project.ts";
import { connected } from "./support/connection.ts";
import { startRunner } from "./support/gitea-checks.ts";
import { hasGitea, onGitea, onGitHub } from "./support/host.ts";

const EXPECTED = { ci: "required", testChecks: [], hasWorkflows: true };
const run = (workflow, is, jobs, more) => ({ workflow, is, jobs, ...more });
const passing = run("CI", "success", { test: "success" });
const push = { event: "push" };
const CUT_SHORT = { test: "cancelled", "all-green": "failure" };
const BILLING = "The job was not started because recent account payments have failed.";

/** Each is what has happened on one commit, oldest first. `again` goes on with the run before it. */
const CASES = [
  ["a job behind needs", "unfinished", run("CI", "in_progress", { build: "success" })],
  ["a queued run", "unfinished", passing, run("E2E", "queued")],
  ["a run behind a concurrency group", "unfinished", passing, run("E2E", "pending")],
  ["a run that needs approval", "held", passing, run("E2E", "action_required")],
  ["an environment's reviewers", "held", run("CI", "waiting", { test: "success", e2e: "waiting" })],
  ["a run that could not start", "held", passing, run("E2E", "startup_failure")],
  ["an invalid workflow file", "held", passing, run("E2E", "failure")],
  ["a run cancelled in the queue", "unfinished", passing, run("E2E", "cancelled")],
  ["a skipped test", "unfinished", run("CI", "success", { lint: "success", test: "skipped" })],
  ["a skipped deploy", "green", run("CI", "success", { test: "success", deploy: "skipped" })],
  ["one name in two workflows", "red", run("Web", "failure", { test: "failure" }), passing],
  ["a pass on push", "red", run("CI", "failure", { test: "failure" }), { ...passing, ...push }],
  ["a twin that was skipped", "green", { ...passing, ...push }, run("CI", "skipped", { test: "skipped" })],
  ["a twin that was cancelled", "green", passing, run("CI", "cancelled", { "test (x)": "cancelled" }, push)],
  [
    "a twin that push has covered",
    "green",
    { ...passing, ...push },
    run("CI", "cancelled", { "test (x)": "cancelled" }),
  ],
  [
    "a timeout in a job that push skips",
    "unfinished",
    run("CI", "success", { test: "success", e2e: "skipped" }, push),
    run("CI", "cancelled", { test: "success", e2e: "cancelled" }),
  ],
  ["the summary of a cancelled twin", "green", passing, run("CI", "cancelled", CUT_SHORT, push)],
  ["the summary of a cancelled run", "unfinished", run("CI", "cancelled", CUT_SHORT)],
  [
    "a later run that is cancelled",
    "red",
    run("CI", "failure", { test: "failure" }),
    run("CI", "cancelled", { test: "cancelled" }),
  ],
  [
    "a later run that passes",
    "green",
    passing,
    run("PR", "failure", { title: "failure" }),
    run("PR", "success", { title: "success" }),
  ],
  [
    "a later run that skips",
    "red",
    run("CI", "failure", { test: "failure" }),
    run("CI", "success", { lint: "success", test: "skipped" }),
  ],
  [
    "an attempt under way",
    "unfinished",
    run("CI", "failure", { test: "failure" }),
    { again: true, is: "queued", attempt: 2 },
  ],
  [
    "an attempt that passes",
    "green",
    run("CI", "failure", { test: "failure" }),
    { ...passing, again: true, attempt: 2 },
  ],
];
const WITH_CHECKS_API = [
  ["an app that never answers", "green", passing, { app: "Dependabot", is: "queued" }],
  ["an app at work", "unfinished", passing, { app: "Cirrus", is: "in_progress" }],
  ["an app that is the only CI", "green", { app: "Buildkite", is: "success", jobs: { shop: "success" } }],
  ["a suite of Actions with no run yet", "unfinished", passing, { is: "queued" }],
  ["an unpaid bill", "held", run("CI", "failure", { test: { is: "failure", note: BILLING } })],
];

test.for([
  ["a classic token", [], [...CASES, ...WITH_CHECKS_API]],
  ["a fine-grained token", ["checks"], CASES],
])("GitHub's runs and suites are read with %s", async ([, deny, cases], { project }) => {
  const host = await onGitHub(project.create());
  await host.tune({ ci: { deny } });
  const { forge } = await connected(project, host.settings);
  const verdicts = [];
  for (const [index, [name, , ...happened]] of cases.entries()) {
    const sha = String(index).padStart(40, "0");
    let last = {};
    for (const { again, ...ci } of happened) last = await host.tune({ ci: { sha, ...ci, ...(again && last) } });
    verdicts.push([name, judgeCi(await forge.checks(sha), [], EXPECTED).is]);
  }
  expect(verdicts).toEqual(cases.map(([name, is]) => [name, is]));
});

test("a token that cannot read Actions still waits for an open suite, and one that can read nothing is refused", async ({
  project,
}) => {
  const host = await onGitHub(project.create());
  const sha = project.git("rev-parse", "HEAD");
  await host.tune({ ci: { deny: ["actions"], sha, ...run("CI", "in_progress", { build: "success" }) } });
  const { forge } = await connected(project, host.settings);
  expect(judgeCi(await forge.checks(sha), [], EXPECTED)).toEqual({
    is: "unfinished",
    why: "Still running: GitHub Actions.",
  });
  await host.tune({ ci: { deny: ["actions", "checks"] } });
  await expect(forge.checks(sha)).rejects.toThrow(/neither check runs nor Actions/);
});

test("a cancelled twin does not hold a merge, though GitHub calls the commit unstable", async ({ project }) => {
  const host = await onGitHub(project.create());
  const { forge } = await connected(project, host.settings);
  const { number, head: sha } = await host.mate.openPull({ branch: "change", files: { "a.txt": "a" } });
  const rules = await forge.mergeRules("main");
  const statusAfter = async (ci) => {
    await host.tune({ ci: { sha, ...ci } });
    return eventually("the merge state", async () => {
      const { status } = await forge.mergeState(number, rules);
      return status !== "unknown" && status;
    });
  };
  expect(await statusAfter(run("CI", "cancelled", CUT_SHORT, push))).toBe("unstable");
  expect(await statusAfter(passing)).toBe("clean");
  // What this token cannot see may be failing too.
  expect(await statusAfter({ deny: ["checks"] })).toBe("unstable");
});

test("GitHub's log is fetched without the token and cut to its end, and one that cannot be had stops nothing", async ({
  project,
}) => {
  const host = await onGitHub(project.create());
  const sha = project.git("rev-parse", "HEAD");
  const long = { is: "failure", step: "Unit tests", log: `first\n${"a line of a long log\n".repeat(150_000)}last` };
  await host.tune({ defaultVersion: "refused", ci: { sha, ...run("CI", "failure", { long, expired: "failure" }) } });
  const { forge } = await connected(project, host.settings);
  const [kept, expired] = await forge.checks(sha);

  const { step, text } = await forge.jobLog(sha, kept);
  expect([step, text.slice(0, 21), text.slice(-5)]).toEqual(["Unit tests", "a line of a long log\n", "\nlast"]);
  expect(text.length).toBeLessThanOrEqual(2_000_000);
  expect((await forge.jobLog(sha, expired)).text).toBeUndefined();
  const location = `/api/v3/repos/owner/words/actions/jobs/${kept.workflow.jobId}/logs`;
  await host.fail({ match: "/logs$", status: 301, headers: { location } });
  expect((await forge.jobLog(sha, kept)).text).toBe(text);
  for (const status of [403, 502]) {
    await host.fail({ match: "/logs$", status, body: '{"message":"No"}' });
    expect(await forge.jobLog(sha, kept)).toEqual({ step: "Unit tests", text: undefined });
  }
  expect(await forge.checks(sha)).toHaveLength(2);
});

const WORKFLOW = `name: CI
on: { push: { branches: [main] }, pull_request: {} }
jobs:
  lint: { runs-on: here, steps: [{ run: npm run lint }] }
  test: { runs-on: here, needs: lint, steps: [{ name: Unit tests, run: npm test }] }
  e2e: { runs-on: here, needs: test, steps: [{ run: npm run e2e }] }
`;

describe.runIf(hasGitea())("Gitea Actions", () => {
  test("jobs behind needs are waited for, a job is one job on push and on a pull request, and its log is read", async ({
    project,
  }) => {
    const host = await onGitea(project.create());
    const finish = await startRunner(host);
    const { forge } = await connected(project, host.settings);
    const settled = (commit) =>
      eventually("the run to end", async () => {
        const checks = await forge.checks(commit);
        return checks.every(({ state }) => state !== "pending") && checks;
      });
    const fails = (log) => ({ test: { result: "FAILURE", log } });

    const base = await host.mate.push("main", { ".gitea/workflows/ci.yml": WORKFLOW });
    await finish({});
    expect(judgeCi(await forge.checks(base), [], EXPECTED).is).toBe("unfinished");
    await finish(fails("on the base"));
    const atBase = await settled(base);

    const { head } = await host.mate.openPull({ branch: "change", files: { "a.txt": "a" } });
    await finish({});
    await finish(fails("\u001b[31mnot ok 1 - adds\u001b[0m"));
    const checks = await settled(head);
    expect(checks.map(({ name, state }) => `${name}: ${state}`).sort()).toEqual([
      "CI / e2e (pull_request): skipped",
      "CI / lint (pull_request): passed",
      "CI / test (pull_request): failed",
    ]);
    expect([judgeCi(checks, [], EXPECTED).is, judgeCi(checks, atBase, EXPECTED).is]).toEqual(["red", "inherited"]);
    const { text } = await forge.jobLog(
      head,
      checks.find(({ state }) => state === "failed"),
    );
    expect(plainLog(text).trim()).toBe("not ok 1 - adds");
  });
});
