// What GitHub and Gitea send alike. Only what cannot be done without is required: real replies break their own schemas.
import { z } from "zod";
import type { Comment, Issue, Pull } from "./forge.ts";
import type { Verdict } from "./merging.ts";

export const words = z.string().catch("");
export const maybeWords = z.string().min(1).optional().catch(undefined);
export const maybeNumber = z.number().positive().optional().catch(undefined);
export const time = words.transform((text) => Math.max(Date.parse(text) || 0, 0));

/** A deleted account is null, or a stand-in that is called ghost. */
export const login = z
  .object({ login: z.string().min(1) })
  .transform((user) => (/^ghost$/i.test(user.login) ? undefined : user.login))
  .optional()
  .catch(undefined);

export const sameName = (one: string | undefined, other: string): boolean => one?.toLowerCase() === other.toLowerCase();

const side = z.object({
  ref: words,
  label: words,
  sha: words,
  repo: z.object({ id: z.number() }).optional().catch(undefined),
});

export const pullReply = z
  .object({
    number: z.number(),
    html_url: words,
    title: words,
    body: words,
    user: login,
    state: z.string(),
    draft: z.boolean().catch(false),
    head: side,
    base: side,
    merged: z.boolean().catch(false),
    merged_at: time,
    merge_commit_sha: words,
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
      // Before the merge, `merge_commit_sha` is a trial's.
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
    html_url: words,
    title: words,
    body: words,
    user: login,
    state: z.string(),
    labels: z.array(z.union([z.string(), z.object({ name: words }).transform(({ name }) => name)])).nullish(),
    pull_request: z.unknown().optional(),
    comments: z.number().catch(0),
    updated_at: time,
  })
  .transform((issue): Issue | undefined => {
    if (issue.pull_request) return undefined;
    const { number, title, body } = issue;
    const isOpen = issue.state === "open";
    const labels = issue.labels ?? [];
    return {
      number,
      url: issue.html_url,
      title,
      body,
      author: issue.user,
      isOpen,
      labels,
      commentCount: issue.comments,
      updatedAt: issue.updated_at,
    };
  });

export const commentFields = z.object({ id: z.number(), html_url: words, user: login, body: words, created_at: time });

export function asComment(stream: "conversation" | "inline" | "review", said: z.infer<typeof commentFields>): Comment {
  return {
    id: `${stream}-${said.id}`,
    url: said.html_url,
    author: said.user,
    body: said.body,
    createdAt: said.created_at,
  };
}

export const conversationReply = commentFields.transform((said) => asComment("conversation", said));

export const reviewReply = commentFields.extend({
  state: words,
  submitted_at: time,
  dismissed: z.boolean().catch(false),
  comments_count: z.number().optional().catch(undefined),
});
export type Review = z.infer<typeof reviewReply>;

const VERDICTS: Record<string, Comment["verdict"]> = {
  APPROVED: "approved",
  CHANGES_REQUESTED: "changes-requested",
  REQUEST_CHANGES: "changes-requested",
};

export function isSubmitted({ state, submitted_at }: Review): boolean {
  return submitted_at > 0 && state !== "PENDING" && state !== "REQUEST_REVIEW";
}

/** One with neither words nor a verdict only holds inline comments. */
export function reviewComments(reviews: Review[]): Comment[] {
  return reviews.flatMap((review) => {
    const verdict = VERDICTS[review.state];
    if (!isSubmitted(review) || review.dismissed || review.state === "DISMISSED" || !(verdict || review.body))
      return [];
    return [{ ...asComment("review", { ...review, created_at: review.submitted_at }), ...(verdict && { verdict }) }];
  });
}

/** GitHub replaces a dismissed review's state, and Gitea marks it. */
export function latestVerdicts(reviews: Review[]): Verdict[] {
  const ordered = reviews
    .filter(isSubmitted)
    .sort((one, other) => one.submitted_at - other.submitted_at || one.id - other.id);
  const verdicts = ordered.flatMap(({ user: author, state, dismissed }): Verdict[] => {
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
