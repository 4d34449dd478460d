/** What one run of a rung left behind. */
export interface RunOutput {
  /** A file with stdout and stderr, merged. It may be 100 MB. */
  outputFile: string;
  /** The rung's `report`, as an absolute path. The run may not have written it. */
  reportFile: string | undefined;
  /** Undefined where a signal or the deadline ended it. */
  exitCode: number | undefined;
  timedOut: boolean;
  /** The worktree that it ran in, which must not show in any identity. */
  root: string;
}

export interface Failure {
  /** The same for the same failure in another run: no line numbers, worktree paths or timings. */
  id: string;
  /** `load`: a file or package that did not load or compile. `crash`: an unhandled rejection, a panic. */
  kind: "test" | "diagnostic" | "load" | "crash";
  /** For people: "test/math.test.js > divides". */
  label: string;
  /** From the project's root, where the tool says. */
  file: string | undefined;
  /** What the tool said of it, within a bound, for the writer's repair. */
  detail: string;
}

/** A run of a rung as plain JSON, so that it can be cached and compared. */
export interface Reading {
  exitCode: number | undefined;
  timedOut: boolean;
  /** The tools that were recognised. None means that only the exit code is known. */
  tools: string[];
  failures: Failure[];
  /** How many tests ran to a result, where the output says. */
  testsRun: number | undefined;
  /** The end of the output, for messages. */
  lastOutput: string;
}

export interface CompareOptions {
  /** The rung runs tests. */
  tests: boolean;
  /** Old path to new path, from the project's root. */
  renames: ReadonlyMap<string, string>;
}

export interface Comparison {
  /** `incomparable` is never a pass, and is not the change's fault either. */
  outcome: "passed" | "failed" | "incomparable";
  /** "2 failing at base, the same 2 with the change". For `incomparable`, why, and how to fix that. */
  sentence: string;
  /** Failing with the change, and not at base. It may be empty in a failed outcome, as when the run ended early. */
  introduced: Failure[];
  /** Failing at base, and shown to pass with the change: not merely gone, skipped or never reached. */
  fixed: Failure[];
  /** A sentence for each way in which tests were removed, skipped or renamed, by name where the output has names. */
  reservations: string[];
}
