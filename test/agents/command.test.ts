import { expect } from "vitest";
import { eventually, isRunning } from "../support/project.ts";
import { test } from "./support/fixture.ts";

const sh = (script, more = {}) => ({ kind: "command", run: ["/bin/sh", "-c", script], ...more });

test("it gets the prompt on stdin with its role and task, and its answer is what ends stdout", async ({ fixture }) => {
  const prompt = `${"A long line, with é and 日本.\n".repeat(12_000)}END`;
  const script = `cat > prompt.txt; echo 'Thinking about { and "}'
    printf '{\\n "summary": "%s %s"\\n}\\n' "$FOLDLOOP_ROLE" "$FOLDLOOP_TASK"; echo '{"not":"this"}' >&2`;
  const { ending, usage } = await fixture.run({ agent: sh(script), prompt });
  expect(ending).toMatchObject({ kind: "finished", answer: { summary: "writer greet" } });
  expect(usage).toEqual({ tokens: 0, usd: undefined });
  expect(fixture.read("prompt.txt")).toBe(prompt);
  expect(fixture.log).toContain('Thinking about { and "}');
});

test("the answer follows more output than is kept", async ({ fixture }) => {
  const script = `yes '{"summary":"${"early".repeat(200)}"} {' | head -n 10000; echo '{"summary":"last"}'`;
  expect((await fixture.run({ agent: sh(script) })).ending.answer).toEqual({ summary: "last" });
});

test("`usage` is its cost, also in a run that failed, and is no part of the answer", async ({ fixture }) => {
  const answer = `echo '{"summary":"s","usage":{"tokens":12,"usd":0.5}}'`;
  const { ending, usage } = await fixture.run({ agent: sh(answer) });
  expect([ending.answer, usage]).toEqual([{ summary: "s" }, { tokens: 12, usd: 0.5 }]);
  expect((await fixture.run({ agent: sh(`${answer}; exit 1`) })).usage.usd).toBe(0.5);
  const wrong = await fixture.run({ agent: sh(`echo '{"usage":{"tokens":"many","usd":-1}}'`) });
  expect(wrong.usage).toEqual({ tokens: 0, usd: undefined });
});

test.for([
  ["echo 'usage limit reached: 429'", { kind: "finished", answer: undefined, text: "usage limit reached: 429" }],
  ["echo Later; exit 75", { kind: "usage-limit", reason: "mine asked to be tried later: Later", resetsAt: undefined }],
  ["echo 'rate limit' >&2; exit 3", { kind: "failed", reason: "mine exited with 3: rate limit" }],
  ["kill -9 $$", { kind: "failed", reason: "mine was ended by a signal" }],
])(
  "Only the work's own failure is a strike: the exit code alone decides `%s`",
  async ([script, ending], { fixture }) => {
    expect((await fixture.run({ agent: sh(script) })).ending).toEqual(ending);
  },
);

test.for(["no-such-agent-program", "./README.md", "./.git"])("%s cannot be started", async (program, { fixture }) => {
  const { ending } = await fixture.run({ agent: { kind: "command", run: [program] } });
  expect(ending).toMatchObject({ kind: "unusable", reason: expect.stringContaining(program) });
});

test("Every process ends: at its deadline, and at silence where a limit is set", async ({ fixture }) => {
  const late = await fixture.run({ agent: sh("sleep 100"), timeoutMs: 1000 });
  expect(late.ending).toEqual({ kind: "failed", reason: "mine ran past its deadline of 1s" });
  const silent = await fixture.run({ agent: sh("sleep 100"), idleMs: 250 });
  expect(silent.ending).toEqual({ kind: "failed", reason: "mine went silent for too long" });
});

test("Every process ends: a stop ends its children, and nothing starts after one", async ({ fixture }) => {
  const running = fixture.run({ agent: sh("sleep 100 & echo $! > pid.tmp; mv pid.tmp pid; wait") });
  await eventually("the child", () => fixture.exists("pid"));
  fixture.stopper.abort();
  expect((await running).ending).toEqual({ kind: "stopped" });
  expect(isRunning(fixture.read("pid").trim())).toBe(false);
  expect((await fixture.run({ agent: sh("touch late") })).ending).toEqual({ kind: "stopped" });
  expect(fixture.exists("late")).toBe(false);
});
