// A `command` agent that stands in for a model. It plays the turns in <home>/script.json, and repeats the last one.
// A turn, done in this order: { shell, files: { path: text or null }, hold: name, print, answer, exit }.
import { execSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const USUAL = {
  expander: {
    approach: "Add a module.",
    files: ["src/hello.js"],
    kind: "feature",
    questions: [],
    applyPrompt: "Add it, with a test.",
  },
  reviewer: { findings: [] },
  improver: { proposals: [] },
};

const home = process.argv[2];
const { FOLDLOOP_ROLE: role, FOLDLOOP_TASK: task } = process.env;
const prompt = await text(process.stdin);
const script = JSON.parse(fs.readFileSync(path.join(home, "script.json"), "utf8"));
const part = `${role} ${task}` in script ? `${role} ${task}` : role;

const log = path.join(home, "calls.jsonl");
fs.appendFileSync(
  log,
  `${JSON.stringify({ part, role, task, pid: process.pid, cwd: process.cwd(), env: process.env, prompt })}\n`,
);
const played = fs
  .readFileSync(log, "utf8")
  .split("\n")
  .filter((line) => line.startsWith(`{"part":${JSON.stringify(part)},`)).length;
const turns = [script[part] ?? {}].flat();
const turn = turns[Math.min(played, turns.length) - 1];

if (turn.shell) execSync(turn.shell, { stdio: "inherit" });
for (const [file, content] of Object.entries(turn.files ?? {})) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  if (content === null) fs.rmSync(file, { force: true });
  else fs.writeFileSync(file, content);
}
if (turn.hold) {
  fs.writeFileSync(path.join(home, `${turn.hold}.reached`), "");
  while (fs.existsSync(home) && !fs.existsSync(path.join(home, turn.hold))) await sleep(25);
}
const answer = turn.answer ?? USUAL[role];
console.log(turn.print ?? (answer ? JSON.stringify(answer) : "Done."));
process.exitCode = turn.exit ?? 0;
