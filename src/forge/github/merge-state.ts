// Whether GitHub would merge a pull request. Only GraphQL has the review decision and the merge queue.
import { z } from "zod";
import { type Api, unless } from "../api.ts";
import { ForgeRefusal } from "../forge.ts";
import type { MergeRules, MergeState } from "../merging.ts";
import { flag, optionalText, text } from "../replies.ts";
import { failsOnlyInReplacedRuns } from "./checks.ts";

const REVIEW_AND_QUEUE = `query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    merged reviewDecision isMergeQueueEnabled isInMergeQueue
    timelineItems(last: 1, itemTypes: [REMOVED_FROM_MERGE_QUEUE_EVENT]) {
      nodes { ... on RemovedFromMergeQueueEvent { id reason } }
    }
  } }
}`;

const pullReply = z.object({
  head: z.object({ sha: text }),
  draft: flag,
  mergeable: z.boolean().optional().catch(undefined),
  mergeable_state: optionalText,
});
const reviewAndQueueReply = z.object({
  repository: z.object({
    pullRequest: z.object({
      merged: flag,
      reviewDecision: optionalText,
      isMergeQueueEnabled: flag,
      isInMergeQueue: flag,
      timelineItems: z.object({ nodes: z.array(z.object({ id: text, reason: text })) }).catch({ nodes: [] }),
    }),
  }),
});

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
  // A run that `concurrency` has cancelled leaves the commit unstable for good, though the other run has passed.
  if (mergeable_state === "unstable" && (await failsOnlyInReplacedRuns(api, head.sha))) return "clean";
  if (mergeable_state) return STATUSES[mergeable_state] ?? "blocked";
  return mergeable === undefined ? "unknown" : mergeable ? "clean" : "conflicting";
}

/** Undefined on a server that is too old to have merge queues. */
async function reviewAndQueue(
  api: Api,
  number: number,
): Promise<z.infer<typeof reviewAndQueueReply>["repository"]["pullRequest"] | undefined> {
  const [owner, name] = api.location.repo.split("/");
  const { data, refusal } = (await unless([404], api.graphql(REVIEW_AND_QUEUE, { owner, name, number }))) ?? {};
  if (refusal && !/doesn't exist on type/.test(refusal)) {
    throw new ForgeRefusal(
      `It is not known whether pull request #${number} needs a review or a merge queue (${refusal}).`,
      "Use a token that may read pull requests, or merge it yourself.",
    );
  }
  return reviewAndQueueReply.safeParse(data).data?.repository.pullRequest;
}

export async function githubMergeState(api: Api, number: number, rules: MergeRules): Promise<MergeState> {
  const status = await statusOf(api, number);
  const found = rules.isProtected ? await reviewAndQueue(api, number) : undefined;
  const { merged, reviewDecision, isMergeQueueEnabled, isInMergeQueue = false, timelineItems } = found ?? {};
  // A merge also counts as a removal from the queue.
  if (merged) return { status: "unknown" };
  return {
    status,
    ...(reviewDecision && { isApproved: reviewDecision === "APPROVED" }),
    ...((isMergeQueueEnabled || rules.hasQueue) && {
      queue: { isQueued: isInMergeQueue, removal: timelineItems?.nodes.at(-1) },
    }),
  };
}
