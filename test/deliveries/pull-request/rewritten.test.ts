// A commit that is dropped from the base does not come back through work that was built on it.
import { expect } from "vitest";
import { parse, stringify } from "yaml";
import { commitOn, prompted, reached } from "../../engine/turns.ts";
import { filesOf, withHost } from "../../pulls/support.ts";
import { adds, test } from "../../support/project.ts";
import { envision, landed, run, scenario } from "../../vision/support.ts";
import { scripts } from "../hooks/support.ts";
import { folders, holds, logged, shipping } from "../ship/support.ts";

/** Puts "Oops" on the remote's main, and gives the way to drop it there, from another clone. */
async function withOops(project, host) {
  const before = project.git("rev-parse", "main");
  await host.mate.push("main", { "oops.txt": "1" }, { message: "Oops" });
  project.git("fetch", "-q");
  return () => host.inClone("mate", (git) => git("push", "-qf", "origin", `${before}:refs/heads/main`));
}

test.concurrent("a pull request leaves it out, and keeps the person's commit", async ({ project }) => {
  const host = await withHost(project);
  const drop = await withOops(project, host);
  await project.addTask("hello", prompted()).runUntilIdle();
  commitOn(project, "loop/hello", { "mine.txt": "" });
  await project.foldloop("move", "hello", "2");
  await project.runUntilIdle();
  await drop();
  expect((await project.foldloop("approve", "hello")).code).toBe(0);
  expect(await host.git("log", "--format=%s", "main..loop/hello")).toMatch(/^By hand\n[^\n]+$/);
  expect(await filesOf(host, "loop/hello")).toEqual(["mine.txt", "src/hello.js", "test/hello.test.js"]);

  project.script({ writer: adds("next") });
  await project.addTask("next", prompted()).runUntilIdle();
  expect(project.git("log", "--format=%s", "loop/next")).not.toContain("Oops");
});

test.concurrent("a pull request that is open already is pushed anew, with what others added", async ({ project }) => {
  const host = await withHost(project);
  const drop = await withOops(project, host);
  await project.addTask("hello", prompted()).runUntilIdle();
  await project.foldloop("approve", "hello");
  await host.mate.push("loop/hello", { "theirs.txt": "" });
  await drop();
  await project.runUntilIdle();
  expect(await host.git("log", "--format=%an", "main..loop/hello")).toBe("mate\nTest");
  expect(await filesOf(host, "loop/hello")).toEqual(["src/hello.js", "test/hello.test.js", "theirs.txt"]);
  expect([(await host.pulls()).length, project.calls("writer").length]).toEqual([1, 1]);
  expect(await project.task("hello")).toMatchObject({ stage: "in-review", verdict: "unproved" });
});

test.concurrent("a batch is combined again", async ({ project }) => {
  const host = await shipping(project, ["ant"]);
  const drop = await withOops(project, host);
  scripts(project, { ".git/hooks/pre-push": holds(project, "hook") });
  const running = project.runUntilIdle();
  await reached(project, "hook");
  await drop();
  project.release("hook");
  await running;
  expect([folders(project), await host.file("main", "oops.txt")]).toEqual([{ ant: 6 }, undefined]);
});

test.concurrent("the vision's branch is rebased off it, but keeps landings that were merged and reset", async ({
  project,
}) => {
  envision(project, [scenario("ant")]).commit("Oops", { "oops.txt": "1" });
  await run(project);
  project.git("reset", "-q", "--hard", "HEAD~1");
  expect((await run(project)).code).toBe(0);
  expect(project.git("diff", "--name-only", "main", "foldloop-vision")).toBe("src/ant.js\ntest/ant.test.js");
  project.git("merge", "-q", "foldloop-vision");
  project.git("reset", "-q", "--hard", "HEAD~1");
  expect([(await run(project)).code, landed(project)]).toEqual([0, ["build-ant"]]);
});

test.concurrent("a merged batch that is dropped before its deploy is not deployed", async ({ project }) => {
  const host = await shipping(project, ["ant"], { ship: { ci: "required" } });
  const before = project.git("rev-parse", "main");
  await project.runUntilIdle();
  // A merge by hand onto a base that has moved is verified before the deploy, which takes time.
  await host.mate.push("main", { "other.txt": "" });
  await host.mate.merge((await host.pulls())[0].number);
  const verify = [{ name: "slow", run: holds(project, "ladder") }];
  project.write({ "foldloop.yaml": stringify({ ...parse(project.read("foldloop.yaml")), verify }) });
  const running = project.runUntilIdle();
  await reached(project, "ladder");
  await host.inClone("mate", (git) => git("push", "-qf", "origin", `${before}:refs/heads/main`));
  project.release("ladder");
  await running;
  expect([folders(project), logged(project)]).toEqual([{ ant: 7 }, []]);
});
