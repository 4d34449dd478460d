import { expect } from "vitest";
import { NO_LADDER } from "../engine/turns.ts";
import { adds, test } from "../support/project.ts";
import { section } from "./board.ts";

const PURPLE = { rule: "Always purple the widgets.", incident: "stuck made no change" };
const GREEN = { rule: "Never green the gadgets.", incident: "stuck made no change" };
const PROMPTED = "## Apply Prompt\nSay hello.\n";

test("a lesson and the spec reach later prompts, and with no incident the improver is not called", async ({
  project,
}) => {
  const script = { "writer one": { ...adds("one"), answer: { lessons: ["The runner needs bash."] } } };
  project.create({ script, settings: NO_LADDER }).addTask("one", PROMPTED);
  await project.runUntilIdle();
  expect(section(project.read("todos/STATE.md"), "Lessons")).toEqual([expect.stringContaining("needs bash")]);

  project.addTask("two").write({ "VISION.md": "Never add a dependency.\n" });
  await project.runUntilIdle();
  for (const role of ["expander", "writer", "reviewer"]) {
    expect(project.calls(role, "two")[0].prompt).toMatch(/The runner needs bash.*Never add a dependency/s);
  }
  expect(project.calls("improver")).toEqual([]);
});

test("a strike is escalated and yields proposals, of which only the accepted one reaches a prompt", async ({
  project,
}) => {
  const script = { "writer stuck": {}, improver: { answer: { proposals: [PURPLE, GREEN] } } };
  project
    .create({ script, settings: { ...NO_LADDER, limits: { attempts: 1, repairs: 0 } } })
    .addTask("stuck", PROMPTED);
  await project.runUntilIdle();
  const escalated = () => section(project.read("todos/STATE.md"), "Escalated");
  expect(escalated()).toEqual([expect.stringMatching(/^- stuck — /)]);
  expect((await project.foldloop("rules")).stdout).toMatch(/1\. Always purple.*2\. Never green/s);

  await project.foldloop("rules", "accept", "1");
  project.write({ "todos/STATE.md": project.read("todos/STATE.md").replace(/^- stuck — .*\n/m, "") });
  project.script({ ...script, writer: {} });
  project.addTask("next", PROMPTED);
  await project.runUntilIdle();
  const { prompt } = project.calls("writer", "next")[0];
  expect(prompt).toContain(PURPLE.rule);
  expect(prompt).not.toContain(GREEN.rule);
  expect(escalated()).toEqual([expect.stringMatching(/^- next — /)]);

  await project.foldloop("rules", "decline", "2");
  project.addTask("last", PROMPTED);
  await project.runUntilIdle();
  expect(project.calls("improver")).toHaveLength(3);
  expect(project.calls("improver")[2].prompt).toContain(GREEN.rule);
  expect(JSON.parse((await project.foldloop("rules", "--json")).stdout).pending).toEqual([]);
});

test("the board comes back after git clean, more ticks and a new task", async ({ project }) => {
  project.create().addTask("keep", "A precious idea.\n", "8-paused");
  project.write({ "todos/STATE.md": "## Lessons learned\n- Use bash.\n" });
  await project.foldloop("tick");
  const text = project.taskText("keep");
  project.git("clean", "-xfdq", "todos");
  await project.foldloop("tick");
  project.addTask("new", "Another.\n", "8-paused");
  await project.foldloop("tick");
  expect(await project.foldloop("restore")).toMatchObject({
    code: 0,
    stdout: "Restored the lost lines of STATE.md\nRestored 8-paused/keep.md\n",
  });
  expect(project.taskText("keep")).toBe(text);
  expect(project.read("todos/STATE.md")).toContain("- Use bash.");

  const snapshots = () => project.git("rev-parse", "refs/foldloop/history");
  const settled = snapshots();
  await project.foldloop("tick");
  expect(snapshots()).toBe(settled);
});
