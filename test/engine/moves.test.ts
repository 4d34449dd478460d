import fs from "node:fs";
import { describe, expect } from "vitest";
import { adds, isRunning, test, WORDS } from "../support/project.ts";
import { commitOn, filesOn, HELLO, NO_LADDER, prompted, reached, roles, withReadyTask } from "./turns.ts";

const REWORK = { files: { "src/hello.js": '// Reworked.\nexport const says = "hello";\n' } };
const QUESTION = "\n## Ambiguity\n- Loud or soft?\n";
const keysOf = (project, id) =>
  project
    .taskText(id)
    .match(/^(status|loop_stage): .*/gm)
    .join(", ");

describe.concurrent("The folder wins", () => {
  test("status reports by the folder and writes nothing; a tick makes the keys agree", async ({ project }) => {
    const text = "---\nstatus: complete\nloop_stage: reviewing\n---\nText.\n";
    project
      .create()
      .addTask("a", text, "8-paused")
      .addTask("b", text, "5-in-review")
      .addTask("c", text, "9-abandoned")
      .addTask("d", text, "4-ready");
    const { tasks } = await project.status();
    expect(tasks.map(({ id, stage, verdict }) => `${id} ${stage} ${verdict}`)).toEqual([
      "d ready unverified",
      "b approved unverified",
      "a paused unverified",
      "c abandoned unverified",
    ]);
    expect(fs.readdirSync(project.path("todos"))).toHaveLength(4);
    expect(project.taskText("a")).toBe(text);
    await project.foldloop("tick");
    expect([keysOf(project, "a"), keysOf(project, "b"), project.taskText("c")]).toEqual([
      "status: paused, loop_stage: paused",
      "status: in-review, loop_stage: approved",
      text,
    ]);
    expect((await project.foldloop("approve", "b")).code).toBe(1);
  });

  test("to 1: fresh attempts, told of the earlier ones", async ({ project }) => {
    await project
      .create({ settings: NO_LADDER, script: { writer: [{}, {}, {}, HELLO] } })
      .addTask("hello", prompted())
      .runUntilIdle();
    expect(project.taskFile("hello")).toContain("7-blocked");
    project.drag("hello", "1-outstanding");
    await project.runUntilIdle();
    expect(project.calls("writer")[2].prompt).toContain("The writer changed nothing");
    expect(project.taskFile("hello")).toContain("4-ready");
  });

  test("to 1 with new feedback: rework on the same branch; with none: afresh from the base", async ({ project }) => {
    await withReadyTask(project, { script: { writer: [HELLO, REWORK, adds("other")] } });
    await project.foldloop("reject", "hello", "Add a comment\n## Ambiguity\n- pasted?");
    expect(await project.task("hello")).toMatchObject({ stage: "changes-requested", verdict: "unverified" });
    expect(project.taskText("hello")).not.toContain("## Receipt");
    await project.runUntilIdle();
    expect(project.calls("writer")[1].prompt).toMatch(/New feedback.*Add a comment/s);
    expect([filesOn(project, "loop/hello"), project.git("rev-list", "--count", "main..loop/hello")]).toEqual([
      ["src/hello.js", "test/hello.test.js"],
      "1",
    ]);

    const replaced = project.git("rev-parse", "loop/hello");
    await project.foldloop("move", "hello", "outstanding");
    await project.runUntilIdle();
    expect(filesOn(project, "loop/hello")).toEqual(["src/other.js", "test/other.test.js"]);
    expect(project.git("for-each-ref", "--points-at", replaced, "refs/foldloop")).not.toBe("");
  });

  test("to 2: only the gates that have lapsed run again", async ({ project }) => {
    const verify = [{ name: "test", run: `echo >> ${project.home}/runs; node --test`, tests: true }];
    await withReadyTask(project, { settings: { verify } });
    const runs = project.lines("../runs").length;
    project.editTask(
      "hello",
      (text) => `${text.replace("---\n", "---\npriority: high\n").replaceAll("\n", "\r\n")}\r\n`,
    );
    project.drag("hello", "3-checking");
    await project.runUntilIdle();
    expect([roles(project), (await project.task("hello")).verdict]).toEqual([["writer", "reviewer"], "proved"]);

    project.editTask("hello", (text) => text.replace("Say hello.", "Say hello twice."));
    await project.foldloop("tick");
    expect(await project.task("hello")).toMatchObject({
      folder: "4-ready",
      verdict: "unverified",
      reason: expect.stringContaining("brief has changed"),
    });
    expect(project.taskText("hello")).toMatch(/## Receipt\r\n\*\*Unverified/);
    project.drag("hello", "2-branched");
    await project.runUntilIdle();
    expect([roles(project), project.lines("../runs").length]).toEqual([["writer", "reviewer", "reviewer"], runs]);
    expect(project.taskText("hello").match(/\*\*(Proved|Unverified)/g)).toEqual(["**Proved"]);
  });

  test("to 2 with the person's broken commit: blocked, and no writer touches it", async ({ project }) => {
    await withReadyTask(project, { settings: {} });
    const theirs = commitOn(project, "loop/hello", { "src/words.js": WORDS.replace("toUpperCase", "trim") });
    expect((await project.task("hello")).verdict).toBe("unverified");
    project.drag("hello", "2-branched");
    expect((await project.runUntilIdle()).code).toBe(1);
    expect(await project.task("hello")).toMatchObject({
      folder: "7-blocked",
      reason: expect.stringContaining("makes capitals"),
    });
    expect([project.calls("writer").length, project.git("rev-parse", "loop/hello")]).toEqual([1, theirs]);
  });

  test("to 2 with no branch: back to 1, saying why", async ({ project }) => {
    await project.create().addTask("hello", "Text.", "2-branched").foldloop("tick");
    expect(project.read("todos/1-outstanding/hello.md")).toMatch(/status: outstanding.*no branch/s);
  });

  test("an open question sends work in 4 to 7 and its answer back; in 5 it only holds; the person's own block stays", async ({
    project,
  }) => {
    await withReadyTask(project);
    project
      .addTask("approved", `Text.${QUESTION}`, "5-in-review")
      .addTask("mine", `Text.${QUESTION}  A: soft\n`, "7-blocked");
    project.editTask("hello", (text) => text + QUESTION);
    await project.foldloop("tick");
    expect(keysOf(project, "hello")).toBe("status: blocked, loop_stage: blocked");
    project.drag("hello", "1-outstanding");
    await project.foldloop("tick");
    expect(project.taskFile("hello")).toContain("7-blocked");
    project.editTask("hello", (text) => `${text}  Answer: soft\n`);
    await project.runUntilIdle();
    expect(project.calls("writer")[1].prompt).toContain("Answer: soft");
    expect((await project.status()).tasks.map(({ folder }) => folder)).toEqual(["4-ready", "5-in-review", "7-blocked"]);
  });

  test("a move in the middle of a stage ends the writer, and take has what it had written", async ({ project }) => {
    project
      .create({ settings: NO_LADDER, script: { writer: { ...HELLO, hold: "writing" } } })
      .addTask("hello", prompted());
    const run = project.start("run", "--until-idle");
    await reached(project, "writing");
    expect((await project.task("hello")).stage).toBe("writing");
    expect((await project.foldloop("take", "hello")).stdout).toContain("git switch loop/hello");
    await run.ended;
    expect([isRunning(project.calls()[0].pid), project.taskFile("hello")]).toEqual([false, "todos/8-paused/hello.md"]);
    expect(filesOn(project, "loop/hello")).toEqual(["src/hello.js", "test/hello.test.js"]);

    commitOn(project, "loop/hello", REWORK.files);
    await project.foldloop("move", "hello", "2");
    await project.runUntilIdle();
    expect([roles(project), project.taskFile("hello")]).toEqual([["writer", "reviewer"], "todos/4-ready/hello.md"]);
  });

  test("a rename and an edit in the middle of a stage are followed, and the writer sees the edit", async ({
    project,
  }) => {
    project
      .create({ settings: NO_LADDER, script: { writer: { ...HELLO, hold: "writing" } } })
      .addTask("hello", prompted());
    project.addTask("next", prompted("depends_on: hello"), "8-paused");
    const run = project.start("run", "--until-idle");
    await reached(project, "writing");
    project.editTask("hello", (text) => text.replace("Say hello.", "Say hello, warmly."));
    project.drag("hello", "1-outstanding", "greet");
    project.release("writing");
    await run.ended;
    expect(project.calls().map(({ role, prompt }) => `${role} ${prompt.includes("warmly")}`)).toEqual([
      "writer false",
      "writer true",
      "reviewer true",
    ]);
    expect(await project.status()).toMatchObject({
      tasks: [{ id: "greet", folder: "4-ready", verdict: "unproved" }, { id: "next" }],
      problems: [],
    });
  });

  test("a task that is rewritten while it is expanded is expanded again, and its other keys reach the agents", async ({
    project,
  }) => {
    project.create({ settings: NO_LADDER, script: { expander: { hold: "expanding" } } });
    const run = project.addTask("hello", "---\ndescription: In French\n---\nSay hello.\n").start("run", "--until-idle");
    await reached(project, "expanding");
    project.editTask("hello", (text) => text.replace("Say hello.", "Say goodbye."));
    project.release("expanding");
    await run.ended;
    expect(roles(project)).toEqual(["expander", "expander", "writer", "reviewer"]);
    expect(project.calls()[1].prompt).toMatch(/Say goodbye.*description: In French/s);
  });

  test("feedback that is said again is new, and an answer after a second judging keeps the work", async ({
    project,
  }) => {
    const writer = [HELLO, { files: { "one.txt": "" } }, { files: { "two.txt": "" } }, { files: { "three.txt": "" } }];
    await withReadyTask(project, { script: { writer } });
    for (let round = 0; round < 2; round++) {
      project.editTask("hello", (text) => `${text}\n## Feedback\n- Still broken\n`);
      project.drag("hello", "1-outstanding");
      await project.runUntilIdle();
    }
    project.drag("hello", "2-branched");
    await project.runUntilIdle();
    project.editTask("hello", (text) => text + QUESTION);
    await project.foldloop("tick");
    expect(project.read("todos/7-blocked/hello.md")).toContain("**Unverified.**");
    await project.foldloop("answer", "hello", "1", "pending");
    await project.runUntilIdle();
    expect(filesOn(project, "loop/hello")).toEqual([
      "one.txt",
      "src/hello.js",
      "test/hello.test.js",
      "three.txt",
      "two.txt",
    ]);
  });

  test("a task that is added under a deleted one's title leaves its branch alone, and survives git clean", async ({
    project,
  }) => {
    await withReadyTask(project);
    project.write({ [project.taskFile("hello")]: null });
    await project.foldloop("add", "Hello");
    project.git("clean", "-xfdq", "todos");
    await project.foldloop("restore");
    expect(await project.task("hello-2")).toMatchObject({ folder: "1-outstanding", branch: null });
  });

  test("a deleted task is not brought back", async ({ project }) => {
    project.create({ settings: NO_LADDER, script: { writer: { hold: "writing" } } }).addTask("hello", prompted());
    const run = project.start("run", "--until-idle");
    await reached(project, "writing");
    project.write({ [project.taskFile("hello")]: null });
    expect([(await run.ended).code, (await project.status()).tasks]).toEqual([0, []]);
  });

  test("a copy inherits no verdict and earns its own receipt, and a stale save does not lose the branch", async ({
    project,
  }) => {
    await withReadyTask(project);
    project
      .addTask("hello 2", project.taskText("hello"), "1-outstanding")
      .addTask("other", project.taskText("hello"), "4-ready");
    const { tasks, problems } = await project.status();
    expect(tasks.map(({ id, verdict }) => `${id} ${verdict}`)).toEqual([
      "hello 2 unverified",
      "hello unproved",
      "other unverified",
    ]);
    expect(problems).toEqual([{ file: "1-outstanding/hello 2.md", message: expect.stringContaining("copy of hello") }]);
    project.write({ [project.taskFile("hello 2")]: null, [project.taskFile("other")]: null });
    await project.addTask("started", project.taskText("hello")).runUntilIdle();
    expect(project.taskText("started")).not.toContain("approve hello");

    project.write({ [project.taskFile("hello")]: prompted() });
    expect((await project.status()).tasks).toMatchObject([
      { id: "hello", branch: "loop/hello", verdict: "unproved" },
      { id: "started", branch: "loop/started", verdict: "unproved" },
    ]);
  });
});

describe.concurrent("The person's checkout is theirs", () => {
  test("a branch that the loop did not make is never taken over", async ({ project }) => {
    project
      .create({ settings: NO_LADDER })
      .addTask("hello", prompted())
      .addTask("Hello!", prompted("loop_branch: main"));
    project.git("branch", "loop/hello");
    await project.runUntilIdle();
    expect((await project.status()).tasks.map(({ branch }) => branch).sort()).toEqual(["loop/hello-2", "loop/hello-3"]);
    expect([project.git("rev-list", "--count", "loop/hello"), project.git("rev-list", "--count", "main")]).toEqual([
      "1",
      "1",
    ]);
  });

  test("a checked-out branch is not moved, and rework goes above the person's commit", async ({ project }) => {
    await withReadyTask(project, { script: { writer: [HELLO, REWORK] } });
    project.git("switch", "-q", "loop/hello");
    const theirs = project.commit("By hand", { "mine.txt": "mine" });
    await project.foldloop("reject", "hello", "Add a comment");
    await project.runUntilIdle();
    expect([(await project.task("hello")).reason, project.git("rev-parse", "HEAD")]).toEqual([
      expect.stringContaining("checked out"),
      theirs,
    ]);
    project.git("switch", "-q", "main");
    await project.runUntilIdle();
    expect(project.git("rev-parse", "loop/hello^")).toBe(theirs);
  });

  test("a commit made while the writer works is kept, and the whole is judged again", async ({ project }) => {
    await withReadyTask(project, { script: { writer: [HELLO, { ...REWORK, hold: "reworking" }] } });
    await project.foldloop("reject", "hello", "Add a comment");
    const run = project.start("run", "--until-idle");
    await reached(project, "reworking");
    const theirs = commitOn(project, "loop/hello", { "mine.txt": "mine" });
    project.release("reworking");
    await run.ended;
    expect((await project.task("hello")).verdict).toBe("unproved");
    expect(project.git("rev-parse", "loop/hello^")).toBe(theirs);
    expect(project.calls("reviewer").at(-1).prompt).toMatch(/mine\.txt.*Reworked/s);
  });
});
