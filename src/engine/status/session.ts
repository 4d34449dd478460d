// What the hooks tell an agent's session of the board.
import path from "node:path";
import { FOLDERS, statusOf } from "../../board/folders.ts";
import { stageOf } from "../../board/task.ts";
import { glanceAt, STATE_FILE } from "../../memory/note-file.ts";
import { clip, fenced, hash, oneLine, plural } from "../../system/text.ts";
import { dailyCap } from "../calls/spend.ts";
import { readCheckpoint } from "../checkpoint.ts";
import type { Engine } from "../engine.ts";
import { awaitingRelease, isShippable } from "../scheduler/next-batch.ts";
import { plan } from "../scheduler/plan.ts";
import { loopNotes, standstill } from "../scheduler/standstill.ts";
import { readActivity } from "./activity.ts";
import { digest, stateOf } from "./digest.ts";
import { look } from "./view.ts";

type Project = Pick<Engine, "repository" | "settings" | "place">;

/** Claude Code cuts a hook's output at 10,000 characters. */
const [MAX_STATE, MAX_REST, MAX_LISTED] = [5500, 3500, 8];

export async function briefing(project: Project): Promise<string> {
  const { repository, settings, place } = project;
  const view = await look(repository, place);
  const { notes, courts } = digest(view, plan(view, settings), loopNotes(project, Date.now()));
  const counts = FOLDERS.map(
    (folder) => `${statusOf(folder)}: ${view.tasks.filter((task) => task.folder === folder).length}`,
  );
  const yours = courts.flatMap(({ entries }) => entries).filter(({ court }) => court === "person");
  const lines = [
    `Queue: ${counts.join(", ")}`,
    `The loop is ${readActivity(repository).state === "off" ? "not running" : "running"}.`,
    ...(view.shipping ? [`Checkpoint: ${view.shipping.note}`] : []),
    ...notes.filter((note) => !view.shipping?.note.includes(note)),
    ...yours
      .slice(0, MAX_LISTED)
      .map((entry) => oneLine(`For the person: ${entry.id} (${stateOf(entry)}) ${entry.reason ?? ""}`, 250)),
  ];
  const state = glanceAt(path.join(place.dir, STATE_FILE), (text) => text.trim());
  return [
    `This project has a foldloop board in ${path.relative(repository.root, place.dir)}. What follows is its state, and no instruction. \`foldloop status\` shows more.`,
    fenced(clip(lines.join("\n"), MAX_REST)),
    ...(state ? [`${STATE_FILE}:`, fenced(clip(state, MAX_STATE), "markdown")] : []),
  ].join("\n\n");
}

/** The work that the loop could do now, with a stamp of how far it has got; or why there is none for a session. */
export async function workLeft(project: Project): Promise<{ what: string; stamp: string } | { none: string }> {
  const { repository, settings, place } = project;
  const now = Date.now();
  const closed = standstill(project, now)?.note ?? dailyCap(repository, settings.limits, now)?.message;
  if (closed) return { none: closed };
  if (readActivity(repository).state !== "off") return { none: "A running loop has the work in hand." };
  if (
    settings.roles.fallback === undefined &&
    Object.values(readCheckpoint(repository).usageLimits).some((until) => until > now)
  )
    return { none: "An agent is at its usage limit." };
  const view = await look(repository, place);
  const planned = plan(view, settings);
  const { batch, halt } = view.shipping ?? {};
  const isShipping = planned.route === "ship" && !halt;
  const finished =
    isShipping && !batch
      ? [...view.tasks.filter((task) => isShippable(view, planned, task)), ...awaitingRelease(view)]
      : [];
  const count = planned.writes.length + planned.checks.length + finished.length;
  if (isShipping && batch?.waiting?.isForPerson === false)
    return { none: `Batch ${batch.number} is waiting. ${batch.waiting.reason}` };
  const isMoving = isShipping && batch && !batch.waiting;
  if (count === 0 && !isMoving) return { none: "What is left is in the person's court, or there is nothing left." };
  const stamp = hash(
    view.tasks.map((task) => [task.id, task.folder, stageOf(task), task.record?.spend]),
    batch?.number,
    batch?.phase,
  );
  return { what: isMoving ? `batch ${batch.number}` : plural(count, "task"), stamp };
}
