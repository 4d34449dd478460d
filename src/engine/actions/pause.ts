import { pauseFile, pauseFiles } from "../../board/folders.ts";
import { createNew, remove } from "../../system/files.ts";
import type { Project } from "../engine.ts";
import type { Stores } from "../feature.ts";
import { askFeatures } from "../feature.ts";

type Boards = Stores &
  Pick<Project, "wiring"> & {
    /** Where a running loop may be on another board than the settings name, this has both. */
    dirs?: string[];
  };

export function pauseBoard(project: Boards): string {
  for (const dir of project.dirs ?? [project.place.dir]) createNew(pauseFile(dir), "");
  const underWay = askFeatures(project, (feature) => feature.underWay?.(project)) ?? "A step that is under way";
  return `Paused. ${underWay} will finish, and nothing more starts until \`foldloop resume\`.`;
}

export async function resumeBoard(project: Boards): Promise<string> {
  const files = (project.dirs ?? [project.place.dir]).flatMap(pauseFiles);
  for (const file of files) remove(file);
  const wasPaused = files.length > 0;
  const theirs = await Promise.all(project.wiring.features.map(({ resume }) => resume?.(project, wasPaused)));
  return [wasPaused && "Resumed.", ...theirs].filter(Boolean).join(" ") || "It was not paused.";
}
