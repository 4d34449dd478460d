// What a running loop does while an agent is at work. No writer here is released before the loop has acted.
import { describe, expect } from "vitest";
import { newRecord, saveRecord } from "../../src/board/record.ts";
import { withSpendWatched } from "../../src/engine/calls/spend-watch.ts";
import { inReview, triaged } from "../pulls/support.ts";
import { adds, eventually, test } from "../support/project.ts";
import { arrives, NO_LADDER, prompted, reached } from "./turns.ts";

const slow = { "writer slow": { ...adds("slow"), hold: "slow" } };
const rewrite = (words) => ({ files: { "src/hello.js": `export const says = "${words}";\n` } });

describe("beside a slow writer", () => {
  test("rejected work and a new task take the free places", async ({ project }) => {
    const script = { ...slow, "writer hello": [adds("hello"), rewrite("again")], "writer bee": adds("bee") };
    project.create({ settings: { ...NO_LADDER, limits: { parallel: 3, ready: 9 } }, script });
    const run = project.addTask("slow", prompted()).addTask("hello", prompted()).runUntilIdle();
    await arrives(project, "hello", "4-ready");
    await project.foldloop("reject", "hello", "Again.");
    project.addTask("bee", prompted());
    await arrives(project, "bee", "4-ready");
    await eventually("the rework", () => project.calls("reviewer", "hello").length === 2);
    project.release("slow");
    expect([(await run).code, (await project.status()).counts.ready]).toEqual([0, 3]);
    expect(project.calls("writer", "slow")).toHaveLength(1);
  });

  test("a raised limits.parallel opens a place", async ({ project }) => {
    project.create({ settings: NO_LADDER, script: slow });
    const run = project.addTask("slow", prompted("priority: 1")).addTask("hello", prompted()).runUntilIdle();
    await reached(project, "slow");
    expect(project.calls("writer", "hello")).toEqual([]);
    project.settings({ ...NO_LADDER, limits: { parallel: 2 } });
    await arrives(project, "hello", "4-ready");
    project.release("slow");
    expect((await run).code).toBe(0);
  });

  test("the forge is polled, and the rework that a comment asks for waits for a place", async ({ project }) => {
    const script = { ...slow, "writer hello": [adds("hello"), rewrite("mended")], triager: triaged("defect", true) };
    const { host, pull } = await inReview(project, { script, settings: { forge: { poll: "1s" } } });
    const run = project.addTask("slow", prompted()).runUntilIdle();
    await reached(project, "slow");
    await host.mate.comment(pull.number, "It says nothing when it is asked twice.");
    await arrives(project, "hello", "1-outstanding");
    expect(project.calls("writer", "hello")).toHaveLength(1);
    project.release("slow");
    expect([(await run).code, (await project.task("hello")).folder]).toEqual([0, "4-ready"]);
    expect(project.calls("triager")).toHaveLength(1);
  });
});

test.for(["dailySpend", "taskSpend"])("an agent at work sees that %s was lowered", async (cap, { project }) => {
  const repository = { stateDir: project.path("state") };
  const record = newRecord("hello", "1-outstanding");
  saveRecord(repository.stateDir, record);
  let settings = { limits: { [cap]: 10 } };
  const call = { key: record.key, role: "writer", agent: { kind: "claude" } };
  await withSpendWatched({ repository, settings, latestSettings: () => settings }, call, async (watcherFor) => {
    const watcher = watcherFor();
    watcher.onUsage({ tokens: 100, usd: 2 });
    expect(watcher.isOverCap()).toBe(false);
    settings = { limits: { [cap]: 1 } };
    expect(watcher.isOverCap()).toBe(true);
  });
});

test("the dry run lists the one check that a tick runs, and nothing under the cap", async ({ project }) => {
  const settings = { ...NO_LADDER, app: { start: "unused" } };
  project.create({ settings });
  for (const id of ["a", "b"]) project.addTask(id, prompted(), "2-branched");
  const dryRun = async () => (await project.foldloop("tick", "--dry-run")).stdout.split("A tick would")[1];
  expect(await dryRun()).toBe(":\n  put the branch of a through the gates\n");
  project.settings({ ...settings, limits: { dailySpend: 0 } });
  expect(await dryRun()).toBe(" call no agent.\n");
});
