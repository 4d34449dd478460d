import path from "node:path";
import { logDirOf } from "../engine/engine.ts";
import { EXIT, type ExitCode } from "../system/errors.ts";
import { listFolder, readText } from "../system/files.ts";
import { findRepository } from "../system/repository.ts";
import { openTask } from "./named-task.ts";
import { inert, note, paint, say } from "./print.ts";

async function folderOf(id: string): Promise<string | undefined> {
  const own = /^(batch-\d+|vision|collab)$/.test(id) && logDirOf(await findRepository(process.cwd()), id);
  if (own && listFolder(own).length > 0) return own;
  const { engine, task } = await openTask(id);
  return task.record && logDirOf(engine.repository, task.record.key);
}

export default async function logs(id: string, { prompts }: { prompts?: boolean }): Promise<ExitCode> {
  const folder = await folderOf(id);
  const names = folder ? listFolder(folder).filter((name) => prompts || !name.endsWith("-prompt.log")) : [];
  if (!folder || names.length === 0) {
    note(inert(`${id} has no logs: no job has run for it in the last 30 days.`));
    return EXIT.fine;
  }
  for (const name of names) {
    say(paint("bold", `── ${name}`));
    say(inert(readText(path.join(folder, name)) ?? ""));
  }
  return EXIT.fine;
}
