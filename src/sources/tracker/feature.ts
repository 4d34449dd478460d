import { isFiled } from "../../board/state.ts";
import type { Feature } from "../../engine/feature.ts";
import type { Routine } from "../../engine/scheduler/routine.ts";
import { forgeContextOf } from "../../pulls/context.ts";

/** Makes a task of each labelled issue, and follows the issue's edits, comments and closing. */
const intake: Routine = {
  name: "issues",
  phase: "listen",
  isPoll: true,
  isSource: true,
  due: ({ project, isLookOnly }) =>
    isLookOnly || project.settings.forge?.label === undefined ? undefined : { summary: "look for labelled issues" },
  run: async ({ engine, view, moment }) =>
    (await import("./issues.ts")).followIssues(forgeContextOf(engine), view.tasks, moment.running),
};

/** Tells each issue what became of its task. It calls no agent, so it runs even after an error. */
const reports: Routine = {
  name: "issue-reports",
  phase: "wrap-up",
  due: ({ view }) => (view.tasks.some(({ record }) => record?.issue) ? {} : undefined),
  async run({ engine, view, attempt }) {
    const { reportOnIssue } = await import("./reports.ts");
    for (const { record } of view.tasks.filter(isFiled))
      await attempt(() => reportOnIssue(forgeContextOf(engine), record));
  },
};

export const tracker: Feature = { routines: async ({ forge }) => (forge ? [intake, reports] : []) };
