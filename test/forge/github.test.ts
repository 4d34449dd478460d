// What only GitHub has, on the double: pages by `Link`, ETags, rate limits, check runs and gh's token.
import fs from "node:fs";
import { expect } from "vitest";
import { ForgeDown } from "../../src/forge/forge.ts";
import { trusts } from "../../src/pulls/context.ts";
import { test } from "../support/project.ts";
import { connected } from "./support/connection.ts";
import { onGitHub } from "./support/host.ts";

const failure = (asked) => asked.catch((error) => error);

test("pages are followed, and a later process asks only whether they have changed", async ({ project }) => {
  const host = await onGitHub(project.create());
  await host.tune({ mostPerPage: 2 });
  const open = (title) => host.mate.openIssue({ title, labels: ["go"] });
  for (const title of "abcde") await open(title);
  const titles = async () =>
    (await (await connected(project, host.settings)).forge.issues("go")).map(({ title }) => title).join("");
  const statuses = async () => (await host.requests()).map(({ status }) => status);

  expect([await titles(), await statuses()]).toEqual(["abcde", [200, 200, 200]]);
  expect([await titles(), await statuses()]).toEqual(["abcde", [304, 304, 304]]);
  await open("f");
  expect(await titles()).toBe("abcdef");
});

test("a spent quota is obeyed until its reset, by later processes too", async ({ project }) => {
  const host = await onGitHub(project.create());
  await host.tune({ quota: 0, resetsIn: 600 });
  for (const _ of [1, 2]) {
    const limited = await failure((await connected(project, host.settings)).forge.openPulls());
    expect(limited).toBeInstanceOf(ForgeDown);
    expect((limited.until - Date.now()) / 60_000).toBeCloseTo(10, 0);
  }
  expect(await host.requests()).toHaveLength(1);
});

test.for([
  [403, { "retry-after": "180" }, 3],
  [429, {}, 1],
  [403, {}, 1],
])("a secondary limit is obeyed: %j %j", async ([status, headers, minutes], { project }) => {
  const host = await onGitHub(project.create());
  await host.fail({ status, headers, body: '{"message":"You have exceeded a secondary rate limit."}' });
  const { forge } = await connected(project, host.settings);
  expect(((await failure(forge.openPulls())).until - Date.now()) / 60_000).toBeCloseTo(minutes, 0);
  await expect(forge.comment(1, "Hello")).rejects.toThrow(/rate limit/);
  expect(await host.requests()).toHaveLength(1);
});

test.for([
  [{ status: 502, body: "<h1>Bad gateway</h1>" }, /is down \(502\)/],
  [{ status: 200, body: "<h1>Sign in</h1>" }, /other than JSON/],
  [{ hang: true }, /did not answer in time/],
])("an outage is waited for once, not once for each question: %j", async ([fault, words], { project }) => {
  const host = await onGitHub(project.create());
  await host.fail({ ...fault, times: 9 });
  const { forge, remote } = await connected(project, host.settings, fault.hang ? { deadlineMs: 500 } : {});
  for (const ask of [() => forge.openPulls(), () => forge.issues("go"), () => remote.tip("main")]) {
    const error = await failure(ask());
    expect([error instanceof ForgeDown, error.message]).toEqual([true, expect.stringMatching(words)]);
  }
  expect((await host.requests()).length).toBeLessThanOrEqual(1);
});

test("check runs and statuses are read together, and a pass never hides a failure", async ({ project }) => {
  const host = await onGitHub(project.create());
  await host.tune({ mostPerPage: 2 });
  const commit = project.git("rev-parse", "HEAD");
  const run = (name, more) => host.mate.api("POST", "check-runs", { name, head_sha: commit, ...more });
  const note = { path: "a.js", start_line: 3, end_line: 3, annotation_level: "failure", message: "Not a number" };
  await run("rerun", { conclusion: "failure" });
  await run("rerun", { conclusion: "success" });
  await run("test", { conclusion: "failure", output: { title: "1 failed", summary: "In a.js", annotations: [note] } });
  await run("test", { conclusion: "success", external_id: "2" });
  await run("slow", { status: "in_progress" });
  await run("gated", { conclusion: "action_required" });
  await host.mate.setStatus(commit, "deploy", "success");

  const checks = await (await connected(project, host.settings)).forge.checks(commit);
  expect(checks.map(({ name, state }) => `${name} ${state}`).sort()).toEqual([
    "deploy passed",
    "gated held",
    "rerun passed",
    "slow pending",
    "test failed",
    "test passed",
  ]);
  expect(checks.find(({ state }) => state === "failed").details).toBe("1 failed\nIn a.js\na.js:3: Not a number");
});

test("gh is asked for the host's token, and github.com's is never sent elsewhere", async ({ project }) => {
  const host = await onGitHub(project.create());
  const { tokenEnv, ...settings } = host.settings;
  const asked = `auth token --hostname ${new URL(host.url).host}`;
  project.write({ "../bin/gh": `#!/bin/sh\n[ "$*" = "${asked}" ] && [ -z "$GH_TOKEN" ] && cat "$HOME/token"\n` });
  fs.chmodSync(project.path("../bin/gh"), 0o755);
  delete project.env[tokenEnv];
  Object.assign(project.env, {
    GH_TOKEN: "meant-for-github-com",
    PATH: `${project.path("../bin")}:${project.env.PATH}`,
  });

  expect((await failure((await connected(project, settings)).forge.self())).next).toMatch(
    /GH_ENTERPRISE_TOKEN, or run `gh auth login/,
  );
  project.write({ "../token": `${host.tokens.mate}\n` });
  expect(await (await connected(project, settings)).forge.self()).toBe("mate");
  expect(JSON.stringify(await host.requests())).not.toContain("meant-for");
});

test("init finds the forge from the remote, and doctor says what is wrong with it", async ({ project }) => {
  const host = await onGitHub(project.create());
  project.write({ "foldloop.yaml": null });
  const { stdout } = await project.foldloop("init");
  expect(stdout).toContain(`owner/words on ${host.url}, by GH_ENTERPRISE_TOKEN`);
  expect(project.read("foldloop.yaml")).toMatch(/^forge:\n {2}kind: github$/m);

  project.settings({ forge: { label: "validated" } });
  project.commit("Not pushed");
  project.env.GH_ENTERPRISE_TOKEN = host.tokens.stranger;
  const doctor = await project.foldloop("doctor", "--quick");
  expect(doctor.code).toBe(2);
  for (const words of ["stranger may not write", "lacks your latest commits", 'no label "validated"'])
    expect(doctor.stdout).toContain(words);
  expect(stdout + doctor.stdout).not.toContain(host.tokens.owner);
});

test("the API's version is pinned, so a newer default does not hide the merged commit", async ({ project }) => {
  const host = await onGitHub(project.create());
  const { number } = await host.mate.openPull({ branch: "a", files: { "a.txt": "a\n" } });
  const commit = await host.mate.merge(number);
  await host.tune({ defaultVersion: "2026-03-10" });
  const { forge } = await connected(project, host.settings);
  expect((await forge.pull(number)).merge.commit).toBe(commit);
});

test("a push that changes a workflow says which scope the token lacks", async ({ project }) => {
  const host = await onGitHub(project.create());
  await host.tune({ lacksWorkflowScope: true });
  const commit = project.commit("Add CI", { ".github/workflows/ci.yml": "on: push\n" });
  const { remote } = await connected(project, host.settings);
  expect((await failure(remote.push(commit, "ci", undefined))).next).toContain("gh auth refresh -s workflow");
});

test("a protected branch is not called free of a merge queue when GraphQL does not say", async ({ project }) => {
  const host = await onGitHub(project.create());
  const { number } = await host.mate.openPull({ branch: "a", files: { "a.txt": "a\n" } });
  await host.owner.protect("main", { queue: true });
  const { forge } = await connected(project, host.settings);
  const rules = await forge.mergeRules("main");
  const after = async (error) => {
    await host.fail({ match: "graphql", status: 200, body: JSON.stringify({ errors: [error] }) });
    return failure(forge.mergeState(number, rules));
  };
  expect(await after({ type: "RATE_LIMITED", message: "API rate limit exceeded" })).toBeInstanceOf(ForgeDown);
  expect((await after({ type: "FORBIDDEN", message: "Not accessible" })).message).toContain("It is not known");
  // A server from before merge queues.
  const unknownField = { message: "Field 'isInMergeQueue' doesn't exist on type 'PullRequest'" };
  expect(await after(unknownField)).toEqual({ status: "clean" });
});

test.for(["Copilot", "copilot-pull-request-reviewer", "copilot-pull-request-reviewer[bot]"])(
  "trusting %s covers both of Copilot's logins, and no look-alike",
  async (bot) => {
    const team = { settings: { bots: [bot] }, forge: { mayWrite: async () => false } };
    const logins = ["Copilot", "copilot-pull-request-reviewer[bot]", "copilot-pull-request-reviewer", "copilot1"];
    expect(await Promise.all(logins.map((login) => trusts(team, login)))).toEqual([true, true, false, false]);
  },
);
