import { EXIT, ExpectedError } from "../system/errors.ts";
import type { Checks } from "./checks.ts";
import type { Merges } from "./merging.ts";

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
  /** Only once it is merged, and the host has said as what. */
  merge?: { commit: string; at: number };
  /** False means conflicts. Undefined: the host has not said, as in a list. A hint only: hosts say false while they work it out. */
  mergeable: boolean | undefined;
  updatedAt: number;
}

export interface Comment {
  /** `conversation-12`, `inline-12` or `review-12`: the three streams number theirs apart. */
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

/** One repository on GitHub or Gitea. Every call may throw `ForgeDown` or `ForgeRefusal`. Lists hold every page. */
export interface Forge extends Checks, Merges {
  /** The login that the token acts as. Undefined for a token that may not ask, such as an app's. */
  self(): Promise<string | undefined>;
  mayWrite(login: string): Promise<boolean>;

  openPulls(): Promise<Pull[]>;
  pull(number: number): Promise<Pull>;
  /** The pull requests from a branch of this repository, in any state, newest first. */
  pullsFrom(branch: string): Promise<Pull[]>;
  /** Where that branch already has an open one into `base`, it gives that one. */
  openPull(wanted: { branch: string; base: string; title: string; body: string }): Promise<Pull>;
  editPull(number: number, edit: { title?: string; body?: string }): Promise<void>;
  closePull(number: number): Promise<void>;
  /** All three streams, oldest first. */
  pullComments(number: number): Promise<Comment[]>;

  /** Open issues that really carry the label, and no pull requests. */
  issues(label: string): Promise<Issue[]>;
  /** Undefined: it was deleted or transferred. */
  issue(number: number): Promise<Issue | undefined>;
  issueComments(number: number): Promise<Comment[]>;
  /** When the label was last given, and when title or body were last edited. Each is undefined where the host does not say; `editedAt` is 0 for never. */
  issueHistory(
    number: number,
    label: string,
  ): Promise<{ labelledAt: number | undefined; editedAt: number | undefined }>;
  /** On an issue or a pull request. */
  comment(number: number, body: string): Promise<void>;
  /** Makes the label where the repository lacks it. */
  addLabel(number: number, label: string): Promise<void>;
  removeLabel(number: number, label: string): Promise<void>;
  closeIssue(number: number): Promise<void>;
}

/** The same repository, through git. No call touches a ref of the person's, FETCH_HEAD or the git config. */
export interface Remote {
  /** Fetches a full ref, such as `refs/pull/7/head`, into `refs/foldloop/<into>`. Undefined: the remote has no such ref. */
  fetch(ref: string, into: string): Promise<string | undefined>;
  /** Where a branch stands there, if it exists. */
  tip(branch: string): Promise<string | undefined>;
  /** Only if the branch still stands at `lease`; with none, only if there is no such branch. False: it does not. */
  push(commit: string, branch: string, lease: string | undefined): Promise<boolean>;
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
