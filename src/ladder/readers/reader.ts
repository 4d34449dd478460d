// What a reader is, and what it records on. A reader recognises one tool's output and is given it line by line. When
// that output begins, the reader opens a `ToolRun` and records passes and failures there. To add one, start from
// tsc.ts for a linter or cargo.ts for a test runner, and list it in index.ts.

import { clip, hash } from "../../system/text.ts";
import type { FileListEvidence } from "../output/file-list-evidence.ts";
import { MAX_FAILURES } from "../output/limits.ts";
import type { Failure, FileResult, Gap, TestCounts, TestName } from "../reading.ts";

/** How much more may be kept for one tool, over all its runs in one output. This bounds the memory used. */
export interface ToolBudget {
  failures: number;
  names: number;
  detail: number;
}

export function freshBudget(): ToolBudget {
  return { failures: MAX_FAILURES, names: 100_000, detail: 2_000_000 };
}

/** A failure as a reader found it. The reader may complete it from later lines, and it gets its id at the end. */
export interface RawFailure extends TestName {
  kind: Failure["kind"];
  /** Set this where the file is not the `place`, or to undefined where the `place` is no file. */
  file?: string | undefined;
  detail: string;
  /** The line of output at which it was found. */
  at: number;
  /** Appends to `detail`, up to a size limit. */
  addDetail(text: string): void;
}

/**
 * `tests` is for a runner that has announced itself: other readers see no line until it finishes. `tentative tests` is
 * for output that only looks like a runner's so far: the run is dropped unless it is confirmed or finished.
 */
type RunKind = "tests" | "tentative tests" | "diagnostics";

/** What a reader can ask of the output that it reads. */
export interface ReaderContext {
  /** Starts to record one run of a tool. */
  open(tool: string, kind: RunKind): ToolRun;
  /** The one run on which this reader records a linter or compiler. The first call opens it. */
  diagnostics(tool: string): ToolRun;
  /** Makes a printed path relative to the project's root. `from` is the folder that the tool said it ran in. */
  path(printed: string, from?: string): string;
  /** The folder of a Go package, where it belongs to this project. */
  goFolder(name: string): string | undefined;
  lineNumber(): number;
  /** Discards what other readers found from that line on, since it was only printed by this tool's tests. */
  claimLinesFrom(from: number): void;
  /** Whether the line being read was too long to be given whole. */
  isCut(): boolean;
  /** Reports that the output cannot be read whole, because it passes this limit. */
  overLimit(limit: Gap): void;
  fileLists: FileListEvidence;
}

export interface ToolReader {
  /** Set this to be given long lines whole, as a reader of JSON or XML needs. */
  wantsLongLines?: true;
  /** Returning true keeps the line from the readers after this one. */
  line(text: string): boolean | undefined;
  end?(): void;
}

export const MAX_DETAIL = 2000;
const MIN_DETAIL = 200;

/** What a reader records of one run of one tool. reading.ts explains the fields that end up in the reading. */
export class ToolRun {
  failures: RawFailure[] = [];
  passed: TestName[] = [];
  skipped: TestName[] = [];
  /** Files that were called passed without reporting a test. */
  hollow: string[] = [];
  units = new Map<string, FileResult>();
  listsUnits = false;
  counts: TestCounts | undefined;
  /** How many failures the tool's own summary counts. If fewer were read, the run cannot pass. */
  expected: number | undefined;
  /** How many failures were past the limit, and so only counted. */
  overflow = 0;
  /** Files that failed as a whole, and that the tool counts as failed tests. */
  filesCounted = 0;
  /** Set this when the tool says that it stopped short. */
  gap: Gap | undefined;
  confirmed: boolean;
  finished: boolean;
  /** While this is set, no other reader sees a line. */
  exclusive: boolean;
  readonly tests: boolean;
  readonly start: number;

  constructor(
    readonly tool: string,
    kind: RunKind,
    private readonly context: ReaderContext,
    private readonly budget: ToolBudget,
  ) {
    this.tests = kind !== "diagnostics";
    this.confirmed = kind !== "tentative tests";
    this.exclusive = kind === "tests";
    this.finished = !this.tests;
    this.start = context.lineNumber();
  }

  fail(kind: Failure["kind"], place: string, name: string, detail = ""): RawFailure {
    const failure: RawFailure = {
      kind,
      place: bounded(place),
      name: bounded(name),
      detail: "",
      at: this.context.lineNumber(),
      addDetail: (text) => this.addDetail(failure, text),
    };
    if (this.budget.failures-- > 0) this.failures.push(failure);
    else this.overflow++;
    failure.addDetail(detail);
    return failure;
  }

  private addDetail(failure: RawFailure, text: string): void {
    const room = (this.budget.detail > 0 ? MAX_DETAIL : MIN_DETAIL) - failure.detail.length;
    if (this.overflow > 0 || room < 2 || (text === "" && failure.detail === "")) return;
    const lines = text.slice(0, 4 * MAX_DETAIL).split("\n");
    // Stack frames of the runtime and of dependencies help no repair.
    const kept = lines.filter((line) => !/\bnode:[a-z_/]+:\d|^\s*(?:at|❯) .*node_modules\//.test(line));
    if (kept.length === 0) return;
    const added = `${clip(kept.join("\n"), room - 1)}\n`;
    failure.detail += added;
    this.budget.detail -= added.length;
  }

  /** Records a linter's or compiler's error. Positions in its message move with the code, so they are left out. */
  diagnose(file: string, message: string, detail: string, kind: Failure["kind"] = "diagnostic"): RawFailure {
    // Past the limit a failure is only counted, so its name does not matter.
    if (this.budget.failures <= 0) return this.fail(kind, "", "");
    const name = message
      .replace(/\b(lines?|columns?|col) \d+/gi, "$1 N")
      .replace(/(\.[A-Za-z]\w*)(?::\d+)+/g, "$1")
      .replace(/\s+/g, " ");
    return this.fail(kind, file, name.trim(), detail);
  }

  pass(place: string, name: string): void {
    if (this.budget.names-- > 0) this.passed.push({ place: bounded(place), name: bounded(name) });
  }

  skip(place: string, name: string): void {
    if (this.budget.names-- > 0) this.skipped.push({ place: bounded(place), name: bounded(name) });
  }

  /** Records a file that the tool called passed although it reported no test. It may have exited early. */
  passWithoutTests(file: string): void {
    if (this.hollow.length < 1000) this.hollow.push(file);
    this.pass(file, "(whole file)");
  }

  /** Records a test by its status, and gives the failure if it is one. */
  record(status: keyof TestCounts, place: string, name: string, detail = ""): RawFailure | undefined {
    if (status === "failed") return this.fail("test", place, name, detail);
    if (status === "passed") this.pass(place, name);
    else this.skip(place, name);
    return undefined;
  }

  /** Records that a file or package ran. Its counts add up, since some tools come back to a file. */
  unit(place: string, counts?: TestCounts): void {
    const known = this.units.get(place);
    if (known) known.counts = addCounts(known.counts, counts);
    else if (this.budget.names-- > 0) this.units.set(place, { place: bounded(place), counts });
    else this.listsUnits = false;
  }

  /** Counts one test, for tools that print each result and no totals. */
  count(status: keyof TestCounts, place?: string): void {
    const one = { ...noTests(), [status]: 1 };
    this.counts = addCounts(this.counts, one);
    if (place !== undefined) this.unit(place, one);
  }

  /** A separate run for warnings. They count only if the tool says at the end that they made it fail. */
  forWarnings(): ToolRun {
    return new ToolRun(this.tool, "diagnostics", this.context, { failures: MAX_FAILURES, names: 0, detail: 0 });
  }

  addFailuresOf(warnings: ToolRun): void {
    for (const { kind, place, name, detail } of warnings.failures) this.fail(kind, place, name, detail);
    this.overflow += warnings.overflow;
  }

  /** Call this at the tool's summary. A run that is never finished cannot pass. */
  finish(counts = this.counts): void {
    this.counts = counts;
    this.confirmed = true;
    this.finished = true;
    this.exclusive = false;
    this.context.claimLinesFrom(this.start);
  }
}

function bounded(text: string): string {
  return text.length <= 300 ? text : `${clip(text, 270)} ${hash(text)}`;
}

export function noTests(): TestCounts {
  return { passed: 0, failed: 0, skipped: 0 };
}

export function addCounts(a: TestCounts | undefined, b: TestCounts | undefined): TestCounts | undefined {
  if (!a || !b) return a ?? b;
  return { passed: a.passed + b.passed, failed: a.failed + b.failed, skipped: a.skipped + b.skipped };
}

/** The sum of the numbers before any of the words: "2 failed, 1 error" has 3 of "failed|errors?". */
export function numberOf(text: string, words: string): number {
  const found = [...text.matchAll(new RegExp(`\\b(\\d+) (?:${words})\\b`, "g"))];
  return found.reduce((sum, match) => sum + Number(match[1]), 0);
}
