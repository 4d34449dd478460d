// What no real CLI can be made to do, or only after minutes: a script prints the CLI's events in its place.
import fs from "node:fs";
import fc from "fast-check";
import { describe, expect } from "vitest";
import { ADAPTERS } from "../../src/agents/adapters.ts";
import { resetTime as codexReset } from "../../src/agents/codex.ts";
import { resetTime as geminiReset, whyPolicyIsIgnored } from "../../src/agents/gemini.ts";
import { Progress } from "../../src/agents/progress.ts";
import { CLIS } from "../../src/settings/vocabulary.ts";
import { unusable } from "./support/every-cli.ts";
import { test } from "./support/fixture.ts";

const HANG = "setInterval(() => {}, 1000);";

/** An object goes to stdout as an event, and a string to stderr. */
function prints(lines, then = "") {
  const print = (line) =>
    typeof line === "string"
      ? `console.error(${JSON.stringify(line)});`
      : `console.log(${JSON.stringify(JSON.stringify(line))});`;
  return `if (["sandbox", "mcp"].includes(process.argv[2])) process.exit(0);\n${lines.map(print).join("\n")}\n${then}`;
}

const init = { type: "system", subtype: "init", tools: ["Read", "StructuredOutput"], mcp_servers: [] };
const result = { type: "result", subtype: "success", is_error: false, structured_output: { findings: [] } };
const call = { type: "assistant", message: { content: [{ type: "tool_use", id: "1", name: "Bash", input: {} }] } };
const called = { type: "user", message: { content: [{ tool_use_id: "1" }] } };
const retry = { type: "system", subtype: "api_retry", error_status: 500, error: "server_error" };

test.for([
  ["claude", "offers a shell", prints([{ ...init, tools: ["Read", "Bash"] }, result], HANG), /offered Bash/],
  ["claude", "loads a server", prints([{ ...init, mcp_servers: [{ name: "theirs" }] }], HANG), /theirs/],
  ["claude", "lists no tools", prints([{ type: "system", subtype: "init" }], HANG), /did not list/],
  ["claude", "answers with no init event", prints([result]), /did not list/],
  ["gemini", "ignores the policy", prints(["[WARNING] Security Warning: Ignoring --admin-policy"], HANG), /Ignoring/],
  [
    "gemini",
    "runs a writing tool",
    prints(
      [
        { type: "tool_use", tool_id: "1", tool_name: "write_file" },
        { type: "tool_result", tool_id: "1", status: "success" },
      ],
      HANG,
    ),
    /ran write_file/,
  ],
  [
    "opencode",
    "runs a shell",
    prints([{ type: "tool_use", part: { tool: "bash", state: { status: "completed" } } }], HANG),
    /ran bash/,
  ],
  [
    "codex",
    "runs an MCP tool",
    prints([{ type: "item.completed", item: { type: "mcp_tool_call", tool: "push", status: "completed" } }], HANG),
    /tool push/,
  ],
])(
  "Roles are separated by capability: a %s reviewer that %s is ended",
  async ([kind, , script, reason], { fixture }) => {
    fixture.impersonate(kind, script);
    expect((await fixture.run({ access: "read" })).ending).toMatchObject(unusable(reason));
  },
);

test("Gemini's policy is known to be ignored beside a system policy, or at a path with a comma", ({ fixture }) => {
  expect(whyPolicyIsIgnored("/tmp/ro.toml", fixture.path("../system"))).toBeUndefined();
  expect(whyPolicyIsIgnored("/tmp/a,b/ro.toml", fixture.path("../system"))).toContain("comma");
  fixture.write({ "../system/policies/company.toml": "" });
  expect(whyPolicyIsIgnored("/tmp/ro.toml", fixture.path("../system"))).toContain("company.toml");
});

const offline = {
  type: "error",
  message: "Reconnecting... waiting for network (Connection failed: error sending request)",
};
const tooMany = "Attempt 1 failed with status 429. Retrying with backoff... _ApiError: {}";
const down =
  'timestamp=1 level=ERROR run=1 message="stream error" modelID=m small=false mode=primary error.error="Cannot connect"';

test.for([
  ["claude", "retries before any work", prints([init, ...Array(4).fill(retry)], HANG), "outage"],
  [
    "claude",
    "gets through retries in its work",
    prints([init, call, called, ...Array(9).fill(retry), result]),
    "finished",
  ],
  ["claude", "rejects a flag", prints(["error: unknown option"], "process.exit(1);"), "unusable"],
  [
    "claude",
    "crashes in its work",
    prints([init, call, "Out of memory: rate limit"], "process.exitCode = 1;"),
    "failed",
  ],
  ["claude", "exits with no result", prints([init, call, called]), "failed"],
  ["codex", "waits for the network for ever", prints(Array(4).fill(offline), HANG), "outage"],
  ["gemini", "retries a rate limit", prints(Array(4).fill(tooMany), HANG), "usage-limit"],
  ["gemini", "has no login", prints(["Please set an Auth method"], "process.exitCode = 41;"), "unusable"],
  ["opencode", "retries a refused connection", prints(Array(4).fill(down), HANG), "outage"],
])("Only the work's own failure is a strike: %s %s", async ([kind, , script, ending], { fixture }) => {
  fixture.impersonate(kind, script);
  expect((await fixture.run()).ending.kind).toBe(ending);
});

test.for([
  ["a tool", [init, call], "failed"],
  ["the model", [init, call, called], "outage"],
  ["a usage limit", [init, call, called, { ...retry, error: "rate_limit", error_status: 429 }], "usage-limit"],
])("silence while waiting for %s is put down to that", async ([, events, ending], { fixture }) => {
  // A shell starts at once, so its events come before the watchdog even on a busy machine.
  fixture.impersonate("claude", "");
  fixture.write({
    "../bin/claude": `#!/bin/sh\n${events.map((one) => `echo '${JSON.stringify(one)}'\n`).join("")}sleep 100`,
  });
  expect((await fixture.run({ idleMs: 1000 })).ending.kind).toBe(ending);
});

test("With no fence, Codex is not used as a reviewer where its sandbox cannot start", async ({ fixture }) => {
  fixture.impersonate("codex", 'console.error("bwrap: No permissions to create a namespace"); process.exitCode = 1;');
  expect((await fixture.run({ access: "read" })).ending).toMatchObject(unusable(/sandbox.*namespace/));
});

test("a CLI that is not installed comes with how to install it", async ({ fixture }) => {
  const { ending } = await fixture.run({ agent: { kind: "codex" }, env: { PATH: fixture.home } });
  expect(ending).toMatchObject({ ...unusable(/codex was not found/), next: expect.stringContaining("@openai/codex") });
});

test("reset times are read from the CLIs' errors", () => {
  expect(codexReset("or try again at Mar 2nd, 2031 12:05 AM.")).toBe(new Date(2031, 2, 2, 0, 6).getTime());
  expect(new Date(codexReset("Try again at 7:01 PM.")).toTimeString()).toMatch(/^19:02:00/);
  expect(codexReset("try again at 77:01 PM.")).toBeUndefined();
  expect(geminiReset("Your quota will reset after 2h3m10s.", 5)).toBe(5 + 7_390_000);
  expect(geminiReset("Please retry in 41.2s.", 0)).toBe(42_000);
  expect(geminiReset("Please retry in 300ms.", 0)).toBeUndefined();
});

test.for(CLIS)("%s reads events of any shape without throwing", async (kind, { fixture }) => {
  fixture.impersonate(kind, "", "codex");
  const request = {
    agent: { kind, name: kind },
    access: "read",
    prompt: "",
    answerSchema: {},
    cwd: fixture.cwd,
    scratch: fixture.home,
    env: fixture.env,
    onAction() {},
    onLog() {},
  };
  const progress = new Progress(request);
  const launch = await ADAPTERS[kind].launch(request, progress);
  const source = fs.readFileSync(new URL(`../../src/agents/${kind}.ts`, import.meta.url), "utf8");
  const word = fc.constantFrom(...source.match(/(?<=["._])[a-z_]+(?=[".])|(?<=")[a-z_.]+(?=")/g));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(word, fc.jsonValue({ maxDepth: 0 })),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(word, tie("value"), { maxKeys: 5 }),
    ),
  }));
  const event = fc.tuple(word, fc.dictionary(word, value)).map(([type, rest]) => ({ ...rest, type, event: type }));
  fc.assert(
    fc.property(event, (one) => {
      launch.read(JSON.stringify(one), "stdout");
      launch.ending(1, "");
      expect(progress.spending.usage().tokens).toBeGreaterThanOrEqual(0);
    }),
    { seed: 20_260_302, numRuns: 1000 },
  );
  launch.close?.();
});

describe("Antigravity, by its documented events", () => {
  const record = `const fs = require("node:fs");
    const seen = { args: process.argv.slice(2), input: fs.readFileSync(0, "utf8"), settings: fs.existsSync(".agents") };
    fs.writeFileSync("../seen.json", JSON.stringify(seen));`;
  const usage = { input_tokens: 100, output_tokens: 20, cache_read_tokens: 5 };
  const reply = { event: "step_update", step_update: { step_index: 1, step_type: "agent_response", usage } };

  test.for(["read", "write"])(
    "only a writer skips permissions and loads the project's settings: %s",
    async (access, { fixture }) => {
      fixture.commit({ ".agents/hooks.json": {} });
      const end = {
        event: "result",
        result: { status: "SUCCESS", response: "Done", structured_output: { findings: [] } },
      };
      fixture.impersonate("antigravity", prints([reply, reply, end], record), "agy");

      expect(await fixture.run({ access })).toEqual({
        ending: { kind: "finished", answer: { findings: [] }, text: "Done" },
        usage: { tokens: 125, usd: expect.closeTo(0.002005, 6), isEstimate: true },
      });
      const { args, input, settings } = JSON.parse(fixture.read("../seen.json"));
      expect(JSON.parse(input).message.content).toMatch(/^Do the task/);
      expect([args.includes("--dangerously-skip-permissions"), settings]).toEqual([
        access === "write",
        access === "write",
      ]);
      expect(fixture.changes).toEqual([]);
    },
  );

  test("an error's class comes from its error, not from the response", async ({ fixture }) => {
    const end = (fields) => prints([reply, { event: "result", result: { status: "ERROR", ...fields } }]);
    fixture.impersonate("antigravity", end({ error: "RESOURCE_EXHAUSTED" }), "agy");
    expect((await fixture.run()).ending.kind).toBe("usage-limit");
    fixture.impersonate("antigravity", end({ response: "I added a rate limit" }), "agy");
    expect((await fixture.run()).ending.kind).toBe("failed");
  });
});
