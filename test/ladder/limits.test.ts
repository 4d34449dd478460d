import { expect } from "vitest";
import { cannotRun, isWorthKeeping } from "../../src/ladder/runs.ts";
import { SAMPLE, test } from "../support/project.ts";
import { judge, junit, read } from "./read-support.ts";

const HUGE = "é".repeat(12_500_000);
const report = (text) => read("", 0, { files: { out: text }, report: "out" });
const GREEN = junit([["a.js", "one", "passed"]]);

test.each([
  [
    "one line of XML",
    () => report(GREEN.replace("</testcase>", `<system-out>${HUGE}</system-out></testcase>`)),
    "24 MB",
  ],
  [
    "a section of XML",
    () => report(GREEN.replace("</testcase>", `<![CDATA[${"a\nb\n".repeat(200_000)}]]></testcase>`)),
    "32 MB",
  ],
  ["JSON on one line", () => report(JSON.stringify({ numTotalTests: 1, testResults: [], log: HUGE })), "24 MB"],
  [
    "indented JSON",
    () => read(JSON.stringify({ stats: {}, passes: [HUGE.slice(9e6), ...Array(7).fill("x".repeat(3e6))] }, null, 2), 0),
    "24 MB",
  ],
  ["failures", () => read("a.ts(1,1): error TS2304: No.\n".repeat(20_001), 2), "20,000"],
  ["tasks", () => read(Array.from({ length: 2001 }, (_, at) => `p${at}:test: cache miss\n`).join(""), 0), "2,000"],
  ["output", async () => ({ ...(await read("", undefined)), flooded: true }), "128 MB"],
])("a run over the limit for %s names it, on either side", async (_, run, limit) => {
  const over = await run();
  expect(cannotRun(over)).toContain(`limit of ${limit}`);
  expect(isWorthKeeping(over)).toBe(false);
  const { outcome, sentence } = judge(await report(GREEN), over);
  expect(outcome).not.toBe("passed");
  expect(sentence).toContain(`limit of ${limit}`);
});

test("a huge line of a log is over no limit", async () => {
  expect((await read(`${JSON.stringify({ log: HUGE })}\n${GREEN}`, 0)).overLimit).toBeUndefined();
});

test("a report over the limit is refused before any agent is called", async ({ project }) => {
  const [head, rest] = GREEN.split("</testcase>").map((part) => JSON.stringify(part));
  const script = `require("fs").writeFileSync("out.ignored", ${head} + "x".repeat(25e6) + "</testcase>" + ${rest});`;
  const verify = [{ name: "test", run: "node report.cjs", tests: true, report: "out.ignored" }];
  project.create({ files: { ...SAMPLE, "report.cjs": script }, settings: { verify } }).addTask("hello");
  const { code, stderr } = await project.runUntilIdle();
  expect([code, project.calls()]).toEqual([2, []]);
  expect(stderr).toContain("over the limit of 24 MB");
});
