import fs from "node:fs";
import path from "node:path";
import { boardDir } from "../board/folders.ts";
import type { Project } from "../engine/engine.ts";
import { lastBoard } from "../engine/scheduler/last-board.ts";
import { readActivity } from "../engine/status/activity.ts";
import { LOCAL_SETTINGS_FILE, SETTINGS_FILE } from "../settings/vocabulary.ts";
import { bestEffort } from "../system/cache.ts";
import { asExpectedError } from "../system/errors.ts";
import { readText } from "../system/files.ts";
import { yaml } from "../system/libraries.ts";
import { findRepository, type Repository } from "../system/repository.ts";
import { inert, note } from "./print.ts";
import { settingsIn } from "./project.ts";
import { wiring } from "./wiring.ts";

/** The value of `tasks`, from a file that may be broken elsewhere. */
function tasksIn(file: string): string | undefined {
  const text = bestEffort(() => readText(file)) ?? "";
  // In a file that is written as JSON, the line is indented and ends in a comma.
  const line = /^(?:["']?tasks["']?|[ \t]+"tasks")\s*:.*/m.exec(text)?.[0].replace(/,\s*$/, "").trim();
  const value = yaml()
    .parseDocument(line ?? text, { logLevel: "silent" })
    .get("tasks");
  return typeof value === "string" ? value : undefined;
}

/** A loop that is running keeps its last good settings, so its board may not be the one that the files name. */
async function boardsOf(repository: Repository): Promise<string[]> {
  const last = lastBoard(repository);
  try {
    const named = boardDir(repository, await settingsIn(repository));
    return last && readActivity(repository).state !== "off" ? [named, last] : [named];
  } catch (error) {
    const failure = asExpectedError(error);
    if (!failure) throw error;
    note(inert(`The settings have a mistake. ${failure.message}`));
    const typed = [LOCAL_SETTINGS_FILE, SETTINGS_FILE].map((name) => tasksIn(path.join(repository.root, name)));
    const named = boardDir(repository, { tasks: typed.find(Boolean) ?? "todos" });
    const there = [named, last ?? named].filter((dir) => fs.existsSync(dir));
    return there.length > 0 ? there : [last ?? named];
  }
}

/** For `pause` and `resume`, which must work whatever is wrong with the settings. */
export async function openBoards(): Promise<Omit<Project, "settings"> & { dirs: string[] }> {
  const repository = await findRepository(process.cwd());
  const dirs = [...new Set(await boardsOf(repository))];
  return { repository, place: { dir: dirs[0] ?? "", stateDir: repository.stateDir }, wiring, dirs };
}
