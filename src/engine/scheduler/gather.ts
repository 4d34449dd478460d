import { isDeepStrictEqual } from "node:util";
import { type BoardPlace, placeOf, readBoard } from "../../board/board.ts";
import type { Listing } from "../../board/listing.ts";
import { hasTrueKeys } from "../../board/loop-keys.ts";
import {
  blockOnQuestions,
  closeOnAnswer,
  followPerson,
  freeFromQuestions,
  onlyByHand,
  sweepAmbiguity,
} from "../../board/moves.ts";
import type { TaskRecord } from "../../board/record.ts";
import type { Problem } from "../../board/scan.ts";
import { CLOSED, isFiled, isIn } from "../../board/state.ts";
import type { Task } from "../../board/task.ts";
import { ifReadable } from "../../board/text-file.ts";
import { claimRecord, ensureRecord, updateTask, withBoardLock, writeKeys } from "../../board/update.ts";
import { currentBase } from "../../jobs/base.ts";
import { listBranches } from "../../system/refs.ts";
import { hash } from "../../system/text.ts";
import { completion } from "../approval/complete.ts";
import { isMerged } from "../approval/merged.ts";
import { type Engine, update } from "../engine.ts";
import { policyOf } from "../feature.ts";
import { shownReceipt } from "../receipt.ts";
import { followParts } from "../split/parents.ts";
import { MOST_PARTS } from "../split/plan.ts";
import { standingOf, type View, viewOf } from "../status/view.ts";

type MayFile = (task: Task) => boolean;

const needsSweeping = (task: Task): boolean => (sweepAmbiguity(task) ?? onlyByHand(task)) !== undefined;

function needsFiling(task: Task): boolean {
  const { record, folder, id } = task;
  if (record && (record.pending.length > 0 || record.folder !== folder || record.id !== id)) return true;
  return !isIn(task, "abandoned") && (!hasTrueKeys(task) || needsSweeping(task));
}

/** Makes one task agree with its folder, follows the person's moves, and blocks or frees it for its questions. Returns any problem. */
export function reconcile(engine: Engine, task: Task): string | undefined {
  const file = (): string | undefined => {
    if (!task.record && !needsSweeping(task)) return void writeKeys(task);
    const key = ensureRecord(engine.place, task);
    // What a crash left half done comes first, or the loop's own move would be taken for the person's.
    const { problem } = update(engine, key);
    update(engine, key, (record, now) =>
      now && (problem === undefined || now.folder !== record.folder) ? followPerson(record, now) : undefined,
    );
    if (problem) return problem;
    return update(engine, key, (record, now) => {
      if (now?.folder !== record.folder) return undefined;
      const [sweep, manual] = [sweepAmbiguity(now), onlyByHand(now)];
      if (sweep === "close") return closeOnAnswer(record, now);
      if (manual) {
        record.blocked = { cause: "stuck", reason: manual };
        return { move: { from: record.folder, to: "7-blocked" } };
      }
      if (sweep === "block") return blockOnQuestions(record, record.folder);
      return sweep === "free" ? freeFromQuestions(record) : undefined;
    }).problem;
  };
  return ifReadable(
    () => withBoardLock(engine.place, file),
    (cause) => cause,
  );
}

/** Work is complete when the base holds it, however the person got it there. Of a pull request, only its host can say. */
async function completeMerged(engine: Engine, view: View, mayFile: MayFile): Promise<boolean> {
  const unmerged = view.order.filter(isFiled).filter((task) => {
    const { branch, merged } = task.record;
    return branch && !merged && !policyOf(engine, task).base && mayFile(task);
  });
  if (unmerged.length === 0) return false;
  const base = await currentBase(engine, view.branches);
  const needed = new Set([...view.prerequisites.values()].flat());
  let found = false;
  for (const task of unmerged) {
    const { record } = task;
    // One that was dragged to 6 counts too: until it is merged, its dependents are built on its branch.
    if (!isIn(task, "branched", "checking", "ready", "approved") && !(isIn(task, "complete") && needed.has(task)))
      continue;
    if (record.verdict?.base === base.commit) continue;
    const branch = view.branches.get(record.branch?.name ?? "");
    const unmergedAt = `${base.commit} ${branch?.commit}`;
    if (record.unmergedAt === unmergedAt || (policyOf(engine, task).isWithHost && !isIn(task, "complete"))) continue;
    if (await isMerged(engine.repository, record, base, branch)) {
      const stands = (branch?.tree ?? record.verdict?.tree) === record.verdict?.tree;
      // A move that the person has made meanwhile is followed first.
      update(engine, record.key, (stored, now) =>
        now?.folder === task.folder
          ? completion(stored, policyOf(engine, task).delivery, base.commit, stands)
          : undefined,
      );
      found = true;
    } else {
      update(engine, record.key, (stored) => {
        stored.unmergedAt = unmergedAt;
      });
    }
  }
  return found;
}

/** For each record whose receipt was found right, why its verdict had lapsed then, if it had. */
const rightFor = new WeakMap<TaskRecord, string>();

/** People read the file and not `status`, so a receipt must say when it has lapsed, and stop when it stands again. */
function correctReceipts(engine: Engine, view: View, mayFile: MayFile): boolean {
  let corrected = false;
  for (const task of view.tasks.filter((one) => one.record?.verdict && mayFile(one))) {
    const { record } = task;
    if (!record?.verdict || task.held || record.merged || isIn(task, "queued", "writing", "abandoned")) continue;
    const { lapsed = "" } = standingOf(view, task);
    if (rightFor.get(record) === lapsed) continue;
    const receipt = shownReceipt(record, record.verdict, lapsed);
    if (hash(receipt) === record.shownReceipt) {
      rightFor.set(record, lapsed);
      continue;
    }
    update(engine, record.key, (stored) =>
      isDeepStrictEqual(stored.verdict, record.verdict) ? { receipt } : undefined,
    );
    corrected = true;
  }
  return corrected;
}

/**
 * Records which task each name in a `depends_on` means, so that it still does after a rename. That also claims the
 * dependent task for the clone that has its prerequisite's code. Returns true if it wrote anything.
 */
export function bindPrerequisites(place: BoardPlace, view: View, mayFile: MayFile): boolean {
  let hasWritten = false;
  for (const task of view.tasks) {
    const bound = view.bindings.get(task);
    if (bound === task.record?.prerequisites || isIn(task, ...CLOSED) || task.held) continue;
    if (isDeepStrictEqual(bound, task.record?.prerequisites) || !mayFile(task)) continue;
    const key = claimRecord(place, task);
    if (!key) continue;
    updateTask(place, key, (record) => {
      record.prerequisites = bound;
    });
    hasWritten = true;
  }
  return hasWritten;
}

/** Reads the board, and brings files and records into line with it. It calls no agent. */
export async function gather(engine: Engine, mayFile: MayFile, listing?: Listing): Promise<View> {
  const { repository, place } = engine;
  const branches = await listBranches(repository);
  const problems: Problem[] = [];
  const read = async (listed?: Listing): Promise<View> => {
    const board = readBoard(place, listed);
    for (const task of problems.length > 0 ? board.tasks : [])
      task.held ??= problems.find(({ file }) => file === placeOf(task))?.message;
    return viewOf(engine, { ...board, problems: [...board.problems, ...problems] }, branches);
  };

  let view = await read(listing);
  const unfiled = view.tasks.filter((task) => !task.held && needsFiling(task) && mayFile(task));
  for (const task of unfiled) {
    const problem = reconcile(engine, task);
    if (problem) problems.push({ file: placeOf(task), message: `Left alone: ${problem}.` });
  }
  if (unfiled.length > 0) view = await read();
  if (await completeMerged(engine, view, mayFile)) view = await read();
  // A parent that completes may be the last part of another.
  for (let depth = 0; depth <= MOST_PARTS.length && followParts(engine, view, mayFile); depth++) view = await read();
  if (correctReceipts(engine, view, mayFile)) view = await read();
  return bindPrerequisites(place, view, mayFile) ? read() : view;
}

/** What `gather` would do about open questions and manual tasks, for `tick --dry-run`. */
export function describeFiling(task: Task): string[] {
  if (task.held || !needsSweeping(task)) return [];
  if (sweepAmbiguity(task) === "close") return [`close ${task.id}, as its answer says`];
  if (onlyByHand(task)) return [`hand ${task.id} to you, since it is manual`];
  const isOpen = sweepAmbiguity(task) === "block";
  return [isOpen ? `block ${task.id} on its open questions` : `return ${task.id} to work, now that it is answered`];
}
