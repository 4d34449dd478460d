import type { Engine } from "../../engine/engine.ts";
import { updateRun } from "../../engine/engine.ts";
import type { Subject } from "../../engine/feature.ts";

/** The checker's last answer, kept so that a restart does not pay for it again. */
export interface Spec {
  /** The run, the tree and the brief that it was written for. */
  run: string;
  tree: string;
  brief: string;
  by: string;
  /** Undefined: the change has no UI surface. */
  source?: string;
  notShown: string[];
  /** Why it cannot be used, for the checker to fix. */
  fault?: string;
  /** Claims that the app has failed. A later spec that drops one says so in the receipt. */
  refuted?: string[];
}

/** The spec for this brief. One from an earlier run counts only if the app failed it, so that a move cannot erase a failure. */
export function specOf({ run, brief }: Subject): Spec | undefined {
  const spec = run.taskNotes?.check as Spec | undefined;
  return spec?.brief === brief && (spec.run === run.id || spec.refuted) ? spec : undefined;
}

export function keepSpec(engine: Engine, subject: Subject, spec: Omit<Spec, "run">): void {
  updateRun(engine, subject, (run) => {
    run.taskNotes = { ...run.taskNotes, check: { ...spec, run: run.id } };
  });
}
