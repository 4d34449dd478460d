import { type Desk, type Finding, numberOf, type Reader, type Sheet } from "./sheet.ts";

// A project's name comes first: `|web| file` without colour, ` web  file` with it.
const PROJECT = String.raw`(?:\|[^|]+\| | \S[^>]*?  )?`;
const FILE_LINE = new RegExp(String.raw`^ [✓❯×↓] ${PROJECT}(.+?) \((\d+ tests?[^)]*)\)`);
const VERBOSE_LINE = new RegExp(String.raw`^ ([✓×↓□]) ${PROJECT}(.+?\.\w+)(?::\d+:\d+)? > (.*)$`);
const FAIL_LINE = new RegExp(String.raw`^ FAIL  ${PROJECT}(.+?)(?: > (.*)| \[ .* \])$`);

class Run {
  private file: string | undefined;
  private section: "results" | "suites" | "tests" | "errors" = "results";
  /** Failures with the same error share one message, below all their names. */
  private open: Finding[] = [];
  private noted = false;
  private filesTotal: number | undefined;
  /** Whether each file's results were listed, which the form for agents does not do. */
  private readonly seen = new Set<string>();

  constructor(
    readonly sheet: Sheet,
    private readonly desk: Desk,
    private readonly folder: string | undefined,
  ) {}

  line(text: string): void {
    const banner = /^⎯+ (.+?) ⎯+$/.exec(text)?.[1];
    if (banner) this.readBanner(banner);
    else if (text.startsWith("⎯")) this.open = [];
    else if (this.readSummary(text)) this.open = [];
    else if (this.section === "results") this.readResult(text);
    else this.readFailure(text);
  }

  private path(file: string): string {
    return this.desk.path(file, this.folder);
  }

  private readBanner(title: string): void {
    this.open = [];
    if (title.startsWith("Failed Suites")) this.section = "suites";
    else if (title.startsWith("Failed Tests")) this.section = "tests";
    else if (/Error|Rejection|Exception/.test(title)) {
      this.section = "errors";
      if (!title.endsWith("Errors")) this.open = [this.sheet.fail("crash", "", "", title)];
    }
  }

  private readResult(text: string): void {
    const { sheet } = this;
    const verbose = VERBOSE_LINE.exec(text);
    const file = verbose ? null : FILE_LINE.exec(text);
    const test = verbose ?? /^ {3,}([✓×↓□])() (.*)$/.exec(text);
    if (file) {
      const tally = file[2] ?? "";
      const [failed, skipped] = [numberOf(tally, "failed"), numberOf(tally, "skipped|todo")];
      this.file = this.path(file[1] ?? "");
      sheet.unit(this.file, { passed: numberOf(tally, "tests?") - failed - skipped, failed, skipped });
      if (this.seen.size < 100_000) this.seen.add(file[0]);
    } else if (test) {
      const place = verbose ? this.path(test[2] ?? "") : this.file;
      const name = (test[3] ?? "").replace(/(?: +[\d.]+m?s| \((?:retry|repeat) x\d+\)| \d+ MB heap used)+$/, "");
      const status = test[1] === "✓" ? "passed" : test[1] === "×" ? "failed" : "skipped";
      if (place === undefined || (!verbose && / \(\d+\)$/.test(name))) return;
      if (status === "passed") sheet.pass(place, name);
      if (status === "skipped") sheet.skip(place, name.replace(/ \[[^\]]*\]$/, ""));
      if (verbose) sheet.unit(place, { passed: 0, failed: 0, skipped: 0, [status]: 1 });
      if (verbose && this.seen.size < 100_000) this.seen.add(place);
    } else if (!text.startsWith("   ")) this.file = undefined;
  }

  private readFailure(text: string): void {
    const { sheet } = this;
    const fail = this.section === "errors" ? null : FAIL_LINE.exec(text);
    if (fail) {
      const [place, name] = [this.path(fail[1] ?? ""), fail[2]];
      if (this.noted) this.open = [];
      this.noted = false;
      const kind = name === undefined ? "load" : this.section === "suites" ? "crash" : "test";
      const finding = sheet.fail(kind, place, name ?? "");
      if (this.open.length < 100) this.open.push(finding);
      return;
    }
    this.noted = true;
    const [crash] = this.section === "errors" ? this.open : [];
    const origin = /^This error originated in "(.+?)" test file/.exec(text)?.[1];
    if (crash && crash.name === "") crash.name = text.replace(/\d+/g, "N").slice(0, 200);
    if (crash && origin) crash.place = this.path(origin);
    for (const finding of this.open) sheet.note(finding, text);
  }

  private readSummary(text: string): boolean {
    const { sheet } = this;
    const files = /^ Test Files {2}(?:no tests|.*\((\d+)\))$/.exec(text);
    const tests = this.filesTotal === undefined ? null : /^ {6}Tests {2}(no tests|.*\((\d+)\))$/.exec(text);
    if (files) this.filesTotal = Number(files[1] ?? 0);
    else if (tests) {
      const [passed, failed] = [numberOf(text, "passed|expected fail"), numberOf(text, "failed")];
      sheet.counts = { passed, failed, skipped: numberOf(text, "skipped|todo") };
      sheet.expected = failed;
      sheet.listsUnits = this.seen.size >= (this.filesTotal ?? 0);
      const left = Number(tests[2] ?? 0) - passed - failed - sheet.counts.skipped;
      sheet.gap =
        left > 0
          ? { why: `vitest left ${left} of its tests unrun`, fix: "remove `--bail`, or fix what stops it" }
          : undefined;
    } else if (text.startsWith("No test files found")) {
      sheet.counts = { passed: 0, failed: 0, skipped: 0 };
      sheet.finish();
    } else if (/^ {3}Duration {2}\d/.test(text) && sheet.counts) {
      this.dropRepeats();
      sheet.finish();
    } else return false;
    return true;
  }

  /** A test with several errors is listed once for each. */
  private dropRepeats(): void {
    const { sheet } = this;
    let extra = sheet.findings.filter(({ kind }) => kind === "test").length - (sheet.expected ?? 0);
    const known = new Set<string>();
    sheet.findings = sheet.findings.filter(({ kind, place, name }) => {
      const key = `${kind}\0${place}\0${name}`;
      const repeat = known.has(key) && (kind === "load" || (kind === "test" && extra-- > 0));
      known.add(key);
      return !repeat;
    });
  }
}

export function vitest(desk: Desk): Reader {
  let run: Run | undefined;
  return {
    line(text) {
      const start = /^ RUN {2}v\d\S* (.+)$/.exec(text);
      if (start && (!run || run.sheet.finished)) run = new Run(desk.open("vitest", "tests"), desk, start[1]);
      else if (run && !run.sheet.finished) run.line(text);
      else if (run && /^ERROR: Coverage for /.test(text)) {
        const place = text.replace(/\s*\(-?[\d.]+%?\)/g, "");
        run.sheet.fail("diagnostic", "", `coverage: ${place.slice("ERROR: ".length)}`, text);
      } else return false;
      return true;
    },
  };
}
