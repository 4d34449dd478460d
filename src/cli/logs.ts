import path from "node:path";
import { logDirOf } from "../stages/engine.ts";
import { listFolder, readText } from "../system/files.ts";
import { EXIT, type ExitCode } from "../system/trouble.ts";
import { openTask } from "./named-task.ts";
import { inert, note, paint, say } from "./print.ts";

export default async function logs(id: string, { prompts }: { prompts?: boolean }): Promise<ExitCode> {
  const { engine, task } = await openTask(id);
  const folder = task.record && logDirOf(engine.repository, task.record.key);
  const names = folder ? listFolder(folder).filter((name) => prompts || !name.endsWith("-prompt.log")) : [];
  if (!folder || names.length === 0) {
    note(inert(`${task.id} has no logs: no job has run for it in the last 30 days.`));
    return EXIT.fine;
  }
  for (const name of names) {
    say(paint("bold", `── ${name}`));
    say(inert(readText(path.join(folder, name)) ?? ""));
  }
  return EXIT.fine;
}
