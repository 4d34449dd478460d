// Mocha's spec reporter, and the summary that its other text reporters share.
import { ROOT } from "./paths.ts";
import type { Desk, Finding, Reader, Sheet } from "./sheet.ts";

class Run {
  private readonly suites: string[] = [];
  /** The title of the failure being read, which takes a line for each suite. */
  private title: string[] | undefined;
  private current: Finding | undefined;
  private nested = false;
  private numbered = 0;
  private inStack = false;

  constructor(
    readonly sheet: Sheet,
    private readonly desk: Desk,
  ) {}

  listing(text: string, afterBlank: boolean): void {
    const passing = /^ {2}(\d+) passing \(\d+\w+\)$/.exec(text);
    const [, indent, mark, rest = ""] = /^((?: {2})+)(?:([✔✓√-]|\d+\)) )?(\S.*)$/.exec(text) ?? [];
    if (passing) {
      this.sheet.counts = { passed: Number(passing[1]), failed: 0, skipped: 0 };
      this.sheet.finish();
    } else if (indent !== undefined) {
      const depth = Math.min(indent.length / 2 - 1, 50);
      // What a test prints may be indented too, but a blank line separates the outermost suites.
      this.nested ||= depth > 0;
      if (!mark && (depth > 0 || afterBlank || !this.nested)) this.suites[depth] = rest;
      const name = [...this.suites.slice(0, depth), rest.replace(/ \(\d+ms\)$/, "")].filter(Boolean).join(" > ");
      if (mark === "-") this.sheet.skip("", name);
      else if (mark && !mark.endsWith(")")) this.sheet.pass("", name);
    }
  }

  /** Takes a line after the tally of passes, and says whether it was still mocha's. */
  trailer(text: string, afterBlank: boolean): boolean {
    const { sheet } = this;
    const tally = this.numbered === 0 ? /^ {2}(\d+) (pending|failing)$/.exec(text) : null;
    const header = `  ${this.numbered + 1}) `;
    if (tally && sheet.counts) {
      sheet.counts[tally[2] === "pending" ? "skipped" : "failed"] = Number(tally[1]);
      sheet.expected = sheet.counts.failed;
    } else if (this.numbered < (sheet.expected ?? 0) && afterBlank && text.startsWith(header)) {
      this.numbered++;
      this.title = [text.slice(header.length)];
      this.inStack = false;
    } else if (this.title) this.readTitle(this.title, text);
    else if (this.numbered === 0) return text === "";
    else if (this.inStack && /^\S/.test(text) && this.numbered === sheet.expected) return false;
    else this.readMessage(text);
    return true;
  }

  private readTitle(title: string[], text: string): void {
    // Each line of a title is indented further; the message below it is not.
    if (text.startsWith(" ".repeat(5 + 2 * title.length)) && title.length < 50) {
      title.push(text.trim());
      return;
    }
    this.current = this.sheet.fail("test", "", title.join(" > ").replace(/:$/, ""));
    this.title = undefined;
    this.readMessage(text);
  }

  private readMessage(text: string): void {
    const { current } = this;
    if (/^\s+at /.test(text)) this.inStack = true;
    const file = /^\s+at (?:Context\.\S+ \()(\S+?):\d+:\d+\)$/.exec(text)?.[1];
    if (current && file && !file.includes("node_modules")) current.file ??= this.desk.path(file);
    this.sheet.note(current, text.replace(/^ {6}/, ""));
    this.desk.enclose(this.sheet.start);
  }
}

export function mocha(desk: Desk): Reader {
  let run: Run | undefined;
  let crash: { sheet: Sheet; finding: Finding } | undefined;
  let blanks = 0;
  return {
    line(text) {
      const afterBlanks = blanks;
      blanks = text === "" ? blanks + 1 : 0;
      if (run?.sheet.finished) {
        if (run.trailer(text, afterBlanks > 0)) return false;
        run = undefined;
      }
      if (crash && /^\s|^Require stack:|^- /.test(text)) {
        crash.sheet.note(crash.finding, text);
        // The files that required each other, from the innermost to mocha's own.
        if (text.startsWith(`- ${ROOT}/`) && !text.includes("/node_modules/"))
          crash.finding.file = desk.path(text.slice(2));
      } else crash = undefined;
      if (text.startsWith(" Exception during run: ") || text.startsWith("Error: No test files found")) {
        const sheet = desk.open("mocha", "tentative tests");
        sheet.counts = { passed: 0, failed: 0, skipped: 0 };
        run = undefined;
        if (text.startsWith(" ")) {
          crash = { sheet, finding: sheet.fail("load", "", "", text.trim()) };
          const importer = new RegExp(`imported from (${ROOT}/\\S+)`).exec(text)?.[1];
          crash.finding.file = importer && desk.path(importer);
          sheet.gap = { why: "a file did not load, so mocha ran nothing", fix: "fix that file first" };
        }
        sheet.finish();
        return true;
      }
      const starts = run ? false : /^ {2}\S/.test(text) && (afterBlanks >= 2 || / passing \(/.test(text));
      if (starts) run = new Run(desk.open("mocha", "tentative tests"), desk);
      run?.listing(text, afterBlanks > 0);
      return false;
    },
  };
}
