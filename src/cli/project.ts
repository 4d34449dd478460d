import { boardPlace } from "../board/board.ts";
import type { Project } from "../engine/engine.ts";
import { currentSettings } from "../settings/cache.ts";
import type { Settings } from "../settings/schema.ts";
import type { Repository } from "../system/repository.ts";
import { findRepository } from "../system/repository.ts";
import { wiring } from "./wiring.ts";

/** For a command whose jobs must not go to workers. */
export function onThisMachine(project: Project): Project {
  return { ...project, settings: { ...project.settings, temporal: undefined } };
}

export function settingsIn(repository: Repository): Promise<Settings> {
  return currentSettings(repository, wiring.features);
}

export async function projectIn(repository: Repository): Promise<Project> {
  const settings = await settingsIn(repository);
  return { repository, settings, place: boardPlace(repository, settings), wiring };
}

export async function openProject(cwd = process.cwd()): Promise<Project> {
  return projectIn(await findRepository(cwd));
}
