// Hooks and the secret scan in pull requests, batches and the vision.
import { expect } from "vitest";
import { commitOn, prompted, reached } from "../../engine/turns.ts";
import { withHost } from "../../pulls/support.ts";
import { adds, test } from "../../support/project.ts";
import { envision, landed, run, scenario } from "../../vision/support.ts";
import { folders, holds, shipping } from "../ship/support.ts";
import { noting, refusing, scripts, seen } from "./support.ts";

const TOKEN = ["ghp", "A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8"].join("_");

async function ready(project, options) {
  const host = await withHost(project, options);
  await project.addTask("hello", prompted()).runUntilIdle();
  return host;
}

test.concurrent("a refused push goes to the person once, and pre-push is told what git would tell it", async ({
  project,
}) => {
  const host = await ready(project, { script: { writer: [adds("hello"), adds("more")] } });
  scripts(project, {
    ".git/hooks/commit-msg": 'echo "\nTicket: 1" >> "$1"',
    ".git/hooks/pre-push": `${noting(project, "$1 $2 $(cat)")}; [ -e ${project.path("../allow")} ] || { echo not today; exit 1; }`,
  });
  expect(await project.foldloop("approve", "hello")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/not today/),
  });
  expect(folders(project)).toEqual({ hello: 4 });
  project.drag("hello", "5-in-review");
  expect([(await project.runUntilIdle()).code, (await project.foldloop("tick")).code]).toEqual([1, 0]);
  expect(await project.task("hello")).toMatchObject({
    folder: "7-blocked",
    reason: expect.stringMatching(/not today/),
  });
  expect([seen(project).length, await host.tip("loop/hello"), await host.pulls()]).toEqual([2, undefined, []]);

  project.release("allow");
  project.drag("hello", "5-in-review");
  await project.runUntilIdle();
  const first = await host.tip("loop/hello");
  await project.foldloop("reject", "hello", "More, please");
  await project.runUntilIdle();
  await project.foldloop("approve", "hello");
  const line = (from, to) =>
    `origin ${host.cloneUrl("owner")} refs/heads/loop/hello ${to} refs/heads/loop/hello ${from}`;
  expect(seen(project).slice(2)).toEqual([line("0".repeat(40), first), line(first, await host.tip("loop/hello"))]);
  expect((await host.git("log", "--format=%B", "main..loop/hello")).match(/Ticket: 1/g)).toHaveLength(2);
});

test.concurrent("work that is rejected during a slow pre-push is not pushed", async ({ project }) => {
  const host = await ready(project);
  scripts(project, { ".git/hooks/pre-push": holds(project, "hook") });
  project.drag("hello", "5-in-review");
  const tick = project.foldloop("tick");
  await reached(project, "hook");
  project.drag("hello", "8-paused");
  project.release("hook");
  await tick;
  expect(await host.tip("loop/hello")).toBeUndefined();
});

test.concurrent("a secret in any outgoing commit is not pushed, and no text repeats one", async ({ project }) => {
  const host = await ready(project);
  const clean = project.git("rev-parse", "loop/hello");
  commitOn(project, "loop/hello", { "key.txt": TOKEN });
  commitOn(project, "loop/hello", { "key.txt": null });
  const { code, stderr } = await project.foldloop("approve", "hello");
  expect([code, stderr.includes(TOKEN), await host.tip("loop/hello")]).toEqual([1, false, undefined]);
  expect(stderr).toContain("adds a secret, in key.txt:1");

  project.git(
    "branch",
    "-f",
    "loop/hello",
    project.git("commit-tree", `${clean}^{tree}`, "-p", "main", "-m", `Use ${TOKEN}`),
  );
  expect((await project.foldloop("approve", "hello")).code).toBe(0);
  expect([(await host.pulls())[0].title, await host.git("log", "-1", "--format=%B", "loop/hello")]).toEqual([
    "Use [masked]",
    "Use [masked]",
  ]);
});

test.concurrent("a batch ships without the tasks that a hook refuses", async ({ project }) => {
  const host = await shipping(project, ["ant", "bee", "cat"]);
  scripts(project, {
    ".git/hooks/pre-commit": refusing("bee"),
    ".git/hooks/pre-push": "if [ -e src/cat.js ]; then echo no cats; exit 1; fi",
  });
  expect((await project.runUntilIdle()).code).toBe(1);
  expect(folders(project)).toEqual({ ant: 6, bee: 7, cat: 7 });
  expect(project.taskText("bee") + project.taskText("cat")).toMatch(/scanner: no bee.*no cats/s);
  expect([(await host.pulls()).length, project.calls("writer").length]).toEqual([1, 3]);
});

test.concurrent("the vision lands only what the hooks allow", async ({ project }) => {
  envision(project, [scenario("ant"), scenario("bee")]);
  scripts(project, { ".git/hooks/pre-commit": refusing("bee") });
  expect((await run(project)).code).toBe(1);
  expect(landed(project)).toEqual(["build-ant"]);
  expect((await project.task("build-bee")).reason).toContain("scanner: no bee");
});
