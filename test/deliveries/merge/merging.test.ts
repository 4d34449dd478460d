import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { describe, expect } from "vitest";
import { commitOn, filesOn, HELLO, NO_LADDER, prompted, reached, roles, withReadyTask } from "../../engine/turns.ts";
import { adds, test, WORDS } from "../../support/project.ts";

const lastChange = (project) => project.git("show", "--name-only", "--format=", "main").split("\n");

describe.concurrent("approve", () => {
  test("squashes onto a base that has moved, signs, and leaves the person's other work alone", async ({ project }) => {
    await withReadyTask(project, {
      settings: {},
      script: { writer: { ...HELLO, answer: { commitMessage: "Greet people" } } },
    });
    project.commit("Move on", { "other.txt": "1" });
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", `${project.home}/key`]);
    for (const [key, value] of Object.entries({
      "gpg.format": "ssh",
      "user.signingKey": `${project.home}/key`,
      "commit.gpgSign": "true",
    }))
      project.git("config", key, value);
    project.write({ "other.txt": "edited" });
    expect((await project.foldloop("approve", "hello")).code).toBe(0);
    expect(project.git("log", "--format=%s", "main")).toBe("Greet people\nMove on\nBegin");
    expect(project.git("cat-file", "commit", "main")).toContain("BEGIN SSH SIGNATURE");
    expect([project.git("status", "--porcelain"), project.exists("src/hello.js")]).toEqual(["M other.txt", true]);
    expect(await project.task("hello")).toMatchObject({ folder: "6-complete", verdict: "proved" });
    expect((await project.foldloop("approve", "hello")).stdout).toContain("merged already");
  });

  test("An outside effect happens once: a crash after the merge is not merged again", async ({ project }) => {
    await withReadyTask(project);
    const kept = [".git/foldloop/tasks", "todos"];
    for (const [n, folder] of kept.entries())
      fs.cpSync(project.path(folder), project.path(`../kept-${n}`), { recursive: true });
    await project.foldloop("approve", "hello");
    for (const [n, folder] of kept.entries()) {
      project.write({ [folder]: null });
      fs.renameSync(project.path(`../kept-${n}`), project.path(folder));
    }
    expect((await project.foldloop("approve", "hello")).stdout).toContain("merged already");
    expect([project.git("rev-list", "--count", "main"), project.taskFile("hello")]).toEqual([
      "2",
      "todos/6-complete/hello.md",
    ]);
  });

  test("never overwrites uncommitted work, and from another branch moves only the base", async ({ project }) => {
    await withReadyTask(project);
    project.write({ "src/hello.js": "mine" });
    expect(await project.foldloop("approve", "hello")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("src/hello.js"),
    });
    project.git("switch", "-qc", "mine");
    project.drag("hello", "5-in-review");
    expect((await project.foldloop("tick")).stdout).toContain("foldloop approve hello");
    expect((await project.foldloop("approve", "hello")).code).toBe(0);
    expect([project.read("src/hello.js"), lastChange(project)]).toEqual([
      "mine",
      ["src/hello.js", "test/hello.test.js"],
    ]);
  });

  test("work that no longer merges is rebased by the writer, must lose its markers, and is proved again", async ({
    project,
  }) => {
    const withLine = (line) => adds("hello", { "src/words.js": `${WORDS}${line}\n` });
    await withReadyTask(project, {
      settings: {},
      script: { writer: [withLine("// ours"), {}, withLine("// theirs, ours")] },
    });
    const base = project.commit("Clash", { "src/words.js": `${WORDS}// theirs\n` });
    expect(await project.foldloop("approve", "hello")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("conflicts in src/words.js"),
    });
    await project.runUntilIdle();
    expect(project.calls("writer")[1].prompt).toMatch(/Resolve the conflicts.*src\/words\.js/s);
    expect(project.taskText("hello")).toContain("Conflict markers are left in src/words.js");
    expect(await project.task("hello")).toMatchObject({ folder: "4-ready", verdict: "proved" });
    expect([project.git("rev-parse", "loop/hello^"), project.git("rev-parse", "main")]).toEqual([base, base]);
  });

  test("work that is rejected while its approval runs the ladder is not merged", async ({ project }) => {
    const { home } = project;
    const run = `if [ -e other.txt ]; then touch ${home}/ladder.reached; until [ -e ${home}/ladder ]; do sleep 0.1; done; fi`;
    await withReadyTask(project, { settings: { verify: [{ name: "slow", run }] } });
    const base = project.commit("Move on", { "other.txt": "1" });
    const approval = project.start("approve", "hello");
    await reached(project, "ladder");
    await project.foldloop("reject", "hello", "On second thought");
    project.release("ladder");
    expect([(await approval.ended).code, project.git("rev-parse", "main")]).toEqual([1, base]);
  });

  test("a clean merge that fails the ladder is not merged", async ({ project }) => {
    const usesUpper = adds("hello", {
      "src/hello.js": 'import { upper } from "./words.js";\nexport const says = upper("hello").toLowerCase();\n',
    });
    await withReadyTask(project, { settings: {}, script: { writer: usesUpper } });
    const base = project.commit("Drop upper", {
      "src/words.js": "",
      "test/words.test.js": null,
      ...adds("other").files,
    });
    expect(await project.foldloop("approve", "hello")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("fails the ladder"),
    });
    expect([project.git("rev-parse", "main"), project.taskFile("hello")]).toEqual([
      base,
      "todos/1-outstanding/hello.md",
    ]);
  });
});

test.concurrent("the person's own merge or squash completes a task, and a reset of its branch does not", async ({
  project,
}) => {
  const ids = ["extended", "merged", "reset", "squashed"];
  const script = Object.fromEntries(ids.map((id) => [`writer ${id}`, adds(id)]));
  project.create({ settings: { ...NO_LADDER, limits: { ready: 9, writesPerTick: 4 } }, script });
  for (const id of ids) project.addTask(id, prompted());
  await project.runUntilIdle();
  const moved = project.commit("Move on", { "other.txt": "1" });
  await project.foldloop("tick");
  for (const id of ids) expect(project.taskFile(id)).toContain("4-ready");

  project.git("branch", "-f", "loop/reset", moved);
  project.git("merge", "--no-ff", "-m", "Merge", "loop/merged");
  project.git("branch", "-d", "loop/merged");
  project.git("merge", "--squash", "loop/squashed");
  project.git("commit", "-m", "Squash");
  project.commit("Change the same lines again", { "src/merged.js": "// edited\n", "src/squashed.js": "// edited\n" });
  commitOn(project, "loop/extended", { "mine.txt": "" });
  project.git("merge", "-m", "Merge", "loop/extended");
  await project.foldloop("tick");
  expect((await project.status()).tasks.map(({ id, folder, verdict }) => `${id} ${folder} ${verdict}`).sort()).toEqual([
    "extended 6-complete unverified",
    "merged 6-complete unproved",
    "reset 4-ready unverified",
    "squashed 6-complete unproved",
  ]);
  expect(project.taskText("extended")).toContain("## Receipt\n**Unverified.**");
  for (const id of ["merged", "squashed"])
    expect(project.read("todos/STATE.md")).toMatch(new RegExp(`## Completed[^#]*${id}`));
});

describe.concurrent("dependent tasks", () => {
  const script = {
    "writer a": [adds("a"), adds("a", { "more.txt": "" })],
    "writer b": adds("b"),
    "writer c": adds("c"),
  };
  const settings = { ...NO_LADDER, limits: { ready: 9 } };

  test("hold their prerequisites' code, and merge after them with only their own change", async ({ project }) => {
    project
      .create({ settings, script })
      .addTask("c", prompted("depends_on: [a, b]\npriority: 0"))
      .addTask("a", prompted())
      .addTask("b", prompted());
    await project.runUntilIdle();
    expect(filesOn(project, "loop/c").filter((file) => file.startsWith("src"))).toEqual([
      "src/a.js",
      "src/b.js",
      "src/c.js",
    ]);
    expect(project.calls("reviewer", "c")[0].prompt).not.toContain("src/a.js");
    expect(await project.foldloop("approve", "c")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("merges after a, b"),
    });
    for (const id of ["b", "a", "c"]) expect((await project.foldloop("approve", id)).code).toBe(0);
    expect(lastChange(project)).toEqual(["src/c.js", "test/c.test.js"]);
  });

  test("lose their verdict when a prerequisite changes, and are rebased onto it without a writer", async ({
    project,
  }) => {
    await project
      .create({ settings, script })
      .addTask("a", prompted())
      .addTask("c", prompted("depends_on: a"))
      .runUntilIdle();
    await project.foldloop("reject", "a", "More, please");
    expect(await project.task("c")).toMatchObject({
      verdict: "unverified",
      reason: expect.stringContaining("prerequisite a"),
    });
    await project.runUntilIdle();
    expect((await project.task("c")).verdict).toBe("unverified");
    project.drag("c", "2-branched");
    await project.runUntilIdle();
    expect([roles(project, "c"), (await project.task("c")).verdict]).toEqual([
      ["writer", "reviewer", "reviewer"],
      "unproved",
    ]);
    expect(project.git("rev-parse", "loop/c^")).toBe(project.git("rev-parse", "loop/a"));
  });

  test("wait for an unverified prerequisite, and get the code of one that was only dragged to 6", async ({
    project,
  }) => {
    await project.create({ settings, script }).addTask("a", prompted()).runUntilIdle();
    project.editTask("a", (text) => text.replace("Say hello.", "Say more."));
    await project.addTask("c", prompted("depends_on: a")).runUntilIdle();
    expect((await project.task("c")).reason).toContain("waits for a (4-ready, unverified)");
    project.drag("a", "6-complete");
    await project.runUntilIdle();
    expect(filesOn(project, "loop/c")).toContain("src/a.js");
    expect(await project.foldloop("approve", "c")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("built on a"),
    });
  });

  test("go on when a prerequisite was finished another way, or merged and then cleared from the board", async ({
    project,
  }) => {
    await project.create({ settings, script }).addTask("a", prompted()).addTask("b", prompted()).runUntilIdle();
    project.commit("My own a", { "src/a.js": "// mine\n" });
    project.drag("a", "6-complete");
    await project.addTask("c", prompted("depends_on: [a, b]")).runUntilIdle();
    await project.foldloop("approve", "b");
    project.write({ "todos/6-complete/b.md": null });
    expect([(await project.foldloop("approve", "c")).code, lastChange(project)]).toEqual([
      0,
      ["src/c.js", "test/c.test.js"],
    ]);
  });
});
