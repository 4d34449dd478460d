import { noTests, numberOf, type RawFailure, type ReaderContext, type ToolReader, type ToolRun } from "./reader.ts";

// A project's name comes first: `|web| file` without colour, ` web  file` with it.
const PROJECT = String.raw`(?:\|[^|]+\| | \S[^>]*?  )?`;
const FILE_LINE = new RegExp(String.raw`^ [✓❯×↓] ${PROJECT}(.+?) \((\d+ tests?[^)]*)\)`);
const VERBOSE_LINE = new RegExp(String.raw`^ ([✓×↓□]) ${PROJECT}(.+?\.\w+)(?::\d+:\d+)? > (.*)$`);
const FAIL_LINE = new RegExp(String.raw`^ FAIL  ${PROJECT}(.+?)(?: > (.*)| \[ .* \])$`);

class Parser {
  private file: string | undefined;
  private section: "results" | "suites" | "tests" | "errors" = "results";
  /** Failures with the same error share one message, below all their names. */
  private pending: RawFailure[] = [];
  private hasDetail = false;
  private filesTotal: number | undefined;
  /** The files whose results were listed. The short form that vitest prints for agents leaves some out. */
  private readonly seen = new Set<string>();

  constructor(
    readonly run: ToolRun,
    private readonly context: ReaderContext,
    private readonly folder: string | undefined,
  ) {}

  line(text: string): void {
    const banner = /^⎯+ (.+?) ⎯+$/.exec(text)?.[1];
    if (banner) this.readBanner(banner);
    else if (text.startsWith("⎯")) this.pending = [];
    else if (this.readSummary(text)) this.pending = [];
    else if (this.section === "results") this.readResult(text);
    else this.readFailure(text);
  }

  private path(file: string): string {
    return this.context.path(file, this.folder);
  }

  private readBanner(title: string): void {
    this.pending = [];
    if (title.startsWith("Failed Suites")) this.section = "suites";
    else if (title.startsWith("Failed Tests")) this.section = "tests";
    else if (/Error|Rejection|Exception/.test(title)) {
      this.section = "errors";
      if (!title.endsWith("Errors")) this.pending = [this.run.fail("crash", "", "", title)];
    }
  }

  private readResult(text: string): void {
    const { run } = this;
    const verbose = VERBOSE_LINE.exec(text);
    const file = verbose ? null : FILE_LINE.exec(text);
    const test = verbose ?? /^ {3,}([✓×↓□])() (.*)$/.exec(text);
    if (file) {
      const totals = file[2] ?? "";
      const [failed, skipped] = [numberOf(totals, "failed"), numberOf(totals, "skipped|todo")];
      this.file = this.path(file[1] ?? "");
      run.unit(this.file, { passed: numberOf(totals, "tests?") - failed - skipped, failed, skipped });
      if (this.seen.size < 100_000) this.seen.add(file[0]);
    } else if (test) {
      const place = verbose ? this.path(test[2] ?? "") : this.file;
      const name = (test[3] ?? "").replace(/(?: +[\d.]+m?s| \((?:retry|repeat) x\d+\)| \d+ MB heap used)+$/, "");
      const status = test[1] === "✓" ? "passed" : test[1] === "×" ? "failed" : "skipped";
      if (place === undefined || (!verbose && / \(\d+\)$/.test(name))) return;
      if (status === "passed") run.pass(place, name);
      if (status === "skipped") run.skip(place, name.replace(/ \[[^\]]*\]$/, ""));
      if (verbose) run.unit(place, { ...noTests(), [status]: 1 });
      if (verbose && this.seen.size < 100_000) this.seen.add(place);
    } else if (!text.startsWith("   ")) this.file = undefined;
  }

  private readFailure(text: string): void {
    const fail = this.section === "errors" ? null : FAIL_LINE.exec(text);
    if (fail) {
      const [place, name] = [this.path(fail[1] ?? ""), fail[2]];
      if (this.hasDetail) this.pending = [];
      this.hasDetail = false;
      const kind = name === undefined ? "load" : this.section === "suites" ? "crash" : "test";
      const failure = this.run.fail(kind, place, name ?? "");
      if (this.pending.length < 100) this.pending.push(failure);
      return;
    }
    this.hasDetail = true;
    const [crash] = this.section === "errors" ? this.pending : [];
    const origin = /^This error originated in "(.+?)" test file/.exec(text)?.[1];
    if (crash && crash.name === "") crash.name = text.replace(/\d+/g, "N").slice(0, 200);
    if (crash && origin) crash.place = this.path(origin);
    for (const failure of this.pending) failure.addDetail(text);
  }

  private readSummary(text: string): boolean {
    const { run } = this;
    const files = /^ Test Files {2}(?:no tests|.*\((\d+)\))$/.exec(text);
    const tests = this.filesTotal === undefined ? null : /^ {6}Tests {2}(no tests|.*\((\d+)\))$/.exec(text);
    if (files) this.filesTotal = Number(files[1] ?? 0);
    else if (tests) {
      const [passed, failed] = [numberOf(text, "passed|expected fail"), numberOf(text, "failed")];
      run.counts = { passed, failed, skipped: numberOf(text, "skipped|todo") };
      run.expected = failed;
      run.listsUnits = this.seen.size >= (this.filesTotal ?? 0);
      const left = Number(tests[2] ?? 0) - passed - failed - run.counts.skipped;
      const gap = { why: `vitest left ${left} of its tests unrun`, fix: "remove `--bail`, or fix what stops it" };
      run.gap = left > 0 ? gap : undefined;
    } else if (text.startsWith("No test files found")) run.finish(noTests());
    else if (/^ {3}Duration {2}\d/.test(text) && run.counts) {
      this.dropRepeats();
      run.finish();
    } else return false;
    return true;
  }

  /** A test with several errors is listed once for each. */
  private dropRepeats(): void {
    const { run } = this;
    let extra = run.failures.filter(({ kind }) => kind === "test").length - (run.expected ?? 0);
    const known = new Set<string>();
    run.failures = run.failures.filter(({ kind, place, name }) => {
      const key = `${kind}\0${place}\0${name}`;
      const repeat = known.has(key) && (kind === "load" || (kind === "test" && extra-- > 0));
      known.add(key);
      return !repeat;
    });
  }
}

export function vitest(context: ReaderContext): ToolReader {
  let parser: Parser | undefined;
  return {
    line(text) {
      const start = /^ RUN {2}v\d\S* (.+)$/.exec(text);
      if (start && (!parser || parser.run.finished))
        parser = new Parser(context.open("vitest", "tests"), context, start[1]);
      else if (parser && !parser.run.finished) parser.line(text);
      else if (parser && /^ERROR: Coverage for /.test(text)) {
        const place = text.replace(/\s*\(-?[\d.]+%?\)/g, "");
        parser.run.fail("diagnostic", "", `coverage: ${place.slice("ERROR: ".length)}`, text);
      } else return false;
      return true;
    },
  };
}
