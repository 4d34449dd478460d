import { EXIT, ExpectedError } from "../system/errors.ts";
import type { CiCheck, JobLog } from "./checks.ts";
import type { MergeRequest, MergeResult, MergeRules, MergeState, ReviewVerdict } from "./merging.ts";

export interface Pull {
  number: number;
  url: string;
  title: string;
  body: string;
  /** A login. Undefined for a deleted account. */
  author: string | undefined;
  state: "open" | "closed" | "merged";
  isDraft: boolean;
  /** `isFork`: the branch is in another repository. */
  head: { branch: string; commit: string; isFork: boolean };
  /** The branch that it is to be merged into. */
  base: string;
  /** Set once it is merged and the host has named the commit. */
  merge?: { commit: string; at: number };
  /** False means conflicts, but hosts also say false while they work it out. Lists leave it undefined. */
  mergeable: boolean | undefined;
  updatedAt: number;
}

export interface NewPull {
  branch: string;
  base: string;
  title: string;
  body: string;
}

export interface Comment {
  /** `conversation-12`, `inline-12` or `review-12`. Each kind of comment has its own numbering. */
  id: string;
  url: string;
  author: string | undefined;
  body: string;
  createdAt: number;
  /** An inline comment's place, and the lines of the diff that it was made on. */
  place?: { file: string; line?: number; hunk?: string };
  /** The id of the inline comment that it answers. */
  replyTo?: string;
  /** A review's verdict. Pending and dismissed reviews are never listed. */
  verdict?: "approved" | "changes-requested";
}

export interface Issue {
  number: number;
  url: string;
  title: string;
  body: string;
  author: string | undefined;
  isOpen: boolean;
  labels: string[];
  commentCount: number;
  updatedAt: number;
}

/** A time is undefined where the host does not say. */
export interface IssueHistory {
  /** When the label was last added. */
  labelledAt: number | undefined;
  /** When the title or the body was last edited, or 0 for never. */
  editedAt: number | undefined;
}

/** One repository on GitHub or Gitea. Every call may throw `ForgeDown` or `ForgeRefusal`. Lists hold every page. */
export interface Forge {
  /** The login that the token acts as. Undefined for a token that may not ask, such as an app's. */
  self(): Promise<string | undefined>;
  mayWrite(login: string): Promise<boolean>;

  openPulls(): Promise<Pull[]>;
  pull(number: number): Promise<Pull>;
  /** The pull requests from a branch of this repository, in any state, newest first. */
  pullsFrom(branch: string): Promise<Pull[]>;
  /** Returns the existing pull request if the branch already has an open one into `base`. */
  openPull(wanted: NewPull): Promise<Pull>;
  editPull(number: number, edit: { title?: string; body?: string }): Promise<void>;
  closePull(number: number): Promise<void>;
  /** Conversation comments, inline comments and reviews, oldest first. */
  pullComments(number: number): Promise<Comment[]>;

  /** Check runs and statuses together, without those that a later run has replaced. */
  checks(commit: string): Promise<CiCheck[]>;
  /** Empty for a check of an outside service. */
  jobLog(commit: string, check: CiCheck): Promise<JobLog>;

  mergeRules(branch: string): Promise<MergeRules>;
  mergeState(number: number, rules: MergeRules): Promise<MergeState>;
  verdicts(number: number): Promise<ReviewVerdict[]>;
  /** Merges only if the head is still `head`. A pull request that is already merged returns `merged`. */
  merge(number: number, wanted: MergeRequest): Promise<MergeResult>;
  /** Brings the base into the branch, in a way that `method` can merge. Returns the reason if the host refuses. */
  updateBranch(number: number, wanted: Pick<MergeRequest, "head" | "method">): Promise<string | undefined>;
  /** Joins the merge queue, only if the head is still `head`. Returns the reason if the host refuses. */
  enqueue(number: number, head: string): Promise<string | undefined>;
  /** Leaves the merge queue. Returns the reason if the host refuses. */
  dequeue(number: number): Promise<string | undefined>;

  /** Open issues that really carry the label, and no pull requests. */
  issues(label: string): Promise<Issue[]>;
  /** Returns undefined for an issue that was deleted or transferred. */
  issue(number: number): Promise<Issue | undefined>;
  issueComments(number: number): Promise<Comment[]>;
  issueHistory(number: number, label: string): Promise<IssueHistory>;
  /** On an issue or a pull request. */
  comment(number: number, body: string): Promise<void>;
  /** Makes the label where the repository lacks it. */
  addLabel(number: number, label: string): Promise<void>;
  removeLabel(number: number, label: string): Promise<void>;
  closeIssue(number: number): Promise<void>;
}

/** Whatever keeps the forge from being used. It never stops local work. */
export class ForgeError extends ExpectedError {}

/** An outage or a rate limit, which passes by itself. */
export class ForgeDown extends ForgeError {
  constructor(
    cause: string,
    /** When the host said to come back. */
    readonly until?: number,
  ) {
    super(cause, "Local work goes on, and the forge is tried again.", EXIT.later);
  }
}

/** No token, a token without the right, or a request that the host rejects. */
export class ForgeRefusal extends ForgeError {}

/** The next step after a refusal with this message, from git or from the API. */
export function adviceOn(text: string): string {
  if (/refusing to allow .* to create or update workflow/i.test(text))
    return "A change to .github/workflows needs the `workflow` scope: run `gh auth refresh -s workflow`, or give the token that scope or write access to Workflows.";
  return "Fix the problem that the host reports, then try again.";
}
