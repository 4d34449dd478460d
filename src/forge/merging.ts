// What a host says about merging. GitHub lets an admin's token merge past protection, so it is read before each merge.

/** Only Gitea has the last two. */
export type MergeMethod = "squash" | "merge" | "rebase" | "rebase-merge" | "fast-forward-only";

/** What a branch asks of a pull request, as far as the token may read that. */
export interface MergeRules {
  isProtected: boolean;
  /** Those that both the repository and the branch allow, the preferred one first. */
  methods: MergeMethod[];
  approvals: number;
  /** `pattern` matches the names of the checks that are meant. */
  requiredChecks: { name: string; pattern?: RegExp }[];
  mustBeUpToDate: boolean;
  hasQueue: boolean;
}

export interface MergeQueue {
  holdsIt: boolean;
  /** The last time that the pull request was taken out of the queue. */
  removal?: { id: string; reason: string };
}

/** How an open pull request stands, in the host's own judgement. */
export interface MergeState {
  /** `unknown`: the host is working it out. `unstable`: a check that is not required has not passed. */
  status: "clean" | "unstable" | "unknown" | "behind" | "blocked" | "conflicting" | "draft";
  /** It takes in code owners and stale reviews. Undefined: the host gives none. */
  isApproved?: boolean;
  /** Only where the base has one. */
  queue?: MergeQueue;
}

export interface MergeRequest {
  head: string;
  method: MergeMethod;
  title: string;
  message: string;
}

export type Merging =
  | { outcome: "merged"; commit: string }
  /** The head is no longer the expected one. */
  | { outcome: "moved" }
  /** The branch must first take in the base. */
  | { outcome: "behind" }
  /** Branch protection or the token's rights. */
  | { outcome: "forbidden"; why: string }
  /** The host is still working out whether it can. */
  | { outcome: "later" };

/** A reviewer's last word on a pull request. A plain comment is none. */
export interface Verdict {
  author: string;
  verdict: "approved" | "changes-requested" | "dismissed";
}

export interface Merges {
  mergeRules(branch: string): Promise<MergeRules>;
  mergeState(number: number, rules: MergeRules): Promise<MergeState>;
  verdicts(number: number): Promise<Verdict[]>;
  /** Only if the head is still `head`. One that is merged already gives `merged`. */
  merge(number: number, wanted: MergeRequest): Promise<Merging>;
  /** Has the host bring the base into the branch, in a way that `method` can merge. It gives the words of a refusal. */
  updateBranch(number: number, wanted: Pick<MergeRequest, "head" | "method">): Promise<string | undefined>;
  /** Only if the head is still `head`. It gives the words of a refusal. */
  enqueue(number: number, head: string): Promise<string | undefined>;
  /** It gives the words of a refusal. */
  dequeue(number: number): Promise<string | undefined>;
}
