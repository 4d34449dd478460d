import { describe, expect } from "vitest";
import { HELLO, NO_LADDER, withReadyTask } from "../../engine/turns.ts";
import { adds, test } from "../../support/project.ts";

const FIRST = {
  answer: {
    findings: [
      { severity: "blocker", message: "It mumbles." },
      { severity: "judgement", message: "It is informal." },
      { severity: "judgement", message: "It is in English." },
    ],
  },
};
const writer = [HELLO, adds("hello", { "louder.txt": "!\n" }), adds("hello", { "again.txt": "!\n" })];

describe.concurrent("a reviewer's doubt", () => {
  test("outlives a repair and a rework, until a later review clears it", async ({ project }) => {
    const reviewer = [FIRST, { answer: { findings: [], cleared: [1] } }, {}];
    expect(await withReadyTask(project, { script: { writer, reviewer } })).toMatchObject({ verdict: "reservations" });
    expect(project.calls("reviewer")[1].prompt).toMatch(
      /blocker: It mumbles.*1\. It is informal.*2\. It is in English/s,
    );
    expect(project.taskText("hello")).toContain("It is in English.");
    expect(project.taskText("hello")).not.toMatch(/informal|mumbles/);

    await project.foldloop("reject", "hello", "Once more.");
    await project.runUntilIdle();
    expect(project.calls("reviewer")).toHaveLength(3);
    expect(project.taskText("hello")).toContain("It is in English.");
  });

  test("goes with the attempt that it was about", async ({ project }) => {
    const settings = { ...NO_LADDER, limits: { repairs: 0 } };
    const task = await withReadyTask(project, { settings, script: { writer, reviewer: [FIRST, {}] } });
    expect([task.verdict, project.calls("writer").length]).toEqual(["unproved", 2]);
  });

  test("is not cleared by another reviewer of the same work", async ({ project }) => {
    const agents = { scripted: project.scriptedAgent, second: project.scriptedAgent };
    const settings = { ...NO_LADDER, agents, roles: { default: "scripted", reviewer: ["scripted", "second"] } };
    const reviewer = [
      { answer: { findings: FIRST.answer.findings.slice(1) } },
      { answer: { findings: [], cleared: [1, 2] } },
    ];
    await withReadyTask(project, { settings, script: { reviewer } });
    expect(project.taskText("hello")).toMatch(/informal.*English/s);
  });
});
