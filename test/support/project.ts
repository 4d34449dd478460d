// A throwaway git repository with a red trunk, the built CLI, and a scripted agent, in a cleared environment.
import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { test as base, inject } from "vitest";
import { stringify } from "yaml";

const AGENT = fileURLToPath(new URL("scripted-agent.mjs", import.meta.url));

/** A node:test file over `src/<module>.js`, which it knows as `it`. */
export function testsFor(module, tests) {
  const head = [
    'import assert from "node:assert/strict";',
    'import { test } from "node:test";',
    `import * as it from "../src/${module}.js";`,
  ];
  const cases = Object.entries(tests).map(([name, body]) => `test(${JSON.stringify(name)}, () => {\n  ${body};\n});`);
  return `${[...head, ...cases].join("\n")}\n`;
}

export const WORDS = "export const upper = (s) => s.toUpperCase();\nexport const first = (s) => s[1];\n";

/** "takes the first letter" fails on purpose. */
export const SAMPLE = {
  ".gitignore": "todos/\nfoldloop.yaml\nfoldloop.local.yaml\nnode_modules/\n.env\n*.ignored\n",
  "package.json": `${JSON.stringify({ name: "words", type: "module", scripts: { test: "node --test" } })}\n`,
  "src/words.js": WORDS,
  "test/words.test.js": testsFor("words", {
    "makes capitals": 'assert.equal(it.upper("a"), "A")',
    "takes the first letter": 'assert.equal(it.first("ab"), "a")',
  }),
};

/** A writer's turn that adds one module and a test that proves it. */
export function adds(name, more = {}) {
  return {
    files: {
      [`src/${name}.js`]: `export const says = "${name}";\n`,
      [`test/${name}.test.js`]: testsFor(name, { [`${name} speaks`]: `assert.equal(it.says, "${name}")` }),
      ...more,
    },
  };
}

export async function eventually(what, look) {
  for (let tries = 0; tries < 2400; tries++) {
    const found = await look();
    if (found) return found;
    await sleep(50);
  }
  throw new Error(`Gave up waiting for ${what}`);
}

export function isRunning(pid) {
  try {
    return !execFileSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).includes("Z");
  } catch (error) {
    if (error.code === "ENOENT") throw error;
    return false;
  }
}

export class Project {
  home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "foldloop-test-")));
  root = path.join(this.home, "words");
  env = { PATH: process.env.PATH, HOME: this.home, LANG: "C.UTF-8" };
  children = [];

  /** `script` maps "role" or "role id" to a turn or a list of turns: see scripted-agent.mjs. */
  create({ files = SAMPLE, settings = {}, script = {} } = {}) {
    this.write({ "../.gitconfig": "[user]\nname = Test\nemail = test@example.test\n", ...files });
    this.git("init", "-q", "-b", "main");
    this.commit("Begin");
    this.settings(settings);
    this.script(script);
    return this;
  }

  get scriptedAgent() {
    return { kind: "command", run: [process.execPath, AGENT, this.home] };
  }

  settings(more) {
    const verify = [{ name: "test", run: "node --test", tests: true }];
    const agents = { scripted: this.scriptedAgent };
    this.write({ "foldloop.yaml": stringify({ agents, roles: { default: "scripted" }, verify, ...more }) });
  }

  script(script) {
    this.write({ "../script.json": JSON.stringify({ writer: adds("hello"), ...script }) });
  }

  /** Lets a turn with `hold: name` go on. */
  release(name) {
    this.write({ [`../${name}`]: "" });
  }

  path(file) {
    return path.resolve(this.root, file);
  }

  read(file) {
    return fs.readFileSync(this.path(file), "utf8");
  }

  exists(file) {
    return fs.existsSync(this.path(file));
  }

  lines(file) {
    return this.exists(file) ? this.read(file).split("\n").slice(0, -1) : [];
  }

  /** A null removes the file. */
  write(files) {
    for (const [file, content] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(this.path(file)), { recursive: true });
      if (content === null) fs.rmSync(this.path(file), { recursive: true });
      else fs.writeFileSync(this.path(file), content);
    }
  }

  git(...args) {
    return execFileSync("git", args, { cwd: this.root, env: this.env, encoding: "utf8", stdio: "pipe" }).trim();
  }

  commit(message, files = {}) {
    this.write(files);
    this.git("add", "-A");
    this.git("commit", "-q", "--allow-empty", "-m", message);
    return this.git("rev-parse", "HEAD");
  }

  /** The scripted agent's calls so far: { role, task, pid, cwd, env, prompt }. */
  calls(role, task) {
    const all = this.lines("../calls.jsonl").map((line) => JSON.parse(line));
    return all.filter((call) => (!role || call.role === role) && (!task || call.task === task));
  }

  addTask(id, text = "Say hello.\n", folder = "1-outstanding") {
    this.write({ [`todos/${folder}/${id}.md`]: text });
    return this;
  }

  taskFile(id) {
    const folders = fs.readdirSync(this.path("todos")).filter((name) => /^\d-/.test(name));
    const found = folders.map((folder) => `todos/${folder}/${id}.md`).filter((file) => this.exists(file));
    if (found.length !== 1) throw new Error(`${id} is in ${found.length} folders: ${found}`);
    return found[0];
  }

  taskText(id) {
    return this.read(this.taskFile(id));
  }

  editTask(id, edit) {
    this.write({ [this.taskFile(id)]: edit(this.taskText(id)) });
  }

  drag(id, folder, name = id) {
    fs.mkdirSync(this.path(`todos/${folder}`), { recursive: true });
    fs.renameSync(this.path(this.taskFile(id)), this.path(`todos/${folder}/${name}.md`));
  }

  /** Starts the CLI; `ended` gives { code, stdout, stderr }. */
  start(...args) {
    // Each test has a HOME of its own, and would otherwise compile the CLI anew.
    if (fs.mkdirSync(this.path("../.cache/foldloop"), { recursive: true }))
      fs.symlinkSync(path.join(path.dirname(inject("binary")), "compiled"), this.path("../.cache/foldloop/compiled"));
    const child = spawn(process.execPath, [inject("binary"), ...args], {
      cwd: this.root,
      env: this.env,
      stdio: [args[0] === "hook" ? "pipe" : "ignore", "pipe", "pipe"],
    });
    const running = { child, stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (text) => {
        running[name] += text;
      });
    }
    running.ended = new Promise((resolve) => {
      child.on("close", (code) => resolve({ code, stdout: running.stdout, stderr: running.stderr }));
    });
    this.children.push(running);
    return running;
  }

  foldloop(...args) {
    return this.start(...args).ended;
  }

  /** Calls a hook as Claude Code does. */
  hook(name, event) {
    const { child, ended } = this.start("hook", name);
    child.stdin.end(JSON.stringify({ cwd: this.root, ...event }));
    return ended;
  }

  runUntilIdle() {
    return this.foldloop("run", "--until-idle");
  }

  async status() {
    return JSON.parse((await this.foldloop("status", "--json")).stdout);
  }

  /** One entry of `status --json`. */
  async task(id) {
    return (await this.status()).tasks.find((task) => task.id === id);
  }

  async destroy() {
    for (const { child } of this.children) child.kill("SIGTERM");
    await Promise.all(this.children.map(({ ended }) => ended));
    fs.rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** vitest's `test`, with a fresh `project` that is not yet created. */
export const test = base.extend({
  project: async ({ task }, use) => {
    const project = new Project();
    await use(project);
    if (task.result?.errors)
      console.error(
        project.children
          .map(({ stdout, stderr }) => stderr + stdout)
          .join("---\n")
          .slice(-4000),
      );
    await project.destroy();
  },
});
