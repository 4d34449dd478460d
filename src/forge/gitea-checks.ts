import { z } from "zod";
import { type Api, unless } from "./api.ts";
import type { Check, Checks, JobLog } from "./checks.ts";
import { allPages } from "./gitea-pages.ts";
import { words } from "./replies.ts";
import { statusChecks, statusReply } from "./status-checks.ts";

/** Gitea Actions gives each job a status from the start, those behind `needs:` too, named `workflow / job (event)`. */
const JOB_STATUS = /^(.*?) \/ (.+) \((\w+)\)$/;
const RUN_PAGE = /\/actions\/runs\/\d+/;
const PAGE = 50;

const runsReply = z.object({ workflow_runs: z.array(z.object({ id: z.number(), html_url: words })).nullable() });
const jobsReply = z.object({ jobs: z.array(z.object({ id: z.number(), name: words })).nullable() });

function withWorkflow(check: Check): Check {
  const [, name = "", job, event = ""] = JOB_STATUS.exec(check.name) ?? [];
  return job && RUN_PAGE.test(check.url ?? "") ? { ...check, workflow: { name, job, event } } : check;
}

/** A status links to its run's page, whose number is not the id that the API takes. */
async function jobLog(api: Api, commit: string, { url = "", workflow }: Check): Promise<JobLog> {
  if (!workflow) return {};
  const listed = await unless([403, 404], api.ask(runsReply, "GET actions/runs", { head_sha: commit, limit: PAGE }));
  const run = listed?.workflow_runs?.find(({ html_url }) => RUN_PAGE.exec(html_url)?.[0] === RUN_PAGE.exec(url)?.[0]);
  const route = `GET actions/runs/${run?.id}/jobs`;
  const failed = run && (await unless([403, 404], api.ask(jobsReply, route, { status: "failure", limit: PAGE })));
  const job = failed?.jobs?.find(({ name }) => name === workflow.job);
  // Gitea 1.25 lists no steps here, so only the log can name the one that failed.
  return job ? { text: await api.download(`actions/jobs/${job.id}/logs`) } : {};
}

export function giteaChecks(api: Api): Checks {
  return {
    async checks(commit) {
      // By index, since times are in whole seconds and pages that are sorted by them overlap.
      const statuses = await allPages(api, statusReply, "GET statuses/{commit}", { commit, sort: "highestindex" });
      return statusChecks(statuses).map(withWorkflow);
    },
    jobLog: (commit, check) => jobLog(api, commit, check),
  };
}
