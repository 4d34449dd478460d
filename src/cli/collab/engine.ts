import { refreshPages } from "../../collab/report.ts";
import type { WorkspaceFeature } from "../../collab/workspace.ts";
import { lockFeature } from "../../collab/workspace.ts";
import type { Engine } from "../../engine/engine.ts";
import { Stopped } from "../../jobs/job.ts";
import { endOrphans } from "../../jobs/orphans.ts";
import { EXIT, ExpectedError } from "../../system/errors.ts";
import { engineFor } from "../engine.ts";
import { catchInterrupts } from "../interrupts.ts";
import { live } from "../live.ts";
import { projectIn } from "../project.ts";

/** Runs slow work under the feature's lock and shows its progress, after ending the orphans of any killed run. */
export async function withEngine<T>(feature: WorkspaceFeature, act: (engine: Engine) => Promise<T>): Promise<T> {
  const { repository } = feature.workspace;
  const display = live();
  const engine = engineFor(await projectIn(repository), catchInterrupts().now, display.listen);
  const lock = lockFeature(feature);
  try {
    await endOrphans(repository, engine.settings, engine.emit);
    return await act(engine);
  } catch (error) {
    throw error instanceof Stopped
      ? new ExpectedError("It was stopped.", "The next run goes on from here.", EXIT.later)
      : error;
  } finally {
    display.rest();
    refreshPages(feature.workspace);
    lock.release();
  }
}
