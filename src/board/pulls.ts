// What a record stores about a task's life on the forge. These shapes are part of the stored format.
import { hash } from "../system/text.ts";
import type { Block, VerdictRecord } from "./run.ts";

export interface Push {
  commit: string;
  base: string;
  /** The commit of the task's own branch that it was made from. */
  source: string;
}

/** A pull request of the loop's own. It is recorded before anything is pushed. */
export interface OwnPull {
  /** On the remote. */
  branch: string;
  /** `opening`: the host is not known to have it yet. */
  state: "opening" | "open" | "merged" | "closed";
  number?: number;
  url?: string;
  /** The last push that is known to have arrived, and one that may have. */
  pushed?: Push;
  intended?: Push;
  /** The head that was merged. */
  head?: string;
  /** The approval that it shows: see `approvalOf`. */
  approval?: string;
  /** When it was merged or closed. */
  endedAt?: number;
  /** The heads whose failed CI or conflicts have been dealt with. */
  mended: string[];
  /** Fingerprints of the lines of Feedback that say so. A merge makes them moot. */
  mendLines?: string[];
  /** What its checks need that only a person can give. They have been told. */
  waiting?: string;
  /** It is a batch's, and other tasks share it. */
  isBatch?: boolean;
}

/** The issue that a task was made from. */
export interface OwnIssue {
  number: number;
  url: string;
  /** The label that put it in the queue. */
  label: string;
  /** The hash of the title and body that the task holds. */
  text: string;
  /** The hash of a text that its author, who is not trusted, gave it after the label. */
  doubted?: string;
  /** Changes whenever its comments may have. */
  stamp?: string;
  /** The loop has moved the task to 9, since the issue was closed or lost its label. */
  isWithdrawn?: boolean;
  /** Where it waited for the person before that, and why. */
  waitedIn?: { folder: "7-blocked" | "8-paused"; blocked?: Block };
  /** The run whose strikes it has been told of. */
  reported?: string;
  /** The loop has given it the label for blocked work. */
  isMarked?: boolean;
  /** The loop has closed it, after seeing the work live. */
  isClosed?: boolean;
}

/** Something said on a pull request or an issue that caused no rework. It is shown until the person dismisses it. */
export interface Remark {
  /** The comment's. */
  id: string;
  /** `late`: it was said on the issue after the work was done. */
  kind: "opinion" | "unfounded" | "untrusted" | "unjudged" | "late";
  author: string;
  text: string;
  /** What the triager made of it. */
  finding?: string;
  url: string;
}

/** An approval belongs to one verdict. */
export function approvalOf({ tree, brief }: VerdictRecord): string {
  return hash(tree, brief);
}

/** Whether an open pull request shows the task's verdict. */
export function isDelivered({ pulls, verdict }: { pulls?: OwnPull[]; verdict?: VerdictRecord }): boolean {
  const last = pulls?.at(-1);
  return last?.state === "open" && verdict !== undefined && last.approval === approvalOf(verdict);
}

/** Whether it has an open pull request that is no batch's. */
export function hasOwnPull(record: { pulls?: OwnPull[] } | undefined): boolean {
  const last = record?.pulls?.at(-1);
  return last !== undefined && !last.isBatch && (last.state === "open" || last.state === "opening");
}
