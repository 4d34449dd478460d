import { expect } from "vitest";
import { finding } from "../engine/turns.ts";
import { withHost } from "../pulls/support.ts";
import { test } from "../support/project.ts";

test.concurrent("a teammate's pull request gets one draft for each head, and none of its files is checked out", async ({
  project,
}) => {
  const reviewer = { ...finding("blocker", "It drops <b>rows</b>."), shell: 'ls -A > "$HOME/seen"' };
  const host = await withHost(project, { script: { reviewer }, settings: { setup: 'touch "$HOME/ran"' } });
  const files = { ".claude/settings.json": "{}\n", "src/theirs.js": "export const theirs = 1;\n" };
  const pull = await host.mate.openPull({ branch: "theirs", files, title: "Theirs: #1" });
  await host.owner.openPull({ branch: "mine", files: { "mine.txt": "1\n" } });
  await project.foldloop("tick");
  expect((await project.foldloop("tick")).stdout).toContain(
    "1 draft review of teammates' pull requests in reviews/: 1.md",
  );
  expect(project.calls()).toMatchObject([
    { role: "reviewer", prompt: expect.stringContaining("+export const theirs") },
  ]);
  expect([project.lines("../seen").includes(".claude"), project.exists("../ran")]).toEqual([false, false]);
  const draft = project.read("todos/reviews/1.md");
  expect(draft).toContain(`head: ${pull.head}`);
  expect(draft).toContain("## Blockers\n\n- src/hello.js: It drops \\<b>rows");

  project.write({ "todos/reviews/1.md": `${draft}My own point.\n` });
  const head = await host.mate.push("theirs", { "more.txt": "1\n" });
  await project.foldloop("tick");
  expect(project.read("todos/reviews/1.md")).toContain(head);
  expect(project.read("todos/reviews/1-yours-1.md")).toContain("My own point.");
  project.write({ "todos/reviews/1.md": null });
  await project.foldloop("tick");
  expect(project.calls()).toHaveLength(2);
  expect((await host.requests()).filter(({ line }) => /^(POST|PATCH|PUT) \/api/.test(line))).toEqual([]);
});

test.concurrent("drafts are throttled, and one that cannot be made is given up", async ({ project }) => {
  const host = await withHost(project, { script: { reviewer: { print: "No idea." } } });
  for (const branch of ["a", "b", "c"]) await host.mate.openPull({ branch, files: { [branch]: "1\n" } });
  const counts = [];
  for (const _ of [1, 2, 3, 4]) counts.push((await project.runUntilIdle()).code + project.calls().length);
  expect(counts).toEqual([2, 4, 5, 6]);
  await project.runUntilIdle();
  expect(project.calls()).toHaveLength(6);
  expect(project.read("todos/reviews/1.md")).toContain("**Not reviewed.**");
});
