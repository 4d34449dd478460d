// Turns the readers' sheets into the plain data of a reading.
import { oneLine } from "../../system/text.ts";
import type { Failure, Named, Part } from "../reading.ts";
import type { Lane } from "./lane.ts";
import { withoutRoot } from "./paths.ts";
import { addCounts, type Finding, type Sheet } from "./sheet.ts";

export interface Gathered {
  parts: Part[];
  failures: Failure[];
}

/** Runs of one tool in one package make one part. */
export function gather(lanes: readonly Lane[]): Gathered {
  const parts = new Map<string, Part>();
  const failures: Failure[] = [];
  for (const lane of lanes) {
    for (const sheet of lane.sheets()) {
      if (!sheet.tests && sheet.findings.length + sheet.overflow === 0 && !sheet.expected) continue;
      const id = lane.scope === "" ? sheet.tool : `${sheet.tool} in ${lane.scope}`;
      const part = parts.get(id) ?? emptyPart(id, sheet, lane.scope);
      parts.set(id, part);
      add(part, sheet);
      for (const finding of sheet.findings) failures.push(failureOf(finding, part));
    }
  }
  return { parts: [...parts.values()], failures };
}

function emptyPart(id: string, { tool, tests }: Sheet, scope: string): Part {
  const lists = { units: [], passed: [], skipped: [], hollow: [] };
  const state = { finished: true, listsUnits: true, unlisted: 0, gap: undefined, counts: undefined };
  return { id, tool, scope, tests, ...state, ...lists };
}

function add(part: Part, sheet: Sheet): void {
  const placed = (test: Named): Named => ({ place: test.place || part.scope, name: withoutRoot(test.name) });
  part.finished &&= sheet.finished;
  part.listsUnits &&= sheet.listsUnits;
  part.gap ??= sheet.gap;
  const { counts, filesCounted } = sheet;
  part.counts = addCounts(part.counts, counts && { ...counts, failed: Math.max(0, counts.failed - filesCounted) });
  const counted = sheet.findings.filter((finding) => !sheet.tests || finding.kind === "test").length;
  part.unlisted += Math.max(sheet.overflow, (sheet.expected ?? 0) - counted);
  for (const unit of sheet.units.values()) part.units.push(unit);
  for (const test of sheet.passed) part.passed.push(placed(test));
  for (const test of sheet.skipped) part.skipped.push(placed(test));
  for (const file of sheet.hollow) part.hollow.push(file);
}

function failureOf(finding: Finding, part: Part): Failure {
  const { kind } = finding;
  const place = finding.place || part.scope;
  const name = withoutRoot(finding.name);
  const file = "file" in finding ? finding.file : finding.place || undefined;
  const words = kind === "load" && name === "" ? `${place || "a file"} does not load` : undefined;
  const label = oneLine(words ?? [place, name].filter(Boolean).join(kind === "test" ? " > " : ": "), 400);
  const detail = withoutRoot(finding.detail).trimEnd();
  return { id: `${kind}|${place}|${name}`, kind, label, file, detail, place, name, part: part.id };
}
