// What the double answers about CI. The handlers have the form of those in routes.ts.
import http from "node:http";
import { Refusal } from "./store.ts";

const REPO = "/repos/{owner}/{repo}";
const ACTIONS = { slug: "github-actions", name: "GitHub Actions" };
const CONCLUSIONS = /^(success|failure|neutral|cancelled|skipped|timed_out|action_required|startup_failure|stale)$/;
/** Tests say how a run or job stands in one word. */
const outcome = (word) =>
  CONCLUSIONS.test(word) ? { status: "completed", conclusion: word } : { status: word, conclusion: null };
const EXIT_NOTE = {
  path: ".github",
  start_line: 1,
  annotation_level: "failure",
  message: "Process completed with exit code 1.",
};

/** Logs lie on another origin, which turns away a request that carries a token, as GitHub's storage does. */
function startStorage(runs) {
  const server = http.createServer(({ url, headers }, reply) => {
    if (headers.authorization) return reply.writeHead(401).end();
    reply.writeHead(200, { "content-type": "text/plain" }).end(`\uFEFF${runs[url.slice(1) - 1].log}`);
  });
  return new Promise((resolve) => server.listen(0, "127.0.0.1", () => resolve(server.unref())));
}

export function checkRoutes(store) {
  const [statuses, runs, suites] = [[], [], []];
  let storage = null;
  let denied = [];
  const requireRight = (right) => {
    if (denied.includes(right)) throw new Refusal(403, "Resource not accessible by personal access token");
  };
  const asStatus = ({ id, context, state, description }) => ({ id, context, state, description: description ?? null });
  const asRun = ({ id, name, status, conclusion, output = {}, suite }) => {
    const { annotations = [], ...words } = output;
    const shown = { ...words, annotations_count: annotations.length };
    return { id, name, status, conclusion, app: suite.app, check_suite: { id: suite.id }, output: shown };
  };
  const asJob = ({ id, name, status, conclusion, suite, step = "Run npm test" }) => {
    const steps = conclusion === "failure" ? [{ name: step, status, conclusion, number: 1 }] : [];
    return { id, run_id: suite.id + 1000, name, status, conclusion, steps };
  };
  const asWorkflowRun = ({ id, workflow, event, attempt, status, conclusion }) => ({
    id: id + 1000,
    check_suite_id: id,
    name: workflow,
    path: `.github/workflows/${workflow.toLowerCase()}.yml`,
    workflow_id: suites.find((suite) => suite.workflow === workflow).id,
    run_attempt: attempt,
    event,
    status,
    conclusion,
  });
  /** A new attempt stays in its suite, and of its check runs with one name the latest is listed. */
  const latestIn = (suite) => [
    ...new Map(runs.filter((run) => run.suite === suite).map((run) => [run.name, run])).values(),
  ];
  const suitesOf = (commit) => suites.filter(({ sha }) => sha === commit).reverse();
  const listed = (name, items) => ({ total_count: items.length, [name]: items });

  /** For branch protection: how the latest status or run of that name went, if there is one. */
  store.outcomeOf = (commit, wanted) => {
    const run = runs.findLast(({ suite, name }) => suite.sha === commit && name === wanted);
    if (run) return run.conclusion ?? "pending";
    return statuses.findLast(({ sha, context }) => sha === commit && context === wanted)?.state;
  };

  /** A check run that was cancelled or has failed still counts after a run in another suite has passed. */
  store.hasUnpassedRun = (commit) =>
    suitesOf(commit)
      .flatMap(latestIn)
      .some(({ conclusion }) => !/^(success|skipped|neutral)$/.test(conclusion));

  /**
   * Plays CI, for `tune({ ci })`. `deny` lists what the token may not read: checks, actions. With `sha`, it makes the
   * run of a `workflow` or the suite of an `app`; with `id`, that one goes on. A job is a word, or { is, step, log,
   * note }, and has no check run until it is given. It gives { id }.
   */
  store.playCi = async ({ deny = denied, id, app, is, jobs = {}, ...rest }) => {
    denied = deny;
    if (!is) return {};
    const fresh = { app: app ? { slug: app.toLowerCase(), name: app } : ACTIONS, event: "pull_request", attempt: 1 };
    const suite = Object.assign(id ? suites[id - 1] : store.add(suites, fresh), rest, outcome(is));
    for (const [name, job] of Object.entries(jobs)) {
      const { is: word = job, note, ...more } = typeof job === "string" ? {} : job;
      const annotations = word === "failure" ? [{ ...EXIT_NOTE, ...(note && { message: note }) }] : [];
      store.add(runs, { name, suite, ...outcome(word), output: { annotations }, ...more });
      if (more.log) storage ??= await startStorage(runs);
    }
    return { id: suite.id };
  };

  return {
    [`POST ${REPO}/statuses/{sha}`]: ({ sha, body }) => [201, asStatus(store.add(statuses, { sha, ...body }))],
    [`GET ${REPO}/commits/{ref}/statuses`]: ({ ref }) =>
      statuses
        .filter(({ sha }) => sha === ref)
        .map(asStatus)
        .reverse(),
    [`POST ${REPO}/check-runs`]: ({ body }) => {
      // An app has one suite on a commit, and `external_id` stands in for the app.
      const slug = `app-${body.external_id ?? 1}`;
      const suite =
        suitesOf(body.head_sha).find(({ app }) => app.slug === slug) ??
        store.add(suites, { sha: body.head_sha, app: { slug, name: slug } });
      const run = store.add(runs, { ...body, ...outcome(body.conclusion ?? body.status ?? "queued"), suite });
      const open = latestIn(suite).find(({ conclusion }) => !conclusion);
      Object.assign(suite, outcome(open?.status ?? run.conclusion));
      return [201, asRun(run)];
    },
    [`GET ${REPO}/commits/{ref}/check-suites`]: ({ ref }) => {
      requireRight("checks");
      const asSuite = (suite) => {
        const { id, app, status, conclusion } = suite;
        return { id, app, status, conclusion, latest_check_runs_count: latestIn(suite).length };
      };
      return listed("check_suites", suitesOf(ref).map(asSuite));
    },
    [`GET ${REPO}/commits/{ref}/check-runs`]: ({ ref }) => {
      requireRight("checks");
      return listed("check_runs", suitesOf(ref).flatMap(latestIn).map(asRun));
    },
    [`GET ${REPO}/check-runs/{check_run_id}/annotations`]: ({ check_run_id }) => {
      requireRight("checks");
      return store.found(runs, check_run_id).output?.annotations ?? [];
    },
    [`GET ${REPO}/actions/runs`]: ({ head_sha }) => {
      requireRight("actions");
      return listed(
        "workflow_runs",
        suitesOf(head_sha)
          .filter(({ workflow }) => workflow)
          .map(asWorkflowRun),
      );
    },
    [`GET ${REPO}/actions/runs/{run_id}/jobs`]: ({ run_id }) => {
      requireRight("actions");
      return listed("jobs", latestIn(store.found(suites, run_id - 1000)).map(asJob));
    },
    [`GET ${REPO}/actions/jobs/{job_id}`]: ({ job_id }) => {
      requireRight("actions");
      return asJob(store.found(runs, job_id));
    },
    [`GET ${REPO}/actions/jobs/{job_id}/logs`]: ({ job_id }) => {
      requireRight("actions");
      if (!store.found(runs, job_id).log) throw new Refusal(410, "Gone");
      return [302, `http://127.0.0.1:${storage.address().port}/${job_id}`];
    },
  };
}
