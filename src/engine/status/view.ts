import { type Board, type BoardPlace, placeOf, readBoard } from "../../board/board.ts";
import { isClosed, isPaused } from "../../board/folders.ts";
import type { Listing } from "../../board/listing.ts";
import { type Shipping, tasksOf } from "../../board/shipping.ts";
import { type Lost, PLAIN, type Standing } from "../../board/standing.ts";
import type { Task } from "../../board/task.ts";
import { currentSettings } from "../../settings/recall.ts";
import { type Branches, listBranches } from "../../system/refs.ts";
import type { Repository } from "../../system/repository.ts";
import { readCheckpoint } from "../checkpoint.ts";
import { findLost, type Judged, judgeBoard } from "../prerequisites.ts";

/** Everything that is true of the board at one moment, as plain data. */
export interface View extends Board, Judged {
  paused: boolean;
  shipping: Shipping | undefined;
  branches: Branches;
}

export function viewOf(place: BoardPlace, board: Board, branches: Branches, lost: readonly Lost[]): View {
  const judged = judgeBoard(board, branches, lost);
  const faults = [...judged.faults].filter(([task]) => !isClosed(task.folder));
  return {
    ...board,
    ...judged,
    problems: [...board.problems, ...faults.map(([task, message]) => ({ file: placeOf(task), message }))],
    paused: isPaused(place.dir),
    shipping: readCheckpoint(place).ship,
    branches,
  };
}

/** It writes nothing on the board. */
export async function look(repository: Repository, place: BoardPlace, listing?: Listing): Promise<View> {
  const branches = await listBranches(repository);
  const lookup = { repository, settings: () => currentSettings(repository) };
  const board = readBoard(place, listing);
  return viewOf(place, board, branches, await findLost(lookup, board, branches));
}

export function standingOf({ standings }: View, task: Task): Standing {
  return standings.get(task) ?? PLAIN;
}

export function isInBatch({ shipping }: View, { record }: Task): boolean {
  return shipping?.batch !== undefined && tasksOf(shipping.batch).some(({ key }) => key === record?.key);
}
