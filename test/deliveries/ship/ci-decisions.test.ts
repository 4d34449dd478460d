import fc from "fast-check";
import { expect, test } from "vitest";
import { judgeCi } from "../../../src/deliveries/ship/judge-ci.ts";
import { failedStep, logExcerpt, plainLog } from "../../../src/forge/log-excerpt.ts";
import { describeChecks } from "../../../src/pulls/failed-checks.ts";
import { pullTitle } from "../../../src/pulls/pull-title.ts";

/** `Workflow > job` is a job of Actions, and any other name is a status. A value is a state, or has one. */
const checks = (states) =>
  Object.entries(states).map(([whole, value]) => {
    const [name, job] = whole.split(" > ");
    const more = typeof value === "string" ? { state: value } : value;
    return { name: job ?? name, details: "", ...(job && { workflow: { name, job, event: "push" } }), ...more };
  });
const judged = (head, base = {}, more = {}) =>
  judgeCi(checks(head), checks(base), { ci: "required", testChecks: [], hasWorkflows: false, ...more }).is;
const none = { ci: "none" };

test.each([
  [{}, {}, {}, "unfinished"],
  [{}, {}, none, "green"],
  [{ a: "skipped" }, {}, {}, "unfinished"],
  [{ a: "passed", b: "skipped" }, {}, {}, "green"],
  [{ a: "passed", b: "pending" }, {}, none, "unfinished"],
  [{ a: "passed", b: "void" }, {}, {}, "unfinished"],
  [{ a: "failed", b: "pending" }, { a: "passed" }, none, "red"],
  [{ a: "failed" }, { a: "failed" }, {}, "inherited"],
  [{ a: "failed" }, { a: "pending" }, {}, "unfinished"],
  [{ a: "failed", b: "failed" }, { a: "failed" }, {}, "red"],
  [{ "Web > test": "failed" }, { "Api > test": "failed" }, {}, "red"],
  [{ "CI > test": "failed" }, { CI: { state: "pending", workflow: { name: "CI", event: "push" } } }, {}, "unfinished"],
  [{ "license/cla": "passed", "CI > test": "skipped" }, {}, {}, "unfinished"],
  [{ "CI > changes": "passed", "CI > test": "skipped", "CI > all tests passed": "passed" }, {}, {}, "unfinished"],
  [{ "Tests > install": "passed", "Tests > test": "skipped" }, {}, {}, "unfinished"],
  [{ "Tests > linux": "passed", "Tests > windows": "skipped" }, {}, {}, "green"],
  [{ "CI > Check for changes": "passed", "CI > build": "skipped" }, {}, {}, "unfinished"],
  [{ "CI > get-changed-files": "passed", "CI > build": "skipped" }, {}, {}, "unfinished"],
  [{ "CI > test changed files": "passed" }, {}, {}, "green"],
  [{ "ci/woodpecker/pr/lint": "failed" }, {}, {}, "red"],
  [{ "ci/woodpecker/pr/test": "failed" }, { "ci/woodpecker/push/test": "failed" }, {}, "inherited"],
  [{ "ci/woodpecker/pr/test": "failed" }, { "ci/woodpecker/push/lint": "failed" }, {}, "red"],
  [
    { "continuous-integration/jenkins/pr-merge": "failed" },
    { "continuous-integration/jenkins/branch": "failed" },
    {},
    "inherited",
  ],
  [{ "CI / lint (pull_request)": "failed" }, { "CI / lint (push)": "failed" }, {}, "inherited"],
  [{ "CI > test (linux)": "passed", "CI > e2e": "skipped" }, {}, {}, "green"],
  [{ "ci/circleci: build": "passed" }, { "ci/circleci: test": "passed" }, {}, "unfinished"],
  [{ "CI > lint": "passed" }, { "continuous-integration/jenkins/branch": "passed" }, {}, "unfinished"],
  [{ "CI > build": "passed" }, { "CI > build": "passed", "CD > deploy": "passed" }, {}, "green"],
  [{ acme: "passed" }, {}, { hasWorkflows: true }, "unfinished"],
  [{ acme: "passed" }, { jenkins: "passed" }, {}, "unfinished"],
  [{ acme: "passed" }, { acme: "passed" }, { hasWorkflows: true }, "green"],
  [{ "CI > build": "passed", "CI > e2e": "skipped" }, {}, { testChecks: ["build"] }, "green"],
  [{ "CI > test": "passed" }, {}, { testChecks: ["test", "acme"] }, "unfinished"],
  [{ "CI > title": "failed", "CI > all-green": "failed", "CI > test": "passed" }, {}, {}, "held"],
  [{ "CI > title": "failed", "CI > test": "failed" }, {}, {}, "red"],
  [{ "CI > checks": { state: "failed", step: "Run amannn/action-semantic-pull-request@v5" } }, {}, {}, "held"],
  [{ "CI > checks": { state: "failed", step: "Run npm test -- pr-title" } }, {}, {}, "red"],
  [{ acme: { state: "failed", details: "The pull request title needs a ticket" } }, {}, {}, "held"],
  [{ "CI > checks": { state: "failed", details: "No milestone is set on this PR." } }, {}, {}, "held"],
  [{ "CI > checks": { state: "failed", log: "::error::The PR must have one label" } }, {}, {}, "held"],
  [{ "CI > test": { state: "failed", details: "Expected the PR title to be cut" } }, {}, {}, "red"],
  [{ lint: { state: "failed", details: "The input is missing a label" } }, {}, {}, "red"],
  [
    { "license/cla": { state: "pending", details: "Contributor License Agreement is not signed yet." } },
    {},
    {},
    "held",
  ],
])("Unknown is not green: CI %j, with %j at the base and %j, is %s", (head, base, more, is) => {
  expect(judged(head, base, more)).toBe(is);
});

test.each([
  "license/cla",
  "DCO",
  "Vercel – test-shop",
  "netlify/shop/deploy-preview",
  "codecov/patch",
  "security/snyk (acme)",
  "CodeRabbit",
  "Pull Request Labeler > labeler",
  "Labeler > triage",
  "Docs > build",
  "CodeQL > Analyze (javascript)",
])("a lone %s is no test run", (name) => {
  expect(judged({ [name]: "passed" }, { [name]: "passed" })).toBe("unfinished");
});

test.each([
  "ci",
  "continuous-integration/jenkins/pr-merge",
  "buildkite/shop",
  "buildkite/docs",
  "ci/woodpecker/pr/woodpecker",
  "Node.js CI > build (20.x)",
  "Build and deploy > build",
  "Lint and test > main",
  "Checks > ubuntu-latest",
])("a lone %s is one", (name) => {
  expect(judged({ [name]: "passed" }, {}, { hasWorkflows: true })).toBe("green");
});

test.each([
  ["Lint PR > main", "held"],
  ["Lint PR title > lint", "held"],
  ["PR > Validate PR title", "held"],
  ["Semantic Pull Request", "held"],
  ["PR > require-label", "held"],
  ["PR > milestone", "held"],
  ["PR > prDescription", "held"],
  ["Changelog > check", "held"],
  ["CLA Assistant > CLAAssistant", "held"],
  ["CI > commitlint", "held"],
  ["PR > test", "red"],
  ["Pull request > lint", "red"],
  ["Pull Request Checks > typecheck", "red"],
  ["PR title and tests > unit", "red"],
  ["CI > test (labels)", "red"],
  ["CI > build (title)", "red"],
  ["CI > approval-tests", "red"],
  ["CI > clang", "red"],
  ["Vercel", "red"],
])("a failure of %s that the base lacks is %s", (name, is) => {
  expect(judged({ [name]: "failed" })).toBe(is);
});

test.each([
  [["Add a cart"], false, "Add a cart"],
  [["Add a cart."], true, "feat: add a cart"],
  [["Fix: Round up"], true, "fix: round up"],
  [["cart: add a total"], true, "feat(cart): add a total"],
  [["API returns 404"], true, "feat: API returns 404"],
  [["[SHOP-1] Add a cart", "[SHOP-2] Mend tax"], false, "[SHOP-1] Add a cart; [SHOP-2] Mend tax"],
  [["fix(tax): round up", "fix(tax): skip zero"], false, "fix(tax): round up; skip zero"],
  [["docs: explain tax", "fix(tax): round up", "feat: add a cart"], true, "feat: add a cart; round up; explain tax"],
  [["fix: round up", "refactor: drop v1\n\nBREAKING CHANGE: gone"], true, "fix!: round up; drop v1"],
  [["fix: round up", `fix: ${"long ".repeat(20)}`], true, "fix: round up, and 1 other change"],
])("the title for %j, where conventional commits are %s, is %s", (messages, conventional, title) => {
  const changes = messages.map((message) => ({ message, kind: "feature" }));
  expect(pullTitle(changes, conventional)).toBe(title);
});

const stamped = (lines) => lines.map((line) => `2026-03-01T10:00:00.1234567Z ${line}`).join("\r\n");

test("a log is cut to its failed step, and a long step to its failure and its end", () => {
  const passes = (from) => Array.from({ length: 900 }, (_, index) => `ok ${from + index} - reports an error`);
  const log = stamped([
    "##[group]Run npm ci",
    "##[endgroup]",
    "npm warn error-ex is old",
    "##[group]Run npm test",
    "env:",
    "  DATABASE: hidden",
    "##[endgroup]",
    ...passes(1),
    "10%\r\u001b[31mnot ok 901 - adds\u001b[0m",
    "  expected: 4",
    ...passes(902),
    "##[error]Process completed with exit code 1.",
    "Post job cleanup.",
    "[command]/usr/bin/git version",
  ]);
  const excerpt = logExcerpt(plainLog(`\uFEFF${log}`), 1000);
  expect(excerpt).toMatch(
    /^Run npm test\n…\nnot ok 901 - adds\n {2}expected: 4\n…\n(ok .*\n)+error: Process completed with exit code 1.$/,
  );
  const act = [
    "⭐ Run Main make",
    "built",
    "  ✅  Success - Main make",
    "boom",
    "  ❌  Failure - Main check",
    "Cleaning up",
  ];
  expect(failedStep(plainLog(stamped(act)))).toBe("check");
  expect(logExcerpt(plainLog(stamped(act)), 1000)).toBe("boom\n  ❌  Failure - Main check");
});

test("whatever the logs hold, the writer's text fits, and has no control characters", () => {
  const line = fc.oneof(
    fc.string({ unit: "binary", maxLength: 500, size: "max" }),
    fc.constantFrom("error", "##[error]x", "##[group]Run x"),
  );
  const log = fc.array(line, { maxLength: 40, size: "max" }).map((lines) => plainLog(lines.join("\n")));
  fc.assert(
    fc.property(fc.array(log, { maxLength: 3 }), fc.integer({ min: 400, max: 3000 }), (logs, room) => {
      for (const one of logs) expect(logExcerpt(one, room).length).toBeLessThanOrEqual(room);
      const text = describeChecks(logs.map((one) => ({ name: "test", details: "", log: one })));
      expect(text.length).toBeLessThan(6000);
      expect(text).not.toMatch(/[^\P{Cc}\t\n]/u);
    }),
    { seed: 14, numRuns: 40 },
  );
});
