import { expect } from "vitest";
import { adds, test } from "../support/project.ts";

test("the tutorial's path: a task is added, worked on, read and merged", async ({ project }) => {
  project.create({ script: { writer: adds("hello") } });
  await project.foldloop("add", "Say hello");
  const { stdout } = await project.runUntilIdle();
  expect(stdout).toMatch(/say-hello +ready, proved/);
  expect((await project.foldloop("show", "say-hello")).stdout).toMatch(/## Receipt\s+Proved\./);

  expect(await project.foldloop("approve", "say-hello")).toMatchObject({ code: 0 });
  expect(project.git("ls-tree", "-r", "--name-only", "main")).toContain("src/hello.js");
  expect((await project.status()).tasks).toMatchObject([{ id: "say-hello", folder: "6-complete" }]);
});
