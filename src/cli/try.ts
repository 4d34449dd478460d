import path from "node:path";
import { withApp } from "../app/start.ts";
import type { Task } from "../board/task.ts";
import { Stopped } from "../jobs/job.ts";
import { endOrphans } from "../jobs/orphans.ts";
import { SETTINGS_FILE } from "../settings/vocabulary.ts";
import { ExpectedError } from "../system/errors.ts";
import { remove } from "../system/files.ts";
import { resolveCommit } from "../system/refs.ts";
import type { Repository } from "../system/repository.ts";
import { short } from "../system/text.ts";
import { catchInterrupts } from "./interrupts.ts";
import { printProgress } from "./live.ts";
import { openTask } from "./named-task.ts";
import { inert, note, say } from "./print.ts";

/** An app that is forgotten in a terminal ends after this long. */
const LIFE_MS = 24 * 60 * 60_000;

/** The tip of the task's branch. Work that failed a gate may have no branch, but is often what the person wants to see. */
async function workOf(repository: Repository, { id, record }: Task): Promise<{ commit: string; name: string }> {
  const branch = record?.branch?.name;
  const tip = branch && (await resolveCommit(repository, `refs/heads/${branch}`));
  if (branch && tip) return { commit: tip, name: branch };
  const work = record?.run?.work ?? record?.run?.strikes.findLast((strike) => strike.work)?.work;
  if (work && (await resolveCommit(repository, work.commit))) return { commit: work.commit, name: "its latest work" };
  throw new ExpectedError(`${id} has no branch, and no work to run.`, "`foldloop status` shows where it stands.");
}

export default async function tryTask(id: string): Promise<void> {
  const { engine, task } = await openTask(id);
  const { repository, settings } = engine;
  const { app } = settings;
  if (!app) {
    const next = `Add \`app: { start: <a command that serves on $PORT> }\` to ${SETTINGS_FILE}.`;
    throw new ExpectedError("The settings do not say how to start the app.", next);
  }
  const { commit, name } = await workOf(repository, task);
  const signal = catchInterrupts().now;
  await endOrphans(repository, settings, printProgress);
  const logDir = path.join(repository.cacheDir, "try-logs");
  remove(logDir);
  try {
    const context = { repository, settings, task: task.id, logDir, signal, emit: printProgress };
    const result = await withApp(context, { app, commit, lifeMs: LIFE_MS }, ({ url, ended }) => {
      note(
        inert(`${task.id} is running from ${name}, at ${short(commit)}. Its output is in ${logDir}. Ctrl-C stops it.`),
      );
      say(`${url}/`);
      return ended;
    });
    const down = "down" in result ? result.down : result.ended;
    const cause = [`The app ${down?.why ?? "ended"}.`, down?.output].filter(Boolean).join("\n");
    throw new ExpectedError(cause, "`foldloop doctor` tries it on the base.");
  } catch (error) {
    if (error instanceof Stopped) return;
    throw error;
  }
}
