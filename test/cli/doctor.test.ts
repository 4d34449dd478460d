import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { expect } from "vitest";
import { eventually, isRunning, test } from "../support/project.ts";

const REAL_GIT = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
const REAL_BWRAP = execFileSync("sh", ["-c", "command -v bwrap || true"], { encoding: "utf8" }).trim();
const CAPS = { dailySpend: 20, taskSpend: 5 };
const ANSWERS = { type: "result", subtype: "success", structured_output: { ok: true }, total_cost_usd: 0.02 };

function install(project, name, script) {
  project.write({ [`../bin/${name}`]: script });
  fs.chmodSync(project.path(`../bin/${name}`), 0o755);
}

/** The PATH holds git, node, bubblewrap and what a test installs, so no real agent can be reached. */
function create(project, settings = {}) {
  const sandbox = REAL_BWRAP !== "" && { write: ["~/calls.jsonl", "~/ran"] };
  project.create({ settings: { sandbox, ...settings } }).write({ "../calls.jsonl": "", "../ran": "" });
  install(project, "git", `#!/bin/sh\nexec "${REAL_GIT}" "$@"\n`);
  fs.symlinkSync(process.execPath, project.path("../bin/node"));
  if (REAL_BWRAP) fs.symlinkSync(REAL_BWRAP, project.path("../bin/bwrap"));
  project.env.PATH = project.path("../bin");
}

function installClaude(project, result) {
  const events = [{ type: "system", subtype: "init", tools: ["Read"], mcp_servers: [] }, result];
  const script = `#!/usr/bin/env node
const fs = require("node:fs");
const call = { args: process.argv.slice(2), cwd: process.cwd(), files: fs.readdirSync("."), prompt: fs.readFileSync(0, "utf8") };
fs.appendFileSync(${JSON.stringify(project.path("../calls.jsonl"))}, JSON.stringify(call) + "\\n");
for (const event of ${JSON.stringify(events)}) console.log(JSON.stringify(event));
`;
  install(project, "claude", script);
}

test("a red trunk is fine, and each agent answers one read-only prompt in an empty folder", async ({ project }) => {
  create(project, { roles: { default: "claude" }, limits: CAPS });
  installClaude(project, ANSWERS);
  const { code, stdout } = await project.foldloop("doctor");
  expect(code).toBe(0);
  expect(stdout).toContain("test: 2 tests, 1 failing. That is fine");
  expect(stdout).toMatch(/claude \(every role\) answered in \d+s, for \$0\.02/);
  expect(stdout).toMatch(/\nReady\.\n$/);
  const [call, ...more] = project.calls();
  expect(more).toEqual([]);
  expect(call.args).toContain("Read,Grep,Glob");
  expect([call.files, fs.existsSync(call.cwd)]).toEqual([[".git"], false]);
  expect([project.git("status", "--porcelain"), project.exists("todos")]).toEqual(["", false]);
});

test("--quick runs no rung and sends no prompt, and a billed key is named but not shown", async ({ project }) => {
  const verify = [{ name: "test", run: `echo > ${project.path("../ran")}`, tests: true }];
  create(project, { roles: { default: "claude" }, verify });
  installClaude(project, ANSWERS);
  project.env.ANTHROPIC_API_KEY = "dummy-key-for-a-test";
  const { code, stdout } = await project.foldloop("doctor", "--quick");
  expect([code, project.calls(), project.read("../ran")]).toEqual([0, [], ""]);
  expect(stdout).toContain("ANTHROPIC_API_KEY is set");
  expect(stdout).not.toContain("dummy-key");
  expect(stdout).toContain("There is no cap on what agents may spend");
});

test("every failure is listed with its next step", async ({ project }) => {
  create(project, {
    agents: { gone: { kind: "command", run: ["./gone.sh"] } },
    roles: { default: "claude", reviewer: ["codex", "gone"] },
    verify: [
      { name: "lint", run: "no-such-linter" },
      { name: "odd", run: "echo hmm; exit 3" },
    ],
  });
  installClaude(project, { type: "result", is_error: true, terminal_reason: "api_error", api_error_status: 401 });
  const { code, stdout } = await project.foldloop("doctor");
  expect(code).toBe(2);
  expect(stdout).toMatch(/✗ rung +The rung "lint".*\n.*no-such-linter.*\n +→ .*`setup`/);
  expect(stdout).toMatch(/! rung +odd: the gate would refuse/);
  expect(stdout).toContain("No rung runs tests");
  expect(stdout).toMatch(/✗ agent +claude .*\n +→ .*claude auth login/);
  expect(stdout).toMatch(/✗ agent +codex \(reviewer\) is not installed/);
  expect(stdout).toMatch(/✗ agent +gone \(reviewer\): \.\/gone\.sh was not found/);
  expect(stdout).toContain("Not ready: 4 problems");
});

test("a baseline that ran before does not hide a tool that has gone", async ({ project }) => {
  create(project, { verify: [{ name: "lint", run: "linter", paths: ["src/**"] }] });
  install(project, "linter", "#!/bin/sh\n");
  expect((await project.foldloop("doctor")).stdout).toContain("lint: green");
  project.write({ "../bin/linter": null });
  expect((await project.foldloop("doctor")).code).toBe(2);
  expect(project.calls(), "a command agent is only looked for").toEqual([]);
});

test("a set-up that fails is shown with its output", async ({ project }) => {
  create(project, { setup: "echo no network; exit 1" });
  const { code, stdout } = await project.foldloop("doctor");
  expect(code).toBe(2);
  expect(stdout).toMatch(/✗ setup .*\n +no network/);
});

test("warnings leave the exit code at 0", async ({ project }) => {
  create(project, { copy: [".env.test"], limits: CAPS, tasks: "board" });
  project.write({ "board/1-outstanding/broken.md": '---\ntitle: "never closed\ntags: [a, {b\n---\n' });
  project.git("update-index", "--add", "--cacheinfo", `160000,${project.git("rev-parse", "HEAD")},library`);
  project.git("commit", "-qm", "Add a submodule");
  const { code, stdout } = await project.foldloop("doctor", "--quick");
  expect(code).toBe(0);
  for (const words of [
    "Nothing matches .env.test",
    "git does not ignore board/",
    "1-outstanding/broken.md",
    "library is not set up",
    "`dailySpend` and `taskSpend` to scripted only if its answers state a price",
  ]) {
    expect(stdout).toContain(words);
  }
});

test.for([
  ["an old git", (project) => install(project, "git", "#!/bin/sh\necho git version 2.37.1\n"), "2.37.1 is too old"],
  ["no git", (project) => project.write({ "../bin/git": null }), "Install git 2.38"],
  ["wrong settings", (project) => project.write({ "foldloop.yaml": "setpu: x" }), "foldloop.yaml:1: setpu"],
  ["a missing base", (project) => project.settings({ base: "nope" }), 'no local branch "nope"'],
  ["no commits", (project) => project.git("update-ref", "-d", "refs/heads/main"), "no commits"],
  ["a file for a board", (project) => project.write({ todos: "" }), "is a file"],
  [
    "LFS not set up",
    (project) => project.commit("Use LFS", { ".gitattributes": "*.png filter=lfs\n" }),
    "git lfs install",
  ],
])("%s stops the loop", async ([, spoil, words], { project }) => {
  create(project);
  project.env.GIT_CONFIG_NOSYSTEM = "1";
  spoil(project);
  const { code, stdout } = await project.foldloop("doctor", "--quick");
  expect(code).toBe(2);
  expect(stdout).toContain(words);
});

test("Ctrl-C ends the rung that is running", async ({ project }) => {
  const run = `echo $$ > ${project.path("../pid")}; exec node -e "setInterval(() => {}, 1000)"`;
  create(project, { verify: [{ name: "slow", run }] });
  const doctor = project.start("doctor");
  const pid = await eventually("the rung", () => project.lines("../pid")[0]);
  doctor.child.kill("SIGINT");
  const { code, stdout } = await doctor.ended;
  expect([code, isRunning(pid)]).toEqual([75, false]);
  expect(stdout).not.toContain("Ready");
});
