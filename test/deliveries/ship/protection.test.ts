// The token is the owner's, which GitHub lets merge past protection.
import { describe, expect } from "vitest";
import { hasGitea, onGitea, onGitHub } from "../../forge/support/host.ts";
import { triaged } from "../../pulls/support.ts";
import { adds, test } from "../../support/project.ts";
import { checkpoint, folders, logged, logs, shipping, states } from "./support.ts";

const GITEA = hasGitea() ? [["Gitea", onGitea]] : [];
const HOSTS = [...GITEA, ["the GitHub double", onGitHub]];

const notifying = (project) => ({ notify: `cat >> ${project.path("../told")}` });
const told = (project, words) => project.lines("../told").filter((line) => line.includes(words));

/** Runs the loop, and gives what its batch then waits for. */
async function waitsFor(project) {
  await project.runUntilIdle();
  expect(logged(project)).toEqual([]);
  return checkpoint(project).batch.waiting.reason;
}

async function expectLive(project) {
  await project.runUntilIdle();
  expect([logged(project), folders(project)]).toEqual([["deploy api"], { one: 6 }]);
}

/** A batch whose pull request is open, and which only the required check `gate` holds. */
async function gated(project, { rules, ...options } = {}) {
  const host = await shipping(project, ["one"], { settings: notifying(project), ...options });
  await host.owner.protect("main", { checks: ["gate"], ...rules });
  await project.runUntilIdle();
  const pass = () => host.owner.setStatus(checkpoint(project).batch.head, "gate", "success");
  return { host, pass };
}

describe.each(HOSTS)("%s", (_name, on) => {
  test("a batch waits for its approval and its required check, and the person is told once", async ({ project }) => {
    const { host, pass } = await gated(project, { on, rules: { approvals: 1 } });
    expect(await waitsFor(project)).toContain("needs 1 approving review");
    expect((await project.foldloop("status")).stdout).toContain("needs 1 approving review");
    await host.mate.review(1, "", "approved");
    expect(await waitsFor(project)).toContain("gate, which has not reported");
    await pass();
    await expectLive(project);
    expect([told(project, "approving review").length, project.calls("writer").length]).toEqual([1, 1]);
  });

  test("a request for changes holds the merge whatever the triager says, and a stranger's does not", async ({
    project,
  }) => {
    const { host, pass } = await gated(project, { on, script: { triager: triaged("opinion", false) } });
    await host.stranger.review(1, "I would not merge this.", "changes-requested");
    const review = await host.mate.review(1, "I prefer another name.", "changes-requested");
    await pass();
    expect(await waitsFor(project)).toMatch(/^Changes were requested by mate on pull request #1\. /);
    await host.owner.dismiss(1, review);
    await expectLive(project);
  });

  test("a branch that must be up to date is updated in its own pull request, and needs CI again", async ({
    project,
  }) => {
    const host = await shipping(project, ["one"], { on, ship: { ci: "required" } });
    await project.runUntilIdle();
    const moved = await host.mate.push("main", { "notes.txt": "Moved.\n" });
    await host.owner.protect("main", { checks: ["test"], strict: true });
    const { head } = checkpoint(project).batch;
    await host.owner.setStatus(head, "test", "success");
    await waitsFor(project);
    const updated = checkpoint(project).batch.head;
    expect(project.git("rev-parse", `${updated}^@`).split("\n")).toEqual([head, moved]);
    await host.owner.setStatus(updated, "test", "success");
    await expectLive(project);
    expect(await states(host)).toEqual(["merged"]);
  });
});

test.for([
  ["merge", onGitHub, (host) => host.owner.allowMethods("merge")],
  [
    "rebase",
    onGitHub,
    (host) => host.owner.protect("main", { isRuleset: true, linear: true, methods: ["merge", "rebase"] }),
  ],
  ...GITEA.flatMap(([, on]) =>
    ["rebase", "fast-forward-only"].map((method) => [method, on, (host) => host.owner.allowMethods(method)]),
  ),
])(
  "where only %s is allowed it is used, and a rollback would go to before the batch (%#)",
  async ([method, on, allow], { project }) => {
    const services = [{ name: "api", deploy: logs(project, "$FOLDLOOP_PREVIOUS $FOLDLOOP_COMMIT") }];
    const host = await shipping(project, ["one", "two"], { on, ship: { services } });
    const before = await host.tip("main");
    await allow(host);
    await project.runUntilIdle();
    expect(logged(project)).toEqual([`${before} ${await host.tip("main")}`]);
    expect(await host.git("rev-list", "--count", `${before}..main`)).toBe(method === "merge" ? "3" : "2");
  },
);

test("doctor names the merge method, and fails where none is left", async ({ project }) => {
  const host = await shipping(project, []);
  await host.owner.allowMethods("merge", "rebase");
  await host.owner.protect("main", { linear: true, checks: ["test"] });
  expect((await project.foldloop("doctor", "--quick")).stdout).toMatch(/✓ merge .*"rebase".*the check test/);
  await host.owner.allowMethods("merge");
  expect((await project.foldloop("doctor", "--quick")).stdout).toMatch(/✗ merge +No merge method is allowed/);
});

test("a request for changes outlives the batch that was closed for its rework", async ({ project }) => {
  const script = { triager: triaged("defect", true), "writer one": [adds("one"), adds("one", { "more.txt": "" })] };
  const host = await shipping(project, ["one"], { script, ship: { ci: "required" } });
  const pass = () => host.owner.setStatus(checkpoint(project).batch.head, "test", "success");
  await project.runUntilIdle();
  await host.mate.review(1, "It says nothing when it is asked twice.", "changes-requested");
  await project.runUntilIdle();
  await pass();
  expect(await waitsFor(project)).toMatch(/by mate on pull request #1.*approve pull request #2/);
  await host.mate.review(2, "", "approved");
  await expectLive(project);
});

test("protection that cannot be read is obeyed by the host's own judgement of the pull request", async ({
  project,
}) => {
  const rules = { branch: "main", isHidden: true, codeOwner: "mate", dismissesStale: true };
  const host = await shipping(project, ["one"]);
  await host.tune({ protect: rules });
  await project.runUntilIdle();
  await host.mate.review(1, "", "approved");
  await host.mate.push(checkpoint(project).batch.branch, { "late.txt": "" });
  expect(await waitsFor(project)).toContain("needs a reviewer's approval");
  await host.mate.review(1, "", "approved");
  await host.tune({ protect: { ...rules, unresolved: true } });
  expect(await waitsFor(project)).toContain("The protection of main blocks the merge");
  await host.tune({ protect: rules, isUnstable: true });
  expect(await waitsFor(project)).toContain("a check that has not passed");
  await host.tune({ isUnstable: false });
  await expectLive(project);
});

test("the merge queue is joined once, left for a request for changes, and followed to its merge", async ({
  project,
}) => {
  const script = { triager: triaged("opinion", false) };
  const { host, pass } = await gated(project, { rules: { queue: true }, script });
  const enqueued = async () => (await host.tune({})).enqueued;
  await pass();
  // The first is the question, and the second joins the queue.
  await host.fail({ match: "POST /api/graphql", skip: 1, loseReply: true });
  await project.foldloop("tick");
  expect(await enqueued()).toBe(1);
  expect(await waitsFor(project)).toContain("It is in the merge queue.");

  await host.mate.review(1, "Wait for the release.", "changes-requested");
  expect(await waitsFor(project)).toContain("Changes were requested");
  await host.mate.review(1, "", "approved");
  expect([await waitsFor(project), await enqueued()]).toEqual([expect.stringContaining("in the merge queue"), 2]);
  await host.tune({ leaveQueue: [1, "merged"] });
  await expectLive(project);
});

test("a batch that the merge queue throws out waits for the person, with no strike", async ({ project }) => {
  const host = await shipping(project, ["one"], { settings: notifying(project) });
  await host.owner.protect("main", { isRuleset: true, queue: true });
  await project.runUntilIdle();
  await host.tune({ leaveQueue: [1, "failed_checks"] });
  await project.runUntilIdle();
  expect(await waitsFor(project)).toContain("taken out of the merge queue (failed_checks)");
  expect([await host.tune({}), folders(project)]).toEqual([{ enqueued: 1 }, { one: 5 }]);
  expect([told(project, "taken out").length, project.calls("writer").length]).toEqual([1, 1]);
});
