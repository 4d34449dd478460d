import { placeOf, readBoard } from "../../board/board.ts";
import { Unreadable } from "../../board/document.ts";
import type { Listing } from "../../board/listing.ts";
import { blockOnQuestions, followPerson, freeFromQuestions, onlyByHand, sweepAmbiguity } from "../../board/moves.ts";
import type { Problem } from "../../board/scan.ts";
import { hasTrueKeys, isVisionTask, type Task } from "../../board/task.ts";
import { ensureRecord, withBoardLock, writeKeys } from "../../board/update.ts";
import { type Branch, listBranches } from "../../system/refs.ts";
import { hash } from "../../system/text.ts";
import { isMerged } from "../approval/merged.ts";
import { currentBase } from "../base.ts";
import { type Engine, update } from "../engine.ts";
import { findLost } from "../prerequisites.ts";
import { shownReceipt } from "../receipt.ts";
import { standingOf, type View, viewOf } from "../status/view.ts";

type Filer = Pick<Engine, "place" | "emit">;

const needsSweeping = (task: Task): boolean => (sweepAmbiguity(task) ?? onlyByHand(task)) !== undefined;

function needsFiling(task: Task): boolean {
  const { record, folder, id } = task;
  if (record && (record.pending.length > 0 || record.folder !== folder || record.id !== id)) return true;
  return folder !== "9-abandoned" && (!hasTrueKeys(task) || needsSweeping(task));
}

/** Makes one task agree with its folder, follows the person's moves, and sweeps its ambiguity. It gives what went wrong. */
export function reconcile(engine: Filer, task: Task): string | undefined {
  try {
    return withBoardLock(engine.place, () => {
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
        const [sweep, wall] = [sweepAmbiguity(now), onlyByHand(now)];
        if (wall) {
          record.blocked = { cause: "stuck", reason: wall };
          return { move: { from: record.folder, to: "7-blocked" } };
        }
        if (sweep === "block") return blockOnQuestions(record, record.folder);
        return sweep === "free" ? freeFromQuestions(record) : undefined;
      }).problem;
    });
  } catch (error) {
    if (error instanceof Unreadable) return error.message;
    throw error;
  }
}

/** Work is complete when the base holds it, however the person got it there. Of a pull request, only its host can say. */
async function completeMerged(engine: Engine, view: View, base: Branch): Promise<boolean> {
  const needed = new Set([...view.prerequisites.values()].flat());
  let found = false;
  for (const task of view.order) {
    const { record } = task;
    if (!record?.branch || record.merged || task.held || isVisionTask(task) || record.folder !== task.folder) continue;
    const isOnForge = engine.settings.forge && /^open/.test(record.pulls?.at(-1)?.state ?? "");
    if (isOnForge && task.folder !== "6-complete") continue;
    // One that was dragged to 6 counts too: until it is merged, its dependents are built on its branch.
    if (!/^[2-5]/.test(task.folder) && !(task.folder === "6-complete" && needed.has(task))) continue;
    const branch = view.branches.get(record.branch.name);
    const unmergedAt = `${base.commit} ${branch?.commit}`;
    if (record.unmergedAt === unmergedAt || record.ruling?.base === base.commit) continue;
    if (await isMerged(engine.repository, record, base, branch)) {
      const { completion } = await import("../approval/approve.ts");
      const stands = (branch?.tree ?? record.ruling?.tree) === record.ruling?.tree;
      // A move that the person has made meanwhile is followed first.
      update(engine, record.key, (stored, now) =>
        now?.folder === task.folder ? completion(engine.settings, stored, base.commit, stands) : undefined,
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

/** People read the file and not `status`, so a receipt must say when it has lapsed, and stop when it stands again. */
function correctReceipts(engine: Filer, view: View, tasks: Task[]): boolean {
  let corrected = false;
  for (const task of tasks) {
    const { record } = task;
    if (!record?.ruling || task.held || record.merged || !/^[2-8]/.test(task.folder)) continue;
    const receipt = shownReceipt(task.id, record.ruling, standingOf(view, task).lapsed);
    if (hash(receipt) === record.shownReceipt) continue;
    update(engine, record.key, (stored) =>
      stored.ruling?.receipt === record.ruling?.receipt ? { receipt } : undefined,
    );
    corrected = true;
  }
  return corrected;
}

/** Step 1 of the tick. It calls no agent, and leaves alone the tasks that are not `isSettled`. */
export async function gather(engine: Engine, isSettled: (task: Task) => boolean, listing?: Listing): Promise<View> {
  const { repository, place } = engine;
  const branches = await listBranches(repository);
  const problems: Problem[] = [];
  const read = async (listed?: Listing): Promise<View> => {
    const board = readBoard(place, listed);
    for (const task of problems.length > 0 ? board.tasks : [])
      task.held ??= problems.find(({ file }) => file === placeOf(task))?.message;
    const lost = await findLost({ repository, settings: () => engine.settings }, board, branches);
    return viewOf(place, { ...board, problems: [...board.problems, ...problems] }, branches, lost);
  };

  let view = await read(listing);
  const untidy = view.tasks.filter((task) => !task.held && needsFiling(task) && isSettled(task));
  for (const task of untidy) {
    const problem = reconcile(engine, task);
    if (problem) problems.push({ file: placeOf(task), message: `Left alone: ${problem}.` });
  }
  if (untidy.length > 0) view = await read();
  const mayBeMerged = view.tasks.some((task) => task.record?.branch && !task.record.merged && !isVisionTask(task));
  if (mayBeMerged && (await completeMerged(engine, view, await currentBase(engine, branches)))) view = await read();
  return correctReceipts(engine, view, view.tasks.filter(isSettled)) ? read() : view;
}
