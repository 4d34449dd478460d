import { z } from "zod";
import { type Api, unless } from "../api.ts";
import type { CiCheck, JobLog } from "../checks.ts";
import { statusChecks, statusReply, text } from "../replies.ts";

/** Gitea Actions gives each job a status from the start, those behind `needs:` too, named `workflow / job (event)`. */
const JOB_STATUS = /^(.*?) \/ (.+) \((\w+)\)$/;
const RUN_PAGE = /\/actions\/runs\/\d+/;
const PAGE = 50;

const runsReply = z.object({ workflow_runs: z.array(z.object({ id: z.number(), html_url: text })).nullable() });
const jobsReply = z.object({ jobs: z.array(z.object({ id: z.number(), name: text })).nullable() });

function withWorkflow(check: CiCheck): CiCheck {
  const [, name = "", job, event = ""] = JOB_STATUS.exec(check.name) ?? [];
  return job && RUN_PAGE.test(check.url ?? "") ? { ...check, workflow: { name, job, event } } : check;
}

/** A status links to its run's page, whose number is not the id that the API takes. */
export async function giteaJobLog(api: Api, commit: string, { url = "", workflow }: CiCheck): Promise<JobLog> {
  if (!workflow) return {};
  const listed = await unless([403, 404], api.ask(runsReply, "GET actions/runs", { head_sha: commit, limit: PAGE }));
  const run = listed?.workflow_runs?.find(({ html_url }) => RUN_PAGE.exec(html_url)?.[0] === RUN_PAGE.exec(url)?.[0]);
  const route = `GET actions/runs/${run?.id}/jobs`;
  const failed = run && (await unless([403, 404], api.ask(jobsReply, route, { status: "failure", limit: PAGE })));
  const job = failed?.jobs?.find(({ name }) => name === workflow.job);
  // Gitea 1.25 lists no steps here, so only the log can name the one that failed.
  return job ? { text: await api.download(`actions/jobs/${job.id}/logs`) } : {};
}

export async function giteaChecks(api: Api, commit: string): Promise<CiCheck[]> {
  // Sort by index, since times are in whole seconds and pages that are sorted by them overlap.
  const statuses = await api.list(statusReply, "GET statuses/{commit}", { commit, sort: "highestindex" });
  return statusChecks(statuses).map(withWorkflow);
}
