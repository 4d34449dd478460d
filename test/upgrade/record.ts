// Has a release work on each of boards.ts, and keeps what it stored in fixtures/stages/.
// Usage: RELEASE=PATH/TO/ITS/dist/foldloop.cjs npx vitest run --config test/upgrade/record.config.ts
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { text } from "node:stream/consumers";
import { globSync } from "tinyglobby";
import { expect } from "vitest";
import { prompted, reached } from "../engine/turns.ts";
import { onGitHub } from "../forge/support/host.ts";
import { adds, test } from "../support/project.ts";
import { BOARDS } from "./boards.ts";

const ROLES = ["expander", "writer", "reviewer", "checker"];

/** A module for `--require` that kills the CLI just after it has stored a record that `stop` accepts. */
const killer = (stop) => `const fs = require("node:fs");
const rename = fs.renameSync;
fs.renameSync = (from, to) => {
  rename(from, to);
  if (/foldloop.tasks.[^/]+json$/.test(to) && (${stop})(JSON.parse(fs.readFileSync(to, "utf8"))))
    process.kill(process.pid, "SIGKILL");
};`;

async function release(project, args, { stop = () => false, hold } = {}) {
  project.write({ "../killer.cjs": killer(stop) });
  const child = spawn(process.execPath, ["--require", project.path("../killer.cjs"), process.env.RELEASE, ...args], {
    cwd: project.root,
    env: project.env,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const ended = Promise.all([text(child.stdout), once(child, "close")]);
  if (hold) await reached(project, hold).then(() => child.kill("SIGKILL"));
  const [stdout, [, signal]] = await ended;
  return { stdout, wasKilled: signal === "SIGKILL" };
}

function filesIn(project, patterns) {
  const found = globSync(patterns, { cwd: project.root, dot: true }).sort();
  const encodingOf = (file) => (file.endsWith(".png") ? "base64" : "utf8");
  return Object.fromEntries(found.map((file) => [file, fs.readFileSync(project.path(file), encodingOf(file))]));
}

const OWN = ["todos/[1-9]-*/*.md", ".git/foldloop/tasks/*.json"];
const SHARED = ["todos/evidence/**", ".git/foldloop/{checkpoint,scores}.json"];

test.for(Object.entries(BOARDS))("%s", async ([name, board], { project }) => {
  project.create({ files: board.files });
  const host = board.hasForge && (await onGitHub(project));
  project.settings({ ...board.settings(project), ...(host && { forge: host.settings }) });
  const run = board.run ?? ["run", "--until-idle"];

  // Each task is set aside once it has stopped, so that the next run does not take it further.
  const aside = {};
  for (const [id, task] of Object.entries(board.tasks)) {
    const turns = ROLES.filter((role) => task[role]).map((role) => [`${role} ${id}`, task[role]]);
    project.script({ writer: adds(id), ...board.script, ...Object.fromEntries(turns) });
    if (task.text !== null) project.addTask(id, task.text ?? prompted());
    const hold = ROLES.map((role) => task[role]?.hold).find(Boolean);
    const { wasKilled } = await release(project, run, { stop: task.stop, hold });
    expect(wasKilled, id).toBe(Boolean(task.stop ?? hold));
    if (task.command) await release(project, [task.command[0], id, ...task.command.slice(1)]);
    if (task.closes) {
      await host.owner.close(task.closes);
      await release(project, run);
    }
    const own = filesIn(project, OWN);
    Object.assign(aside, own);
    for (const file of Object.keys(own)) project.write({ [file]: null });
  }
  project.write(aside);
  // A writer's output is only a tree, and git exports nothing but commits.
  for (const [file, stored] of Object.entries(aside)) {
    const tree = file.endsWith(".json") && JSON.parse(stored).progress?.delivery?.tree;
    if (tree) project.git("update-ref", `refs/outputs/${tree}`, project.git("commit-tree", "-m", "Output", tree));
  }

  const { tasks } = JSON.parse((await release(project, ["status", "--json"])).stdout);
  const fixture = {
    status: Object.fromEntries(tasks.map(({ id, folder, stage, verdict }) => [id, { folder, stage, verdict }])),
    pulls: host ? (await host.pulls()).map(({ branch, head, state }) => ({ branch, head, state })) : [],
    commits: project.git("fast-export", "--exclude=refs/foldloop/history", "--all"),
    files: filesIn(project, [...OWN, ...SHARED]),
  };
  for (const [file, stored] of Object.entries(fixture.files))
    if (file.startsWith(".git/")) fixture.files[file] = JSON.stringify(JSON.parse(stored));
  const portable = JSON.stringify(fixture, null, 1)
    .replaceAll(project.home, "/home/me")
    .replace(/127\.0\.0\.1:\d+/g, "127.0.0.1:1");
  fs.writeFileSync(new URL(`fixtures/stages/${name}.json`, import.meta.url), `${portable}\n`);
});
