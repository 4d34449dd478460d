// What a record stores about a task's life on the forge. These shapes are part of the stored format.

/** A pull request of the loop's own. It is recorded before anything is pushed. */
export interface OwnPull {
  /** On the remote. */
  branch: string;
  /** `opening`: the host is not known to have it yet. */
  state: "opening" | "open" | "merged" | "closed";
  number?: number;
  url?: string;
  /** The commit that the loop last pushed, with its base, and the task's own commit that it was made from. */
  pushed?: { commit: string; base: string; source: string };
  /** The approval that it shows: see `approvalOf`. */
  approval?: string;
  /** When it was merged or closed. */
  endedAt?: number;
  /** The heads whose failed CI or conflicts have been dealt with. */
  mended: string[];
  /** It is a batch's, and other tasks share it. */
  isBatch?: boolean;
}

/** Something said on a pull request that caused no rework. It is shown until the person dismisses it. */
export interface Remark {
  /** The comment's. */
  id: string;
  kind: "opinion" | "unfounded" | "untrusted" | "unjudged";
  author: string;
  text: string;
  /** What the triager made of it. */
  finding?: string;
  url: string;
}
