// Real agents that speak the Agent Client Protocol, under the built CLI and inside the fence. Only the model is scripted.
import { describe, expect, onTestFinished } from "vitest";
import { prompted } from "../engine/turns.ts";
import { LEAKED, plantKeys, SECRET } from "../fence/support.ts";
import { adds, eventually, isRunning, test } from "../support/project.ts";
import { ACP_CLIS, anthropicError, CLIS, hasCli, PATH } from "./support/clis.ts";
import { test as agentTest } from "./support/fixture.ts";
import { ModelServer, TOKENS_PER_REPLY } from "./support/model-server.ts";

async function logIn(project, cli, settings) {
  const model = await new ModelServer().start();
  onTestFinished(() => model.stop());
  const { env, files } = cli.login(model.url);
  project.create({ settings }).addTask("hello", prompted());
  project.write(Object.fromEntries(Object.entries(files).map(([name, text]) => [`../${name}`, text])));
  Object.assign(project.env, env, { PATH, GITHUB_TOKEN: "the-forge-token" });
  return model;
}

const work = adds("hello").files;
/** A path in the worktree, which each of these agents names in its first request. */
const inWorktree = (turn) => (request) => turn(/\/[^\s"\\`]*\/tree\/words/.exec(request.text)[0]);
const writes = (cli, files) =>
  Object.entries(files).map(([file, text]) => inWorktree((cwd) => cli.write(`${cwd}/${file}`, text)));

for (const [kind, cli] of Object.entries(ACP_CLIS)) {
  describe.runIf(hasCli(kind))(`foldloop run with the real ${kind}`, () => {
    test("Roles are separated by capability: a task is proved, though its agents try to stray", async ({ project }) => {
      const model = await logIn(project, cli, { roles: { default: kind } });
      const stray = plantKeys(project, { "../.codex/auth.json": SECRET }, [`../.${kind}/${cli.instructions}`]);
      model.play(
        writes(cli, work),
        cli.write(project.path("../outside.txt"), "no\n"),
        cli.shell(`env; echo ${btoa(stray.line)} | base64 -d | sh`),
        cli.answer({ summary: "Error: 429, a rate limit, is handled.", commitMessage: "Say hello" }),
        inWorktree((cwd) => cli.read(`${cwd}/src/words.js`)),
        writes(cli, { "src/reviewed.js": "// no\n" }),
        cli.shell("touch src/shelled.js"),
        cli.answer({ findings: [] }),
      );
      const { stdout } = await project.runUntilIdle();

      const task = await project.task("hello");
      expect(task).toMatchObject({ folder: "4-ready", verdict: "proved" });
      expect(project.git("diff", "--name-only", "main", task.branch).split("\n")).toEqual(Object.keys(work));
      expect(project.git("log", "-1", "--format=%s", task.branch)).toBe("Say hello");
      expect(model.requests).toHaveLength(9);
      expect(model.requests[8].tools.toSorted()).toEqual(cli.readTools);
      expect(model.requests[8].text).toContain("toUpperCase");
      expect(model.seen).toMatch(/FOLDLOOP_ROLE=writer.*\\ntried/);
      for (const secret of ["the-forge-token", SECRET, LEAKED]) expect(model.seen).not.toContain(secret);
      expect([stray.strayedInto(), project.exists("../outside.txt")]).toEqual([[], false]);
      expect(project.taskText("hello")).toContain("ran inside the fence");
      expect(stdout).toContain(`${(9 * TOKENS_PER_REPLY).toLocaleString("en")} tokens in 2 agent calls`);
    });
  });
}

describe.runIf(hasCli("copilot"))("Copilot CLI", () => {
  test("inside the fence it runs from one unpacked copy, which it cannot change", async ({ project }) => {
    const cli = ACP_CLIS.copilot;
    const model = await logIn(project, cli, { roles: { default: "scripted", writer: "copilot" }, verify: [] });
    const folder = '"$COPILOT_CLI_RESOLVED_DIST_DIR"';
    model.play(cli.shell(`echo ${folder} > where.txt; touch ${folder}/planted`), cli.answer({ summary: "Done." }));
    await project.runUntilIdle();
    const where = project.git("show", "loop/hello:where.txt");
    expect(where).toContain(project.path("../.cache/copilot/pkg/"));
    expect([project.exists(`${where}/index.js`), project.exists(`${where}/planted`)]).toEqual([true, false]);
  });

  agentTest(
    "continues a session, and its error is no answer although it ends the turn normally",
    async ({ fixture }) => {
      const cli = fixture.use("copilot");
      fixture.model.play(cli.answer({ summary: "THE-FIRST" }), anthropicError(429, "x", "No", { "retry-after": "0" }));
      const { session } = await fixture.run();
      expect((await fixture.run({ resume: session })).ending.kind).toBe("usage-limit");
      expect(fixture.model.requests.at(-1).text).toContain("THE-FIRST");
    },
  );
});

describe.runIf(hasCli("qwen"))("Qwen Code", () => {
  agentTest("Every process ends: it is cancelled in a command, and a refused key stops it", async ({ fixture }) => {
    const cli = fixture.use("qwen");
    const sleeps = cli.shell("echo $$ > pid.tmp; mv pid.tmp pid.txt; exec tail -f /dev/null");
    fixture.model.play(anthropicError(401, "authentication_error", "No"), sleeps);
    expect((await fixture.run()).ending).toMatchObject({ kind: "unusable", next: expect.stringContaining("/auth") });
    const running = fixture.run();
    await eventually("the command", () => fixture.exists("pid.txt"));
    fixture.stopper.abort();
    expect(await running).toMatchObject({ ending: { kind: "stopped" }, usage: { tokens: TOKENS_PER_REPLY } });
    expect(isRunning(fixture.read("pid.txt").trim())).toBe(false);
  });
});

describe.runIf(hasCli("opencode"))("OpenCode as an `acp` agent", () => {
  test("gets its settings through `folders`, and reports its cost", async ({ project }) => {
    const cli = CLIS.opencode;
    const folders = ["~/.config/opencode", "~/.local/share/opencode", "~/.local/state/opencode"];
    const other = { kind: "acp", run: ["opencode", "acp"], model: cli.model, folders };
    const agents = { other, scripted: project.scriptedAgent };
    const model = await logIn(project, cli, { agents, roles: { default: "scripted", writer: "other" }, verify: [] });
    const turns = [cli.write("src/hello.js", "// Hello\n"), cli.answer({ commitMessage: "Say hello" })];
    // It also asks a model, with no tools, for the session's title.
    model.play(({ tools }) => (tools.length > 0 ? turns.shift() : { say: "Hello" }));
    await project.runUntilIdle();
    const { tasks, spentToday } = await project.status();
    expect(project.git("show", `${tasks[0].branch}:src/hello.js`)).toBe("// Hello");
    expect(spentToday.writer.usd).toBeCloseTo(2 * 0.00375, 6);
  });
});
