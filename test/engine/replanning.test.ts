// The real loop on a real board, with routines that the test controls.
import fs from "node:fs";
import { expect } from "vitest";
import { engineFor } from "../../src/cli/engine.ts";
import { openProject } from "../../src/cli/project.ts";
import { FatalError, RetryLater } from "../../src/engine/engine.ts";
import { loop } from "../../src/engine/scheduler/loop.ts";
import { pick } from "../../src/engine/scheduler/plan.ts";
import { LoopState } from "../../src/engine/scheduler/state.ts";
import { eventually, test } from "../support/project.ts";
import { NO_LADDER, prompted } from "./turns.ts";

const never = new AbortController().signal;
const routine = (name, phase, run, more) => ({ name, phase, due: () => ({}), run: async (at) => run(at), ...more });
/** Its tasks leave the pipeline before their first step. */
const stuck = (onStart) => ({
  name: "stuck",
  offer: (moment) => ({ tasks: pick(moment, moment.order.writes), until: ({ id }) => Boolean(onStart(id)) }),
});

/** A routine that runs once, beside the others, until the test ends it. */
function slowRoutine() {
  const slow = { hasStarted: false, end: undefined, fail: undefined };
  const ended = new Promise((end, fail) => Object.assign(slow, { end, fail }));
  const run = () => Object.assign(slow, { hasStarted: true }) && ended;
  return Object.assign(slow, routine("slow", "wrap-up", run, { due: () => (slow.hasStarted ? undefined : {}) }));
}

async function engineOf(project) {
  const opened = await openProject(project.root);
  const repository = { ...opened.repository, cacheDir: project.path("../cache") };
  return engineFor({ ...opened, repository, place: { ...opened.place, indexFile: undefined } }, never);
}

async function run(project, only, until = "idle") {
  return loop(await engineOf(project), { until, only, stopping: never, onRest() {} });
}

const create = (project, limits = { parallel: 2 }) => project.create({ settings: { ...NO_LADDER, limits } });

test("a quiet board is planned once, and a task that can take no step is tried once", async ({ project }) => {
  create(project).addTask("a", prompted());
  const log = [];
  await run(project, [routine("poll", "listen", () => void log.push("poll")), stuck((id) => log.push(id))]);
  expect(log).toEqual(["poll", "a"]);
});

test("a task that has just been claimed is not offered again, and counts once for --max-tasks", () => {
  const [a, b] = ["a", "b"].map((id) => ({ id, path: id }));
  const running = [{ ...a, record: { key: "a-1" } }];
  const moment = { running, unsettled: new Set(), worked: new Set(), maxTasks: 2, tick: { setAside: new Set() } };
  expect(pick(moment, [a, b])).toEqual([b]);
});

test("a push that falls due during a task is made only after a new poll", async ({ project }) => {
  create(project).addTask("a", prompted());
  const log = [];
  const poll = routine("poll", "listen", () => void log.push("poll"), { isPoll: true });
  const push = routine("push", "respond", () => void log.push("push"), {
    due: () => (log.includes("a") ? {} : undefined),
  });
  await run(project, [poll, push, stuck((id) => log.push(id))], "once");
  expect(log).toEqual(["poll", "a", "poll", "push"]);
});

test("an error that comes between two ticks still stops the loop", async ({ project }) => {
  create(project).addTask("a", prompted(), "8-paused");
  const slow = slowRoutine();
  const engine = await engineOf(project);
  const { settings } = engine;
  const get = () => {
    slow.fail(new FatalError("Three in a row.", ""));
    return settings;
  };
  // A tick reports this file at its very end, and the settings are next read before the following tick.
  engine.emit = (event) => event.type === "problems" && Object.defineProperty(engine, "settings", { get });
  project.write({ "todos/1-outstanding/note.txt": "" });
  const only = [routine("moves", "listen", () => !slow.hasStarted), slow];
  await expect(loop(engine, { until: "idle", only, stopping: never, onRest() {} })).rejects.toThrow("Three in a row.");
});

test("a settings edit ends the wait for a cap while other work is still running", async ({ project }) => {
  create(project).addTask("a", prompted(), "8-paused");
  const slow = slowRoutine();
  const capped = routine("capped", "listen", () => Promise.reject(new RetryLater("Capped.", "", Infinity)), {
    due: ({ project: { settings } }) => (settings.limits.dailySpend ? undefined : {}),
  });
  const raised = routine("raised", "listen", () => slow.end(), {
    due: ({ project: { settings } }) => (settings.limits.dailySpend ? {} : undefined),
  });
  const ended = run(project, [capped, raised, slow]);
  await eventually("the slow routine", () => slow.hasStarted);
  project.settings({ ...NO_LADDER, limits: { parallel: 2, dailySpend: 50 } });
  expect(await ended).toBe(0);
});

test("a board that is away only while an action runs ends nothing", async ({ project }) => {
  create(project, {}).addTask("a", prompted(), "8-paused");
  const slow = slowRoutine();
  const engine = await engineOf(project);
  // The features are asked for their files each time that the board is looked at.
  let looksWhileAway = 0;
  const spy = {
    get files() {
      if (!project.exists("todos")) looksWhileAway++;
      return [];
    },
  };
  engine.wiring = { ...engine.wiring, features: [spy] };
  const back = routine("back", "listen", () => slow.end(), { due: () => (looksWhileAway > 0 ? {} : undefined) });
  const ended = loop(engine, { until: "idle", only: [back, slow], stopping: never, onRest() {} });
  await eventually("the slow routine", () => slow.hasStarted && project.read("todos/8-paused/a.md").includes("status"));
  fs.renameSync(project.path("todos"), project.path("../away"));
  await eventually("a second look", () => looksWhileAway > 1);
  fs.renameSync(project.path("../away"), project.path("todos"));
  expect(await ended).toBe(0);
});

test("the board is reconciled by one caller at a time, and a claimed task is left alone", async ({ project }) => {
  create(project).addTask("a", prompted());
  const state = new LoopState(await engineOf(project), { until: "idle", only: [], stopping: never });
  state.running.add({ action: {}, claims: [{ id: "a", path: project.path("todos/1-outstanding/a.md") }] });
  const viewsAtStart = [];
  state.reload = async () => void viewsAtStart.push(state.view);
  const [first] = await Promise.all([state.refresh(), state.refresh()]);
  expect(viewsAtStart[1]).toBe(first);
  expect(project.taskText("a")).toBe(prompted());
});
