import fs from "node:fs";
import { expect } from "vitest";
import { adds, eventually, test } from "../support/project.ts";
import { arrives, NO_LADDER, prompted, reached } from "./turns.ts";

const held = (...ids) => Object.fromEntries(ids.map((id) => [`writer ${id}`, { ...adds(id), hold: id }]));
const written = (project) =>
  project
    .calls("writer")
    .map(({ task }) => task)
    .sort();

test("limits.parallel keeps that many tasks in flight, and a free place is filled while another works on", async ({
  project,
}) => {
  project.create({ settings: { ...NO_LADDER, limits: { parallel: 2, ready: 9 } }, script: held("a", "b", "c", "d") });
  project
    .addTask("a", prompted("priority: 1"))
    .addTask("b", prompted("priority: 1"))
    .addTask("c", prompted("depends_on: b"));
  const run = project.runUntilIdle();
  await Promise.all([reached(project, "a"), reached(project, "b")]);
  project.addTask("d", prompted("priority: low"));
  project.release("b");
  await reached(project, "c");
  expect(written(project)).toEqual(["a", "b", "c"]);
  project.drag("a", "1-outstanding", "renamed");
  for (const id of ["c", "d"]) project.release(id);
  await arrives(project, "d", "4-ready");
  project.release("a");
  expect([(await run).code, (await project.status()).counts.ready, written(project)]).toEqual([
    0,
    4,
    ["a", "b", "c", "d"],
  ]);
  expect(project.git("ls-tree", "-r", "--name-only", "loop/c")).toContain("src/b.js");
});

test("one task's usage limit starts no more, and cuts off no other's run", async ({ project }) => {
  const script = {
    ...held("a"),
    "writer b": { shell: `until [ -e ${project.path("../a.reached")} ]; do sleep 0.1; done`, exit: 75 },
  };
  project.create({ settings: { ...NO_LADDER, limits: { parallel: 2 } }, script });
  project.addTask("a", prompted("priority: 1")).addTask("b", prompted("priority: 1")).addTask("c", prompted());
  const run = project.runUntilIdle();
  await reached(project, "a");
  const journal = () =>
    project.read(`.git/foldloop/journal/${fs.readdirSync(project.path(".git/foldloop/journal"))[0]}`);
  await eventually("the limit", () => journal().includes("usage-limit"));
  project.release("a");
  expect([(await run).code, written(project)]).toEqual([75, ["a", "b"]]);
  expect((await project.task("a")).stage).not.toBe("writing");
});
