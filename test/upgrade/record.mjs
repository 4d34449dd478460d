// Records what a release has stored when it is killed in the middle of its work, for upgrade.test.ts.
// Usage: node test/upgrade/record.mjs PATH/TO/ITS/dist/foldloop.cjs NAME
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { globSync } from "tinyglobby";

const [binary, name] = process.argv.slice(2);
const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "foldloop-record-")));
const root = path.join(home, "words");
const options = { cwd: root, env: { PATH: process.env.PATH, HOME: home }, encoding: "utf8" };
const git = (...args) => execFileSync("git", args, options);
const foldloop = (...args) =>
  spawn(process.execPath, [path.resolve(binary), ...args], { ...options, stdio: "inherit" });

function write(files) {
  for (const [file, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(root, file)), { recursive: true });
    fs.writeFileSync(path.join(root, file), text);
  }
}

const adds = (word) => ({
  files: {
    [`src/${word}.js`]: `export const says = "${word}";\n`,
    [`test/${word}.test.js`]: `import assert from "node:assert";\nimport { test } from "node:test";\nimport { says } from "../src/${word}.js";\ntest("${word} speaks", () => assert.equal(says, "${word}"));\n`,
  },
  answer: { summary: `Added ${word}.`, usage: { tokens: 100, usd: 0.25 } },
});
const task = (id, keys = "") => ({ [`todos/1-outstanding/${id}.md`]: `---\n${keys}\n---\nSay ${id}.\n` });

write({
  "../.gitconfig": "[user]\nname = Test\nemail = test@example.test\n",
  "../script.json": JSON.stringify({
    ...Object.fromEntries(["merged", "ready", "reviewing"].map((id) => [`writer ${id}`, adds(id)])),
    "writer struck": { print: "Done." },
    "writer writing": [{ exit: 1 }, { ...adds("writing"), hold: "writing" }],
    "reviewer reviewing": { hold: "reviewing" },
    "expander asking": { answer: { applyPrompt: "Ask.", questions: [{ question: "How loud?", options: ["Soft"] }] } },
  }),
  ".gitignore": "todos/\nfoldloop.yaml\n",
  "package.json": '{ "type": "module" }\n',
  "test/old.test.js": 'import { test } from "node:test";\ntest("is red", () => Promise.reject(new Error("red")));\n',
  "foldloop.yaml": JSON.stringify({
    agents: { scripted: { kind: "command", run: ["node", path.resolve("test/support/scripted-agent.mjs"), home] } },
    roles: { default: "scripted" },
    verify: [{ name: "test", run: "node --test", tests: true }],
    limits: { parallel: 2, ready: 9 },
  }),
  ...Object.assign({}, ...["merged", "ready", "struck", "asking"].map((id) => task(id))),
});
git("init", "-qb", "main");
git("add", "-A");
git("commit", "-qm", "Begin");
await once(foldloop("run", "--until-idle"), "close");
await once(foldloop("approve", "merged"), "close");

write({ ...task("reviewing", "depends_on: ready"), ...task("writing") });
const loop = foldloop("run", "--until-idle");
while (!["reviewing", "writing"].every((hold) => fs.existsSync(path.join(home, `${hold}.reached`)))) await sleep(50);
loop.kill("SIGKILL");
await once(loop, "close");

// Logs and the notes on running processes name this machine, and nothing is decided from them.
const stored = globSync(["todos/**", ".git/foldloop/**"], { cwd: root, dot: true, ignore: ["**/logs", "**/owners"] });
const files = Object.fromEntries(stored.sort().map((file) => [file, fs.readFileSync(path.join(root, file), "utf8")]));
const fixture = { commits: git("fast-export", "--all"), files };
fs.writeFileSync(new URL(`fixtures/${name}.json`, import.meta.url), `${JSON.stringify(fixture, null, 1)}\n`);
fs.rmSync(home, { recursive: true });
