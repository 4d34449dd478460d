// What the double answers about CI. The handlers have the form of those in routes.ts.

const REPO = "/repos/{owner}/{repo}";

export function checkRoutes(store) {
  const statuses = [];
  const runs = [];
  const asStatus = ({ id, context, state, description }) => ({ id, context, state, description: description ?? null });
  const asRun = ({ id, name, status, conclusion, output = {}, suite }) => {
    const { annotations = [], ...words } = output;
    return {
      id,
      name,
      status,
      conclusion,
      check_suite: { id: suite },
      output: { ...words, annotations_count: annotations.length },
    };
  };

  /** For branch protection: how the latest status or run of that name went, if there is one. */
  store.outcomeOf = (commit, wanted) => {
    const run = runs.findLast(({ head_sha, name }) => head_sha === commit && name === wanted);
    if (run) return run.conclusion ?? "pending";
    return statuses.findLast(({ sha, context }) => sha === commit && context === wanted)?.state;
  };

  return {
    [`POST ${REPO}/statuses/{sha}`]: ({ sha, body }) => [201, asStatus(store.add(statuses, { sha, ...body }))],
    [`GET ${REPO}/commits/{ref}/statuses`]: ({ ref }) =>
      statuses
        .filter(({ sha }) => sha === ref)
        .map(asStatus)
        .reverse(),
    [`POST ${REPO}/check-runs`]: ({ body }) => {
      const status = body.conclusion ? "completed" : (body.status ?? "queued");
      // `external_id` stands in for the workflow that a run belongs to.
      return [201, asRun(store.add(runs, { ...body, status, suite: Number(body.external_id ?? 1) }))];
    },
    [`GET ${REPO}/commits/{ref}/check-runs`]: ({ ref }) => {
      const found = runs.filter(({ head_sha }) => head_sha === ref).map(asRun);
      return { total_count: found.length, check_runs: found };
    },
    [`GET ${REPO}/check-runs/{check_run_id}/annotations`]: ({ check_run_id }) =>
      store.found(runs, check_run_id).output?.annotations ?? [],
  };
}
