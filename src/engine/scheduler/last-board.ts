// Where the loop last worked, so that `pause` finds it while the settings cannot be read.
import path from "node:path";
import { bestEffort } from "../../system/cache.ts";
import { readText, writeAtomic } from "../../system/files.ts";
import type { Repository } from "../../system/repository.ts";

const fileOf = ({ stateDir }: Repository): string => path.join(stateDir, "last-board");

export function lastBoard(repository: Repository): string | undefined {
  return bestEffort(() => readText(fileOf(repository))) || undefined;
}

export function noteBoard(repository: Repository, dir: string): void {
  if (lastBoard(repository) !== dir) writeAtomic(fileOf(repository), dir);
}
