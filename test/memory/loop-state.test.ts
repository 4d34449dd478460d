import { expect } from "vitest";
import { section, test } from "./board.ts";

test("a named loop gets a file of its own, and items move through it", async ({ project }) => {
  const state = (...args) => project.foldloop("state", "nightly", ...args);
  project.create();
  expect((await state()).stdout).toContain("# Loop state · nightly");
  await state("--start", "a", "--start", "fix/b_2", "--start", "#12: c", "--note", "in CI");
  await state("--finish", "#12: c", "--note", "merged", "--lesson", "Use bash.");
  await state("--escalate", "fix/b_2", "--note", "needs a key", "--stop", "all green");
  const { stdout } = await state("--start", "a", "--note", "in review", "--ran", "3 found", "--json");
  expect(JSON.parse(stdout)).toEqual({
    version: 1,
    loop: "nightly",
    lastRun: { at: expect.stringMatching(/^\d{4}-.*Z$/), outcome: "3 found" },
    inProgress: ["a — in review"],
    completed: [expect.stringMatching(/^`#12: c` → merged · /)],
    escalated: ["fix/b_2 — needs a key"],
    lessons: [expect.stringMatching(/^[\d-]{10}: Use bash\.$/)],
    stopConditions: [expect.stringMatching(/^all green at /)],
  });
  expect(project.git("status", "--porcelain", "-uall")).toBe("?? .claude/state/nightly.md");
});

test.for(["in a repository", "with no git"])("writers at once lose nothing, %s", async (where, { project }) => {
  if (where === "in a repository") project.create();
  project.write({ "readme.txt": "" });
  const items = ["a", "b", "c", "d", "e"];
  const ended = await Promise.all(
    items.map((item) => project.foldloop("state", "x", "--file", "S.md", "--start", item)),
  );
  expect(ended.map(({ code }) => code)).toEqual(items.map(() => 0));
  expect(section(project.read("S.md"), "In progress").sort()).toEqual(items.map((item) => `- ${item}`));
});

test("a name is never a path, a file has one loop, and wrong flags write nothing", async ({ project }) => {
  project.create().write({ "S.md": "# Loop state · other\n" });
  const refusals = [
    [["../up"], "not a loop's name"],
    [["x", "--file", "S.md", "--ran", "ok"], 'belongs to the loop "other"'],
    [["--file", "S.md"], "needs the loop's name"],
    [["x", "--start", ""], "was given nothing"],
    [["x", "--note", "why"], "about an item"],
    [["x", "--start", "a", "--finish", "b"], "do not go together"],
  ];
  const ended = await Promise.all(refusals.map(([args]) => project.foldloop("state", ...args)));
  expect(ended).toMatchObject(refusals.map(([, says]) => ({ code: 2, stderr: expect.stringContaining(says) })));
  expect(project.read("S.md")).toBe("# Loop state · other\n");
  expect(project.exists(".claude")).toBe(false);
});

test("with no name it is the board's file, which printing does not make", async ({ project }) => {
  expect((await project.create().foldloop("state")).stdout).toContain("## Last run");
  expect(project.exists("todos")).toBe(false);
  await project.foldloop("state", "--lesson", "Use bash.");
  expect((await project.foldloop("state")).stdout).toBe(project.read("todos/STATE.md"));
  expect(project.read("todos/STATE.md")).toContain("Use bash.");
});
