import { type Board, type BoardPlace, placeOf, readBoard } from "../board/board.ts";
import { type Dependencies, readDependencies } from "../board/dependencies.ts";
import { isClosed, isPaused } from "../board/folders.ts";
import type { Listing } from "../board/listing.ts";
import { type Shipping, tasksOf } from "../board/shipping.ts";
import { judgeStandings, PLAIN, type Standing } from "../board/standing.ts";
import type { Task } from "../board/task.ts";
import { readCheckpoint } from "../stages/checkpoint.ts";
import { type Branches, listBranches } from "../system/refs.ts";
import type { Repository } from "../system/repository.ts";

/** Everything that is true of the board at one moment, as plain data. */
export interface View extends Board, Dependencies {
  paused: boolean;
  shipping: Shipping | undefined;
  branches: Branches;
  standings: ReadonlyMap<Task, Standing>;
}

export function viewOf(place: BoardPlace, board: Board, branches: Branches): View {
  const dependencies = readDependencies(board);
  const faults = [...dependencies.faults].filter(([task]) => !isClosed(task.folder));
  return {
    ...board,
    ...dependencies,
    problems: [...board.problems, ...faults.map(([task, message]) => ({ file: placeOf(task), message }))],
    paused: isPaused(place.dir),
    shipping: readCheckpoint(place).ship,
    branches,
    standings: judgeStandings({ ...board, ...dependencies }, branches),
  };
}

/** It writes nothing on the board. */
export async function look(repository: Repository, place: BoardPlace, listing?: Listing): Promise<View> {
  const branches = await listBranches(repository);
  return viewOf(place, readBoard(place, listing), branches);
}

export function standingOf({ standings }: View, task: Task): Standing {
  return standings.get(task) ?? PLAIN;
}

export function isInBatch({ shipping }: View, { record }: Task): boolean {
  return shipping?.batch !== undefined && tasksOf(shipping.batch).some(({ key }) => key === record?.key);
}
