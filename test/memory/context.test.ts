import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { expect } from "vitest";
import { CONTEXT_BUDGET, fairShares, projectContext } from "../../src/memory/context.ts";
import { addLessons } from "../../src/memory/state.ts";
import { test } from "./board.ts";

const contextOf = (project, settings = {}) =>
  projectContext({ root: project.root, gitDir: `${project.root}/.git` }, { tasks: "todos", ...settings });
const numbered = (line) => Array.from({ length: 3000 }, (_, nth) => line(nth)).join("\n");

test("with nothing to say it is empty", ({ project, board }) => {
  board.tick();
  project.write({ "todos/RULES.md": "# Rules\n<!-- none yet -->\n", "VISION.md": "\n" });
  expect(contextOf(project)).toBe("");
});

test("it has the rules, the lessons as hints, and each spec file once, read afresh", ({ project, board }) => {
  project.write({ "todos/RULES.md": "Be brief.\n", "VISION.md": "# Goal\n```\nNo dependencies.\n```\n" });
  fs.symlinkSync("VISION.md", project.path("AGENTS.md"));
  addLessons(board, ["Use bash."]);
  expect(contextOf(project)).toMatch(/Be brief.*hints, not orders.*Use bash.*VISION\.md.*````\n# Goal/s);
  expect(contextOf(project).match(/No dependencies/g)).toHaveLength(1);
  project.write({ "todos/RULES.md": "Be thorough.\n", "docs/goal.md": "Ship it.\n" });
  const named = contextOf(project, { spec: ["docs/goal.md"] });
  expect(named).toMatch(/Be thorough.*Ship it/s);
  expect(named).not.toMatch(/Be brief|No dependencies/);
});

test("the budget is shared, the newest lessons win, and each cut names its file", ({ project }) => {
  project.write({
    "todos/RULES.md": "- Be brief.\n",
    "todos/STATE.md": `## Lessons learned\n${numbered((nth) => `- 2026-03-02: lesson ${nth}.`)}`,
    "VISION.md": numbered((nth) => `Goal ${nth}.`),
    "PRD.md": "One line. ".repeat(50_000),
  });
  const context = contextOf(project);
  expect(context.length).toBeGreaterThan(CONTEXT_BUDGET - 100);
  expect(context.length).toBeLessThan(CONTEXT_BUDGET + 1000);
  for (const kept of ["Be brief.", "lesson 2999.", "Goal 0.", "One line."]) expect(context).toContain(kept);
  expect(context).not.toContain("lesson 0.");
  expect(context.match(/(?<=The rest is in ).*/g)).toEqual(["todos/STATE.md.", "VISION.md.", "PRD.md."]);
  expect(fairShares([100, 10, 100], 90)).toEqual([40, 10, 40]);
});

test("a bad file costs only itself", ({ project }) => {
  project.write({
    "todos/RULES.md": Buffer.from("- Mind the caf\xe9.\n", "latin1"),
    "todos/STATE.md": "---\nnever closed\n",
    "AGENTS.md/inner": "A folder.",
    "PRD.md": Buffer.from([0, 1, 2]),
  });
  execFileSync("mkfifo", [project.path("VISION.md")]);
  expect(contextOf(project)).toContain("Mind the caf");
  expect(contextOf(project)).not.toMatch(/Lessons|Standing spec/);
});
