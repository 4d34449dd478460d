import { expect } from "vitest";
import { openIncidents, recordIncident, settleIncidents } from "../../src/memory/incidents.ts";
import { acceptedRules, decide, knownRules, pendingRules, propose } from "../../src/memory/rules.ts";
import { test } from "./board.ts";

const proposals = (...rules) => rules.map((rule) => ({ rule, incident: "stuck made no change" }));

test("an incident is recorded once, also after it was settled", ({ board: { stateDir } }) => {
  const incident = (id) => ({ id, task: "stuck", kind: "strike", text: "No change." });
  for (const id of ["a", "a", "b"]) recordIncident(stateDir, incident(id));
  expect(openIncidents(stateDir)).toMatchObject([incident("a"), incident("b")]);
  settleIncidents(stateDir, ["a"]);
  recordIncident(stateDir, incident("a"));
  expect(openIncidents(stateDir)).toMatchObject([incident("b")]);
});

test("a proposal needs an incident, and must be new whatever became of its like", ({ project, board }) => {
  project.write({ "todos/RULES.md": "* My own rule,\n  wrapped.\n" });
  expect(propose(board, [...proposals("One.", "Two.", "Three.", "ONE", "?"), { rule: "Four.", incident: " " }])).toBe(
    3,
  );
  decide(board, [1], "accepted");
  decide(board, [2], "declined");
  expect(propose(board, proposals("one!", " TWO ", "th-ree", "My own rule wrapped", "Five."))).toBe(1);
  expect(pendingRules(board)).toMatchObject([
    { number: 3, rule: "Three." },
    { number: 4, rule: "Five." },
  ]);
  expect(knownRules(board)).toEqual(["My own rule, wrapped.", "One.", "Two.", "Three.", "Five."]);
});

test("an accepted rule enters RULES.md once, inert, with its incident, among the person's bytes", ({
  project,
  board,
}) => {
  project.write({ "todos/RULES.md": "\uFEFF# Rules\r\n- Mine.\r\n\r\n## Notes\r\nLater." });
  propose(board, proposals("# Use\n<script> tags"));
  decide(board, [1], "accepted");
  decide(board, [1, 1], "accepted");
  expect(project.read("todos/RULES.md").replace(/\d{4}-\d\d-\d\d/, "DAY")).toBe(
    "\uFEFF# Rules\r\n- Mine.\r\n- \\# Use \\<script> tags\r\n  - Incident, DAY: stuck made no change\r\n\r\n## Notes\r\nLater.",
  );
  expect(acceptedRules(board)[1].incident).toBe("stuck made no change");
});

test("`rules` lists, accepts and declines by numbers that stay", async ({ project, board }) => {
  project.create();
  propose(board, proposals("One.", "Two.", "Three."));
  expect(project.exists("todos/RULES.md")).toBe(false);
  expect((await project.foldloop("rules", "accept", "2")).stdout).toBe("Accepted 2: Two.\n");
  expect((await project.foldloop("rules", "decline", "1")).code).toBe(0);
  const { stdout } = await project.foldloop("rules");
  expect(stdout).toMatch(/3\. Three\.\s+Incident: stuck made no change.*Accepted.*- Two\./s);
  expect(stdout).not.toContain("One.");

  const refusals = [["accept", "3", "9"], ["accept"], ["accept", "x"], ["decline", "2"], ["drop", "3"]];
  const ended = await Promise.all(refusals.map((args) => project.foldloop("rules", ...args)));
  expect(ended.map(({ code }) => code)).toEqual([2, 2, 2, 2, 2]);
  expect(JSON.parse((await project.foldloop("rules", "--json")).stdout)).toMatchObject({
    pending: [{ number: 3 }],
    accepted: [{ rule: "Two." }],
  });
});

test("a rule stays pending while RULES.md cannot be read", async ({ project, board }) => {
  project.create().write({ "todos/RULES.md": "---\nfoldloop_format: 2\n---\n" });
  propose(board, proposals("One."));
  expect(() => decide(board, [1], "accepted")).toThrow(/format 2/);
  expect(await project.foldloop("rules")).toMatchObject({
    code: 2,
    stdout: expect.stringContaining("1. One."),
    stderr: expect.stringContaining("RULES.md was left alone"),
  });
});
