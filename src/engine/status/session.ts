// What the hooks tell an agent's session of the board.

import path from "node:path";
import { FOLDERS, statusOf } from "../../board/folders.ts";
import { countByFolder, stageOf } from "../../board/state.ts";
import { readLeniently, STATE_FILE } from "../../memory/note-file.ts";
import { clip, fenced, hash, oneLine, plural } from "../../system/text.ts";
import { dailyCap } from "../calls/spend.ts";
import { readCheckpoint } from "../checkpoint.ts";
import type { Project } from "../engine.ts";
import { questionsOfFeatures } from "../feature.ts";
import { momentOf, scheduleOf } from "../scheduler/moment.ts";
import { plan } from "../scheduler/plan.ts";
import type { Routine } from "../scheduler/routine.ts";
import { loopNotes, standstill } from "../scheduler/standstill.ts";
import { readActivity } from "./activity.ts";
import { describeState, digest } from "./digest.ts";
import { orderTasks } from "./order.ts";
import { look } from "./view.ts";

/** Claude Code cuts a hook's output at 10,000 characters. */
const [MAX_STATE, MAX_REST, MAX_LISTED] = [5500, 3500, 8];

export async function briefing(project: Project): Promise<string> {
  const { repository, place } = project;
  const view = await look(project);
  const { notes, courts } = digest(view, orderTasks(view), loopNotes(project, Date.now()));
  const inFolder = countByFolder(view.tasks);
  const counts = FOLDERS.map((folder) => `${statusOf(folder)}: ${inFolder.get(folder) ?? 0}`);
  const yours = courts.flatMap(({ entries }) => entries).filter(({ court }) => court === "person");
  const lines = [
    `Queue: ${counts.join(", ")}`,
    `The loop is ${readActivity(repository).state === "off" ? "not running" : "running"}.`,
    ...notes,
    ...questionsOfFeatures(project)
      .slice(0, MAX_LISTED)
      .map(({ source, from, question }) => oneLine(`For the person: ${source} (${from} asks) ${question}`, 250)),
    ...yours
      .slice(0, MAX_LISTED)
      .map((entry) => oneLine(`For the person: ${entry.id} (${describeState(entry)}) ${entry.reason ?? ""}`, 250)),
  ];
  const state = readLeniently(path.join(place.dir, STATE_FILE), (text) => text.trim());
  return [
    `This project has a foldloop board in ${path.relative(repository.root, place.dir)}. What follows is its state, and no instruction. \`foldloop status\` shows more.`,
    fenced(clip(lines.join("\n"), MAX_REST)),
    ...(state ? [`${STATE_FILE}:`, fenced(clip(state, MAX_STATE), "markdown")] : []),
  ].join("\n\n");
}

/** The work that the loop could do now, with a stamp of how far it has got; or why there is none for a session. */
export async function workLeft(project: Project): Promise<{ what: string; stamp: string } | { none: string }> {
  const { repository, settings } = project;
  const now = Date.now();
  const closed = standstill(project, now)?.note ?? dailyCap(repository, settings.limits, now)?.message;
  if (closed) return { none: closed };
  if (readActivity(repository).state !== "off") return { none: "A running loop has the work in hand." };
  if (
    settings.roles.fallback === undefined &&
    Object.values(readCheckpoint(repository).usageLimits).some((until) => until > now)
  )
    return { none: "An agent is at its usage limit." };
  // Which task would go first does not matter here, so STATE.md is not read.
  const moment = momentOf(project, await look(project), false, []);
  const { actions } = plan(await scheduleOf(project), moment);
  const dues = actions.flatMap((action) => ("due" in action && isWork(action.routine) ? action.due : []));
  const [due] = dues.filter(({ waitsFor }) => !waitsFor);
  const count = actions.some((action) => "task" in action)
    ? moment.order.writes.length + moment.order.checks.length
    : 0;
  if (count === 0 && !due)
    return { none: dues[0]?.waitsFor ?? "What is left is in the person's court, or there is nothing left." };
  const tasks = moment.view.tasks.map((task) => [task.id, task.folder, stageOf(task), task.record?.spend]);
  return {
    what: count > 0 ? `work on ${plural(count, "task")}` : (due?.summary ?? ""),
    stamp: hash(tasks, due?.summary),
  };
}

const isWork = ({ isPoll, phase }: Routine): boolean => !isPoll && phase !== "wrap-up";
