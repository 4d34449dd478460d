// Turns a commit's workflow runs, check suites and check runs into one list of checks. Each workflow run is a suite,
// and its jobs are that suite's check runs.
import { z } from "zod";
import type { CiCheck } from "../checks.ts";
import { isSummary, WEIGHT, weightOf } from "../checks-purpose.ts";
import { optionalNumber, optionalText, text, uniqueBy } from "../replies.ts";

export const ACTIONS = "github-actions";
const APPROVAL = "It waits for someone to approve it.";

const outcome = z.object({ id: z.number(), status: text, conclusion: text });
const app = z.object({ slug: text, name: text }).optional().catch(undefined);

export const checkRunReply = outcome.extend({
  name: text,
  html_url: optionalText,
  app,
  check_suite: z.object({ id: z.number() }).optional().catch(undefined),
  output: z
    .object({ title: text, summary: text, text: text, annotations_count: optionalNumber })
    .optional()
    .catch(undefined),
});
export const suiteReply = outcome.extend({ app });
export const workflowRunReply = outcome.extend({
  name: text,
  path: text,
  event: text,
  html_url: optionalText,
  workflow_id: z.number(),
  check_suite_id: optionalNumber,
  run_attempt: optionalNumber,
});
export type CheckRun = z.infer<typeof checkRunReply>;
export type WorkflowRun = z.infer<typeof workflowRunReply>;
type Suite = z.infer<typeof suiteReply>;
type Outcome = z.infer<typeof outcome>;
type SourcedCheck = CiCheck & { source?: CheckRun };

const CONCLUSIONS: Record<string, CiCheck["state"]> = {
  success: "passed",
  failure: "failed",
  timed_out: "failed",
  neutral: "skipped",
  skipped: "skipped",
  action_required: "held",
  startup_failure: "held",
};

/** `waiting` is for the reviewers or the timer of an environment. */
function stateOf({ status, conclusion }: Outcome): CiCheck["state"] {
  if (status === "waiting" || status === "action_required") return "held";
  return status === "completed" ? (CONCLUSIONS[conclusion] ?? "void") : "pending";
}

const isOpen = (run: WorkflowRun): boolean => run.status !== "completed";
const oldestFirst = <T extends { id: number }>(items: T[]): T[] => items.toSorted((one, other) => one.id - other.id);

/** A job of a matrix or of a called workflow gets the rest of its name only when it begins. */
const baseName = ({ name }: { name: string }): string => name.replace(/ [(/].*/, "");

function couldNotStart(source: Outcome, jobs: CiCheck[]): boolean {
  return source.conclusion === "startup_failure" || (stateOf(source) === "failed" && jobs.length === 0);
}

/** The state of a run or suite, if its jobs do not show it. Jobs behind `needs:` appear only when they start. */
function overallState(source: Outcome, jobs: CiCheck[]): Pick<CiCheck, "state" | "details"> | undefined {
  const state = stateOf(source);
  if (state === "pending") return { state, details: "" };
  if (couldNotStart(source, jobs))
    return {
      state: "held",
      details: "It could not start: its file is invalid, or uses an action that is not allowed.",
    };
  const isShown = jobs.some((job) => state === "skipped" || (job.state !== "passed" && job.state !== "skipped"));
  if (state === "passed" || isShown) return undefined;
  return { state, details: state === "held" ? APPROVAL : "" };
}

function asCheck(source: CheckRun, run?: WorkflowRun): SourcedCheck {
  const { id, name, html_url, app } = source;
  const state = stateOf(source);
  // In a new attempt, a job behind `needs:` shows its old result until its turn.
  const mayBeOld = run && isOpen(run) && (run.run_attempt ?? 1) > 1 && (state === "failed" || state === "void");
  const workflow = { name: run?.name ?? "", event: run?.event ?? "", job: name, jobId: id };
  const origin = run || app?.slug === ACTIONS ? { workflow } : { app: app?.name };
  const check: SourcedCheck = {
    name,
    state: mayBeOld ? "pending" : state,
    url: html_url,
    details: source.status === "waiting" ? APPROVAL : "",
    ...origin,
    source,
  };
  // A job that sums up the others runs even in a cancelled run, and then fails.
  const isCutShort = run && stateOf(run) === "void" && state === "failed" && isSummary(check);
  return isCutShort ? { ...check, state: "void" } : check;
}

export function currentChecks(runs: WorkflowRun[], suites: Suite[], checkRuns: CheckRun[]): SourcedCheck[] {
  // A rerun replaces a check run of its own suite only, so a pass in one workflow never hides a failure in another.
  const latest = uniqueBy(oldestFirst(checkRuns), ({ name, check_suite }) => `${check_suite?.id} ${name}`);
  const inSuite = (id: number | undefined): CheckRun[] => latest.filter(({ check_suite }) => check_suite?.id === id);
  const isOfRun = (id: number | undefined): boolean => runs.some(({ check_suite_id }) => check_suite_id === id);

  const ofRuns = oldestFirst(runs).flatMap((run): SourcedCheck[] => {
    // A run that was skipped or cancelled neither replaces nor covers another.
    const others = runs.filter(
      (other) =>
        other !== run && other.workflow_id === run.workflow_id && !["skipped", "void"].includes(stateOf(other)),
    );
    const later = others.filter(({ id, event }) => id > run.id && event === run.event);
    // `concurrency` cancels one of the two runs that a push and its pull request start.
    const isCovered = stateOf(run) === "void" && others.length > 0;
    // A job that times out is cancelled too, and another run says nothing of a job that it skipped.
    const ranElsewhere = (job: CiCheck): boolean =>
      others.some(
        (other) =>
          isOpen(other) ||
          inSuite(other.check_suite_id).some((same) => baseName(same) === baseName(job) && stateOf(same) !== "skipped"),
      );
    const isHarmlessCancel = (job: CiCheck): boolean =>
      isCovered &&
      job.state === "void" &&
      (run.event === "push" || weightOf(job) === WEIGHT.nothing || ranElsewhere(job));
    // An edited title or a new label starts a new run for the same event. A job that it skips keeps its old result.
    const isReplaced = ({ name }: CiCheck): boolean =>
      later.some(
        (again) =>
          isOpen(again) || inSuite(again.check_suite_id).some((job) => job.name === name && stateOf(job) !== "skipped"),
      );
    const jobs = inSuite(run.check_suite_id).map((job) => asCheck(job, run));
    const rest = isCovered || (later.length > 0 && stateOf(run) !== "pending") ? undefined : overallState(run, jobs);
    const name = run.name || run.path;
    const workflow = {
      name,
      event: run.event,
      ...(couldNotStart(run, jobs) && { brokenFile: run.path.replace(/@.*/, "") }),
    };
    return [
      ...jobs
        .filter((job) => !isReplaced(job))
        .map((job): SourcedCheck => (isHarmlessCancel(job) ? { ...job, state: "skipped" } : job)),
      ...(rest ? [{ name, url: run.html_url, workflow, ...rest }] : []),
    ];
  });

  const ofApps = latest
    .filter(({ check_suite }) => !isOfRun(check_suite?.id))
    .filter((job) => stateOf(job) !== "void" || !latest.some(({ id, name }) => name === job.name && id > job.id))
    .map((job) => asCheck(job));
  const ofSuites = suites.flatMap((suite): SourcedCheck[] => {
    const jobs = inSuite(suite.id).map((job) => asCheck(job));
    // GitHub queues a suite for every app that may make checks, and one that has nothing to say never touches it.
    const isUnused = suite.app?.slug !== ACTIONS && jobs.length === 0 && suite.status !== "in_progress";
    const rest =
      isOfRun(suite.id) || isUnused || jobs.some(({ state }) => state === "pending")
        ? undefined
        : overallState(suite, jobs);
    const name = suite.app?.name || "A check suite";
    return rest && (rest.state === "pending" || rest.state === "held")
      ? [{ name, url: undefined, app: name, ...rest }]
      : [];
  });
  return [...ofRuns, ...ofApps, ...ofSuites];
}
