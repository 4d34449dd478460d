import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect } from "vitest";
import { eventually, isRunning, test } from "../support/project.ts";
import { arrives, HELLO, NO_LADDER, prompted, reached, roles, withReadyTask } from "./turns.ts";

const written = (project) => project.calls("writer").map(({ task }) => task);
const HELD = { settings: NO_LADDER, script: { writer: { ...HELLO, hold: "writing" } } };

describe.concurrent("what a tick takes on", () => {
  test("by priority, then age, at most writesPerTick, and never past the ready limit", async ({ project }) => {
    project.create({ settings: NO_LADDER }).addTask("a-new", prompted()).addTask("b-low", prompted("priority: low"));
    project.addTask("c-old", prompted()).addTask("d-high", prompted("priority: high"));
    fs.utimesSync(project.path(project.taskFile("c-old")), 1000, 1000);
    expect((await project.foldloop("tick", "--dry-run")).stdout).toMatch(/would:\n.* d-high\n.* c-old\n$/);
    expect([project.calls(), project.taskText("c-old")]).toEqual([[], prompted()]);
    await project.foldloop("tick");
    expect(written(project)).toEqual(["d-high", "c-old"]);
    await project.runUntilIdle();
    expect(written(project)).toEqual(["d-high", "c-old", "a-new"]);
    expect((await project.task("b-low")).reason).toContain("limits.ready");
  });

  test("rework is exempt from a full queue, and new work is not", async ({ project }) => {
    await withReadyTask(project, {
      settings: { ...NO_LADDER, limits: { blocked: 1 } },
      script: { writer: [HELLO, { files: { "more.txt": "" } }] },
    });
    await project
      .addTask("stuck", "Mine.", "7-blocked")
      .addTask("new", prompted("priority: urgent"))
      .foldloop("reject", "hello", "More");
    await project.runUntilIdle();
    expect(written(project)).toEqual(["hello", "hello"]);
  });

  test("the check valve spends the tick on what is branched", async ({ project }) => {
    project
      .create({ settings: { ...NO_LADDER, limits: { branched: 1 } } })
      .addTask("new", prompted())
      .addTask("branched", "Text.", "2-branched");
    await project.foldloop("tick");
    expect([project.calls(), project.taskFile("branched")]).toEqual([[], "todos/1-outstanding/branched.md"]);
  });

  test("a closed window starts nothing, --force opens it, and PAUSE outranks that", async ({ project }) => {
    const day = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"][(new Date().getUTCDay() + 3) % 7];
    project.create({ settings: { ...NO_LADDER, window: { days: [day], zone: "UTC" } } }).addTask("hello", prompted());
    expect(await project.runUntilIdle()).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("Outside the work window"),
    });
    await project.foldloop("pause");
    await project.foldloop("tick", "--force");
    expect([(await project.status()).paused, project.calls(), project.exists("todos/STATE.md")]).toEqual([
      true,
      [],
      false,
    ]);
    await project.foldloop("resume");
    await project.foldloop("tick", "--force");
    expect(written(project)).toEqual(["hello"]);
  });

  test("--max-tasks stops a run that would otherwise go on", async ({ project }) => {
    project.create({ settings: NO_LADDER }).addTask("a", prompted()).addTask("b", prompted());
    for (const id of ["a", "b"]) fs.utimesSync(project.path(project.taskFile(id)), 1000, 1000);
    expect([(await project.foldloop("run", "--max-tasks", "1")).code, written(project)]).toEqual([0, ["a"]]);
  });

  test("a board outside the repository works, and leaves the checkout clean", async ({ project }) => {
    project.create({ settings: { ...NO_LADDER, tasks: "~/My Vault/board" } });
    const file = (await project.foldloop("add", "修正")).stdout.trim();
    expect(file).toBe(`${project.home}/My Vault/board/1-outstanding/修正.md`);
    await project.runUntilIdle();
    expect([(await project.task("修正")).branch, project.git("status", "--porcelain")]).toEqual(["loop/修正", ""]);
  });
});

describe.concurrent("a running loop", () => {
  test("wakes on a drag, waits for typing to stop, and keeps the last good settings", async ({ project }) => {
    project.create({ settings: NO_LADDER }).addTask("parked", prompted(), "8-paused");
    const run = project.start("run");
    await eventually("the loop to sleep", () => run.stderr.includes("Watching the board"));
    expect((await project.foldloop("tick")).code).toBe(75);
    project.write({ "foldloop.yaml": "limits: { atempts: 3 }" });
    await eventually("the complaint", () => /last good settings.*atempts/.test(run.stderr));
    project.write({ "foldloop.yaml": null });
    await eventually("the second complaint", () => /last good settings.*missing/.test(run.stderr));
    run.child.kill("SIGHUP");
    project.drag("parked", "1-outstanding");
    await arrives(project, "parked", "4-ready");

    project.addTask("typed", "Say");
    const typing = setInterval(() => fs.appendFileSync(project.path("todos/1-outstanding/typed.md"), " more"), 100);
    await project.foldloop("status");
    clearInterval(typing);
    fs.appendFileSync(project.path("todos/1-outstanding/typed.md"), " and that is all.");
    await arrives(project, "typed", "4-ready");
    expect(project.calls("expander", "typed").map(({ prompt }) => prompt)).toEqual([
      expect.stringContaining("that is all"),
    ]);
    run.child.kill("SIGINT");
    expect((await run.ended).code).toBe(0);
  });

  test("the first Ctrl-C and PAUSE let the step finish, and the next run goes on from there", async ({ project }) => {
    const run = project.create(HELD).addTask("hello", prompted()).start("run", "--until-idle");
    await reached(project, "writing");
    run.child.kill("SIGINT");
    await eventually("the notice", () => run.stderr.includes("Ctrl-C again"));
    project.release("writing");
    expect([(await run.ended).code, roles(project)]).toEqual([0, ["writer"]]);

    project.script({ writer: { ...HELLO, hold: "again" } });
    const next = project.addTask("later", prompted()).start("run", "--until-idle");
    await reached(project, "again");
    project.write({ "todos/PAUSE": "", "../again": "" });
    await next.ended;
    expect([roles(project, "hello"), roles(project, "later")]).toEqual([["writer", "reviewer"], ["writer"]]);
    expect((await project.task("later")).stage).toBe("verifying");
  });

  test("the second Ctrl-C stops at once, keeps the unfinished work, and costs no strike", async ({ project }) => {
    const run = project.create(HELD).addTask("hello", prompted()).start("run", "--until-idle");
    await reached(project, "writing");
    run.child.kill("SIGINT");
    await eventually("the notice", () => run.stderr.includes("Ctrl-C again"));
    // Sooner, it would pass for an echo of the first. A third could meet a process that is already exiting.
    await sleep(150);
    run.child.kill("SIGINT");
    const { code } = await run.ended;
    expect([code, isRunning(project.calls()[0].pid)]).toEqual([130, false]);
    project.release("writing");
    await project.runUntilIdle();
    expect(project.calls("writer")[1].prompt).toContain("A run that was cut off");
    expect(project.taskText("hello")).not.toContain("## Attempts");
  });
});
