// Each fixture is what a release had stored when it was killed in the middle of two tasks. record.mjs makes them.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { expect } from "vitest";
import { roles } from "../engine/turns.ts";
import { adds, test } from "../support/project.ts";

const FIXTURES = new URL("fixtures/", import.meta.url);

const RELEASES = fs.readdirSync(FIXTURES).filter((name) => name.endsWith(".json"));

test.for(RELEASES)("work that a release left in %s is finished", async (name, { project }) => {
  const { commits, files } = JSON.parse(fs.readFileSync(new URL(name, FIXTURES), "utf8"));
  project.write({ "../.gitconfig": "[user]\nname = Test\nemail = test@example.test\n", "../words/.keep": "" });
  project.git("init", "-qb", "main");
  execFileSync("git", ["fast-import", "--quiet"], { cwd: project.root, env: project.env, input: commits });
  project.git("reset", "-q", "--hard");
  project.write({ ...files, ".keep": null });
  project.settings({ limits: { ready: 9 } });
  project.script({ "writer writing": adds("writing"), "writer asking": adds("asking") });
  // The work of a finished task is pruned in time, so only that of the open ones is sure to stay.
  const open = ["ready", "reviewing"].map((id) => `refs/foldloop/work/${id}-*/*`);
  const refs = project.git("for-each-ref", "--format=%(objectname) %(refname)", ...open).split("\n");
  const places = async () => {
    const { tasks, problems } = await project.status();
    expect(problems).toEqual([]);
    return Object.fromEntries(
      tasks.map(({ id, stage, verdict }) => [id, verdict === "unverified" ? stage : `${stage} ${verdict}`]),
    );
  };

  expect(await places()).toMatchObject({
    ready: "ready proved",
    reviewing: "reviewing",
    writing: "writing",
    struck: "blocked",
    asking: "blocked",
    merged: "complete proved",
  });
  expect((await project.foldloop("answer", "asking", "1", "Soft")).code).toBe(0);
  expect((await project.runUntilIdle()).code).toBe(0);

  expect(await places()).toMatchObject({ reviewing: "ready proved", writing: "ready proved", asking: "ready proved" });
  // Nothing that the release had recorded is paid for again.
  expect(["merged", "ready", "struck", "reviewing", "writing"].map((id) => roles(project, id))).toEqual([
    [],
    [],
    [],
    ["reviewer"],
    ["writer", "reviewer", "improver"],
  ]);
  expect(project.calls("writer", "writing")[0].prompt).toContain("The writer's run failed");
  expect(project.taskText("reviewing")).toMatch(/Added reviewing\..*\$0\.25/s);

  for (const id of ["ready", "reviewing", "writing"]) expect((await project.foldloop("approve", id)).code).toBe(0);
  expect(project.git("ls-tree", "--name-only", "main:src")).toBe("merged.js\nready.js\nreviewing.js\nwriting.js");
  expect(project.git("for-each-ref", "--format=%(objectname) %(refname)").split("\n")).toEqual(
    expect.arrayContaining(refs),
  );
  const journals = Object.keys(files).filter((file) => file.includes("/journal/"));
  expect(journals.map((file) => project.read(file).startsWith(files[file]))).toEqual([true]);
  project.write({ [project.taskFile("struck")]: null });
  expect((await project.foldloop("restore", "struck")).code).toBe(0);
  expect(project.taskText("struck")).toBe(files["todos/7-blocked/struck.md"]);
});
