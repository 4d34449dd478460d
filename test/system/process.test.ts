import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import { expect, onTestFinished, test, vi } from "vitest";
import { runProcess, shell } from "../../src/system/process.ts";
import { LISTERS } from "../../src/system/process-table.ts";
import { isRunning } from "../support/project.ts";

const run = (line, more) =>
  runProcess({ command: shell(line), cwd: os.tmpdir(), env: { PATH: process.env.PATH }, timeoutMs: 60_000, ...more });
const stubborn = JSON.stringify(
  'process.on("SIGTERM", () => {}); console.log(process.pid); setInterval(() => {}, 1000)',
);
const inItsOwnGroup = `node -e 'require("child_process").spawn("node", ["-e", ${stubborn}], { detached: true, stdio: "inherit" }).unref()'`;

test.concurrent("Every process ends: one that left the group, lost its parent and ignores SIGTERM too", async () => {
  const stop = new AbortController();
  const result = await run(`${inItsOwnGroup}; sleep 60`, { signal: stop.signal, onLine: () => stop.abort() });
  expect(result.ending).toBe("stopped");
  expect(isRunning(Number(result.lastOutput))).toBe(false);
});

test.concurrent("Every process ends: a child that cleared its environment and holds the pipe", async () => {
  const result = await run("env -i sleep 600 & echo $!");
  expect([result.ending, result.exitCode]).toEqual(["exited", 0]);
  expect(isRunning(Number(result.lastOutput))).toBe(false);
});

test.concurrent("a deadline, silence and a missing program are told apart", async () => {
  expect((await run("sleep 600", { timeoutMs: 250 })).ending).toBe("timeout");
  expect((await run("sleep 600", { idleMs: 250 })).ending).toBe("idle");
  expect((await run("", { command: ["no-such-program"] })).ending).toBe("unstartable");
});

test.concurrent("ps, which systems without /proc rely on, finds a marked process", async () => {
  const child = spawn("sleep", ["600"], { env: { PATH: process.env.PATH, MARK_FOR_PS: String(process.pid) } });
  await once(child, "spawn");
  const found = LISTERS.ps(`MARK_FOR_PS=${process.pid}`).filter(({ marked }) => marked);
  child.kill();
  expect(found).toEqual([expect.objectContaining({ pid: child.pid, parent: process.pid })]);
});

test.runIf(process.platform === "linux")(
  "a group that was later given the number of an `up` is not signalled",
  async () => {
    const { lastOutput: number, endLeftovers } = await run("echo $$", { keepDescendants: true });
    const other = spawn("sleep", ["600"], { detached: true });
    const read = fs.readFileSync;
    const reused = vi.spyOn(fs, "readFileSync").mockImplementation((file, ...rest) => {
      const text = read(file, ...rest);
      return file === `/proc/${other.pid}/stat` ? text.replace(/(\) \S \d+) \d+/, `$1 ${number}`) : text;
    });
    onTestFinished(() => void other.kill());
    await endLeftovers().finally(() => reused.mockRestore());
    expect(isRunning(other.pid)).toBe(true);
  },
);
