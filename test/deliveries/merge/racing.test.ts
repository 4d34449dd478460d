// The person uses git while their work is being approved.
import fs from "node:fs";
import { describe, expect } from "vitest";
import { NO_LADDER, prompted, reached, withReadyTask } from "../../engine/turns.ts";
import { adds, test, testsFor, WORDS } from "../../support/project.ts";
import { holds } from "../ship/support.ts";

const subjects = (project) => project.git("log", "--format=%s", "main").split("\n");
const tryGit = (project, ...args) => expect(() => project.git(...args)).toThrow();

/** Approves on a base that has gained "Oops", and calls `meanwhile` while the ladder runs. */
async function approveWhile(project, meanwhile, before = () => {}) {
  const run = `if [ -e oops.txt ]; then ${holds(project, "ladder")}; fi`;
  await withReadyTask(project, { settings: { verify: [{ name: "slow", run }] } });
  project.commit("Oops", { "oops.txt": "1" });
  before();
  const approval = project.start("approve", "hello");
  await reached(project, "ladder");
  meanwhile();
  project.release("ladder");
  return approval.ended;
}

describe.concurrent("while approve runs the ladder", () => {
  test("a commit that is dropped in a linked worktree does not come back", async ({ project }) => {
    const linked = project.path("../linked");
    const { code } = await approveWhile(
      project,
      () => project.git("-C", linked, "reset", "-q", "--hard", "HEAD~1"),
      () => project.git("switch", "-qc", "mine") + project.git("worktree", "add", "-q", linked, "main"),
    );
    expect([code, subjects(project).slice(1), project.git("-C", linked, "status", "-s")]).toEqual([0, ["Begin"], ""]);
    expect([project.exists("../linked/src/hello.js"), project.exists("../linked/oops.txt")]).toEqual([true, false]);
  });

  test("an amend is merged onto, and staged work stays staged", async ({ project }) => {
    const { code } = await approveWhile(project, () => {
      project.git("commit", "-q", "--amend", "-m", "Better");
      project.write({ "staged.txt": "" });
      project.git("add", "staged.txt");
    });
    expect([code, subjects(project).slice(1), project.git("status", "-s")]).toEqual([
      0,
      ["Better", "Begin"],
      "A  staged.txt",
    ]);
  });

  test("a bisect that begins holds the merge back", async ({ project }) => {
    const { code, stderr } = await approveWhile(project, () => project.git("bisect", "start"));
    expect([code, subjects(project)[0], project.taskFile("hello")]).toEqual([75, "Oops", "todos/4-ready/hello.md"]);
    expect(stderr).toContain("in the middle of a bisect on main");
  });
});

test.concurrent("approve never moves a base in the middle of the person's git, in any worktree", async ({
  project,
}) => {
  await withReadyTask(project);
  project.git("switch", "-qc", "side");
  project.commit("Side", { "note.txt": "side" });
  project.write({ "../side.patch": `${project.git("format-patch", "-1", "--stdout")}\n` });
  project.git("switch", "-q", "main");
  project.commit("One", { "note.txt": "one" });
  const before = project.commit("Two", { "note.txt": "two" });
  project.git("switch", "-q", "--detach");
  const linked = project.path("../linked");
  project.git("worktree", "add", "-q", linked, "main");
  for (const [command, ...args] of [
    ["rebase", "--merge", "side"],
    ["rebase", "--apply", "side"],
    ["merge", "side"],
    ["cherry-pick", "side"],
    ["revert", "HEAD~1"],
    ["am", project.path("../side.patch")],
  ]) {
    tryGit(project, "-C", linked, command, ...args);
    project.git("-C", linked, "add", "-A");
    const { code, stderr } = await project.foldloop("approve", "hello");
    expect([code, project.git("rev-parse", "main")], command).toEqual([75, before]);
    expect(stderr).toMatch(new RegExp(`middle of .*${command}.* on main, in ${linked}`));
    project.git("-C", linked, command, "--abort");
  }
  expect((await project.foldloop("approve", "hello")).code).toBe(0);
});

test.concurrent("approve overwrites no ignored file, and takes a touched file for unchanged", async ({ project }) => {
  await withReadyTask(project, { script: { writer: adds("hello", { "src/words.js": `${WORDS}// more\n` }) } });
  project.write({ ".git/info/exclude": "hello.js\n", "src/hello.js": "mine" });
  expect((await project.foldloop("approve", "hello")).stderr).toMatch(/in the way:\s+src\/hello.js/);
  expect([project.read("src/hello.js"), subjects(project)]).toEqual(["mine", ["Begin"]]);
  project.write({ "src/hello.js": null });
  fs.utimesSync(project.path("src/words.js"), 1, 1);
  expect([(await project.foldloop("approve", "hello")).code, project.git("status", "-s")]).toEqual([0, ""]);
});

test.concurrent("a task's branch that is being rebased is not moved", async ({ project }) => {
  await withReadyTask(project, { script: { writer: [adds("hello"), adds("more")] } });
  const before = project.git("rev-parse", "loop/hello");
  await project.foldloop("reject", "hello", "More, please");
  tryGit(project, "rebase", "--exec", "false", "main", "loop/hello");
  await project.runUntilIdle();
  expect([project.git("rev-parse", "loop/hello"), project.calls("writer").length]).toEqual([before, 1]);
});

test.concurrent("rework leaves out a dropped commit that the person had merged into the branch", async ({
  project,
}) => {
  await withReadyTask(project, { script: { writer: [adds("hello"), adds("more")] } });
  project.commit("Oops", { "oops.txt": "1" });
  project.git("switch", "-q", "loop/hello");
  project.git("merge", "-q", "--no-edit", "main");
  project.git("switch", "-q", "main");
  project.git("reset", "-q", "--hard", "HEAD~1");
  await project.foldloop("reject", "hello", "More, please");
  await project.runUntilIdle();
  expect((await project.foldloop("approve", "hello")).code).toBe(0);
  expect(["oops.txt", "src/hello.js", "src/more.js"].map((file) => project.exists(file))).toEqual([false, true, true]);
  expect(subjects(project)).not.toContain("Oops");
});

test.concurrent("approve on a trunk that went red merges, and names the trunk's failures", async ({ project }) => {
  await withReadyTask(project, { settings: {} });
  project.commit("Break", { "test/new.test.js": testsFor("words", { "is broken on trunk": "assert.fail()" }) });
  const { code, stdout } = await project.foldloop("approve", "hello");
  expect(code).toBe(0);
  expect(stdout).toMatch(/Without this work, main already fails test: .*is broken on trunk/);
});

describe.concurrent("a dependent task", () => {
  async function afterMerging(project) {
    const script = { "writer ant": adds("ant"), "writer bee": adds("bee") };
    project.create({ settings: NO_LADDER, script });
    await project.addTask("ant", prompted()).addTask("bee", prompted("depends_on: ant")).runUntilIdle();
    project.commit("Before", { "before.txt": "" });
    await project.foldloop("approve", "ant");
    return project.commit("After", { "after.txt": "" });
  }

  test("lapses whenever its prerequisite leaves the base, and stands while the base keeps it", async ({ project }) => {
    const tip = await afterMerging(project);
    const verdictAfter = async (...commands) => {
      project.git("reset", "-q", "--hard", tip);
      for (const command of commands) project.git(...command.split(" "));
      return (await project.task("bee")).verdict;
    };
    expect(await verdictAfter("rebase -q --onto HEAD~3 HEAD~2")).toBe("unproved");
    project.commit("Edit", { "src/ant.js": "// edited\n", "test/ant.test.js": "// edited\n" });
    expect((await project.task("bee")).verdict).toBe("unproved");
    expect(await verdictAfter("revert --no-edit HEAD~1", "revert --no-edit HEAD")).toBe("unproved");
    expect(await verdictAfter("revert --no-edit HEAD~1")).toBe("unverified");
    expect(await verdictAfter("rebase -q --onto HEAD~2 HEAD~1")).toBe("unverified");
    expect(await verdictAfter("reset -q --hard HEAD~2")).toBe("unverified");
    expect((await project.task("bee")).reason).toContain("its prerequisite ant is no longer in main");
    expect([(await project.foldloop("approve", "bee")).code, (await project.foldloop("approve", "ant")).code]).toEqual([
      1, 1,
    ]);

    await project.addTask("cat", prompted("depends_on: ant")).runUntilIdle();
    expect((await project.task("cat")).reason).toContain("ant, whose work is no longer in main");
    await project.foldloop("move", "ant", "4");
    for (const id of ["ant", "bee"]) expect((await project.foldloop("approve", id)).code).toBe(0);
  });

  test("stays lapsed when the prerequisite that left is sent back or cleared away", async ({ project }) => {
    await afterMerging(project);
    project.git("reset", "-q", "--hard", "HEAD~2");
    const text = project.taskText("ant");
    project.write({ "todos/6-complete/ant.md": null });
    expect((await project.foldloop("approve", "bee")).code).toBe(1);
    project.write({ "todos/6-complete/ant.md": text });
    await project.foldloop("move", "ant", "1");
    expect([(await project.foldloop("approve", "bee")).code, project.exists("src/bee.js")]).toEqual([1, false]);
  });
});
