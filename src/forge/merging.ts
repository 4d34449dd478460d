// What a host says about merging. GitHub lets an admin's token bypass protection, so foldloop reads the rules itself.

/** Only Gitea has the last two. */
export type MergeMethod = "squash" | "merge" | "rebase" | "rebase-merge" | "fast-forward-only";

/** What a branch asks of a pull request, as far as the token may read that. */
export interface MergeRules {
  isProtected: boolean;
  /** The methods that both the repository and the branch allow, the preferred one first. */
  methods: MergeMethod[];
  approvals: number;
  /** `pattern` matches the names of the checks that are meant. */
  requiredChecks: { name: string; pattern?: RegExp }[];
  mustBeUpToDate: boolean;
  hasQueue: boolean;
}

export interface MergeQueue {
  isQueued: boolean;
  /** The last time that the pull request was taken out of the queue. */
  removal?: { id: string; reason: string };
}

/** How an open pull request stands, in the host's own judgement. */
export interface MergeState {
  /** `unknown`: the host is working it out. `unstable`: a check that is not required has not passed. */
  status: "clean" | "unstable" | "unknown" | "behind" | "blocked" | "conflicting" | "draft";
  /** This allows for code owners and stale reviews. It is undefined if the host gives no decision. */
  isApproved?: boolean;
  /** Set only if the base has a merge queue. */
  queue?: MergeQueue;
}

export interface MergeRequest {
  head: string;
  method: MergeMethod;
  title: string;
  message: string;
}

export type MergeResult =
  | { outcome: "merged"; commit: string }
  /** The head is no longer the expected one. */
  | { outcome: "moved" }
  /** The branch must first take in the base. */
  | { outcome: "behind" }
  /** Branch protection or the token's rights. */
  | { outcome: "forbidden"; why: string }
  /** The host is still working out whether it can. */
  | { outcome: "later" };

/** A reviewer's latest decision on a pull request. A plain comment does not count. */
export interface ReviewVerdict {
  author: string;
  verdict: "approved" | "changes-requested" | "dismissed";
}
