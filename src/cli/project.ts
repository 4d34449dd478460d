import { currentSettings } from "../settings/recall.ts";
import type { Settings } from "../settings/schema.ts";
import { findRepository, type Repository } from "../system/repository.ts";

export interface Project {
  repository: Repository;
  settings: Settings;
}

/** For a command whose jobs must not go to workers. */
export function onThisMachine({ repository, settings }: Project): Project {
  return { repository, settings: { ...settings, temporal: undefined } };
}

export async function openProject(cwd = process.cwd()): Promise<Project> {
  const repository = await findRepository(cwd);
  return { repository, settings: await currentSettings(repository) };
}
