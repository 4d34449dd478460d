// Whether merged work is still in the base, which people revert and mend.
import type { TaskRecord } from "../board/record.ts";
import { transplant, treeOf } from "../system/commits.ts";
import { resolveCommit } from "../system/refs.ts";
import type { Repository } from "../system/repository.ts";

interface Change {
  base: string;
  commit: string;
}

/** A task's own change. Where it has no verdict, the base's commit that holds it must stand in. */
export function changeOf({ ruling, merged = "", branch }: TaskRecord): Change {
  return { base: ruling?.base ?? (branch?.base || `${merged}^`), commit: ruling?.commit ?? merged };
}

export async function presenceIn(
  repository: Repository,
  holder: string,
  { base, commit }: Change,
): Promise<"whole" | "altered" | "gone"> {
  if (!(await resolveCommit(repository, commit))) return "gone";
  const own = await treeOf(repository, holder);
  const changesNothing = async (from: string, to: string): Promise<boolean> => {
    const { tree, conflicts } = await transplant(repository, from, to, holder);
    return conflicts.length === 0 && tree === own;
  };
  if (await changesNothing(base, commit)) return "whole";
  return (await changesNothing(commit, base)) ? "gone" : "altered";
}
