// Turns what the readers recorded into the plain data of a reading.
import { oneLine } from "../../system/text.ts";
import { addCounts, type RawFailure, type ToolRun } from "../readers/reader.ts";
import type { Failure, TestName, ToolResult } from "../reading.ts";
import { withoutRoot } from "./paths.ts";
import type { OutputStream } from "./stream.ts";

export interface Merged {
  parts: ToolResult[];
  failures: Failure[];
}

/** All the runs of one tool in one package are merged into one result. */
export function mergeRuns(streams: readonly OutputStream[]): Merged {
  const parts = new Map<string, ToolResult>();
  const failures: Failure[] = [];
  for (const stream of streams) {
    for (const run of stream.runs()) {
      if (!run.tests && run.failures.length + run.overflow === 0 && !run.expected) continue;
      const id = stream.scope === "" ? run.tool : `${run.tool} in ${stream.scope}`;
      const part = parts.get(id) ?? emptyPart(id, run, stream.scope);
      parts.set(id, part);
      add(part, run);
      for (const failure of run.failures) failures.push(failureOf(failure, part));
    }
  }
  return { parts: [...parts.values()], failures };
}

function emptyPart(id: string, { tool, tests }: ToolRun, scope: string): ToolResult {
  const lists = { units: [], passed: [], skipped: [], hollow: [] };
  const state = { finished: true, listsUnits: true, unlisted: 0, gap: undefined, counts: undefined };
  return { id, tool, scope, tests, ...state, ...lists };
}

function add(part: ToolResult, run: ToolRun): void {
  const placed = (test: TestName): TestName => ({ place: test.place || part.scope, name: withoutRoot(test.name) });
  part.finished &&= run.finished;
  part.listsUnits &&= run.listsUnits;
  part.gap ??= run.gap;
  const { counts, filesCounted } = run;
  part.counts = addCounts(part.counts, counts && { ...counts, failed: Math.max(0, counts.failed - filesCounted) });
  const counted = run.failures.filter((failure) => !run.tests || failure.kind === "test").length;
  part.unlisted += Math.max(run.overflow, (run.expected ?? 0) - counted);
  for (const unit of run.units.values()) part.units.push(unit);
  for (const test of run.passed) part.passed.push(placed(test));
  for (const test of run.skipped) part.skipped.push(placed(test));
  for (const file of run.hollow) part.hollow.push(file);
}

function failureOf(failure: RawFailure, part: ToolResult): Failure {
  const { kind } = failure;
  const place = failure.place || part.scope;
  const name = withoutRoot(failure.name);
  const file = "file" in failure ? failure.file : failure.place || undefined;
  const words = kind === "load" && name === "" ? `${place || "a file"} does not load` : undefined;
  const label = oneLine(words ?? [place, name].filter(Boolean).join(kind === "test" ? " > " : ": "), 400);
  const detail = withoutRoot(failure.detail).trimEnd();
  return { id: `${kind}|${place}|${name}`, kind, label, file, detail, place, name, part: part.id };
}
