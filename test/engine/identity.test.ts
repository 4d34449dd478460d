import fs from "node:fs";
import { describe, expect } from "vitest";
import { adds, eventually, isRunning, test } from "../support/project.ts";

const reached = (project, hold) => eventually(hold, () => project.exists(`../${hold}.reached`));
const modulesOf = async (project, id) => {
  const { branch } = await project.task(id);
  return project.git("diff", "--name-only", "main", branch, "--", "src").split("\n");
};
const setKey = (line) => (text) => text.replace("---\n", `---\n${line}\n`);

describe("loop_id wins over the name", () => {
  test("a task that is renamed during a stage keeps its work and evidence, and the new bearer of its name has neither", async ({
    project,
  }) => {
    project.create({ script: { writer: [{ ...adds("ant"), hold: "write" }, adds("bee")] } });
    project.addTask("Untitled", "Add ant.\n").write({ "todos/evidence/Untitled/ant.log": "Seen on the hill." });
    const loop = project.start("run", "--until-idle");
    await reached(project, "write");
    project.drag("Untitled", "1-outstanding", "ant");
    project.addTask("Untitled", "Add bee.\n").write({ "todos/evidence/Untitled/bee.log": "Seen in the hive." });
    project.release("write");
    await loop.ended;
    expect([await modulesOf(project, "ant"), await modulesOf(project, "Untitled")]).toEqual([
      ["src/ant.js"],
      ["src/bee.js"],
    ]);
    expect(project.calls("reviewer").map(({ prompt }) => prompt.match(/hill|hive/g))).toEqual([["hill"], ["hive"]]);
  });

  test("a task that is deleted during a stage stops, though a new one has its name at once", async ({ project }) => {
    project.create({ script: { writer: [{ ...adds("ant"), hold: "write" }, adds("bee")] } });
    const loop = project.addTask("Untitled", "Add ant.\n").start("run", "--until-idle");
    await reached(project, "write");
    project.addTask("Untitled", "Add bee.\n");
    await loop.ended;
    expect(isRunning(project.calls("writer")[0].pid)).toBe(false);
    expect(await modulesOf(project, "Untitled")).toEqual(["src/bee.js"]);
  });

  test("an old buffer without loop_id loses nothing", async ({ project }) => {
    project.create({ script: { reviewer: { hold: "review" } } });
    const text = "Say hello.\n\n## Apply Prompt\nAdd it.\n";
    const loop = project.addTask("a", text).start("run", "--until-idle");
    await reached(project, "review");
    project.addTask("a", text).release("review");
    await loop.ended;
    expect(await project.task("a")).toMatchObject({ folder: "4-ready", verdict: "proved" });
    expect(project.calls().map(({ role }) => role)).toEqual(["writer", "reviewer"]);
  });

  test("an agent that overwrites its task in every run still runs out of calls", async ({ project }) => {
    const shell = `echo "Note $$" > ${project.path("todos/1-outstanding/a.md")}`;
    project.create({ script: { expander: { shell } } });
    await project.addTask("a").runUntilIdle();
    expect(await project.task("a")).toMatchObject({ folder: "7-blocked", reason: expect.stringMatching(/limit/) });
  });
});

describe("an edit during a stage counts", () => {
  test.for([
    ["expander", "manual: true", "7-blocked", /Only you/],
    ["writer", "manual: true", "7-blocked", /Only you/],
    ["reviewer", "depends_on: other", "1-outstanding", /waits for other/],
    ["reviewer", "scenarios: [adds]", "1-outstanding", /^null$/],
  ])("during the %s: %s", async ([role, line, folder, reason], { project }) => {
    project.create({ script: { [role]: { ...(role === "writer" && adds("hello")), hold: "stage" } } });
    const loop = project.addTask("a").addTask("other", "Later.\n", "8-paused").start("run", "--until-idle");
    await reached(project, "stage");
    project.editTask("a", setKey(line));
    project.release("stage");
    await loop.ended;
    const task = await project.task("a");
    expect([task.folder, String(task.reason)]).toEqual([folder, expect.stringMatching(reason)]);
    expect(project.calls().at(-1).role).toBe(role);
  });

  test("during the baseline, before any agent is paid", async ({ project }) => {
    const file = project.path("todos/1-outstanding/a.md");
    const run = `printf '\\n## Ambiguity\\n- Which one?\\n' >> ${file}; node --test`;
    project.create({ settings: { verify: [{ name: "test", run, tests: true }] } });
    await project.addTask("a").runUntilIdle();
    expect([(await project.task("a")).folder, project.calls()]).toEqual(["7-blocked", []]);
  });

  test("so does a rung that is added to the settings", async ({ project }) => {
    project.create({ script: { reviewer: { hold: "review" } } });
    const loop = project.addTask("a").start("tick");
    await reached(project, "review");
    project.settings({
      verify: [{ name: "strict", run: "test ! -e src/hello.js" }],
      limits: { attempts: 1, repairs: 0 },
    });
    project.release("review");
    await loop.ended;
    expect((await project.task("a")).folder).toBe("7-blocked");
  });
});

test("two clones share a board: the second leaves the first one's task alone, until the person hands it over", async ({
  project,
}) => {
  const file = (folder) => project.path(`../vault/${folder}/a.md`);
  project.create({ settings: { tasks: "../vault" }, script: { writer: { ...adds("hello"), hold: "write" } } });
  project.git("clone", "-q", ".", "../two");
  project.write({ "../two/foldloop.yaml": project.read("foldloop.yaml"), [file("1-outstanding")]: "Say hello.\n" });
  const first = project.start("run", "--until-idle");
  await reached(project, "write");
  project.root = project.path("../two");
  await project.runUntilIdle();
  project.release("write");
  await first.ended;
  const ready = project.read(file("4-ready"));
  await project.runUntilIdle();
  expect((await project.foldloop("approve", "a")).code).toBe(1);
  expect([project.read(file("4-ready")), project.calls("writer").length]).toEqual([ready, 1]);
  expect((await project.task("a")).reason).toMatch(/belongs to the clone .*words.*foldloop move a 1/);

  await project.foldloop("move", "a", "1");
  await project.runUntilIdle();
  expect(await project.task("a")).toMatchObject({ folder: "4-ready", verdict: "proved" });
  project.root = project.path("../words");
  expect((await project.task("a")).reason).toMatch(/belongs to the clone .*two/);
});

describe("small faults stop nothing", () => {
  test("pause and resume find a board elsewhere, whatever is wrong with the settings", async ({ project }) => {
    project.create({ settings: { tasks: "../vault" } }).write({ "../vault/1-outstanding/README.md": "" });
    project.write({ "foldloop.yaml": "limits: {\ntasks: ../vault # shared\n" });
    expect([(await project.foldloop("pause")).code, project.exists("../vault/PAUSE")]).toEqual([0, true]);
    expect([(await project.foldloop("resume")).code, project.exists("../vault/PAUSE")]).toEqual([0, false]);
    project.write({ "foldloop.yaml": '{\n "roles" [: {},\n "tasks": "../vault",\n "version": 1\n}' });
    expect([(await project.foldloop("pause")).code, project.exists("../vault/PAUSE")]).toEqual([0, true]);
    await project.foldloop("resume");

    project.settings({ tasks: "../vault" });
    await project.foldloop("tick");
    project.write({ "foldloop.yaml": "taks: ../vault\n" });
    await project.foldloop("pause");
    expect([project.exists("../vault/PAUSE"), project.exists("todos")]).toEqual([true, false]);
  });

  test("work goes on when STATUS.md and STATE.md cannot be written", async ({ project }) => {
    project
      .create({ script: { writer: { ...adds("hello"), answer: { lessons: ["Keep it short."] } } } })
      .addTask("a")
      .write({ "todos/STATUS.md/x": "", ".git/foldloop/state-ledger.json": "{" });
    const { code, stderr } = await project.runUntilIdle();
    expect([code, (await project.task("a")).verdict]).toEqual([0, "proved"]);
    expect(stderr).toMatch(/STATUS.md could not be written.*STATE.md could not be written/s);
  });

  test("a loop waits for a board that goes away, at work or asleep, and repeats nothing", async ({ project }) => {
    const rename = (from, to) => fs.renameSync(project.path(from), project.path(to));
    project.create({ script: { writer: { ...adds("hello"), hold: "write" } } });
    const loop = project.addTask("a").start("run");
    await reached(project, "write");
    rename("todos", "../away");
    project.release("write");
    await eventually("the notice", () => /cannot be read: .*todos has gone/.test(loop.stderr));
    expect(project.exists("todos")).toBe(false);
    rename("../away", "todos");
    await eventually("the hand-over", () => project.exists("todos/4-ready/a.md"));

    rename("todos/4-ready", "../away");
    fs.symlinkSync("4-ready", project.path("todos/4-ready"));
    await eventually("the notice", () => /cannot be read: ELOOP/.test(loop.stderr));
    fs.unlinkSync(project.path("todos/4-ready"));
    rename("../away", "todos/4-ready");
    project.addTask("b", "---\nmanual: true\n---\nCall Sam.\n");
    await eventually("the next tick", () => project.exists("todos/7-blocked/b.md"));
    expect([(await project.task("a")).verdict, project.calls("writer").length]).toEqual(["proved", 1]);
  });
});

test("limits are met before any agent is paid, and are named", async ({ project }) => {
  project.create().addTask("large", `${"A long line of a log.\n".repeat(47_500)}`);
  project.addTask("many");
  for (let nth = 0; nth <= 50; nth++) project.write({ [`todos/evidence/many/${nth}.log`]: "x" });
  await project.runUntilIdle();
  const { tasks } = await project.status();
  expect(tasks.map(({ reason }) => reason)).toEqual([
    expect.stringMatching(/limit is 1 MB/),
    expect.stringMatching(/limit of 50 attachments/),
  ]);
  expect(project.calls()).toEqual([]);
});
