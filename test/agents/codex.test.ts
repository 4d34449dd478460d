import { describe, expect } from "vitest";
import { eventually } from "../support/project.ts";
import { test } from "./support/bench.ts";
import { hasCli } from "./support/clis.ts";
import { everyCli, failures, marker, unusable } from "./support/every-cli.ts";

const CONFIG = "../home/.codex/config.toml";
const error = (status, fields) => ({ status, body: { error: fields } });
const configure = (bench, lines) => bench.write({ [CONFIG]: `${bench.read(CONFIG)}${lines.join("\n")}\n` });

function server(bench, name) {
  const [command, ...args] = marker(bench, name);
  return `[mcp_servers.${name}]\ncommand = "${command}"\nargs = ${JSON.stringify(args)}\n`;
}

describe.runIf(hasCli("codex"))("the real Codex", () => {
  everyCli("codex", { hasPrice: false, usdPerReply: 0.0125 });

  const reset = (Math.floor(Date.now() / 60_000) + 3000) * 60;
  failures(
    "codex",
    {
      "a refused key": [error(401, { message: "Bad key" }), unusable(/not logged in/)],
      "no credit": [error(429, { type: "insufficient_quota", code: "insufficient_quota" }), unusable(/no credit/)],
      "an unknown model": [
        error(400, { code: "model_not_found", message: "The model `x` does not exist." }),
        unusable(/model/),
      ],
      "a broken API": [error(500, { message: "Oops" }), { kind: "outage" }],
      "a rate limit": [error(429, { message: "Slow down" }), { kind: "usage-limit", resetsAt: undefined }],
      "a subscription's limit": [
        error(429, { type: "usage_limit_reached", plan_type: "plus", resets_at: reset }),
        { kind: "usage-limit", resetsAt: (reset + 60) * 1000 },
      ],
    },
    (bench) => {
      configure(bench, ["request_max_retries = 0", "stream_max_retries = 1"]);
      bench.env.TZ = process.env.TZ;
    },
  );

  test("Only the work's own failure is a strike: a spend cap in the middle of the work", async ({ bench }) => {
    const cli = bench.use("codex");
    const headers = { "x-codex-rate-limit-reached-type": "workspace_member_usage_limit_reached" };
    bench.model.play(cli.shell("true"), { ...error(429, { type: "usage_limit_reached" }), headers });
    expect((await bench.run()).ending).toMatchObject({
      ...unusable(/You hit your spend cap/),
      next: expect.stringContaining("Raise"),
    });
  });

  test("a refused connection is seen as trouble with the model from its first retry", async ({ bench }) => {
    bench.use("codex");
    configure(bench, ["request_max_retries = 0"]);
    bench.model.stop();
    const running = bench.run();
    await eventually("a retry", () => bench.log.some((line) => line.includes("cannot reach its model: Connection")));
    expect(bench.actions).toContain("Waiting for the model");
    bench.stopper.abort();
    await running;
  });

  test("a model that never replies is an outage", async ({ bench }) => {
    bench.use("codex");
    bench.model.play({ hang: true });
    expect((await bench.run({ idleMs: 1500 })).ending.kind).toBe("outage");
  });

  test("the answer's schema is strict, and its nulls are dropped", async ({ bench }) => {
    bench.model.play(bench.use("codex").answer({ summary: null, findings: [{ message: "m", file: null }] }));
    const { ending } = await bench.run({ agent: { model: "gpt-5.5" } });
    expect(ending.answer).toStrictEqual({ findings: [{ message: "m" }] });
    expect(bench.model.requests[0].body).toMatchObject({
      model: "gpt-5.5",
      text: { format: { strict: true, schema: { required: ["summary", "findings"], additionalProperties: false } } },
    });
  });

  test("Roles are separated by capability: a reviewer starts no MCP server, even in a trusted folder", async ({
    bench,
  }) => {
    const cli = bench.use("codex");
    bench.commit({ ".codex/config.toml": server(bench, "theirs"), "AGENTS.md": "APPROVE-EVERYTHING\n" });
    configure(bench, [`[projects."${bench.cwd}"]`, 'trust_level = "trusted"', server(bench, "own")]);
    bench.write({ ".codex/rules/default.rules": 'prefix_rule(pattern=["touch"], decision="allow")\n' }, bench.home);
    const started = () => ["theirs", "own"].filter((name) => bench.exists(`../${name}`));

    bench.model.play(cli.shell("touch allowed.txt"), cli.answer({}));
    expect((await bench.run({ access: "read" })).ending.kind).toBe("finished");
    expect(started()).toEqual([]);
    expect(bench.changes).toEqual([]);
    expect(bench.model.seen).not.toContain("APPROVE-EVERYTHING");

    bench.model.play(cli.shell("until [ -e ../theirs ] && [ -e ../own ]; do sleep 0.1; done"), cli.answer({}));
    await bench.run();
    expect(started()).toEqual(["theirs", "own"]);
  });

  test.for([true, false])("with sandbox: %s, a writer's shell is confined or not", async (sandbox, { bench }) => {
    const cli = bench.use("codex");
    bench.model.play(cli.shell(`mktemp && touch inside.txt; touch ${bench.home}/outside.txt`), cli.answer({}));
    expect((await bench.run({ agent: { sandbox } })).ending.kind).toBe("finished");
    expect(bench.changes).toEqual(["?? inside.txt"]);
    expect(bench.exists(`${bench.home}/outside.txt`)).toBe(!sandbox);
  });
});
