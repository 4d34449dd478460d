// The protocol's corners, with a scripted agent. acp-real.test.ts has the real ones.
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { isAllowed } from "../../src/agents/acp/permissions.ts";
import { usageTokens } from "../../src/agents/acp/updates.ts";
import { eventually } from "../support/project.ts";
import { test } from "./support/fixture.ts";

const AGENT = fileURLToPath(new URL("../support/acp-agent.mjs", import.meta.url));
const scripted = (script, more) => ({ kind: "acp", run: [process.execPath, AGENT, JSON.stringify(script)], ...more });
const ANSWER = { say: '{"summary":"Done."}' };
const cost = (amount, currency = "USD") => ({
  update: { sessionUpdate: "usage_update", used: 1, size: 9, cost: { amount, currency } },
});
const tool = (kind, status, more) => ({
  update: { sessionUpdate: "tool_call", toolCallId: kind, title: `Do ${kind}`, kind, status, ...more },
});
const error = (code, message, data) => [{ error: { code, message, data } }];
const stop = (stopReason) => [ANSWER, { result: { stopReason } }];
const answers = (fixture) => fixture.log.join("\n").match(/(?<="optionId":")\w+/g);

test("a session chooses its model, states its cost, and is loaded again without its replay", async ({ fixture }) => {
  const options = [{ group: "all", name: "All", options: [{ value: "large-1", name: "Large" }] }];
  const script = {
    initialize: { agentCapabilities: { loadSession: true } },
    session: { configOptions: [{ id: "m", name: "Model", category: "model", type: "select", options }] },
  };
  const end = { result: { stopReason: "end_turn", usage: { inputTokens: 90, outputTokens: 10, totalTokens: 100 } } };
  const run = (usd, model, resume) => {
    const turns = [[{ say: "First." }, tool("edit", "completed"), cost(usd), cost(7, "credits"), ANSWER, end]];
    return fixture.run({ agent: scripted({ ...script, turns }, { model }), resume });
  };
  const { ending, usage, session } = await run(0.25, "Large");
  expect(ending).toEqual({ kind: "finished", answer: { summary: "Done." }, text: ANSWER.say });
  expect([usage, fixture.actions]).toEqual([{ tokens: 100, usd: 0.25 }, ["edit Do edit"]]);
  expect((await run(0.75, undefined, session)).usage).toEqual({ tokens: 100, usd: 0.5 });
  expect((await run(0.25, undefined, session)).usage, "an unchanged total is not charged again").toMatchObject({
    isEstimate: true,
  });
  expect(fixture.log.join("\n")).toMatch(/"configId":"m","value":"large-1".*session\/load/s);
  expect(fixture.log.join("\n")).not.toContain("THE-REPLAY");
  expect((await run(0, "small")).ending).toMatchObject({ kind: "unusable", reason: expect.stringMatching(/large-1/) });
});

test("Roles are separated by capability: a refused reader is told to go on, and one that writes unasked is ended", async ({
  fixture,
}) => {
  const asks = [{ ask: { toolCallId: "a", kind: "read" } }, tool("execute"), { ask: { toolCallId: "execute" } }];
  const agent = scripted({ turns: [asks, [ANSWER]] });
  expect((await fixture.run({ agent, access: "read" })).ending).toMatchObject({ answer: { summary: "Done." } });
  await fixture.run({ agent });
  expect(answers(fixture)).toEqual(["allow_once", "reject_once", "allow_once", "allow_once"]);

  const unasked = scripted({ turns: [[tool("edit", "completed"), { hang: true }]] });
  const { ending } = await fixture.run({ agent: unasked, access: "read" });
  expect(ending).toMatchObject({ kind: "unusable", reason: expect.stringMatching(/not read-only.*Do edit/) });
});

test("a writer is refused an edit outside its worktree, wherever the call names the file", async ({ fixture }) => {
  const diff = (path) => [{ type: "diff", path, newText: "" }];
  const turn = [
    { ask: { toolCallId: "a", kind: "edit", content: diff("/elsewhere/a.js") } },
    tool("edit", "pending", { locations: [{ path: "/elsewhere/b.js" }] }),
    { ask: { toolCallId: "edit", locations: [] } },
    { ask: { toolCallId: "c", kind: "edit", content: diff("c.js") } },
  ];
  await fixture.run({ agent: scripted({ turns: [[...turn, ANSWER]] }) });
  expect(answers(fixture)).toEqual(["reject_once", "reject_once", "allow_once"]);
});

test("each kind of tool is allowed to the roles that may use it", () => {
  const kinds = ["read", "search", "think", "edit", "delete", "move", "execute", "fetch", "switch_mode", undefined];
  const allowed = (access, file) => kinds.filter((kind) => isAllowed({ access, cwd: "/w" }, { kind, paths: [file] }));
  expect([allowed("read", "/w/a"), allowed("read", "../w2/a")]).toEqual([kinds.slice(0, 3), []]);
  expect([allowed("write", "a"), allowed("write", "/a")]).toEqual([kinds, [...kinds.slice(0, 3), ...kinds.slice(6)]]);
});

test("a token counts once, whether or not input includes the cache and output the thoughts", () => {
  const same = { cachedReadTokens: 60, thoughtTokens: 5, totalTokens: 120 };
  for (const usage of [
    { inputTokens: 100, outputTokens: 20 },
    { inputTokens: 100, outputTokens: 15 },
    { inputTokens: 40, outputTokens: 15 },
  ])
    expect(usageTokens({ ...same, ...usage })).toEqual({ input: 40, cacheRead: 60, cacheWrite: 0, output: 20 });
});

test.for([
  ["stopped", {}],
  ["over-budget", { budgetUsd: 0.1 }],
])("Every process ends: a run that is %s is cancelled first", async ([kind, limits], { fixture }) => {
  const agent = scripted({ turns: [[cost(0.2), tool("execute", "in_progress"), { hang: true }]] });
  const running = fixture.run({ agent, ...limits });
  if (kind === "stopped")
    await eventually("the tool", () => fixture.actions.length).then(() => fixture.stopper.abort());
  expect(await running).toMatchObject({ ending: { kind }, usage: { usd: 0.2 } });
  await eventually("the cancel", () => fixture.log.join().includes("session/cancel"));
});

test.for([
  [error(-32000, "Authentication required"), "unusable", /not logged in/],
  [error(429, "Try again"), "usage-limit", /Try again/],
  [error(-32603, "Internal error", { details: "429 Slow down" }), "usage-limit", /Slow down/],
  [error(-32603, "Internal error: You've hit your usage limit"), "usage-limit", /hit/],
  [error(-32603, "Internal error", { status: 503 }), "outage", /503/],
  [[ANSWER, ...error(-32603, "Internal error")], "outage", /stopped with an error/],
  [stop("max_turn_requests"), "failed", /limit of requests/],
  [stop("refusal"), "failed", /refused/],
  [stop("cancelled"), "outage", /cancelled/],
  [[], "unusable", /empty/],
  [[{ exit: 3 }], "unusable", /exited with 3/],
  [[ANSWER, { exit: 3 }], "failed", /exited with 3/],
])("Only the work's own failure is a strike: %j", async ([turn, kind, reason], { fixture }) => {
  const { ending } = await fixture.run({ agent: scripted({ turns: [turn] }) });
  expect(ending).toMatchObject({ kind, reason: expect.stringMatching(reason) });
});

test("another version of the protocol is refused", async ({ fixture }) => {
  const { ending } = await fixture.run({ agent: scripted({ initialize: { protocolVersion: 2 } }) });
  expect(ending).toMatchObject({ kind: "unusable", reason: expect.stringMatching(/version 2/) });
});
