import fs from "node:fs";
import path from "node:path";
import { describe, expect } from "vitest";
import { describeEnding, runProcess, shell } from "../../src/system/process.ts";
import { NO_LADDER, prompted } from "../engine/turns.ts";
import { adds, eventually, test } from "../support/project.ts";

const run = ({ home, env }, line, more) =>
  runProcess({ command: shell(line), cwd: home, env, timeoutMs: 100_000, ...more });

describe("output that floods", () => {
  test.for([
    ["short lines", "yes"],
    ["one endless line on stderr, from a process that ignores SIGTERM", "trap '' TERM; cat /dev/zero >&2"],
    ["too much, and then success", "head -c 128000001 /dev/zero"],
  ])("into a file is cut, and has no exit code: %s", async ([, line], { project }) => {
    const outputFile = project.path("../out");
    const result = await run(project, line, { outputFile });
    expect([result.exitCode, describeEnding(result)]).toEqual([undefined, "printed more than the limit of 128 MB"]);
    expect(fs.statSync(outputFile).size).toBeLessThanOrEqual(128_000_000);
  });

  test("from a service is cut while the service goes on", async ({ project }) => {
    const outputFile = project.path("../out");
    const line = "(until [ -e go ]; do sleep 0.05; done; yes | head -c 200000000; touch done) &";
    const result = await run(project, line, { outputFile, keepDescendants: true });
    project.release("go");
    await eventually("the service", () => project.exists("../done"));
    await result.endLeftovers();
    expect(result.exitCode).toBe(0);
    expect(fs.statSync(outputFile).size).toBeLessThan(128_000_000);
  });

  test("through a pipe does not outrun the deadline, however slowly it is read", async ({ project }) => {
    let pieces = 0;
    const onLines = () => pieces++ < 20 && Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500);
    expect((await run(project, "yes", { timeoutMs: 2000, onLines })).ending).toBe("timeout");
    expect(pieces).toBeLessThan(20);
  });

  test("from an agent leaves a small log and few lines on the terminal, and its answer counts", async ({ project }) => {
    const flood = `yes | head -c 50000000; head -c 50000000 /dev/zero >&2; echo '{"findings":[]}'`;
    const agents = { scripted: project.scriptedAgent, loud: { kind: "command", run: shell(flood) } };
    project.create({ settings: { ...NO_LADDER, agents, roles: { default: "scripted", reviewer: "loud" } } });
    const { stderr } = await project.addTask("hello", prompted()).runUntilIdle();
    expect((await project.task("hello")).folder).toBe("4-ready");
    expect(stderr.length).toBeLessThan(50_000);
    const state = project.path(".git/foldloop");
    const sizes = fs.readdirSync(state, { recursive: true }).map((file) => fs.statSync(path.join(state, file)).size);
    expect(Math.max(...sizes)).toBeLessThan(2_100_000);
  });

  test("from a rung is never a pass", async ({ project }) => {
    const verify = [{ name: "test", run: "test ! -e src/hello.js || head -c 200000000 /dev/zero" }];
    project.create({ settings: { verify, limits: { attempts: 1, repairs: 0 } }, script: { writer: adds("hello") } });
    await project.addTask("hello", prompted()).runUntilIdle();
    expect((await project.task("hello")).folder).toBe("7-blocked");
  });
});
