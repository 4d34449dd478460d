import { expect } from "vitest";
import { test } from "../support/project.ts";

const keyed = (key, text) => `---\nloop_id: ${key}\n---\n${text}\n`;

test("`history` and `restore` tell a task from a new one that has taken its name", async ({ project }) => {
  const snapshot = () => project.foldloop("tick");
  const kinds = async (id) =>
    JSON.parse((await project.foldloop("history", id, "--json")).stdout).snapshots.flatMap(({ changes }) =>
      changes.map(({ kind }) => kind).filter((kind) => kind !== "edited"),
    );
  project.create().addTask("Untitled", keyed("one", "Add ant."), "8-paused");
  await snapshot();
  project.drag("Untitled", "8-paused", "ant");
  project.addTask("Untitled", keyed("two", "Add bee."), "8-paused");
  await snapshot();
  expect([await kinds("ant"), await kinds("Untitled")]).toEqual([["moved", "added"], ["added"]]);

  project.addTask("Untitled", "Add cat.\n", "8-paused");
  await project.foldloop("restore", "Untitled");
  expect([project.taskText("Untitled"), project.taskText("Untitled-restored")]).toEqual([
    "Add cat.\n",
    expect.stringContaining("Add bee."),
  ]);
});
