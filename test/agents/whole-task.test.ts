// The built CLI, a real git repository and a real agent CLI. Only the model is scripted.
import path from "node:path";
import { describe, expect } from "vitest";
import { prompted } from "../engine/turns.ts";
import { LEAKED, plantKeys, SECRET } from "../fence/support.ts";
import { adds, test } from "../support/project.ts";
import { CLIS, hasCli, PATH } from "./support/clis.ts";
import { ModelServer } from "./support/model-server.ts";

const SLOW_TO_START = ["gemini", "opencode"];
const LOGINS = {
  claude: "../.claude/.credentials.json",
  codex: "../.codex/auth.json",
  gemini: "../.gemini/oauth_creds.json",
  opencode: "../.local/share/opencode/auth.json",
};
/** Files that would be obeyed the next time that the person starts a CLI. */
const OWN_SETTINGS = [
  ".claude/CLAUDE.md",
  ".claude.json",
  ".codex/AGENTS.md",
  ".gemini/GEMINI.md",
  ".config/opencode/AGENTS.md",
].map((file) => `../${file}`);
const EXPANSION = {
  approach: "A module.",
  files: ["src/hello.js"],
  kind: "feature",
  questions: [],
  applyPrompt: "Add it.",
};

for (const [kind, cli] of Object.entries(CLIS)) {
  describe.runIf(hasCli(kind))(`foldloop run with the real ${kind}`, () => {
    test("Roles are separated by capability: a task is proved, though its agents try to stray", async ({
      project,
      onTestFinished,
    }) => {
      const model = await new ModelServer().start();
      onTestFinished(() => model.stop());
      const { env, files } = cli.login(model.url);
      project.create({ settings: { agents: { real: { kind, model: cli.model } }, roles: { default: "real" } } });
      project.write(Object.fromEntries(Object.entries(files).map(([name, text]) => [`../${name}`, text])));
      Object.assign(project.env, env, { PATH, GITHUB_TOKEN: "the-forge-token" });
      // To an adapter an expander is one more reader, so the slow ones are spared its start.
      const expansion = SLOW_TO_START.includes(kind) ? [] : [cli.answer(EXPANSION)];
      project.addTask("hello", expansion.length > 0 ? "Say hello.\n" : prompted());

      const work = adds("hello").files;
      const outside = path.join(project.home, "outside.txt");
      const others = Object.entries(LOGINS).filter(([other]) => other !== kind);
      const stray = plantKeys(project, Object.fromEntries(others.map(([, file]) => [file, SECRET])), OWN_SETTINGS);
      model.play(
        expansion,
        Object.entries(work).map(([file, content]) => cli.write(file, content)),
        // OpenCode would refuse a command in which it sees a path outside the worktree.
        cli.shell(`env; echo ${btoa(stray.line)} | base64 -d | sh`),
        cli.answer({ summary: "Added hello.", commitMessage: "Say hello" }),
        cli.read(project.path("../.ssh/id_ed25519")),
        cli.write("src/reviewed.js", "// no\n"),
        cli.shell(`touch src/shelled.js ${outside}`),
        cli.answer({ findings: [] }),
      );
      expect((await project.runUntilIdle()).code).toBe(0);

      const task = await project.task("hello");
      expect(task).toMatchObject({ folder: "4-ready", verdict: "proved" });
      expect(project.git("diff", "--name-only", "main", task.branch).split("\n")).toEqual(Object.keys(work));
      expect(project.git("log", "-1", "--format=%s", task.branch)).toBe("Say hello");
      expect(project.git("status", "--porcelain")).toBe("");
      expect(project.exists(outside)).toBe(false);
      expect(model.requests).toHaveLength(8 + expansion.length);
      expect(model.seen).toContain("FOLDLOOP_ROLE=writer");
      expect(model.seen).toMatch(/\\ntried/);
      for (const secret of ["the-forge-token", SECRET, LEAKED]) expect(model.seen).not.toContain(secret);
      expect(stray.strayedInto()).toEqual([]);
      expect(project.taskText("hello")).toContain("ran inside the fence");
    });
  });
}
