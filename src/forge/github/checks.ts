// Asks GitHub about a commit's CI. current-checks.ts interprets the answers.
import { z } from "zod";
import { clip } from "../../system/text.ts";
import { type Api, unless } from "../api.ts";
import type { CiCheck, JobLog } from "../checks.ts";
import { ForgeRefusal } from "../forge.ts";
import { optionalNumber, statusChecks, statusReply, text } from "../replies.ts";
import {
  ACTIONS,
  type CheckRun,
  checkRunReply,
  currentChecks,
  suiteReply,
  type WorkflowRun,
  workflowRunReply,
} from "./current-checks.ts";

const LONGEST_DETAILS = 4000;
/** The token lacks the right, or the server has Actions turned off. */
const UNREADABLE = [403, 404];

const annotationReply = z.object({ path: text, start_line: optionalNumber, annotation_level: text, message: text });
const jobReply = z.object({ steps: z.array(z.object({ name: text, conclusion: text })).catch([]) });

async function detailsOf(api: Api, { id, output }: CheckRun): Promise<string> {
  const route = `GET check-runs/${id}/annotations`;
  const notes = output?.annotations_count
    ? await unless(UNREADABLE, api.ask(z.array(annotationReply), route, { per_page: 50 }))
    : [];
  const lines = (notes ?? [])
    .filter(({ annotation_level }) => annotation_level !== "notice")
    .map(({ path, start_line, message }) => `${path}${start_line ? `:${start_line}` : ""}: ${message}`);
  const parts = [output?.title, clip(output?.summary ?? "", LONGEST_DETAILS / 2), ...lines, output?.text];
  return clip(parts.filter(Boolean).join("\n"), LONGEST_DETAILS);
}

/** A fine-grained token may not read check runs, but it may read the jobs of Actions, which are check runs too. */
async function jobsAsCheckRuns(api: Api, runs: WorkflowRun[] | undefined): Promise<CheckRun[]> {
  if (!runs)
    throw new ForgeRefusal(
      "The token may read neither check runs nor Actions, so it is not known how CI went.",
      "Give it read access to Actions, or use the token of `gh auth login` or a classic token.",
    );
  const jobs: CheckRun[] = [];
  for (const { id, check_suite_id } of runs) {
    for (const job of await api.list(checkRunReply, `GET actions/runs/${id}/jobs`))
      jobs.push({ ...job, check_suite: { id: check_suite_id ?? 0 }, app: { slug: ACTIONS, name: "" } });
  }
  return jobs;
}

/** Undefined where the token may not read them. */
function checkRunsOf(api: Api, commit: string): Promise<CheckRun[] | undefined> {
  return unless([403], api.list(checkRunReply, "GET commits/{commit}/check-runs", { commit }));
}

export async function githubChecks(api: Api, commit: string): Promise<CiCheck[]> {
  // Runs and suites come before their jobs. The other way round, a job that began and failed in between would be missed.
  const runs = await unless(UNREADABLE, api.list(workflowRunReply, "GET actions/runs", { head_sha: commit }));
  const suites = await unless(UNREADABLE, api.list(suiteReply, "GET commits/{commit}/check-suites", { commit }));
  const checkRuns = (await checkRunsOf(api, commit)) ?? (await jobsAsCheckRuns(api, runs));
  const found: CiCheck[] = [];
  for (const { source, ...check } of currentChecks(runs ?? [], suites ?? [], checkRuns)) {
    const hasDetails = source?.status === "completed" && (check.state === "failed" || check.state === "held");
    found.push(hasDetails ? { ...check, details: await detailsOf(api, source) } : check);
  }
  // Not the combined status, which is `pending` where there are no statuses.
  return [...found, ...statusChecks(await api.list(statusReply, "GET commits/{commit}/statuses", { commit }))];
}

/** Whether some check runs did not pass, and another run has taken the place of each. */
export async function failsOnlyInReplacedRuns(api: Api, commit: string): Promise<boolean> {
  const all = (await checkRunsOf(api, commit)) ?? [];
  if (!all.some(({ conclusion }) => ["cancelled", "failure", "timed_out"].includes(conclusion))) return false;
  return (await githubChecks(api, commit)).every(({ state }) => state === "passed" || state === "skipped");
}

export async function githubJobLog(api: Api, id: number | undefined): Promise<JobLog> {
  const job = id && (await unless([...UNREADABLE, 410], api.ask(jobReply, `GET actions/jobs/${id}`)));
  if (!job) return {};
  const step = job.steps.find(({ conclusion }) => conclusion === "failure")?.name;
  return { step, text: await api.download(`actions/jobs/${id}/logs`) };
}
