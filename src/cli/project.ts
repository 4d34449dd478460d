import { currentSettings } from "../settings/recall.ts";
import type { Settings } from "../settings/schema.ts";
import { findRepository, type Repository } from "../system/repository.ts";

export interface Project {
  repository: Repository;
  settings: Settings;
}

export async function openProject(cwd = process.cwd()): Promise<Project> {
  const repository = await findRepository(cwd);
  return { repository, settings: await currentSettings(repository) };
}
