export const WORKFLOW_FOLDERS = [".github/workflows", ".gitea/workflows", ".forgejo/workflows"];

/** Where a check of GitHub Actions or Gitea Actions comes from. */
export interface Workflow {
  name: string;
  /** What started the run, such as `push`. */
  event: string;
  /** Undefined where the check stands for a whole run, whose jobs do not tell how it went. */
  job?: string;
  jobId?: number;
  /** The workflow's path in the repository, if its run could not start. */
  brokenFile?: string;
}

/** A check run, a commit status, or a workflow run whose jobs are still to come. Two may have one name. */
export interface CiCheck {
  name: string;
  /** `void`: it was cancelled or has gone stale. `held`: it waits for someone to allow it, or could not start. */
  state: "pending" | "passed" | "failed" | "skipped" | "void" | "held";
  url: string | undefined;
  /** What the host says of it: for a failed check run, its summary and annotations, clipped. */
  details: string;
  workflow?: Workflow;
  /** The outside app that made a check run. */
  app?: string;
}

/** What the host has kept of a failed job. */
export interface JobLog {
  /** The name of the first step that failed. */
  step?: string;
  /** The end of the raw log. It is undefined if the log has expired, is forbidden or could not be fetched. */
  text?: string;
}
