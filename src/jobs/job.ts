import type { Settings } from "../settings/schema.ts";
import type { Emit } from "../system/events.ts";
import type { Repository } from "../system/repository.ts";

/** What every job needs from its caller. */
export interface JobContext {
  repository: Repository;
  settings: Settings;
  /** The id of the task that the job is for, as events name it. */
  task: string;
  /** Where its logs go. */
  logDir: string;
  /** Ends the job at once: it throws `Stopped`. */
  signal: AbortSignal;
  emit: Emit;
  /** Each job gets a new worktree, and no reading of a warm one counts. */
  isCold?: boolean;
  /** Its task is of the vision, whose base may have no project yet. */
  mayStartProject?: boolean;
}

export class Stopped extends Error {}

/** A worktree could not be made usable at one commit. Whose fault that is depends on the commit, which the caller knows. */
export class SetupFailed extends Error {
  constructor(
    readonly step: "checkout" | "setup" | "up",
    message: string,
  ) {
    super(message);
  }
}
