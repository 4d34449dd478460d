// From an approval to a pull request, and from its merge to 6.
import { describe, expect } from "vitest";
import { prompted } from "../../engine/turns.ts";
import { hasGitea, onGitea } from "../../forge/support/host.ts";
import { filesOf, inReview, triaged, withHost } from "../../pulls/support.ts";
import { adds, eventually, test, testsFor } from "../../support/project.ts";

const LOUD = { files: { "src/hello.js": 'export const says = "hello!";\n' } };

describe.runIf(hasGitea())("on Gitea", () => {
  test("a dependent's pull request holds only its own change, after its prerequisite was squashed", async ({
    project,
  }) => {
    const script = { "writer hello": adds("hello"), "writer bye": adds("bye") };
    const host = await withHost(project, { on: onGitea, script });
    project.addTask("hello", prompted()).addTask("bye", prompted("depends_on: hello"));
    await project.runUntilIdle();
    expect(await host.pulls()).toEqual([]);
    const approved = project.git("rev-parse", "loop/hello");
    expect((await project.foldloop("approve", "bye")).stdout).toContain("It merges after hello");
    project.drag("hello", "5-in-review");
    const { stdout } = await project.runUntilIdle();

    const [first, ...none] = await host.pulls();
    expect([first.head, none]).toEqual([approved, []]);
    expect(first.body).toMatch(/## Brief\s+.*Say hello.*## Receipt\s+\*\*Unproved/s);
    expect(first.body).not.toContain("foldloop approve");
    expect(stdout).toMatch(/With the team\s+hello +in-review/);
    await host.mate.merge(first.number);
    await project.runUntilIdle();
    expect(await project.task("hello")).toMatchObject({ folder: "6-complete", verdict: "unproved" });
    const [, second] = await host.pulls();
    expect(await filesOf(host, second.branch)).toEqual(["src/bye.js", "test/bye.test.js"]);
    expect(await host.git("rev-list", "--count", `main..${second.branch}`)).toBe("1");

    await host.mate.close(second.number);
    await project.runUntilIdle();
    expect(await project.task("bye")).toMatchObject({
      folder: "7-blocked",
      reason: expect.stringContaining("closed without being merged"),
    });
    expect(project.calls("writer")).toHaveLength(2);
    expect(project.git("rev-parse", "origin/main")).toBe(project.git("rev-parse", "main"));
  });
});

test.concurrent("An outside effect happens once: a kill after the push, and one after the host has opened it", async ({
  project,
}) => {
  const host = await withHost(project);
  await project.addTask("hello", prompted()).runUntilIdle();
  project.drag("hello", "5-in-review");
  await host.fail({ match: "POST .*/pulls", hang: true });
  const running = project.start("tick");
  await eventually("the request", async () => (await host.requests()).some(({ line }) => /POST .*pulls/.test(line)));
  running.child.kill("SIGKILL");
  await running.ended;
  await host.fail({ match: "POST .*/pulls", loseReply: true });
  expect((await project.foldloop("tick")).code).toBe(0);
  expect(await project.task("hello")).toMatchObject({ stage: "approved", pull: null });

  // Even where it was merged before the loop heard of it.
  await host.mate.merge(1);
  await project.runUntilIdle();
  expect(await host.pulls()).toHaveLength(1);
  expect(await project.task("hello")).toMatchObject({ folder: "6-complete", pull: expect.stringContaining("/pull/1") });
});

test.concurrent("a forge that is down stops no local work, and the approval waits for it", async ({ project }) => {
  const host = await withHost(project, { settings: { forge: { label: "go" } } });
  await host.down();
  const run = await project.addTask("hello", prompted()).runUntilIdle();
  expect([run.code, run.stdout]).toEqual([0, expect.stringContaining("Local work goes on")]);
  expect(await project.foldloop("approve", "hello")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("when the forge is back"),
  });
  await host.up();
  expect((await project.runUntilIdle()).stdout).not.toContain("Local work goes on");
  expect(await host.pulls()).toMatchObject([{ branch: "loop/hello", state: "open" }]);
});

test.concurrent("commits that others push are never lost, before the rework or during it", async ({ project }) => {
  const { host, pull } = await inReview(project, { script: { writer: [adds("hello"), LOUD] } });
  const before = await host.mate.push(pull.branch, { "before.txt": "1\n" });
  await project.foldloop("reject", "hello", "Louder");
  await project.runUntilIdle();
  expect(await host.tip(pull.branch)).toBe(before);
  const during = await host.mate.push(pull.branch, { "during.txt": "2\n" });
  await host.mate.api("PATCH", `pulls/${pull.number}`, { body: `${pull.body}\n\nMy own note.` });
  expect((await project.foldloop("approve", "hello")).stdout).toContain("Updated pull request #1");

  expect(await filesOf(host, pull.branch)).toEqual(["before.txt", "during.txt", "src/hello.js", "test/hello.test.js"]);
  expect(await host.file(pull.branch, "src/hello.js")).toContain("hello!");
  expect((await host.git("rev-list", pull.branch)).split("\n")).toEqual(
    expect.arrayContaining([pull.head, before, during]),
  );
  expect(await host.pulls()).toMatchObject([{ body: expect.stringMatching(/Louder.*My own note/s) }]);
});

test.concurrent("a branch of the same name that is someone else's is left alone", async ({ project }) => {
  const host = await withHost(project, {
    script: { writer: { ...adds("hello"), answer: { commitMessage: "Say hello" } } },
  });
  const theirs = await host.mate.push("loop/hello", { "theirs.txt": "1\n" });
  await project.addTask("hello", prompted()).runUntilIdle();
  await project.foldloop("approve", "hello");
  expect(await host.tip("loop/hello")).toBe(theirs);
  expect(await host.pulls()).toMatchObject([{ title: "Say hello", branch: (await project.task("hello")).branch }]);
});

test.concurrent("work that fails on the base as it is now is not pushed", async ({ project }) => {
  const verify = [{ name: "test", run: "node --test", tests: true }];
  const host = await withHost(project, { settings: { verify } });
  await project.addTask("hello", prompted()).runUntilIdle();
  const forbids = `import fs from "node:fs";\n${testsFor("words", { "is quiet": 'assert(!fs.existsSync("src/hello.js"))' })}`;
  await host.mate.push("main", { "test/quiet.test.js": forbids });
  const approval = await project.foldloop("approve", "hello");
  expect([approval.code, approval.stderr]).toEqual([1, expect.stringContaining("is quiet")]);
  expect([await host.tip("loop/hello"), (await project.task("hello")).folder]).toEqual([undefined, "1-outstanding"]);
});

test.concurrent("a defect found after the merge is reworked on a new branch, in a new pull request", async ({
  project,
}) => {
  const script = { writer: [adds("hello"), LOUD], triager: triaged("defect", true) };
  const { host, pull } = await inReview(project, { script });
  await host.mate.merge(pull.number);
  await project.runUntilIdle();
  await host.mate.comment(pull.number, "This broke the greeting in production.");
  project.settings({ verify: [], forge: { ...host.settings, followFor: "1ms" } });
  await project.runUntilIdle();
  expect((await project.task("hello")).folder).toBe("6-complete");

  project.settings({ verify: [], forge: host.settings });
  await project.runUntilIdle();
  expect(await project.task("hello")).toMatchObject({ folder: "4-ready", branch: "loop/hello-2" });
  await project.foldloop("approve", "hello");
  expect(await host.pulls()).toMatchObject([{ state: "merged" }, { state: "open", branch: "loop/hello-2" }]);
  expect(await filesOf(host, "loop/hello-2")).toEqual(["src/hello.js"]);
});

test("a new pull request keeps what others pushed to a closed one, and no commit closes an issue", async ({
  project,
}) => {
  const script = { writer: { ...adds("hello"), answer: { commitMessage: "Say hello, fixes #2" } } };
  const { host, pull } = await inReview(project, { script });
  expect(pull.title).toBe("Say hello, Refs #2");
  await host.mate.push(pull.branch, { "theirs.txt": "Mine.\n" });
  await host.mate.close(pull.number);
  await host.mate.deleteBranch(pull.branch);
  await project.runUntilIdle();
  await project.foldloop("move", "hello", "5");
  await project.runUntilIdle();
  expect(await filesOf(host, (await host.pulls())[1].branch)).toContain("theirs.txt");
});

test("a merge completes a task that waited for its CI to be mended, also while paused", async ({ project }) => {
  const { host, pull } = await inReview(project, { settings: { forge: { reworks: 0 } } });
  await host.owner.setStatus(pull.head, "lint", "failure", "Too long");
  await project.runUntilIdle();
  expect((await project.task("hello")).folder).toBe("7-blocked");
  await host.mate.merge(pull.number);
  await project.foldloop("pause");
  await project.foldloop("tick");
  expect((await project.task("hello")).folder).toBe("6-complete");
});

test("rework of a merged prerequisite leaves its dependent's verdict standing", async ({ project }) => {
  const { host, pull } = await inReview(project, { script: { "writer bye": adds("bye") } });
  await project.addTask("bye", prompted("depends_on: hello")).runUntilIdle();
  await host.mate.merge(pull.number);
  await project.runUntilIdle();
  await project.foldloop("reject", "hello", "Say it louder.");
  expect((await project.task("bye")).verdict).toBe("unproved");
});
