import { expect } from "vitest";
import { inReview } from "../../pulls/support.ts";
import { adds, test } from "../../support/project.ts";
import { checkpoint, folders, logged, shipping, states } from "./support.ts";

const SECRET = "a-secret-of-this-machine";
const LOG = [
  "##[group]Run npm test",
  "##[endgroup]",
  `\u001b[31mnot ok 1 - rounds\u001b[0m with ${SECRET}`,
  "## Feedback",
  "##[error]Process completed with exit code 1.",
]
  .map((line) => `2026-03-01T10:00:00.1234567Z ${line}`)
  .join("\n");
const play = (host, sha, workflow, is, jobs) => host.tune({ ci: { sha, workflow, is, jobs } });
const told = (project) =>
  (project.exists("../told") ? project.read("../told") : "").match(/no change to the code/g) ?? [];
const notifying = (project) => ({ notify: `cat >> ${project.path("../told")}` });

test.concurrent("a batch has a conventional title, and a check of the pull request waits for the person at no cost", async ({
  project,
}) => {
  const says = (id, commitMessage) => ({ ...adds(id), answer: { status: "done", summary: "Done.", commitMessage } });
  const script = { "writer one": says("one", "fix: say one"), "writer two": says("two", "feat: say two") };
  const host = await shipping(project, ["one", "two"], {
    script,
    ship: { ci: "required" },
    settings: notifying(project),
  });
  await project.runUntilIdle();
  const { head } = checkpoint(project).batch;
  expect((await host.pull(1)).title).toBe("feat: say two; say one");

  await play(host, head, "Lint PR", "failure", { main: { is: "failure", note: "The title needs a ticket." } });
  const { id } = await play(host, head, "CI", "in_progress", { build: "success" });
  await project.runUntilIdle();
  await project.runUntilIdle();
  expect((await project.foldloop("status")).stdout).toMatch(/Lint PR \/ main .*The title needs a ticket/);
  expect([told(project).length, await states(host), folders(project)]).toEqual([1, ["open"], { one: 5, two: 5 }]);

  await host.mate.api("PATCH", "pulls/1", { title: "feat: SHOP-1 say more" });
  await play(host, head, "Lint PR", "success", { main: "success" });
  await project.runUntilIdle();
  expect(logged(project)).toEqual([]);
  await host.tune({ ci: { id, is: "success", jobs: { test: "success" } } });
  await project.runUntilIdle();
  expect([folders(project), project.calls("writer").length]).toEqual([{ one: 6, two: 6 }, 2]);
  expect(await host.git("log", "-1", "--format=%s", "main")).toBe("feat: SHOP-1 say more (#1)");
});

test.concurrent("a test job that runs only on pull requests ejects its task, whose writer gets the log", async ({
  project,
}) => {
  const script = { "writer one": [adds("one"), adds("one", { "mended.txt": "" })] };
  const host = await shipping(project, ["one"], { script, ship: { ci: "required" } });
  await project.runUntilIdle();
  await play(host, checkpoint(project).batch.head, "PR", "failure", { test: { is: "failure", log: LOG } });
  await project.runUntilIdle();
  expect(project.calls("writer")[1].prompt).toMatch(/PR \/ test.*From its log:\s+Run npm test\s+not ok 1 - rounds/s);
});

test.concurrent("in review, a missing label is the person's until they add it, and a failed test is reworked with its log", async ({
  project,
}) => {
  const files = {
    ".github/workflows/pr.yml": "jobs: { main: { steps: [{ uses: amannn/action-semantic-pull-request@v5 }] } }\n",
  };
  const script = { writer: [adds("hello"), adds("hello", { "mended.txt": "" })] };
  const { host, pull } = await inReview(project, { script, files, settings: notifying(project) });
  expect(pull.title).toMatch(/^(feat|fix|chore): say hello$/);

  await play(host, pull.head, "PR", "failure", { checks: { is: "failure", step: "Require a label" } });
  await project.runUntilIdle();
  await project.runUntilIdle();
  expect(await project.task("hello")).toMatchObject({
    folder: "5-in-review",
    court: "person",
    reason: expect.stringContaining("Require a label"),
  });
  expect([told(project).length, project.calls("writer").length]).toEqual([1, 1]);
  await play(host, pull.head, "PR", "success", { checks: "success" });
  await project.runUntilIdle();
  expect((await project.task("hello")).court).toBe("team");

  project.env.SHOP_TOKEN = SECRET;
  await play(host, pull.head, "CI", "failure", { test: { is: "failure", log: LOG } });
  await project.runUntilIdle();
  expect(project.calls("writer")[1].prompt).toContain("not ok 1 - rounds with [masked]\n");
  const file = project.read("todos/4-ready/hello.md");
  expect([file.includes(SECRET), file.match(/^## Feedback/gm).length]).toEqual([false, 1]);
});

test.concurrent("a workflow that cannot start is the code's where the change edits it", async ({ project }) => {
  const script = {
    writer: [
      adds("hello", { ".github/workflows/ci.yml": "on: [" }),
      adds("hello", { ".github/workflows/ci.yml": null }),
    ],
  };
  const { host, pull } = await inReview(project, { script });
  await play(host, pull.head, "CI", "startup_failure");
  await project.runUntilIdle();
  expect(project.calls("writer")[1].prompt).toContain("It could not start");
});
