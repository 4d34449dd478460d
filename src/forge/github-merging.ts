// How a pull request stands on GitHub, and its merge queue. Only GraphQL has the review decision and the queue.
import { z } from "zod";
import { oneLine } from "../system/text.ts";
import { type Api, unless } from "./api.ts";
import { ForgeDown, ForgeRefusal } from "./forge.ts";
import { failsOnlyInReplacedRuns } from "./github-checks.ts";
import type { MergeRules, MergeState } from "./merging.ts";
import { maybeWords, words } from "./replies.ts";

const STANDING = `query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    merged reviewDecision isMergeQueueEnabled isInMergeQueue
    timelineItems(last: 1, itemTypes: [REMOVED_FROM_MERGE_QUEUE_EVENT]) {
      nodes { ... on RemovedFromMergeQueueEvent { id reason } }
    }
  } }
}`;
const ENQUEUE = `mutation($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $head }) { clientMutationId }
}`;
const DEQUEUE = "mutation($id: ID!) { dequeuePullRequest(input: { id: $id }) { clientMutationId } }";

const flag = z.boolean().catch(false);
const pullReply = z.object({
  node_id: words,
  head: z.object({ sha: words }),
  draft: flag,
  mergeable: z.boolean().optional().catch(undefined),
  mergeable_state: maybeWords,
});
const standingReply = z.object({
  repository: z.object({
    pullRequest: z.object({
      merged: flag,
      reviewDecision: maybeWords,
      isMergeQueueEnabled: flag,
      isInMergeQueue: flag,
      timelineItems: z.object({ nodes: z.array(z.object({ id: words, reason: words })) }).catch({ nodes: [] }),
    }),
  }),
});
const graphReply = z.object({
  data: z.unknown().optional(),
  errors: z.array(z.object({ type: words, message: words })).catch([]),
});

/** GraphQL answers 200 to what it refuses. */
export async function askGraph(
  api: Api,
  query: string,
  variables: object,
): Promise<{ data: unknown; refusal: string | undefined }> {
  const route = `POST ${api.url.replace(/\/v3$/, "")}/graphql`;
  const { data, errors } = await api.ask(graphReply, route, { query, variables });
  const refusal = errors.length > 0 ? oneLine(errors.map(({ message }) => message).join(" "), 500) : undefined;
  if (errors.some(({ type }) => /^RATE_LIMIT/.test(type)))
    throw new ForgeDown(`${new URL(api.url).host} has limited its GraphQL requests (${refusal}).`);
  return { data, refusal };
}

const STATUSES: Record<string, MergeState["status"]> = {
  clean: "clean",
  has_hooks: "clean",
  unstable: "unstable",
  unknown: "unknown",
  behind: "behind",
  dirty: "conflicting",
  draft: "draft",
};

async function statusOf(api: Api, number: number): Promise<MergeState["status"]> {
  const { head, draft, mergeable, mergeable_state } = await api.ask(pullReply, `GET pulls/${number}`);
  if (draft) return "draft";
  // A run that `concurrency` has cancelled leaves the commit unstable for good, though its twin has passed.
  if (mergeable_state === "unstable" && (await failsOnlyInReplacedRuns(api, head.sha))) return "clean";
  if (mergeable_state) return STATUSES[mergeable_state] ?? "blocked";
  return mergeable === undefined ? "unknown" : mergeable ? "clean" : "conflicting";
}

/** Undefined on a server that is too old to have merge queues. */
async function standingOf(
  api: Api,
  number: number,
): Promise<z.infer<typeof standingReply>["repository"]["pullRequest"] | undefined> {
  const [owner, name] = api.place.repo.split("/");
  const { data, refusal } = (await unless([404], askGraph(api, STANDING, { owner, name, number }))) ?? {};
  if (refusal && !/doesn't exist on type/.test(refusal)) {
    throw new ForgeRefusal(
      `It is not known whether pull request #${number} needs a review or a merge queue (${refusal}).`,
      "Use a token that may read pull requests, or merge it yourself.",
    );
  }
  return standingReply.safeParse(data).data?.repository.pullRequest;
}

export async function githubMergeState(api: Api, number: number, rules: MergeRules): Promise<MergeState> {
  const status = await statusOf(api, number);
  const standing = rules.isProtected ? await standingOf(api, number) : undefined;
  const { merged, reviewDecision, isMergeQueueEnabled, isInMergeQueue = false, timelineItems } = standing ?? {};
  // A merge also counts as a removal from the queue.
  if (merged) return { status: "unknown" };
  return {
    status,
    ...(reviewDecision && { isApproved: reviewDecision === "APPROVED" }),
    ...((isMergeQueueEnabled || rules.hasQueue) && {
      queue: { holdsIt: isInMergeQueue, removal: timelineItems?.nodes.at(-1) },
    }),
  };
}

async function change(api: Api, number: number, mutation: string, more: object = {}): Promise<string | undefined> {
  const { node_id: id } = await api.ask(pullReply, `GET pulls/${number}`);
  return (await askGraph(api, mutation, { id, ...more })).refusal;
}

/** The queue takes only what meets the branch's rules, from an admin too. */
export const enqueue = (api: Api, number: number, head: string): Promise<string | undefined> =>
  change(api, number, ENQUEUE, { head });

export const dequeue = (api: Api, number: number): Promise<string | undefined> => change(api, number, DEQUEUE);
