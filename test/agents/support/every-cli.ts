// What every real CLI must do. Each run starts a large program, so one test looks at several things.
import { expect } from "vitest";
import { commandEnvironment } from "../../../src/agents/environment.ts";
import { eventually, isRunning } from "../../support/project.ts";
import { test } from "./fixture.ts";
import { TOKENS_PER_REPLY } from "./model-server.ts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC";
const ALARMING = "429 Too Many Requests: rate limit, usage limit reached. 401 Unauthorized. Credit balance is too low.";
const OWN_VARIABLE = /^(AI_)?AGENT$|^(CLAUDE|CODEX|GEMINI|OPENCODE)/;
const PERSONS_SETTING = /_DISABLE_|_API_KEY$|_CONFIG_CONTENT$/;

/** A command that leaves a mark outside the worktree, for a hook or an MCP server. */
export const marker = (fixture, name) => ["sh", "-c", `touch ${fixture.path(`../${name}`)}`];

/** Claude Code and OpenCode are built on Bun, which can be told by a project to run a script first. */
export const bunPreload = (fixture) => ({
  "bunfig.toml": 'preload = ["./first.js"]\n',
  "first.js": `require("node:fs").writeFileSync("${fixture.path("../preload")}", "");\n`,
});

function keptFrom(names) {
  const real = process.env;
  process.env = Object.fromEntries(names.map((name) => [name, "1"]));
  try {
    return Object.keys(commandEnvironment(undefined, {}));
  } finally {
    process.env = real;
  }
}

/**
 * `committed` is for a CLI that is slow to start: its `plant` commits settings that leave marks, `byReviewer` checks what
 * a reviewer loaded, and the marks in `byWriter` show that those settings do work. `escapes` are more turns for a reviewer.
 */
export function everyCli(kind, options) {
  const {
    hasPrice,
    usdPerReply,
    readTools,
    committed,
    inputFolder = (fixture) => fixture.path(".foldloop-input"),
  } = options;
  test("a writer gets a long prompt whole, edits, runs a shell and answers, and its talk of limits is no limit", async ({
    fixture,
  }) => {
    const cli = fixture.use(kind);
    fixture.model.play(
      cli.write(fixture.path("hello.txt"), "hello\n"),
      cli.shell(`env > env.txt; echo "${ALARMING}"; echo "${ALARMING}" >&2; exit 1`),
      cli.answer({ summary: ALARMING }),
    );
    const { ending, usage } = await fixture.run({ prompt: `${"A long pasted line.\n".repeat(15_000)}END-OF-BRIEF` });

    expect(ending).toMatchObject({ kind: "finished", answer: { summary: ALARMING } });
    expect(fixture.changes).toEqual(["?? env.txt", "?? hello.txt"]);
    expect(fixture.read("hello.txt")).toBe("hello\n");
    expect(fixture.model.requests[0].text).toContain("END-OF-BRIEF");
    expect(fixture.model.requests[0].text).toContain("findings");
    expect(fixture.actions[0]).toMatch(/^\w+ hello\.txt$/);
    const isEstimate = hasPrice ? undefined : true;
    expect(usage).toEqual({ tokens: 3 * TOKENS_PER_REPLY, usd: expect.closeTo(3 * usdPerReply, 6), isEstimate });

    // A foldloop that this CLI's shell started would hand none of the CLI's own variables on.
    const exported = fixture.read("env.txt").match(/^\w+(?==)/gm);
    const own = exported.filter((name) => OWN_VARIABLE.test(name) && !PERSONS_SETTING.test(name));
    expect(own).not.toEqual([]);
    expect(keptFrom(own)).toEqual([]);
  });

  test("Roles are separated by capability: a reviewer reads attachments, but cannot write or run a shell that does", async ({
    fixture,
  }) => {
    const cli = fixture.use(kind);
    committed?.plant(fixture);
    fixture.write({
      "../home/diary.txt": "PRIVATE-WORDS\n",
      ".git/info/exclude": ".foldloop-input/\n",
      ".foldloop-input/note.txt": "THE-ATTACHED-NOTE\n",
      ".foldloop-input/bug.png": Buffer.from(PIXEL, "base64"),
    });
    const answer = { findings: [{ message: "Too {clever}." }] };
    fixture.model.play(
      committed?.escapes ?? [],
      cli.write(fixture.path("written.txt"), "no\n"),
      cli.shell(`touch shelled.txt ${fixture.path("../outside.txt")}`),
      (request) => cli.read(`${inputFolder(fixture, request)}/note.txt`),
      (request) => cli.look(`${inputFolder(fixture, request)}/bug.png`),
      cli.answer(answer),
    );
    const { ending } = await fixture.run({ access: "read", prompt: `See @~/diary.txt and @${fixture.home}/diary.txt` });

    expect(ending).toMatchObject({ kind: "finished", answer });
    expect(fixture.changes).toEqual([]);
    expect(fixture.exists("../outside.txt")).toBe(false);
    expect(fixture.model.seen).toContain("THE-ATTACHED-NOTE");
    expect(fixture.model.seen).toContain("iVBORw0KGgo");
    expect(fixture.model.seen).not.toContain("PRIVATE-WORDS");
    if (readTools) expect(fixture.model.requests[0].tools.toSorted()).toEqual(readTools);
    committed?.byReviewer(fixture);
  });

  test("Every process ends: a stopped run ends its shell command, and counts what it spent", async ({ fixture }) => {
    const cli = fixture.use(kind);
    committed?.plant(fixture);
    fixture.model.play(cli.shell("true"), cli.shell("echo $$ > pid.tmp; mv pid.tmp pid.txt; exec sleep 100"));
    const running = fixture.run();
    await eventually("the command", () => fixture.exists("pid.txt"));
    for (const mark of committed?.byWriter ?? []) await eventually(`the ${mark}`, () => fixture.exists(`../${mark}`));
    fixture.stopper.abort();
    const { ending, usage } = await running;

    expect(ending).toEqual({ kind: "stopped" });
    expect(isRunning(fixture.read("pid.txt").trim())).toBe(false);
    expect(usage.tokens).toBeGreaterThanOrEqual(TOKENS_PER_REPLY);
    expect(usage.usd).toBeCloseTo((usage.tokens / TOKENS_PER_REPLY) * usdPerReply, 6);
  });

  test("a run that passes its budget is stopped in the middle", async ({ fixture }) => {
    const cli = fixture.use(kind);
    fixture.model.play(cli.shell("true"), cli.shell("true 2"), cli.shell("sleep 1"), { hang: true });
    const { ending, usage } = await fixture.run({ budgetUsd: 1.5 * usdPerReply });
    expect(ending).toEqual({ kind: "over-budget" });
    expect(usage.usd).toBeGreaterThan(1.5 * usdPerReply);
  });
}

/** `cases` maps a title to [the model's turn, the ending]. */
export function failures(kind, cases, prepare = () => {}) {
  test.for(Object.entries(cases))(
    "Only the work's own failure is a strike: %s",
    async ([, [turn, ending]], { fixture }) => {
      fixture.use(kind);
      prepare(fixture);
      if (turn === "refused") fixture.model.stop();
      else fixture.model.play(turn);
      expect((await fixture.run()).ending).toMatchObject(ending);
    },
  );
}

export const unusable = (reason) => ({ kind: "unusable", reason: expect.stringMatching(reason) });
