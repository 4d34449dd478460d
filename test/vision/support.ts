import { NO_LADDER } from "../engine/turns.ts";
import { adds, SAMPLE } from "../support/project.ts";

export const scenario = (id, more) => ({
  id,
  description: `${id} says its name`,
  rubric: "Clear and small.",
  threshold: 80,
  test: `node --test test/${id}.test.js`,
  ...more,
});
export const visionOf = (...scenarios) =>
  JSON.stringify({ goals: [{ id: "names", title: "Names", scenarios }] }, null, 2);
export const scored = (score, bugs = []) => ({ answer: { score, reasons: `It earns ${score}.`, bugs } });
export const builds = (id, more) => ({ title: `Build ${id}`, what: `Make ${id}.`, scenarios: [id], ...more });
export const planned = (...phases) => ({ answer: { phases: phases.map((tasks) => ({ title: "A phase", tasks })) } });

/** A vision with one planned task for each scenario, whose writer builds it. */
export function envision(project, scenarios, { script, settings, files } = {}) {
  const writers = Object.fromEntries(scenarios.map(({ id }) => [`writer build-${id}`, adds(id)]));
  return project.create({
    files: { ...SAMPLE, "vision.json": visionOf(...scenarios), ...files },
    settings: { ...NO_LADDER, ...settings },
    script: { planner: planned(scenarios.map(({ id }) => builds(id))), scorer: scored(90), ...writers, ...script },
  });
}

export const run = (project) => project.foldloop("vision", "run");
export const report = async (project) => JSON.parse((await project.foldloop("vision", "status", "--json")).stdout);
export const met = async (project) =>
  Object.fromEntries((await report(project)).scenarios.map((one) => [one.id, one.met]));
/** The task of each commit on the branch, oldest first. */
export const landed = (project) =>
  project
    .git("log", "--reverse", "--format=%(trailers:key=Task,valueonly)", "foldloop-vision")
    .split("\n")
    .filter(Boolean);
