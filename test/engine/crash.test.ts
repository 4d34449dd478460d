// Kills the built CLI at random instants while a "person" edits and drags files. CI runs a short one; for a long one:
// CRASH_KILLS=500 CRASH_SEED=4 npx vitest run test/engine/crash.test.ts
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { hasFence } from "../fence/support.ts";
import { adds, Project } from "../support/project.ts";

const KILLS = Number(process.env.CRASH_KILLS ?? 12);
const SEED = Number(process.env.CRASH_SEED ?? 7);
/** The person changes the briefs and folders of the handled tasks, so only the others have a fixed number of calls. */
const LEFT_ALONE = ["plain", "dependent", "liar"];
const HANDLED = ["edited", "dragged"];
const PARTS = ["ant", "bee"];
const MERGED = ["plain", "dependent", ...HANDLED, ...PARTS];
const GIVEN = [...LEFT_ALONE, ...HANDLED, "epic"];
const FENCED = hasFence();

const numbers = fc.sample(fc.noBias(fc.nat(9999)), { seed: SEED, numRuns: 200 * KILLS });
const below = (bound) => numbers.pop() % bound;

function backlog() {
  const split = [
    { title: "Ant", what: "Say ant." },
    { title: "Bee", what: "Say bee.", after: ["Ant"] },
  ];
  const script = {
    ...Object.fromEntries(MERGED.map((id) => [`writer ${id}`, adds(id)])),
    "writer liar": { print: "Done!" },
    "expander epic": { answer: { approach: "In parts.", split } },
  };
  const project = new Project();
  // One fenced writer puts every check and mutant inside the fence. Its last argument shows whose process it is.
  const fenced = { kind: "command", run: ["sh", "-c", "cat; sleep 0.2; echo Done!", project.home], sandbox: FENCED };
  const agents = { scripted: project.scriptedAgent, fenced };
  project.create({
    script,
    settings: { agents, roles: { default: "scripted", escalate: "fenced" }, limits: { ready: 9 } },
  });
  for (const id of GIVEN)
    project.addTask(id, `---\n${id === "dependent" ? "depends_on: plain\n" : ""}---\nSay ${id}.\n`);
  return project;
}

function processesOf({ home }) {
  const table = execFileSync("ps", ["-A", "-ww", "-o", "args="], { encoding: "utf8", maxBuffer: Infinity });
  return table.split("\n").filter((line) => line.includes(home));
}

/** The loop may move a file between a look and an act, and a person would simply try again. */
function persistently(act) {
  for (let tries = 0; ; tries++) {
    try {
      return act();
    } catch (error) {
      if (tries === 50) throw error;
    }
  }
}

function meddle(project, notes) {
  if (below(2) === 0) {
    const note = `Note ${notes.length} of mine.`;
    const flag = fs.constants.O_WRONLY | fs.constants.O_APPEND;
    persistently(() => fs.writeFileSync(project.path(project.taskFile("edited")), `\n## Aside\n${note}\n`, { flag }));
    notes.push(note);
  } else {
    persistently(() => project.drag("dragged", ["1-outstanding", "2-branched", "8-paused"][below(3)]));
  }
}

/** The roles whose result is on disk for a task, and which therefore must never be called for it again. */
function recordedRoles(project, id) {
  const folder = project.path(".git/foldloop/tasks");
  const name =
    fs.existsSync(folder) && fs.readdirSync(folder).find((file) => file.startsWith(id) && file.endsWith(".json"));
  const { pending = [], run } = name ? JSON.parse(project.read(`${folder}/${name}`)) : {};
  return [
    (project.taskText(id).includes("## Apply Prompt") || pending.some(({ fill }) => fill)) && "expander",
    (run?.work || (run?.output && id !== "liar") || run?.strikes.length === 2) && "writer",
    run?.results.review && "reviewer",
  ].filter(Boolean);
}

/** One run, killed a random way into a random step: counting its lines reaches every stage on a slow machine too. */
async function runAndKill(project, notes) {
  const run = project.start("run", "--until-idle");
  const lines = below(9);
  while (run.child.exitCode === null && run.stderr.split("\n").length <= lines) await sleep(2);
  if (below(3) === 0) meddle(project, notes);
  await sleep(below(4) === 0 ? below(800) : below(60));
  run.child.kill("SIGKILL");
  const { code, stderr } = await run.ended;
  expect([null, 0, 1], stderr).toContain(code);
  return code === null;
}

/** Kills the loop until its backlog is done, and checks what it left. Returns the number of kills. */
async function surviveRuns(project, mostKills) {
  const notes = [];
  const frozen = new Map();
  let kills = 0;
  while (kills < mostKills && (await runAndKill(project, notes))) {
    kills += 1;
    for (const id of GIVEN) project.taskFile(id);
    for (const id of LEFT_ALONE) {
      for (const role of recordedRoles(project, id)) {
        if (!frozen.has(`${role} ${id}`)) frozen.set(`${role} ${id}`, project.calls(role, id).length);
      }
    }
  }

  await project.runUntilIdle();
  for (const id of HANDLED) {
    const { folder, verdict } = await project.task(id);
    if (folder !== "4-ready" || verdict !== "proved") project.drag(id, "2-branched");
  }
  await project.runUntilIdle();
  const { tasks, problems } = await project.status();
  expect(problems).toEqual([]);
  expect(tasks.map(({ id, verdict }) => `${id} ${verdict}`).sort()).toEqual(
    [...GIVEN, ...PARTS].map((id) => `${id} ${MERGED.includes(id) ? "proved" : "unverified"}`).sort(),
  );
  for (const note of notes) expect(project.taskText("edited").split(note)).toHaveLength(2);
  // A writer that is cut off again and again reaches the limit on calls, which blocks its task with no strike.
  const endings = project.taskText("liar").match(/Attempt \d failed|has been called \d+ times/g);
  expect(endings.join(", ")).toMatch(/^Attempt 1 failed, (Attempt 2 failed|has been called 14 times)$/);
  for (const [call, count] of frozen) expect(project.calls(...call.split(" ")), call).toHaveLength(count);
  for (const { id, branch } of tasks.filter((task) => MERGED.includes(task.id))) {
    const start = { dependent: "loop/plain", bee: "loop/ant" }[id] ?? "main";
    expect(project.git("rev-list", "--count", `${start}..${branch}`)).toBe("1");
    expect(project.taskText(id).match(/^## (Receipt|Apply Prompt)/gm)).toHaveLength(2);
  }
  expect(project.git("branch", "--list", "loop/*").split("\n")).toHaveLength(MERGED.length);
  return kills;
}

/** Kills one approval of all the work, on a base that has moved, until it gets through. */
async function surviveApprovals(project, mostKills) {
  const base = project.commit("Move on", { "notes.txt": "Mine.\n" });
  const waiting = () => MERGED.filter((id) => !project.taskFile(id).includes("6-complete"));
  let kills = 0;
  while (waiting().length > 0) {
    const run = project.start("approve", ...waiting());
    if (kills < mostKills) {
      const lines = below(30);
      while (run.child.exitCode === null && (run.stdout + run.stderr).split("\n").length <= lines) await sleep(2);
      await sleep(below(2) === 0 ? below(1500) : below(100));
      run.child.kill("SIGKILL");
    }
    const { code, stdout, stderr } = await run.ended;
    expect([null, 0], stdout + stderr).toContain(code);
    if (code === null) kills += 1;
  }
  await project.runUntilIdle();
  const merged = project.git("log", "--format=", "--name-only", `${base}..main`, "--", "src").split("\n");
  expect(merged.sort()).toEqual(MERGED.map((id) => `src/${id}.js`).sort());
  expect(project.git("rev-list", "--count", `${base}..main`)).toBe(String(MERGED.length));
  expect(project.taskFile("epic")).toContain("6-complete");
  return kills;
}

test(`The disk is the state: ${KILLS} kills lose nothing, double nothing and repeat nothing`, {
  timeout: 300_000 + KILLS * 30_000,
}, async () => {
  for (let kills = 0; kills < KILLS; ) {
    const project = backlog();
    try {
      // A short run keeps two kills for the approval.
      kills += await surviveRuns(project, KILLS - kills - 2);
      kills += await surviveApprovals(project, KILLS - kills);
      expect(processesOf(project)).toEqual([]);
      expect([project.git("status", "--porcelain"), project.git("fsck", "--no-dangling")]).toEqual(["", ""]);
    } catch (error) {
      throw new Error(`Seed ${SEED}, after ${kills} kills; the repository is kept in ${project.root}`, {
        cause: error,
      });
    }
    await project.destroy();
  }
});
