// AVA's default reporter: a line for each test, then the failures between two rules, then the totals.
import { ROOT } from "../output/paths.ts";
import { noTests, type RawFailure, type ReaderContext, type ToolReader, type ToolRun } from "./reader.ts";

const RESULT = /^ {2}(✔(?: \[expected fail\])?|[✘✖](?: \[fail\]:)?|- \[(?:skip|todo)\]) (.+)$/;
const OUTSIDE_TESTS = /^ {2}(Uncaught exception|Unhandled rejection) in (.+)$/;
const TOTAL =
  /^ {2}(\d+) (tests? (?:passed|failed|skipped|todo|remained pending.*)|known failures?|hooks? failed|unhandled rejections?|uncaught exceptions?)$/;
const STOPPED =
  /^ {2}(?:[✘✖] (?:\d+ tests? remaining in |Timed out |Exiting due to |No tests found in )|`--fail-fast` is on)/;
const FRAME = new RegExp(`^ {2}(\\S+\\.[cm]?[jt]sx?):\\d+$|^ +(?:at|›) .*?(${ROOT}/.+?):\\d+:\\d+\\)?$`);

/** A title begins with its file only when there are several, and with as much of the path as tells them apart. */
const titleOf = (printed: string): string => printed.split(" › ").at(-1) ?? "";

class Parser {
  /** The lines of failed tests. An error's first words follow the title there, so only the details give it alone. */
  private readonly red: string[] = [];
  private current: RawFailure | undefined;
  private hasExcerpt = false;
  private rules = 0;
  /** A title follows a rule or several blank lines, and a total follows a rule or another total. */
  private blanks = 0;
  private afterRule = false;

  constructor(
    readonly run: ToolRun,
    private readonly context: ReaderContext,
  ) {}

  /** Whether the run goes on. */
  line(text: string): boolean {
    if (text === "") {
      this.blanks++;
      return true;
    }
    const total = this.afterRule || this.run.finished ? TOTAL.exec(text) : null;
    if (total) this.count(Number(total[1]), total[2] ?? "");
    else if (this.run.finished) return false;
    else if (text === "  ─") this.rules++;
    else if (STOPPED.test(text)) this.stop(text);
    else if (this.rules === 0) this.listing(text);
    else this.details(text);
    this.afterRule = text === "  ─";
    this.blanks = 0;
    return true;
  }

  private stop(text: string): void {
    const file = /Exiting due to process\.exit\(\) when running (.+)$/.exec(text)?.[1];
    this.current = file ? this.run.fail("crash", this.context.path(file), "process.exit()") : undefined;
    this.run.gap ??= { why: `AVA did not run every test (${text.replace(/^[ ✘✖]+/, "")})`, fix: "fix what stops it" };
  }

  private listing(text: string): void {
    const [, mark, rest = ""] = RESULT.exec(text) ?? [];
    const [, error, file = ""] = OUTSIDE_TESTS.exec(text) ?? [];
    if (mark) this.current = undefined;
    if (error === "Uncaught exception") this.current = this.run.fail("load", this.context.path(file), "");
    else if (error) this.current = this.run.fail("crash", this.context.path(file), "unhandled rejection");
    else if (mark === "✔") this.run.pass("", titleOf(rest.replace(/ \((?:[\d.]+m?s?\s?)+\)$/, "")));
    else if (mark && /^[✔-]/.test(mark)) this.run.skip("", titleOf(rest));
    else if (mark) this.red.push(...(this.run.overflow === 0 ? [`${rest} `] : []));
    else this.current?.addDetail(text.trim());
  }

  private details(text: string): void {
    const title = text.slice(2);
    const index = this.afterRule || this.blanks >= 2 ? this.red.findIndex((line) => line.startsWith(`${title} `)) : -1;
    if (index >= 0) {
      this.red.splice(index, 1);
      this.current = this.run.fail("test", "", titleOf(title));
      this.hasExcerpt = false;
      return;
    }
    if (this.current?.kind !== "test") return;
    const [, excerpt, frame] = text.includes("node_modules") ? [] : (FRAME.exec(text) ?? []);
    // Without an excerpt, the outermost frame in the project is the test's own.
    const file = excerpt ?? frame;
    if (file && !this.hasExcerpt) this.current.place = this.context.path(file);
    this.hasExcerpt ||= excerpt !== undefined;
    if (!/^ +(\d+:( |$)|› )/.test(text)) this.current.addDetail(title);
  }

  private count(number: number, words: string): void {
    const { run } = this;
    const counts = run.counts ?? noTests();
    if (/skipped|todo|known/.test(words)) counts.skipped += number;
    if (words.endsWith("failed")) counts.failed += number;
    if (words.includes("pending")) this.stop(`${number} ${words}`);
    // A red run gives no total of passes.
    counts.passed = words.endsWith("passed") ? number : Math.max(counts.passed, run.passed.length);
    run.expected = counts.failed;
    run.finish(counts);
  }
}

export function ava(context: ReaderContext): ToolReader {
  let parser: Parser | undefined;
  return {
    line(text) {
      if (!parser && (RESULT.test(text) || OUTSIDE_TESTS.test(text)))
        parser = new Parser(context.open("ava", "tentative tests"), context);
      if (parser && !parser.line(text)) parser = undefined;
      return false;
    },
  };
}
