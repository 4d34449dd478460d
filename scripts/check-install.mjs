// Installs this checkout outside it, from a git URL and from a tarball, and uses what was installed. It is not
// among the tests, since it fetches from the npm registry.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { runAction } from "../test/support/action.mjs";

const MOST_MB = 40;
const TASK = "1-say-hello";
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

/** The main job: the demo, and then `init` in a project of its own. */
function setUp({ project, foldloop }) {
  assert.match(foldloop("demo"), /proved/);
  fs.writeFileSync(path.join(project, "package.json"), '{ "scripts": { "test": "node --test" } }');
  fs.writeFileSync(path.join(project, "hello.js"), 'module.exports = "";');
  fs.writeFileSync(path.join(project, "old.test.js"), 'require("node:test")("runs", () => {});');
  commitAll(project);
  foldloop("init");
}

function proveTicket({ home, project, foldloop }) {
  const review = JSON.stringify({ turns: [[{ say: '{"findings":[]}' }]] });
  const agents = {
    scripted: { kind: "command", run: ["node", path.join(root, "test/support/scripted-agent.mjs"), home] },
    acp: { kind: "acp", run: ["node", path.join(root, "test/support/acp-agent.mjs"), review] },
  };
  const test = 'require("node:test")("greets", () => require("node:assert").equal(require("./hello.js"), "hello"));';
  const files = { "hello.js": 'module.exports = "hello";', "hello.test.js": test };
  fs.writeFileSync(path.join(home, "script.json"), JSON.stringify({ writer: { files } }));
  const list = `echo '[{ "id": 1, "title": "Say hello" }]'`;
  const sources = { desk: { kind: "command", list, report: 'cat >> "$HOME/told"' } };
  const settings = { agents, sources, roles: { default: "scripted", reviewer: "acp" } };
  fs.writeFileSync(path.join(project, "foldloop.local.yaml"), JSON.stringify(settings));
  foldloop("run", "--until-idle");
  assert.equal(JSON.parse(foldloop("status", "--json")).tasks[0].verdict, "proved");
}

function checkAcp({ foldloop }) {
  assert.match(foldloop("logs", TASK, "--full"), /session\/prompt/);
}

function checkTrackers({ home, project, env, installed }) {
  assert.match(fs.readFileSync(path.join(home, "told"), "utf8"), /"state":"working".*"state":"ready"/s);
  for (const name of ["gitlab", "linear", "jira"]) {
    const list = () => run(project, env, "node", `${installed}/examples/trackers/${name}.mjs`, "list");
    assert.throws(list, new RegExp(`Set ${name.toUpperCase()}_`));
  }
}

/** The server is started as `install` has registered it. */
async function checkMcp({ project, env, foldloop }) {
  foldloop("install");
  const server = JSON.parse(fs.readFileSync(path.join(project, ".mcp.json"), "utf8")).mcpServers.foldloop;
  const chat = new Client({ name: "check-install", version: "1" });
  await chat.connect(new StdioClientTransport({ ...server, cwd: project, env }));
  const shown = await chat.callTool({ name: "show_task", arguments: { id: TASK } }).finally(() => chat.close());
  assert.match(shown.content[0].text, /ready, proved/);
}

/** zsh and fish ask as their scripts do. The tests have all three at a real prompt. */
function checkCompletion({ project, env, foldloop }) {
  const tab = 'eval "$(foldloop completion bash)"; COMP_LINE="foldloop show 1" COMP_POINT=15 _foldloop foldloop 1';
  assert.equal(run(project, env, "bash", "-c", `${tab}; echo "$COMPREPLY"`), `${TASK}\n`);
  for (const shell of ["zsh", "fish"]) assert(foldloop("completion", shell, "--", "show", "").startsWith(TASK));
}

async function checkAction({ home, project, env, installed }) {
  const workspace = fs.mkdtempSync(path.join(home, "ci-"));
  git(home, "clone", "-q", "--depth=1", `--branch=loop/${TASK}`, pathToFileURL(project).href, workspace);
  const github = { event_name: "pull_request", base_ref: "main" };
  const { log, outputs, summary } = await runAction({ folder: installed, workspace, temp: home, env, github });
  assert.equal(outputs.verdict, "proved", log);
  assert.match(summary, /^## foldloop: proved.*inside the fence/s);
  assert.equal(JSON.parse(fs.readFileSync(path.join(outputs.reports, "receipt.sarif"), "utf8")).version, "2.1.0");
}

/** Each goes on from where the one before left the project. */
const CHECKS = {
  "the demo and init": setUp,
  "a task, from ticket to proof": proveTicket,
  "an ACP agent": checkAcp,
  "the MCP server": checkMcp,
  "the action": checkAction,
  "a tracker's reports, and the examples": checkTrackers,
  "shell completion": checkCompletion,
};

async function use(route, ...source) {
  const home = fs.mkdtempSync(path.join(scratch, "home-"));
  const [project, installed] = ["shop", "lib/node_modules/foldloop"].map((name) => path.join(home, name));
  fs.mkdirSync(project);
  run(home, process.env, "npm", "install", "-g", "--prefix", home, "--prefer-offline", "--no-audit", ...source);
  assert(!fs.lstatSync(installed).isSymbolicLink(), "The install is only a link.");
  const megabytes = (Number.parseInt(run(home, process.env, "du", "-sk", "lib"), 10) * 1024) / 1e6;
  console.log(`From ${route}: ${megabytes.toFixed(1)} MB`);
  assert(megabytes < MOST_MB, `The install must stay under ${MOST_MB} MB.`);
  const env = { PATH: `${home}/bin${path.delimiter}${process.env.PATH}`, HOME: home };
  const place = { home, project, installed, env, foldloop: (...args) => run(project, env, "foldloop", ...args) };
  for (const [name, check] of Object.entries(CHECKS)) {
    await check(place);
    console.log(`  ✓ ${name}`);
  }
  return place;
}

try {
  const clone = path.join(scratch, "clone");
  for (const file of git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"))
    if (file && fs.existsSync(path.join(root, file))) fs.cpSync(path.join(root, file), path.join(clone, file));
  commitAll(clone);
  const place = await use("a git URL", "--install-links", `git+${pathToFileURL(clone)}`);
  // GitHub gives an action only its source, so there it installs and builds itself, for which npm needs your settings.
  const env = { ...process.env, XDG_CACHE_HOME: path.join(scratch, "cache"), RUNNER_ENVIRONMENT: undefined };
  await checkAction({ ...place, installed: clone, env });
  console.log("From its source\n  ✓ the action");
  await use("a tarball", path.join(clone, run(clone, process.env, "npm", "pack", "--silent").trim()));
} finally {
  fs.rmSync(scratch, { recursive: true, force: true });
}
