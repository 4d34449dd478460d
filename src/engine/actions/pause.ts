import { pauseFile, pauseFiles } from "../../board/folders.ts";
import { shippingOf, updateShipping } from "../../deliveries/ship/state.ts";
import { createNew, remove } from "../../system/files.ts";
import type { Engine } from "../engine.ts";
import { nudge } from "../scheduler/sleep.ts";

type Project = Pick<Engine, "repository" | "place"> & {
  /** Where a running loop may be on another board than the settings name: both. */
  dirs?: string[];
};

export function pauseBoard(project: Project): string {
  for (const dir of project.dirs ?? [project.place.dir]) createNew(pauseFile(dir), "");
  const { batch } = shippingOf(project);
  return `Paused. ${batch ? `Batch ${batch.number}` : "A step that is under way"} will finish, and nothing more starts until \`foldloop resume\`.`;
}

function liftHalt(project: Project): void {
  updateShipping(project, (shipping) => {
    const { batch, halt } = shipping;
    shipping.halt = undefined;
    Object.assign(batch?.release?.targets.find(({ name }) => name === halt?.service) ?? {}, { state: "due" });
    // What was in the way may have been mended on the base.
    if (batch?.phase === "verifying") batch.phase = batch.pull ? "ci" : "combining";
  });
  nudge(project.repository);
}

/** One thing at a time: to end a pause must not deploy what has failed. */
export function resumeBoard(project: Project): string {
  const files = (project.dirs ?? [project.place.dir]).flatMap(pauseFiles);
  const { halt } = shippingOf(project);
  for (const file of files) remove(file);
  if (files.length > 0)
    return halt ? `Resumed. Shipping stays halted until you resume again. ${halt.reason}` : "Resumed.";
  if (!halt) return "It was not paused.";
  liftHalt(project);
  return "Shipping goes on. What is merged and not live is verified and deployed with the next batch.";
}
