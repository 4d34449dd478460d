// The agent sessions in which the person has started a burndown. The Stop hook keeps only those going.
import fs from "node:fs";
import path from "node:path";
import { readStored, remove, writeJson } from "../system/files.ts";
import type { Repository } from "../system/repository.ts";
import { hash } from "../system/text.ts";

export interface BurndownSession {
  version: 1;
  /** The board's progress when the Stop hook last kept the session going. */
  heldAt?: string;
}

const fileOf = ({ stateDir }: Repository, session: string): string =>
  path.join(stateDir, "burndowns", `${hash(session)}.json`);

export function readBurndown(repository: Repository, session: string): BurndownSession | undefined {
  return readStored<BurndownSession>(fileOf(repository, session), 1);
}

export function saveBurndown(repository: Repository, session: string, heldAt?: string): void {
  writeJson(fileOf(repository, session), { version: 1, heldAt });
}

export function endBurndown(repository: Repository, session: string): boolean {
  const wasOn = fs.existsSync(fileOf(repository, session));
  remove(fileOf(repository, session));
  return wasOn;
}
