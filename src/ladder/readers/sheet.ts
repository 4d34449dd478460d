import { clip, hash } from "../../system/text.ts";
import { MAX_FAILURES } from "../limits.ts";
import type { Counts, Failure, Gap, Named, Unit } from "../reading.ts";

/** What one tool may still keep, over all its runs in one output. */
export interface Budget {
  failures: number;
  names: number;
  detail: number;
}

export function freshBudget(): Budget {
  return { failures: MAX_FAILURES, names: 100_000, detail: 2_000_000 };
}

export interface Finding extends Named {
  kind: Failure["kind"];
  /** Where it is not the place. */
  file?: string | undefined;
  detail: string;
  /** The line of output at which it was found. */
  at: number;
}

/** What the whole output shows of whether bare paths in it are failures. */
export interface Lists {
  line(text: string): boolean;
  counts(isRed: boolean): boolean;
}

/** What a reader can ask of the stream that it reads. */
export interface Desk {
  /** Starts the sheet for one run of a tool. A `tentative` one is dropped unless it is confirmed or finished. */
  open(tool: string, role: "tests" | "tentative tests" | "diagnostics"): Sheet;
  /** A path that the tool printed, from the project's root. `from` is the folder that the tool said it ran in. */
  path(printed: string, from?: string): string;
  /** The folder of a Go package, where it belongs to this project. */
  goFolder(name: string): string | undefined;
  /** Lines so far. */
  now(): number;
  /** What other readers found from that line on was only printed by this tool's tests. */
  enclose(from: number): void;
  /** Whether the line being read was too long to be given whole. */
  isCut(): boolean;
  /** The run cannot be read whole, because of this limit. */
  overLimit(limit: Gap): void;
  lists: Lists;
}

export interface Reader {
  /** It reads documents, and so is given long lines whole. */
  wide?: true;
  /** True keeps the line from the readers after this one. */
  line(text: string): boolean | undefined;
  end?(): void;
}

export const MAX_DETAIL = 2000;
const MIN_DETAIL = 200;

/** The findings of one run of one tool, within bounds. */
export class Sheet {
  findings: Finding[] = [];
  passed: Named[] = [];
  skipped: Named[] = [];
  hollow: string[] = [];
  units = new Map<string, Unit>();
  listsUnits = false;
  counts: Counts | undefined;
  /** How many failures the tool's own summary counts, to check the findings against. */
  expected: number | undefined;
  overflow = 0;
  /** Files that failed as a whole, and that the tool counts as failed tests. */
  filesCounted = 0;
  gap: Gap | undefined;
  confirmed: boolean;
  finished: boolean;
  /** While it holds the stream, no other reader sees a line. */
  holds: boolean;
  readonly tests: boolean;
  readonly start: number;

  constructor(
    readonly tool: string,
    role: Parameters<Desk["open"]>[1],
    private readonly desk: Desk,
    private readonly budget: Budget,
  ) {
    this.tests = role !== "diagnostics";
    this.confirmed = role !== "tentative tests";
    this.holds = role === "tests";
    this.finished = !this.tests;
    this.start = desk.now();
  }

  fail(kind: Failure["kind"], place: string, name: string, detail = ""): Finding {
    const finding: Finding = { kind, place: bounded(place), name: bounded(name), detail: "", at: this.desk.now() };
    if (this.budget.failures-- > 0) this.findings.push(finding);
    else this.overflow++;
    this.note(finding, detail);
    return finding;
  }

  /** Adds to what the tool said of a failure. Frames of the runtime and of dependencies help no repair. */
  note(finding: Finding | undefined, text: string): void {
    const room = (this.budget.detail > 0 ? MAX_DETAIL : MIN_DETAIL) - (finding?.detail.length ?? 0);
    if (!finding || this.overflow > 0 || room < 2 || (text === "" && finding.detail === "")) return;
    const lines = text.slice(0, 4 * MAX_DETAIL).split("\n");
    const kept = lines.filter((line) => !/\bnode:[a-z_/]+:\d|^\s*(?:at|❯) .*node_modules\//.test(line));
    if (kept.length === 0) return;
    const added = `${clip(kept.join("\n"), room - 1)}\n`;
    finding.detail += added;
    this.budget.detail -= added.length;
  }

  /** A linter's or compiler's complaint. Positions inside the message shift with the code, so they are left out. */
  diagnose(file: string, message: string, detail: string, kind: Failure["kind"] = "diagnostic"): Finding {
    // Past the bound, a finding is only counted.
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

  /** A file or package ran. Counts add up, as some tools come back to a file. */
  unit(place: string, counts?: Counts): void {
    const known = this.units.get(place);
    if (known) known.counts = addCounts(known.counts, counts);
    else if (this.budget.names-- > 0) this.units.set(place, { place: bounded(place), counts });
    else this.listsUnits = false;
  }

  /** For tools that give each result and no tally. */
  tally(status: keyof Counts, place?: string): void {
    const one = { ...noTests(), [status]: 1 };
    this.counts = addCounts(this.counts, one);
    if (place !== undefined) this.unit(place, one);
  }

  /** A sheet for warnings, which count only if the tool says in the end that they failed the run. */
  aside(): Sheet {
    return new Sheet(this.tool, "diagnostics", this.desk, { failures: MAX_FAILURES, names: 0, detail: 0 });
  }

  adopt(warnings: Sheet): void {
    for (const { kind, place, name, detail } of warnings.findings) this.fail(kind, place, name, detail);
    this.overflow += warnings.overflow;
  }

  finish(): void {
    this.confirmed = true;
    this.finished = true;
    this.holds = false;
    this.desk.enclose(this.start);
  }
}

function bounded(text: string): string {
  return text.length <= 300 ? text : `${clip(text, 270)} ${hash(text)}`;
}

export function noTests(): Counts {
  return { passed: 0, failed: 0, skipped: 0 };
}

export function addCounts(a: Counts | undefined, b: Counts | undefined): Counts | undefined {
  if (!a || !b) return a ?? b;
  return { passed: a.passed + b.passed, failed: a.failed + b.failed, skipped: a.skipped + b.skipped };
}

/** The sum of the numbers before any of the words: "2 failed, 1 error" has 3 of "failed|errors?". */
export function numberOf(text: string, words: string): number {
  const found = [...text.matchAll(new RegExp(`\\b(\\d+) (?:${words})\\b`, "g"))];
  return found.reduce((sum, match) => sum + Number(match[1]), 0);
}
