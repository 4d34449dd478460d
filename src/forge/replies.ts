// The replies that GitHub and Gitea share. Only essential fields are required, since real replies break their schemas.

import { z } from "zod";
import type { CiCheck } from "./checks.ts";
import type { Comment, Issue, Pull } from "./forge.ts";
import type { ReviewVerdict } from "./merging.ts";

export const flag = z.boolean().catch(false);
export const count = z.number().catch(0);
export const text = z.string().catch("");
export const optionalText = z.string().min(1).optional().catch(undefined);
export const optionalNumber = z.number().positive().optional().catch(undefined);
export const time = text.transform((written) => Math.max(Date.parse(written) || 0, 0));

/** A deleted account is null, or a stand-in that is called ghost. */
export const login = z
  .object({ login: z.string().min(1) })
  .transform((user) => (/^ghost$/i.test(user.login) ? undefined : user.login))
  .optional()
  .catch(undefined);

export const sameName = (one: string | undefined, other: string): boolean => one?.toLowerCase() === other.toLowerCase();

const side = z.object({
  ref: text,
  label: text,
  sha: text,
  repo: z.object({ id: z.number() }).optional().catch(undefined),
});

export const pullReply = z
  .object({
    number: z.number(),
    html_url: text,
    title: text,
    body: text,
    user: login,
    state: z.string(),
    draft: flag,
    head: side,
    base: side,
    merged: flag,
    merged_at: time,
    merge_commit_sha: text,
    mergeable: z.boolean().optional().catch(undefined),
    updated_at: time,
  })
  .transform(({ head, base, ...pull }): Pull => {
    const isMerged = pull.merged || pull.merged_at > 0;
    const state = isMerged ? "merged" : pull.state === "open" ? "open" : "closed";
    // Once the branch is deleted, Gitea names it only in the label.
    const branch = head.ref.startsWith("refs/pull/") ? head.label : head.ref;
    return {
      number: pull.number,
      url: pull.html_url,
      title: pull.title,
      body: pull.body,
      author: pull.user,
      state,
      isDraft: pull.draft,
      head: { branch, commit: head.sha, isFork: !head.repo || head.repo.id !== base.repo?.id },
      base: base.ref,
      // Before the merge, `merge_commit_sha` names a test merge.
      ...(isMerged &&
        pull.merge_commit_sha && { merge: { commit: pull.merge_commit_sha, at: pull.merged_at || pull.updated_at } }),
      mergeable: state === "open" ? pull.mergeable : undefined,
      updatedAt: pull.updated_at,
    };
  });

/** Undefined for a pull request, which both hosts list among the issues. */
export const issueReply = z
  .object({
    number: z.number(),
    html_url: text,
    title: text,
    body: text,
    user: login,
    state: z.string(),
    labels: z.array(z.union([z.string(), z.object({ name: text }).transform(({ name }) => name)])).nullish(),
    pull_request: z.unknown().optional(),
    comments: count,
    updated_at: time,
  })
  .transform((issue): Issue | undefined => {
    if (issue.pull_request) return undefined;
    return {
      number: issue.number,
      url: issue.html_url,
      title: issue.title,
      body: issue.body,
      author: issue.user,
      isOpen: issue.state === "open",
      labels: issue.labels ?? [],
      commentCount: issue.comments,
      updatedAt: issue.updated_at,
    };
  });

export const commentFields = z.object({ id: z.number(), html_url: text, user: login, body: text, created_at: time });

export function asComment(
  stream: "conversation" | "inline" | "review",
  comment: z.infer<typeof commentFields>,
): Comment {
  return {
    id: `${stream}-${comment.id}`,
    url: comment.html_url,
    author: comment.user,
    body: comment.body,
    createdAt: comment.created_at,
  };
}

export const conversationReply = commentFields.transform((comment) => asComment("conversation", comment));

export const reviewReply = commentFields.extend({
  state: text,
  submitted_at: time,
  dismissed: flag,
  comments_count: z.number().optional().catch(undefined),
});
export type ReviewReply = z.infer<typeof reviewReply>;

const VERDICTS: Record<string, Comment["verdict"]> = {
  APPROVED: "approved",
  CHANGES_REQUESTED: "changes-requested",
  REQUEST_CHANGES: "changes-requested",
};

export function isSubmitted({ state, submitted_at }: ReviewReply): boolean {
  return submitted_at > 0 && state !== "PENDING" && state !== "REQUEST_REVIEW";
}

/** A review with neither text nor a verdict only holds inline comments, and is left out. */
export function reviewComments(reviews: ReviewReply[]): Comment[] {
  return reviews.flatMap((review) => {
    const verdict = VERDICTS[review.state];
    if (!isSubmitted(review) || review.dismissed || review.state === "DISMISSED" || !(verdict || review.body))
      return [];
    return [{ ...asComment("review", { ...review, created_at: review.submitted_at }), ...(verdict && { verdict }) }];
  });
}

/** GitHub replaces a dismissed review's state, and Gitea marks it. */
export function latestVerdicts(reviews: ReviewReply[]): ReviewVerdict[] {
  const ordered = reviews
    .filter(isSubmitted)
    .sort((one, other) => one.submitted_at - other.submitted_at || one.id - other.id);
  const verdicts = ordered.flatMap(({ user: author, state, dismissed }): ReviewVerdict[] => {
    const verdict = state === "DISMISSED" ? "dismissed" : VERDICTS[state];
    return author && verdict ? [{ author, verdict: dismissed ? "dismissed" : verdict }] : [];
  });
  return uniqueBy(verdicts, ({ author }) => author);
}

/** Lists shift while they are paged, so an item may come twice. */
export function uniqueBy<T>(items: T[], key: (item: T) => unknown): T[] {
  return [...new Map(items.map((item) => [key(item), item])).values()];
}

export function oldestFirst(comments: Comment[]): Comment[] {
  return uniqueBy(comments, ({ id }) => id).sort((one, other) => one.createdAt - other.createdAt);
}

export const statusReply = z.object({
  id: z.number(),
  context: text,
  state: optionalText,
  status: optionalText,
  target_url: optionalText,
  description: text,
});

const STATUSES: Record<string, CiCheck["state"]> = {
  pending: "pending",
  success: "passed",
  failure: "failed",
  error: "failed",
  skipped: "skipped",
};

/** Gitea Actions reports a cancelled job as a failure, and older releases report a skipped one as a success. */
const GITEA_DESCRIPTIONS = new Map<string, CiCheck["state"]>([
  ["Has been cancelled", "void"],
  ["Has been skipped", "skipped"],
]);

/** The latest commit status of each name, as a check. */
export function statusChecks(statuses: z.infer<typeof statusReply>[]): CiCheck[] {
  const latest = uniqueBy(
    statuses.toSorted((one, other) => one.id - other.id),
    ({ context }) => context,
  );
  return latest.map(({ context, state, status, target_url, description }) => ({
    name: context,
    state: GITEA_DESCRIPTIONS.get(description) ?? STATUSES[state ?? status ?? ""] ?? "void",
    url: target_url,
    details: description,
  }));
}
