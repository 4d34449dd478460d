// Installs this checkout outside it, by both routes of the README, and uses what was installed. It is not among the
// tests, since it fetches from the npm registry.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const MOST_MB = 30;
const root = fileURLToPath(new URL("..", import.meta.url));
const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "foldloop-install-")));
const run = (cwd, env, program, ...args) => execFileSync(program, args, { cwd, env, encoding: "utf8", stdio: "pipe" });
const git = (cwd, ...args) =>
  run(cwd, { PATH: process.env.PATH }, "git", "-c", "user.name=Test", "-c", "user.email=test@example.test", ...args);

function commitAll(folder) {
  git(folder, "init", "-q", "-b", "main");
  git(folder, "add", "-A");
  git(folder, "commit", "-qm", "Begin");
}

function use(route, ...source) {
  const home = path.join(scratch, route);
  const project = path.join(home, "shop");
  fs.mkdirSync(project, { recursive: true });
  run(home, process.env, "npm", "install", "-g", "--prefix", home, "--prefer-offline", "--no-audit", ...source);
  const megabytes = Number.parseInt(run(home, process.env, "du", "-sk", "lib/node_modules/foldloop/"), 10) / 1024;
  assert(megabytes < MOST_MB, `The install takes ${megabytes} MB.`);
  const env = { PATH: `${home}/bin${path.delimiter}${process.env.PATH}`, HOME: home };
  const foldloop = (...args) => run(project, env, "foldloop", ...args);
  assert.match(foldloop("demo"), /proved/);

  const test = 'require("node:test")("greets", () => require("node:assert").equal(require("./hello.js"), "hello"));';
  fs.writeFileSync(path.join(project, "package.json"), '{ "scripts": { "test": "node --test" } }');
  fs.writeFileSync(path.join(project, "hello.js"), 'module.exports = "";');
  fs.writeFileSync(path.join(project, "old.test.js"), 'require("node:test")("runs", () => {});');
  commitAll(project);
  foldloop("init");
  const agents = {
    scripted: { kind: "command", run: ["node", path.join(root, "test/support/scripted-agent.mjs"), home] },
  };
  const files = { "hello.js": 'module.exports = "hello";', "hello.test.js": test };
  fs.writeFileSync(path.join(home, "script.json"), JSON.stringify({ writer: { files } }));
  fs.writeFileSync(
    path.join(project, "foldloop.local.yaml"),
    JSON.stringify({ agents, roles: { default: "scripted", reviewer: "scripted" } }),
  );
  foldloop("add", "Say hello");
  foldloop("run", "--until-idle");
  assert.equal(JSON.parse(foldloop("status", "--json")).tasks[0].verdict, "proved");
  console.log(`From ${route}: ${megabytes.toFixed(0)} MB. The demo ran, and a task was proved.`);
}

try {
  const clone = path.join(scratch, "clone");
  for (const file of git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"))
    if (file && fs.existsSync(path.join(root, file))) fs.cpSync(path.join(root, file), path.join(clone, file));
  commitAll(clone);
  use("git", "--install-links", `git+${pathToFileURL(clone)}`);
  fs.symlinkSync(path.join(root, "node_modules"), path.join(clone, "node_modules"));
  use("pack", path.join(clone, run(clone, process.env, "npm", "pack", "--silent").trim()));
} finally {
  fs.rmSync(scratch, { recursive: true, force: true });
}
