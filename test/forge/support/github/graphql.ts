// The double's GraphQL, which is run on GitHub's published schema. So a request or a reply that breaks it fails.
import { protectionOf, reviewDecision, unmetRule } from "./merging.ts";
import { Refusal } from "./store.ts";

let loaded = null;

async function load() {
  const [{ buildClientSchema, graphql }, { schema }] = await Promise.all([
    import("graphql"),
    import("@octokit/graphql-schema"),
  ]);
  return { graphql, schema: buildClientSchema(schema.json, { assumeValid: true }) };
}

/** Takes a pull request out of the queue. For the reason `merged` it is merged, too. */
export function leaveQueue(store, issue, reason) {
  const { pull } = issue;
  pull.isQueued = false;
  pull.removals = [...(pull.removals ?? []), reason];
  if (reason === "merged") store.merge(issue, store.methods[0], {});
}

function root(store) {
  const byId = (id) => store.pull(id.replace("PR_", ""));
  const asPull = (issue) => ({
    merged: issue.pull.commit !== undefined,
    reviewDecision: reviewDecision(store, issue),
    isMergeQueueEnabled: protectionOf(store, issue.pull.base)?.queue ?? false,
    isInMergeQueue: issue.state === "open" && issue.pull.isQueued === true,
    timelineItems: ({ last }) => ({
      nodes: (issue.pull.removals ?? [])
        .map((reason, index) => ({ __typename: "RemovedFromMergeQueueEvent", id: `RFMQE_${index}`, reason }))
        .slice(-last),
    }),
  });
  return {
    repository: {
      issue: ({ number }) => ({ lastEditedAt: store.found(store.issues, number).editedAt }),
      pullRequest: ({ number }) => asPull(store.pull(number)),
    },
    enqueuePullRequest({ input }) {
      const issue = byId(input.pullRequestId);
      const unmet = input.expectedHeadOid === issue.pull.sha ? unmetRule(store, issue)?.[1] : "has another head";
      if (unmet || issue.pull.isQueued) throw new Refusal(200, `Pull request ${unmet ?? "is already in the queue"}`);
      issue.pull.isQueued = true;
      store.enqueued++;
      return {};
    },
    dequeuePullRequest({ input }) {
      leaveQueue(store, byId(input.id), "manual");
      return {};
    },
  };
}

export async function answerGraph(store, { query, variables }) {
  loaded ??= load();
  const { graphql, schema } = await loaded;
  const { data, errors } = await graphql({ schema, source: query, variableValues: variables, rootValue: root(store) });
  return {
    body: { data, errors: errors?.map(({ message }) => ({ type: "UNPROCESSABLE", message })) },
    breaches: (errors ?? []).flatMap((error) =>
      error.originalError instanceof Refusal ? [] : `GraphQL: ${error.message}`,
    ),
  };
}
