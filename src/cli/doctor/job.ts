import path from "node:path";
import type { Project } from "../../engine/engine.ts";
import { type Finding, warning } from "../../engine/status/finding.ts";
import type { JobContext } from "../../jobs/job.ts";
import type { Emit } from "../../system/events.ts";
import { remove } from "../../system/files.ts";
import { oneLine } from "../../system/text.ts";
import { note, paint } from "../print.ts";

/** The context of a job that `doctor` runs. It prints the job's progress, and collects its notices as warnings. */
export function doctorJob(
  { repository, settings }: Project,
  topic: string,
  signal: AbortSignal,
): { context: JobContext; notices: Finding[] } {
  const logDir = path.join(repository.cacheDir, `doctor-${topic}-logs`);
  remove(logDir);
  const notices: Finding[] = [];
  const emit: Emit = (event) => {
    if (event.type === "action") note(paint("dim", `  … ${oneLine(event.action, 200)}`, process.stderr));
    if (event.type === "notice") notices.push(warning(topic, event.message));
  };
  return { context: { repository, settings, task: "doctor", logDir, signal, emit }, notices };
}
