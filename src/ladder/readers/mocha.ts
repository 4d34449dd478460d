// Mocha's spec reporter, and the summary that its other text reporters share.
import { ROOT } from "../output/paths.ts";
import { noTests, type RawFailure, type ReaderContext, type ToolReader, type ToolRun } from "./reader.ts";

class Parser {
  private readonly suites: string[] = [];
  /** The title of the failure being read, which takes a line for each suite. */
  private title: string[] | undefined;
  private current: RawFailure | undefined;
  private nested = false;
  private numbered = 0;
  private inStack = false;

  constructor(
    readonly run: ToolRun,
    private readonly context: ReaderContext,
  ) {}

  listing(text: string, afterBlank: boolean): void {
    const passing = /^ {2}(\d+) passing \(\d+\w+\)$/.exec(text);
    const [, indent, mark, rest = ""] = /^((?: {2})+)(?:([✔✓√-]|\d+\)) )?(\S.*)$/.exec(text) ?? [];
    if (passing) this.run.finish({ ...noTests(), passed: Number(passing[1]) });
    else if (indent !== undefined) {
      const depth = Math.min(indent.length / 2 - 1, 50);
      // What a test prints may be indented too, but a blank line separates the outermost suites.
      this.nested ||= depth > 0;
      if (!mark && (depth > 0 || afterBlank || !this.nested)) this.suites[depth] = rest;
      const name = [...this.suites.slice(0, depth), rest.replace(/ \(\d+ms\)$/, "")].filter(Boolean).join(" > ");
      if (mark === "-") this.run.skip("", name);
      else if (mark && !mark.endsWith(")")) this.run.pass("", name);
    }
  }

  /** Takes a line after the count of passes, and says whether it was still mocha's. */
  trailer(text: string, afterBlank: boolean): boolean {
    const { run } = this;
    const totals = this.numbered === 0 ? /^ {2}(\d+) (pending|failing)$/.exec(text) : null;
    const header = `  ${this.numbered + 1}) `;
    if (totals && run.counts) {
      run.counts[totals[2] === "pending" ? "skipped" : "failed"] = Number(totals[1]);
      run.expected = run.counts.failed;
    } else if (this.numbered < (run.expected ?? 0) && afterBlank && text.startsWith(header)) {
      this.numbered++;
      this.title = [text.slice(header.length)];
      this.inStack = false;
    } else if (this.title) this.readTitle(this.title, text);
    else if (this.numbered === 0) return text === "";
    else if (this.inStack && /^\S/.test(text) && this.numbered === run.expected) return false;
    else this.readMessage(text);
    return true;
  }

  private readTitle(title: string[], text: string): void {
    // Each line of a title is indented further; the message below it is not.
    if (text.startsWith(" ".repeat(5 + 2 * title.length)) && title.length < 50) {
      title.push(text.trim());
      return;
    }
    this.current = this.run.fail("test", "", title.join(" > ").replace(/:$/, ""));
    this.title = undefined;
    this.readMessage(text);
  }

  private readMessage(text: string): void {
    const { current } = this;
    if (/^\s+at /.test(text)) this.inStack = true;
    const file = /^\s+at (?:Context\.\S+ \()(\S+?):\d+:\d+\)$/.exec(text)?.[1];
    if (current && file && !file.includes("node_modules")) current.file ??= this.context.path(file);
    current?.addDetail(text.replace(/^ {6}/, ""));
    this.context.claimLinesFrom(this.run.start);
  }
}

export function mocha(context: ReaderContext): ToolReader {
  let parser: Parser | undefined;
  let crash: RawFailure | undefined;
  let blanks = 0;
  return {
    line(text) {
      const afterBlanks = blanks;
      blanks = text === "" ? blanks + 1 : 0;
      if (parser?.run.finished) {
        if (parser.trailer(text, afterBlanks > 0)) return false;
        parser = undefined;
      }
      if (crash && /^\s|^Require stack:|^- /.test(text)) {
        crash.addDetail(text);
        // The files that required each other, from the innermost to mocha's own.
        if (text.startsWith(`- ${ROOT}/`) && !text.includes("/node_modules/")) crash.file = context.path(text.slice(2));
      } else crash = undefined;
      if (text.startsWith(" Exception during run: ") || text.startsWith("Error: No test files found")) {
        const run = context.open("mocha", "tentative tests");
        parser = undefined;
        if (text.startsWith(" ")) {
          crash = run.fail("load", "", "", text.trim());
          const importer = new RegExp(`imported from (${ROOT}/\\S+)`).exec(text)?.[1];
          crash.file = importer && context.path(importer);
          run.gap = { why: "a file did not load, so mocha ran nothing", fix: "fix that file first" };
        }
        run.finish(noTests());
        return true;
      }
      const starts = parser ? false : /^ {2}\S/.test(text) && (afterBlanks >= 2 || / passing \(/.test(text));
      if (starts) parser = new Parser(context.open("mocha", "tentative tests"), context);
      parser?.listing(text, afterBlanks > 0);
      return false;
    },
  };
}
