import { noTests, numberOf, type RawFailure, type ReaderContext, type ToolReader, type ToolRun } from "./reader.ts";

// With colour the badge is padded, and a project's name may follow it.
const FILE_LINE =
  /^ ?(PASS|FAIL) +(?:[^\s/]+ +)*?([^\s/]*\/.*?\.\w+|\S+\.\w+)(?: \([\d.]+ m?s[^)]*\)| \(\d+ MB heap size\))?$/;
const NOT_FAILURES = /^(?:Console$|Validation Warning|Deprecation Warning|Cannot log after|Multiple configurations)/;

class Parser {
  private file = "";
  private failing = false;
  private current: RawFailure | undefined;
  private readonly suites: string[] = [];
  private listing = false;
  /** With many files, jest prints every failure a second time. */
  private repeating = false;
  private files: number | undefined;
  private seen = 0;

  constructor(
    readonly run: ToolRun,
    private readonly context: ReaderContext,
  ) {}

  line(text: string): void {
    if (this.readSummary(text) || this.repeating) return;
    const file = FILE_LINE.exec(text);
    const title = /^ {2}● +(.*)$/.exec(text)?.[1];
    if (file) {
      this.file = this.context.path(file[2] ?? "");
      this.failing = file[1] === "FAIL";
      this.current = undefined;
      this.listing = true;
      this.suites.length = 0;
      this.seen++;
      this.run.unit(this.file);
    } else if (title !== undefined) this.readTitle(title);
    else if (this.listing) this.readListed(text);
    else if (text === "" || text.startsWith(" ")) this.current?.addDetail(text.slice(4));
  }

  private readTitle(title: string): void {
    const { run, current } = this;
    this.listing = false;
    if (title.startsWith("process.exit called")) this.current = run.fail("crash", "", title);
    else if (!this.failing || NOT_FAILURES.test(title)) this.current = undefined;
    else if (title === "Test suite failed to run") {
      if (current?.kind !== "load") this.current = run.fail("load", this.file, "");
    } else this.current = run.fail("test", this.file, title.replaceAll(" › ", " > "));
    if (this.current) run.confirmed = true;
  }

  /** The verbose form, which is also the default for a single file. */
  private readListed(text: string): void {
    const [, indent, mark, rest] = /^((?: {2})+)(?:([✓√✕×○✎]) )?(\S.*)$/.exec(text) ?? [];
    if (indent === undefined || rest === undefined) {
      this.listing = false;
      return;
    }
    this.suites.length = Math.min(indent.length / 2 - 1, 50);
    if (!mark) this.suites.push(rest);
    const own =
      mark === "○" || mark === "✎" ? rest.replace(/^(?:skipped|todo) /, "") : rest.replace(/ \([\d.]+ m?s\)$/, "");
    const name = [...this.suites, own].filter(Boolean).join(" > ");
    if (mark === "✓" || mark === "√") this.run.pass(this.file, name);
    if (mark === "○" || mark === "✎") this.run.skip(this.file, name);
  }

  private readSummary(text: string): boolean {
    const { run } = this;
    const files = /^Test Suites: .*?(?:(\d+) of )?(\d+) total$/.exec(text);
    if (text === "Summary of all failing tests") this.repeating = run.failures.length > 0;
    else if (/^Jest: .*(?:coverage threshold|[Cc]overage for)/.test(text)) {
      run.fail("diagnostic", "", `coverage: ${text.replace(/\s*\(?-?[\d.]+%\)?/g, "")}`, text);
    } else if (files) {
      this.files = Number(files[1] ?? files[2]);
      const left = Number(files[2]) - this.files - numberOf(text, "skipped");
      if (left > 0) run.gap = { why: `jest left ${left} of its files unrun`, fix: "remove `--bail`" };
    } else if (this.files !== undefined && /^Tests: +.*\d+ total$/.test(text)) {
      const failed = numberOf(text, "failed");
      run.expected = failed;
      run.listsUnits = this.seen >= this.files;
      this.dropRepeats(failed);
      run.finish({ passed: numberOf(text, "passed"), failed, skipped: numberOf(text, "skipped|todo") });
    } else if (text.startsWith("No tests found")) run.finish(noTests());
    else return false;
    return true;
  }

  /** A test with several errors is listed once for each. */
  private dropRepeats(failed: number): void {
    let extra = this.run.failures.filter(({ kind }) => kind === "test").length - failed;
    this.run.failures = this.run.failures.filter(({ kind, place, name }, index, all) => {
      const before = all[index - 1];
      return !(kind === "test" && before?.place === place && before.name === name && extra-- > 0);
    });
  }
}

export function jest(context: ReaderContext): ToolReader {
  let parser: Parser | undefined;
  return {
    line(text) {
      if (parser?.run.finished) parser = undefined;
      const starts = /^(?:Test Suites: |No tests found, exiting| {2}● +process\.exit|Jest: )/;
      if (!parser && (starts.test(text) || (/^ ?(?:PASS|FAIL) /.test(text) && FILE_LINE.test(text)))) {
        parser = new Parser(context.open("jest", "tentative tests"), context);
      }
      parser?.line(text);
      return false;
    },
  };
}
