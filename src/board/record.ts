import fs from "node:fs";
import path from "node:path";
import { hasClockMoved, listFolder, readStored, writeJson } from "../system/files.ts";
import { crypto } from "../system/libraries.ts";
import { slug } from "../system/text.ts";
import type { Question } from "./ambiguity.ts";
import type { Folder } from "./folders.ts";
import { migrateRecord } from "./migrate.ts";
import type { Split } from "./parts.ts";
import type { Expansion, OwnPlan, PlanText } from "./plan.ts";
import type { OwnIssue, OwnPull, Remark } from "./pulls.ts";
import type { Block, TaskBase, TaskRun, VerdictRecord } from "./run.ts";
import { noteStateChange, type OwnTicket } from "./ticket.ts";

/** What the loop is to write into a task file, and where to move it. Doing it twice is the same as doing it once. */
export interface FileEdit {
  /** Made only if the task is still in `from`. */
  move?: { from: Folder; to: Folder };
  /** Each is written only where the person left it empty, or in place of what it `replaces`. */
  fill?: PlanText;
  replaces?: OwnPlan;
  questions?: Question[];
  /** An entry for `## Feedback`. */
  feedback?: string;
  /** The whole of `seen_comments`. */
  seen?: string[];
  /** An entry for `## Attempts`. */
  attempt?: string;
  /** The text of `## Receipt`; an empty one takes the loop's lines out. */
  receipt?: string;
}

export interface Spend {
  calls: number;
  tokens: number;
  usd: number;
  /** Calls whose agent reported no price. */
  unpriced: number;
  /** Calls whose dollars are an estimate. */
  estimated?: number;
}

export interface CallCount {
  /** Agent calls that were begun since the loop last gave the task to the person. */
  byRole: Record<string, number>;
  /** When work on it has started, or started again, within the last day. */
  starts: number[];
}

/** Where merged work stands while its delivery goes on. The delivery adds what it needs. */
export interface Rollout {
  stage: string;
}

/**
 * What the loop knows of a task that its file cannot be trusted to say. It is made when the loop first acts on the task.
 * A feature declares further fields in its own folder.
 */
export interface TaskRecord {
  version: 2;
  /** The file's `loop_id`, by which a renamed task is followed. */
  key: string;
  id: string;
  formerIds: string[];
  /** The clone that works on it, as `host:path`. Its file says the same, for other clones that share the board. */
  clone?: string;
  /** The words of the person's lines, by which its file is known when an editor saves it without `loop_id`. */
  wording?: string[];
  /** The person's evidence files that were seen under its name, each with its size and time. */
  evidence?: string[];
  /** The key of the task that each name in its `depends_on` or `part_of` stood for, since a name may pass to another task. */
  prerequisites?: Record<string, string>;
  /** Link targets that an agent or a forge brought into its text. They attach nothing. */
  outsideLinks?: string[];
  /** Where the loop last saw it or put it. A file found elsewhere was moved by the person. */
  folder: Folder;
  /** Recorded before they are made, so that a crash never looks like a move by the person. */
  pending: FileEdit[];
  /** Set while it is in 7 because the loop put it there. */
  blocked?: Block;
  /** Runs in a row in which the current stage could not do its job. */
  roleFailures: number;
  /** The last of them, which that role's next run is told of. */
  lastFailure?: { role: string; failure: string };
  /** The base is that of the work on it. A `borrowed` branch is not the loop's, and is never moved. */
  branch?: { name: string; borrowed?: boolean } & TaskBase;
  /** The commits that the loop has put on the branch. Any other is the person's. */
  published: string[];
  /** Fingerprints of the Feedback lines that the branch has been reworked for. */
  handledFeedback: string[];
  /** Fingerprints of the lines that the loop wrote in Receipt and Attempts. */
  ownLines: string[];
  /** The hash of the receipt now in the file. */
  shownReceipt?: string;
  expansion?: Expansion;
  /** Set while it waits for its parts, and once it has completed with them. */
  split?: Split;
  /** Why it is in 9, where its file is never opened. */
  abandonedFor?: string;
  /** Names the answer for which the loop closed it. */
  closedBy?: string;
  run?: TaskRun;
  verdict?: VerdictRecord;
  /** The base commit that is known to hold the work. */
  merged?: string;
  /** The trees of its work that was merged before it was sent back for more. */
  mergedTrees?: string[];
  /** The base and branch commits at which it was last found unmerged. */
  unmergedAt?: string;
  /** When a tick first saw it in 6 or 9. */
  closedAt?: number;
  /** Its pull requests, oldest first. */
  pulls?: OwnPull[];
  remarks?: Remark[];
  /** The issue that it was made from. */
  issue?: OwnIssue;
  ticket?: OwnTicket;
  /** The person put it in 4 themselves, so it waits for their approval whatever its verdict. */
  isHeldBack?: boolean;
  rollout?: Rollout;
  calls?: CallCount;
  /** What `spend` holds for each agent run whose cost may still change, by the run's id. */
  counted?: Record<string, Spend>;
  /** By role. */
  spend: Record<string, Spend>;
}

const KEY = /^[\p{L}\p{M}\p{N}-]{1,60}$/u;

function recordFile(stateDir: string, key: string): string {
  return `${stateDir}/tasks/${key}.json`;
}

export function loadRecord(stateDir: string, key: string): TaskRecord | undefined {
  return KEY.test(key) ? readStored<TaskRecord>(recordFile(stateDir, key), 2, migrateRecord) : undefined;
}

const lastRead = new Map<string, { stamp: string; record: TaskRecord }>();

/**
 * Like `loadRecord`, for a look at many. A record whose file is unchanged is not read again, and is shared with
 * earlier looks, so the caller must not change it.
 */
export function peekRecord(stateDir: string, key: string): TaskRecord | undefined {
  const file = recordFile(stateDir, key);
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  const stamp = stats && hasClockMoved(stats.ctimeMs) && `${stats.ino} ${stats.ctimeMs} ${stats.size}`;
  const known = lastRead.get(file);
  if (known?.stamp === stamp) return known?.record;
  const record = loadRecord(stateDir, key);
  if (record && stamp) lastRead.set(file, { stamp, record });
  else lastRead.delete(file);
  return record;
}

/** Like `peekRecord`, but it misses what another process has written since the last look, such as the board's. */
export function recallRecord(stateDir: string, key: string): TaskRecord | undefined {
  return lastRead.get(recordFile(stateDir, key))?.record ?? peekRecord(stateDir, key);
}

export function saveRecord(stateDir: string, record: TaskRecord): void {
  noteStateChange(record);
  lastRead.delete(recordFile(stateDir, record.key));
  writeJson(recordFile(stateDir, record.key), record);
}

export function recordKeys(stateDir: string): string[] {
  return listFolder(path.join(stateDir, "tasks")).flatMap((name) => /^(.+)\.json$/.exec(name)?.[1] ?? []);
}

export function keyStem(id: string): string {
  const plain = /^[a-z\d]+(-[a-z\d]+)*$/.test(id) ? id : slug(id.replace(/[^ -~]/g, " "));
  return plain.slice(0, 24).replace(/-$/, "");
}

export function newRecord(id: string, folder: Folder): TaskRecord {
  // It is random, so that two clones which share a board never give two tasks one key.
  const key = `${keyStem(id)}-${crypto().randomBytes(4).toString("hex")}`;
  return {
    version: 2,
    key,
    id,
    formerIds: [],
    folder,
    pending: [],
    roleFailures: 0,
    published: [],
    handledFeedback: [],
    ownLines: [],
    spend: {},
  };
}

export const NO_SPEND: Spend = { calls: 0, tokens: 0, usd: 0, unpriced: 0 };

function addSpend(one: Spend, other: Spend): Spend {
  const estimated = (one.estimated ?? 0) + (other.estimated ?? 0);
  return {
    calls: one.calls + other.calls,
    tokens: one.tokens + other.tokens,
    usd: one.usd + other.usd,
    unpriced: one.unpriced + other.unpriced,
    ...(estimated > 0 && { estimated }),
  };
}

export function totalSpend(byRole: Record<string, Spend>): Spend {
  return Object.values(byRole).reduce(addSpend, NO_SPEND);
}
