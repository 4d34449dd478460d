// Times the board's requests on 10,000 tasks, for docs/speed.md. It is not a test.
// Usage: npm run build && node test/web/measure.mjs [path to foldloop.cjs]
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const binary = path.resolve(process.argv[2] ?? "dist/foldloop.cjs");
const cwd = fs.mkdtempSync(path.join(os.tmpdir(), "foldloop-measure-"));
execFileSync("git", ["init", "-q"], { cwd });
const folders = ["1-outstanding", "1-outstanding", "6-complete", "6-complete", "7-blocked"];
const fileOf = (nth) => path.join(cwd, "todos", folders[nth % folders.length], `task-${nth}.md`);
for (let nth = 0; nth < 10_000; nth++) {
  fs.mkdirSync(path.dirname(fileOf(nth)), { recursive: true });
  const what = "Some words about what should be done, and why. ".repeat(10);
  fs.writeFileSync(fileOf(nth), `---\ntitle: Task ${nth}\npriority: ${nth % 4}\n---\n## What\n${what}\n`);
}

const board = spawn(process.execPath, [binary, "board"], { cwd, stdio: ["ignore", "pipe", "ignore"] });
const url = String(await once(board.stdout, "data")).trim();
const get = (route) => fetch(url + route).then((response) => response.text());
const opening = () => get("overview").then(() => get("needed"));

async function time(label, runs, request, prepare) {
  const times = [];
  for (let run = 0; run < runs; run++) {
    await prepare?.(run);
    const began = performance.now();
    await request(run);
    times.push(Math.round(performance.now() - began));
  }
  times.sort((one, other) => one - other);
  console.log(`${label}: median ${times[runs >> 1]} ms, worst ${times.at(-1)} ms, of ${runs}`);
}

try {
  await time("first opening", 1, opening);
  await time("opening again", 15, opening);
  await time("a page of each folder", 15, (run) => get(`folders?from=${run * 25}`));
  await time("search", 15, (run) => get(`folders?search=words+99${run}`));
  const edit = (run) => sleep(3000).then(() => fs.appendFileSync(fileOf(run), "More.\n"));
  await time("opening after an edit", 5, opening, edit);
  await time("a move", 5, async (run) => {
    const body = JSON.stringify({ do: "move", id: `task-${run * 5}`, from: folders[0], to: "8-paused" });
    const response = await fetch(`${url}act`, { method: "POST", headers: { origin: new URL(url).origin }, body });
    if (!response.ok) throw new Error(await response.text());
  });
} finally {
  board.kill();
  fs.rmSync(cwd, { recursive: true });
}
