import { type Board, type BoardPlace, placeOf, readBoard } from "../board/board.ts";
import { type Dependencies, readDependencies } from "../board/dependencies.ts";
import { isClosed, isPaused } from "../board/folders.ts";
import { judgeStandings, type Standing } from "../board/standing.ts";
import type { Task } from "../board/task.ts";
import { type Branches, listBranches } from "../system/refs.ts";
import type { Repository } from "../system/repository.ts";

/** Everything that is true of the board at one moment, as plain data. */
export interface View extends Board, Dependencies {
  paused: boolean;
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
    branches,
    standings: judgeStandings({ ...board, ...dependencies }, branches),
  };
}

/** It writes nothing. */
export async function look(repository: Repository, place: BoardPlace): Promise<View> {
  const branches = await listBranches(repository);
  return viewOf(place, readBoard(place), branches);
}

export function standingOf({ standings }: View, task: Task): Standing {
  return standings.get(task) ?? { unmet: [], builtOn: [] };
}
