import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { expect, inject } from "vitest";
import { adds, SAMPLE, test } from "../support/project.ts";
import { loadSettings } from "../support/settings.ts";

/** The sample with no settings, on a PATH that holds git and the named stand-ins alone. */
function fresh(project, files = {}, programs = []) {
  project.create({ files: { ...SAMPLE, ".gitignore": "node_modules\n", ...files } });
  project.write({ "foldloop.yaml": null, "../bin/.keep": "" });
  fs.symlinkSync(execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim(), project.path("../bin/git"));
  for (const name of programs) fs.writeFileSync(project.path(`../bin/${name}`), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  project.env.PATH = project.path("../bin");
}

test("init sets a project up with no agent installed, and says so", async ({ project }) => {
  fresh(project);
  const { code, stdout } = await project.foldloop("init");
  expect(code).toBe(0);
  expect(stdout).toContain("No agent is installed");
  expect(stdout).toContain("Not on PATH: npm");
  expect(stdout).toMatch(/Next:\n {2}foldloop doctor\n {2}foldloop add ".+"\n {2}foldloop run\n$/);
  expect(loadSettings(project.root)).toMatchObject({
    verify: [{ name: "test", run: "npm test", tests: true }],
    limits: { dailySpend: 20, taskSpend: 5 },
  });
  expect(project.read("foldloop.yaml")).not.toMatch(/yaml-language-server|Tokens/);
  expect(fs.readdirSync(project.path("todos"))).toHaveLength(9);
  expect(project.read(".gitignore")).toBe("node_modules\n/todos/\n/foldloop.local.yaml\n");
});

test("the first installed agent is chosen, and gets the caps in dollars", async ({ project }) => {
  fresh(project, { "node_modules/foldloop/schema/foldloop.schema.json": "{}" }, ["codex", "gemini"]);
  expect((await project.foldloop("init")).stdout).toContain("codex (also installed: gemini)");
  const { roles, limits } = loadSettings(project.root);
  expect(roles.default).toBe("codex");
  expect([limits.dailySpend, limits.taskSpend, limits.dailyTokens]).toEqual([20, 5, undefined]);
  const [, schema] = /^# yaml-language-server: \$schema=(.+)/.exec(project.read("foldloop.yaml"));
  expect(project.exists(schema)).toBe(true);
});

test(".gitignore keeps its bytes and line endings, and a second run changes nothing", async ({ project }) => {
  const before = Buffer.from("# caf\xe9\r\ntodos\r\ndist", "latin1");
  fresh(project, { ".gitignore": before });
  await project.foldloop("init");
  project.write({ "foldloop.yaml": "# mine\n" });
  const { code, stdout } = await project.foldloop("init");
  expect([code, project.read("foldloop.yaml")]).toEqual([0, "# mine\n"]);
  expect(stdout).toContain("already there");
  expect(fs.readFileSync(project.path(".gitignore"))).toEqual(
    Buffer.concat([before, Buffer.from("\r\n/foldloop.local.yaml\r\n")]),
  );
});

test("it works from a subfolder, on a package.json with a BOM, and warns of what git does not ignore", ({
  project,
}) => {
  const manifest = `\uFEFF${JSON.stringify({ scripts: { test: "jest" }, devDependencies: { jest: "29" } })}`;
  fresh(project, { ".gitignore": "", "package.json": manifest });
  project.write({ "package-lock.json": "{}" });
  const options = { cwd: project.path("src"), env: project.env, encoding: "utf8" };
  const { stdout } = spawnSync(process.execPath, [inject("binary"), "init"], options);
  expect(stdout).toContain("wrote ../foldloop.yaml");
  expect(stdout).toContain("git does not ignore node_modules/");
  expect(loadSettings(project.root)).toMatchObject({
    setup: "npm install --no-package-lock",
    verify: [{ run: "npm test" }],
  });
});

test("with no commits and a broken package.json, it says what is needed", async ({ project }) => {
  project.write({ "package.json": '{ "scripts": ' });
  project.git("init", "-q");
  const { code, stdout } = await project.foldloop("init");
  expect(code).toBe(0);
  for (const words of ["package.json cannot be read", "no commits yet", "No test command"])
    expect(stdout).toContain(words);
  expect(loadSettings(project.root).verify).toEqual([]);
});

test("it leaves the project's own todos folder alone, and names a base that is not obvious", async ({ project }) => {
  fresh(project, { "todos/models.py": "" });
  project.git("branch", "-m", "stable");
  project.git("branch", "other");
  await project.foldloop("init");
  expect(loadSettings(project.root)).toMatchObject({ tasks: "foldloop-todos", base: "stable" });
  expect(fs.readdirSync(project.path("todos"))).toEqual(["models.py"]);
  expect(project.lines(".gitignore")).toEqual(["node_modules", "/foldloop-todos/", "/foldloop.local.yaml"]);
});

test("a board that is committed or lives elsewhere is not ignored", async ({ project }) => {
  fresh(project, { "todos/1-outstanding/a.md": "A task.\n" });
  await project.foldloop("init");
  project.write({ "foldloop.local.yaml": "tasks: ~/vault\n" });
  await project.foldloop("init");
  expect(project.exists("../vault/4-ready")).toBe(true);
  expect(project.lines(".gitignore")).toEqual(["node_modules", "/foldloop.local.yaml"]);
});

test("outside a repository it writes nothing", async ({ project }) => {
  project.write({ "a.txt": "" });
  const { code, stderr } = await project.foldloop("init");
  expect([code, fs.readdirSync(project.root)]).toEqual([2, ["a.txt"]]);
  expect(stderr).toContain("git init");
});

test("it says which base it chose, and warns of another long-lived branch and of a missing identity", async ({
  project,
}) => {
  fresh(project);
  const quiet = (await project.foldloop("init")).stdout;
  expect(quiet).toMatch(/✓ base +main at \w+, the default branch/);
  expect(quiet).not.toMatch(/! (base|git)/);

  project.git("switch", "-qc", "develop");
  project.commit("More");
  project.write({ "../.gitconfig": "" });
  for (const command of [["init"], ["doctor", "--quick"]]) {
    const { stdout } = await project.foldloop(...command);
    expect(stdout).toMatch(/! base +You are on develop\. Tasks are built on main.*1 newer commit.*\n.*`base: develop`/);
    expect(stdout).toMatch(/! git +git has no identity/);
  }

  project.git("switch", "-qc", "fix-typo");
  expect((await project.foldloop("init")).stdout).toMatch(/✓ base .*\n +You are on fix-typo/);
});

test("it finds the project that it is run in, however deep, and work goes on from there", async ({ project }) => {
  const dir = "teams/pay/examples/words";
  const under = (files) => Object.fromEntries(Object.entries(files).map(([file, text]) => [`${dir}/${file}`, text]));
  const outer = {
    "package.json": JSON.stringify({ scripts: { test: "node --test outer.test.js" } }),
    "outer.test.js": "",
  };
  project.create({ files: { ...outer, ...under(SAMPLE) }, script: { writer: { files: under(adds("hello").files) } } });
  project.write({
    "foldloop.local.yaml": project.read("foldloop.yaml").replace(/^verify:[\s\S]*/m, ""),
    "foldloop.yaml": null,
  });
  project.root = project.path(dir);
  expect((await project.foldloop("init")).stdout).toContain(`cd ${dir} && npm test`);
  await project.foldloop("add", "hello");
  await project.runUntilIdle();
  expect(await project.task("hello")).toMatchObject({ verdict: "proved" });
});
