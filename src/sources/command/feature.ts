import type { RecordedTask, Task } from "../../board/task.ts";
import { readCheckpoint } from "../../engine/checkpoint.ts";
import type { Feature } from "../../engine/feature.ts";
import { isAmong } from "../../engine/scheduler/plan.ts";
import type { Moment, Routine } from "../../engine/scheduler/routine.ts";
import type { Source } from "./settings.ts";

/** Makes a task of each ticket, and follows the ticket's edits and its leaving the list. */
const intake = (source: Source): Routine => ({
  name: `tickets ${source.name}`,
  phase: "listen",
  isPoll: true,
  isSource: true,
  due: ({ isLookOnly }) => (isLookOnly ? undefined : { summary: `ask ${source.name} for its tickets` }),
  wakeAt: (_, since) => since + source.poll,
  run: async (context) => (await import("./tickets.ts")).followTickets(context, source),
});

/** Tells the source what became of its tasks. It calls no agent, so it runs even after an error. */
function reports(source: Source): Routine {
  const name = `ticket-reports ${source.name}`;
  const isOurs = (task: Task): task is RecordedTask => task.record?.ticket?.source === source.name;
  // The board is not read again while a task is in the pipeline, so only the scheduler knows that it has started.
  const hasStarted = (task: RecordedTask, { running }: Moment): boolean =>
    task.record.ticket?.state === "queued" && isAmong(task, running);
  const withNews = (moment: Moment): RecordedTask[] =>
    moment.view.tasks.filter(isOurs).filter((task) => task.record.ticket?.untold.length || hasStarted(task, moment));
  return {
    name,
    phase: "respond",
    isPoll: true,
    due(moment) {
      const id = withNews(moment).map(({ record }) => record.ticket?.untold.at(-1)?.id ?? record.key);
      if (id.length === 0 || moment.tick.failed.has(name)) return undefined;
      return { id: id.join(), summary: source.report && `tell ${source.name} what has changed`, claims: [] };
    },
    async run(context) {
      const { noteStart, reportChanges } = await import("./reports.ts");
      const tasks = withNews(context.moment);
      for (const task of tasks) if (hasStarted(task, context.moment)) noteStart(context.engine, task.record.key);
      const records = tasks.map(({ record }) => record);
      await reportChanges(context, source, records);
    },
  };
}

export const commandSources: Feature = {
  settings: async () => (await import("./settings.ts")).sourceSettings,
  routines: async ({ sources = {} }) =>
    Object.entries(sources).flatMap(([name, source]) => [intake({ ...source, name }), reports({ ...source, name })]),
  doctor: async (project) => (project.settings.sources ? (await import("./doctor.ts")).checkSources(project) : []),
  // With a forge, these are among its own notes.
  notes: ({ settings: { sources, forge }, repository }) =>
    (sources && !forge && readCheckpoint(repository).forgeErrors) || [],
};
