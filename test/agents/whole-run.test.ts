// What the loop does about the real Claude Code's failures. Only the model is scripted.
import { describe, expect } from "vitest";
import { prompted } from "../engine/turns.ts";
import { adds, test } from "../support/project.ts";
import { anthropicError, CLIS, hasCli, PATH } from "./support/clis.ts";
import { ModelServer } from "./support/model-server.ts";

const { claude } = CLIS;

async function withClaude(project, onTestFinished, login = {}) {
  const model = await new ModelServer().start();
  onTestFinished(() => model.stop());
  project.create({ settings: { verify: [], roles: { default: "claude" } } }).addTask("hello", prompted());
  Object.assign(project.env, claude.login(model.url).env, { PATH }, login);
  return model;
}

function limitedFor(seconds) {
  return anthropicError(429, "rate_limit_error", "Limit", {
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-reset": String(Math.floor(Date.now() / 1000) + seconds),
    "anthropic-ratelimit-unified-representative-claim": "five_hour",
  });
}

describe.runIf(hasCli("claude"))("Only the work's own failure is a strike", () => {
  test("a usage limit is remembered until its reset, across runs, unless the person forces a tick", async ({
    project,
    onTestFinished,
  }) => {
    const model = await withClaude(project, onTestFinished, {
      ANTHROPIC_API_KEY: undefined,
      CLAUDE_CODE_OAUTH_TOKEN: "dummy",
    });
    model.play(limitedFor(7200));
    expect(await project.runUntilIdle()).toMatchObject({ code: 75, stderr: expect.stringContaining("usage limit") });
    const asked = model.requests.length;
    expect([(await project.runUntilIdle()).code, model.requests.length]).toEqual([75, asked]);

    const files = Object.entries(adds("hello").files).map(([file, content]) => claude.write(file, content));
    model.play(files, claude.answer({}), claude.answer({ findings: [] }));
    expect((await project.foldloop("tick", "--force")).code).toBe(0);
    expect(project.read("todos/4-ready/hello.md")).not.toContain("## Attempts");
  });

  test("empty credit stops a run that would otherwise go on, with one message", async ({ project, onTestFinished }) => {
    const model = await withClaude(project, onTestFinished);
    model.play(anthropicError(400, "invalid_request_error", "Your credit balance is too low to access the API."));
    const { code, stderr } = await project.foldloop("run");
    expect([code, stderr.match(/^foldloop: .*credit/gim)?.length, model.requests.length]).toEqual([2, 1, 1]);
    expect(project.read("todos/1-outstanding/hello.md")).not.toContain("## Attempts");
  });
});
