import { boardPlace, readBoard } from "../../board/board.ts";
import type { Project } from "../../engine/engine.ts";
import { listBranches } from "../../system/refs.ts";
import { reportVision, type VisionReport } from "../../vision/report.ts";
import { say } from "../print.ts";
import { openProject } from "../project.ts";
import { visionText } from "./print.ts";

export async function lookAtVision(project: Project): Promise<VisionReport> {
  const { repository, settings } = project;
  return reportVision(project, readBoard(boardPlace(repository, settings)).tasks, await listBranches(repository));
}

export default async function status({ json }: { json?: boolean }): Promise<void> {
  const report = await lookAtVision(await openProject());
  say(json ? JSON.stringify(report) : visionText(report));
}
