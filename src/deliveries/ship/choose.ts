// Which tasks ship together.
import { namedFiles } from "../../board/content.ts";
import type { Task } from "../../board/task.ts";
import { classifier } from "../../diff/test-files.ts";
import type { Settings } from "../../settings/schema.ts";
import { oneLine } from "../../system/text.ts";

export interface Candidate {
  task: Task;
  subsystem: string;
  /** It is approved, under way or sent back, so it does not wait for a full batch. */
  isDue: boolean;
}

/** Folders that hold a project's parts, and are not one themselves. */
const HOLDER = /^(src|lib|apps?|packages|services|crates|pkg|internal|cmd|modules)$/;

function areaOf(file: string): string {
  const [top = "", next] = file.split("/").slice(0, -1);
  return next && HOLDER.test(top) ? `${top}/${next}` : top;
}

/** Where most of these files are. Tests count only where there is nothing else. */
export function mainArea(files: readonly string[], testFiles: Settings["testFiles"]): string {
  const classify = classifier(testFiles);
  const code = files.filter((file) => classify(file) === "code");
  const all = (code.length > 0 ? code : files).map(areaOf);
  // A manifest or a README at the root comes with a change to any part.
  const areas = all.some(Boolean) ? all.filter(Boolean) : all;
  const count = (area: string): number => areas.filter((other) => other === area).length;
  return [...new Set(areas)].sort((one, other) => count(other) - count(one))[0] ?? "";
}

export function subsystemOf({ content }: Task, { testFiles }: Settings): string {
  const named = content.subsystem?.replace(/^\[\[|\]\]$|\/$/g, "");
  return oneLine(named ?? mainArea(namedFiles(content), testFiles), 60).toLowerCase();
}

/**
 * The next batch, from candidates with the most deserving first. A group that is too small waits while a full one
 * is as urgent, since related tasks may yet come.
 */
export function chooseBatch(candidates: readonly Candidate[], { min, max }: Settings["ship"]["batch"]): Candidate[] {
  const isAlone = ({ task }: Candidate): boolean => task.record?.shipsAlone === true;
  const groupOf = (leader: Candidate): Candidate[] =>
    isAlone(leader)
      ? [leader]
      : candidates.filter((one) => one.subsystem === leader.subsystem && !isAlone(one)).slice(0, max);
  const [first] = candidates;
  if (!first) return [];
  if (first.isDue) return groupOf(first);
  const asUrgent = candidates.filter(({ task }) => task.content.priority <= first.task.content.priority);
  return asUrgent.map(groupOf).find((group) => group.length >= min) ?? groupOf(first);
}
