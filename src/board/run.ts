import type { Kind } from "../settings/vocabulary.ts";

// The shapes that a record stores about work on a task. They are part of the stored format.

/** A prerequisite's work, as a dependent task was built on it. */
export interface BuiltOn {
  id: string;
  key: string;
  commit: string;
  tree: string;
  base: string;
  /** It is in 6, though the base was not seen to hold this commit. */
  isComplete?: boolean;
}

/** The commit that a change is measured against: the base branch's, with any unmerged prerequisites on top. */
export interface TaskBase {
  base: string;
  builtOn: BuiltOn[];
}

/** Why a writer is called. All but the first two use up a repair. */
export type WriteReason = "write" | "new-brief" | "repair" | "add-test" | "tidy";

/** Something that the writer left in its worktree, and that is not in the commit. */
export interface LeftOut {
  file: string;
  why: string;
  /** It looks like part of the change. */
  isSource?: boolean;
  /** A commit that holds its text. */
  keptIn?: string;
}

export interface Work {
  commit: string;
  tree: string;
  /** The hash of the brief that the writer saw. */
  brief: string;
  summary: string;
  message: string;
  untestable?: string;
  hypothesis?: string;
  /** A read-only shell command that passes once the change is live. */
  probe?: string;
  leftOut?: LeftOut[];
  /** Errands on which the writer changed nothing. They are not asked again for this tree. */
  declined: WriteReason[];
}

/** What a writer's run left and said, from the moment it is paid for until it is a commit or a strike. */
export interface WriterOutput {
  errand: WriteReason;
  brief: string;
  tree: string;
  summary: string;
  message?: string;
  untestable?: string;
  hypothesis?: string;
  probe?: string;
  leftOut?: LeftOut[];
  questions: { question: string; options: string[] }[];
  lessons: string[];
}

export interface Finding {
  severity: "blocker" | "mechanical" | "judgement";
  file: string;
  message: string;
}

/** A finding, with whose it is and which work it was about. */
export interface OpenFinding extends Finding {
  reviewer: string;
  tree: string;
}

export interface Review {
  /** Whose review this is in the settings, and who gave it: the fallback agent may have. */
  reviewer: string;
  by: string;
  brief: string;
  findings: Finding[];
}

/** The verify gate's result for the work's tree. */
export interface Measured {
  kind: Kind;
  /** The hash of the settings that defined the gate. */
  gate: string;
  refusal?: { summary: string; details: string; repairable: boolean };
  sentences: string[];
  reservations: string[];
  proved: boolean;
  wantsTest: boolean;
}

/** One claim that the UI check showed. The files are in the task's evidence folder. */
export interface Shot {
  claim: string;
  after: string;
  /** The same place in the app at the base. */
  before?: string;
}

/** The UI check's result for the work's tree. */
export interface Checked {
  brief: string;
  /** The hash of the settings that defined the check. */
  gate: string;
  /** `repairable`: the change is at fault. Otherwise the class is `environment`, which is no strike and no pass. */
  refusal?: { summary: string; details: string; repairable: boolean };
  /** The spec passes with the change, and fails on the base. */
  proved: boolean;
  sentences: string[];
  reservations: string[];
  notShown: string[];
  shots: Shot[];
  /** The evidence file that shows the page on which a claim failed. */
  failurePicture?: string;
}

/** The checker's last answer, kept so that a restart does not pay for it again. */
export interface Spec {
  tree: string;
  brief: string;
  by: string;
  /** Undefined: the change has no UI surface. */
  source?: string;
  notShown: string[];
  /** Why it cannot be used, for the checker to mend. */
  fault?: string;
  /** Claims that the app has failed in this go. A later spec that drops one says so in the receipt. */
  refuted?: string[];
}

/** Why the loop put a task in 7. `stuck` is no strike. */
export interface Block {
  cause: "questions" | "gate" | "stuck";
  reason: string;
}

/** A failed attempt. */
export interface Strike {
  summary: string;
  details: string;
  hypothesis: string;
  work?: Work;
  measured?: Measured;
}

/** One go at a task: from the person's instruction to a verdict or a block. Every paid result is in it. */
export interface TaskRun extends TaskBase {
  id: string;
  /** `gates`: the branch is the work, and no writer is called. */
  mode: "write" | "gates";
  /** The commit that every attempt starts from, and its tree. */
  start: string;
  startTree: string;
  baseTree: string;
  /** The parents of the loop's commit. */
  parents: string[];
  /** Where the task's branch stood; the loop moves it only from there. */
  branchTip?: string;
  /** Set where `start` is earlier work moved onto new ground: why, and the files that hold conflict markers. */
  rebased?: { why: string; conflicts: string[] };
  /** The message of the commit that is being amended. */
  message?: string;
  /** The probe of the work that it starts from. */
  probe?: string;
  /** The strikes of this go, and those of the go before it. */
  strikes: Strike[];
  earlier: Strike[];
  /** Used in this attempt. */
  repairs: number;
  askedForTest: boolean;
  /** Writer runs that were recorded. */
  writes: number;
  /** Writer runs that were for an edit of the brief. */
  rewrites?: number;
  delivery?: WriterOutput;
  work?: Work;
  measured?: Measured;
  reviews: Review[];
  /** Unlike `reviews`, these outlive a repair: each reviewer's last findings, and every doubt that none has cleared. */
  findings?: OpenFinding[];
  spec?: Spec;
  checked?: Checked;
  /** The loop itself has put the work on its branch, and queued it for the UI check. */
  branched?: boolean;
  outcome?: "handed-over" | "refused";
}

/** Approved work as it was pushed: signed, or on newer commits where it passed the ladder again. */
export interface Carried {
  commit: string;
  tree: string;
  base: string;
}

/** A verdict belongs to one tree, one base and one brief. */
export interface VerdictRecord extends TaskBase {
  verdict: "proved" | "unproved" | "reservations";
  commit: string;
  tree: string;
  brief: string;
  /** The first reservation, or why it is unproved. */
  doubt?: string;
  reservations?: string[];
  shots?: Shot[];
  probe?: string;
  receipt: string;
  carried?: Carried;
}
