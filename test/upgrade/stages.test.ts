// Today's build takes over tasks that release 7c6203b left in each stage. boards.ts says where each one was stopped.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { globSync } from "tinyglobby";
import { describe, expect } from "vitest";
import { migrateRecord } from "../../src/board/migrate.ts";
import { finding, MENDED, roles } from "../engine/turns.ts";
import { onGitHub } from "../forge/support/host.ts";
import { hasBrowser, NO_SURFACE, RIGHT } from "../gates/check/orders.ts";
import { adds, test } from "../support/project.ts";
import { landed, met, scored } from "../vision/support.ts";
import { BOARDS } from "./boards.ts";

const fixtureOf = (name) =>
  JSON.parse(fs.readFileSync(new URL(`fixtures/stages/${name}.json`, import.meta.url), "utf8"));

function storedRecord(board, id) {
  const records = Object.entries(fixtureOf(board).files).filter(([file]) => file.includes("/tasks/"));
  return records.map(([, text]) => JSON.parse(text)).find((record) => record.id === id);
}

function everythingIn(project) {
  const files = globSync(["todos/**", ".git/foldloop/**"], { cwd: project.root, dot: true }).sort();
  return [project.git("for-each-ref"), ...files.map((file) => [file, project.read(file)])];
}

/** The stand-in cannot be given a merge that has already happened, so it gets only the base that holds one. */
async function restoreHost(project, pulls) {
  const main = project.git("rev-parse", "refs/foldloop/upstream/main");
  const host = await onGitHub(project);
  project.git("push", "-q", "origin", `${main}:refs/heads/main`);
  for (const { branch, head, state } of pulls.filter((pull) => pull.state !== "merged")) {
    project.git("push", "-q", "origin", `${head}:refs/heads/${branch}`);
    const { number } = await host.owner.api("POST", "pulls", { title: branch, head: branch, base: "main" });
    if (state === "closed") await host.owner.close(number);
  }
  return host;
}

/** Puts a board back as the release left it. `status` must say of it what the release said, and write nothing. */
async function restore(project, name, script = {}) {
  const { commits, files, status, pulls } = fixtureOf(name);
  const board = BOARDS[name];
  project.write({ "../.gitconfig": "[user]\nname = Test\nemail = test@example.test\n", "../words/.keep": "" });
  project.git("init", "-qb", "main");
  execFileSync("git", ["fast-import", "--quiet"], { cwd: project.root, env: project.env, input: commits });
  project.git("reset", "-q", "--hard");
  project.write({ ".keep": null });
  for (const [file, text] of Object.entries(files)) {
    // A pull request is followed only for a while after it has ended.
    const recent = text.replace(/"endedAt":\d+/, `"endedAt":${Date.now()}`);
    project.write({ [file]: file.endsWith(".png") ? Buffer.from(text, "base64") : recent });
  }
  const host = board.hasForge && (await restoreHost(project, pulls));
  project.settings({ ...board.settings(project), ...(host && { forge: host.settings }) });
  project.script({ ...board.script, ...script });

  const before = everythingIn(project);
  const { tasks, problems } = await project.status();
  const shown = tasks.map(({ id, folder, stage, verdict }) => [id, { folder, stage, verdict }]);
  expect([Object.fromEntries(shown), problems]).toEqual([status, []]);
  expect(everythingIn(project)).toEqual(before);
  return host;
}

async function eachTask(project, describeTask) {
  return Object.fromEntries((await project.status()).tasks.map((task) => [task.id, describeTask(task)]));
}

/** Where each task is, and the agents that today's build has called for it. */
const outcomes = (project) =>
  eachTask(project, ({ id, stage, verdict }) =>
    [stage, verdict, ...roles(project, id).filter((role) => role !== "improver")].join(" "),
  );

async function succeeds(project, ...args) {
  const { code, stderr } = await project.foldloop(...args);
  expect(code, stderr).toBe(0);
}

/** A receipt without its last block, which says what to do next. */
const bodyOf = (board, id) => storedRecord(board, id).ruling.receipt.split("\n\nWhat to type next:")[0];

test("work that was cut off at any step is finished, and no recorded call is made again", async ({ project }) => {
  await restore(project, "writing", {
    "writer repairing": MENDED,
    "writer doubted": adds("doubted", { "src/purpose.js": "// It greets.\n" }),
  });
  await succeeds(project, "run", "--until-idle");
  expect(await outcomes(project)).toEqual({
    new: "ready proved expander writer reviewer reviewer",
    expanding: "ready proved expander writer reviewer reviewer",
    expanded: "ready proved writer reviewer reviewer",
    prompted: "ready proved writer reviewer reviewer",
    writing: "ready proved writer reviewer reviewer",
    written: "ready proved reviewer reviewer",
    verifying: "ready proved reviewer reviewer",
    repairing: "ready proved writer reviewer reviewer",
    "asked-for-test": "ready unproved reviewer reviewer",
    "half-reviewed": "ready proved reviewer",
    doubted: "ready reservations writer reviewer reviewer",
    "handing-over": "ready proved",
    rejected: "ready proved writer reviewer reviewer",
  });
  expect(project.calls("writer", "repairing")[0].prompt).toContain("makes capitals");
  expect(project.calls("writer", "doubted")[0].prompt).toContain("It hides its purpose.");
  expect(project.calls("writer", "rejected")[0].prompt).toContain("Say it twice.");
  expect(project.taskText("doubted")).toContain("The reviewer's doubt: src/hello.js: A long name.");
  expect(project.taskText("handing-over")).toContain(storedRecord("writing", "handing-over").ruling.receipt);
});

test("tasks that wait for the person stay as they are, and then do as they are told", async ({ project }) => {
  await restore(project, "waiting", { "writer asking": {} });
  const texts = () => eachTask(project, ({ id }) => project.taskText(id).replace(/^loop_clone:.*\n/m, ""));
  const before = await texts();
  await succeeds(project, "run", "--until-idle");
  expect([await texts(), project.calls().filter(({ role }) => role !== "improver")]).toEqual([before, []]);

  await succeeds(project, "take", "broke");
  expect(project.git("show", "loop/broke:src/words.js")).toContain("toLowerCase");
  await succeeds(project, "accept", "refused", "It is clear to me.");
  expect(project.taskText("refused")).toContain("The gate had said: The reviewer found a blocker");
  expect(project.taskText("refused")).not.toMatch(/No reviewer has read|ladder has not been run/);
  await succeeds(project, "answer", "asking", "1", "Soft");
  for (const id of ["stuck", "paused"]) await succeeds(project, "move", id, "1");
  await succeeds(project, "run", "--until-idle");
  for (const id of ["ready", "refused"]) await succeeds(project, "approve", id);

  expect(await outcomes(project)).toEqual({
    ready: "complete reservations",
    refused: "complete reservations",
    broke: "paused unverified",
    stuck: "ready proved reviewer",
    asking: "ready proved writer reviewer",
    paused: "ready proved reviewer",
    manual: "blocked unverified",
    abandoned: "abandoned unverified",
  });
  expect(project.taskText("ready")).toContain(bodyOf("waiting", "ready"));
  expect(project.git("ls-tree", "--name-only", "main:src")).toBe("ready.js\nrefused.js\nwords.js");
});

test.runIf(hasBrowser)("a UI check goes on with its spec, and screenshots stay in the receipt", async ({ project }) => {
  project.env.TMPDIR = project.home;
  await restore(project, "checking", { writer: RIGHT, checker: NO_SURFACE });
  await succeeds(project, "run", "--until-idle");
  expect(await outcomes(project)).toEqual({
    branched: "ready unproved checker",
    specified: "ready unproved",
    refuted: "ready unproved writer reviewer",
    shown: "ready unproved",
  });
  expect(project.calls("writer")[0].prompt).toMatch(/loop-failed-\w+\.png is the loop's screenshot/);
  expect(project.taskText("shown")).toContain(storedRecord("checking", "shown").ruling.receipt);
  await succeeds(project, "approve", "shown");
  expect(bodyOf("checking", "shown")).toContain("[after](../evidence/shown/");
  expect(project.taskText("shown")).toContain(bodyOf("checking", "shown"));
});

test("pull requests are followed, and none is opened twice", async ({ project }) => {
  const host = await restore(project, "pulls");
  await host.owner.merge(1);
  await host.owner.reopen(2);
  await succeeds(project, "run", "--until-idle");
  expect(await outcomes(project)).toEqual({
    "in-review": "complete unproved",
    closed: "blocked unproved",
    approved: "in-review unproved",
  });
  expect((await project.task("closed")).reason).toContain("is open again");
  expect(await host.pulls()).toMatchObject([{}, {}, { body: expect.stringContaining(bodyOf("pulls", "approved")) }]);
});

test.for([
  ["merged", ["api"]],
  ["deploying", ["api"]],
  ["live-verifying", []],
])("a batch that was stopped at %s goes live", async ([name, deploys], { project }) => {
  await restore(project, name);
  await succeeds(project, "run", "--until-idle");
  expect([await outcomes(project), project.lines("../deploys")]).toEqual([{ hello: "complete unproved" }, deploys]);
  expect(bodyOf(name, "hello")).toContain("Its live probe");
  expect(project.taskText("hello")).toContain(bodyOf(name, "hello"));
  expect(project.taskText("hello")).toMatch(/What production showed:.*probe/s);
});

test("an ejected task is repaired and shipped", async ({ project }) => {
  await restore(project, "ejected", { writer: adds("mend") });
  await succeeds(project, "run", "--until-idle");
  expect(await outcomes(project)).toEqual({ hello: "complete unproved writer reviewer" });
  expect(project.calls("writer")[0].prompt).toContain("integration: green at base");
  expect(project.taskText("hello")).toMatch(/What production showed:.*probe/s);
});

test("a task of the vision lands, with no second plan or review", async ({ project }) => {
  await restore(project, "vision", { scorer: scored(90) });
  await succeeds(project, "vision", "run");
  expect([landed(project), await met(project)]).toEqual([["build-hello"], { hello: true }]);
  expect(project.calls().map(({ role }) => role)).toEqual(["scorer"]);
  expect(project.taskText("build-hello").match(/scenario hello: its test/g)).toHaveLength(1);
});

describe("what no fixture holds", () => {
  test("a closed pull request is still known after the task's issue was withdrawn", () => {
    const { blocked, ...record } = storedRecord("pulls", "closed");
    const issue = { number: 7, isWithdrawn: true, waitedIn: { folder: "7-blocked", blocked } };
    expect(migrateRecord({ ...record, issue }).issue).toEqual({
      ...issue,
      waitedIn: { folder: "7-blocked", blocked: { ...blocked, about: "pull 2" } },
    });
  });

  test("open findings that a later build of format 1 stored are kept as they are", () => {
    const record = storedRecord("writing", "doubted");
    const findings = finding("blocker").answer.findings;
    expect(migrateRecord({ ...record, progress: { ...record.progress, findings } }).run.workNotes.review).toEqual(
      findings,
    );
  });
});
