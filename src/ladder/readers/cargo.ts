// cargo test. What the compiler says is read in rustc.ts.
import { addCounts, type Desk, type Finding, numberOf, type Reader, type Sheet } from "./sheet.ts";

/** One test binary. */
class Binary {
  private readonly failed = new Map<string, Finding>();
  private current: Finding | undefined;
  private listing = true;
  /** The failed tests' own output is being shown, which may look like anything. */
  quoting = false;
  /** The closing list of failed names has begun. */
  recapped = false;
  /** With --nocapture, a test's own output comes between its name and its result. */
  private waiting: string | undefined;

  constructor(
    private readonly sheet: Sheet,
    readonly place: string,
    private readonly file: string | undefined,
  ) {}

  line(text: string): true {
    const started = this.listing ? /^test (.+?)(?: - should panic)? \.\.\.(?: (.*))?$/.exec(text) : null;
    const terse = this.listing ? /^(\S.*) --- FAILED$/.exec(text)?.[1] : undefined;
    const output = /^---- (.+) stdout ----$/.exec(text)?.[1];
    if (started) this.waiting = started[1];
    const result = /^(?:ok|FAILED|ignored)\b/.exec(started ? (started[2] ?? "") : text)?.[0];
    if (this.waiting !== undefined && result) {
      this.record(this.waiting, result);
      this.waiting = undefined;
    } else if (terse !== undefined) this.record(terse, "FAILED");
    else if (text === "failures:" || text === "successes:") {
      this.listing = false;
      this.recapped = this.quoting;
      this.current = undefined;
    } else if (output !== undefined && !this.listing) {
      this.current = this.failed.get(output);
      this.quoting = true;
      this.recapped = false;
    } else this.sheet.note(this.current, text);
    return true;
  }

  private record(printed: string, result: string): void {
    const name = printed.replace(/ \(line \d+\)/, "");
    if (result === "ok") this.sheet.pass(this.place, name);
    else if (result === "ignored") this.sheet.skip(this.place, name);
    else {
      const finding = this.sheet.fail("test", this.place, name);
      finding.file = this.file;
      if (this.sheet.overflow === 0) this.failed.set(printed, finding);
    }
  }
}

export function cargo(desk: Desk): Reader {
  let sheet: Sheet | undefined;
  let next: { place: string; file: string | undefined } = { place: "", file: undefined };
  let binary: Binary | undefined;
  const leave = (open: Sheet): void => {
    binary = undefined;
    open.holds = false;
    open.finished = true;
  };
  return {
    line(text) {
      // A binary that exits in the middle of a line leaves cargo's next words on that line.
      const running = / {5}Running (unittests )?(\S+) \(.*?([^/\\]+)-[0-9a-f]+(?:\.exe)?\)$/.exec(text);
      const docs = / {3}Doc-tests (\S+)$/.exec(text);
      const stopped = /(?:^|\.\.\. )error: (?:doc)?test failed/.test(text);
      if (binary?.quoting) {
        if (!/^test result: /.test(text) || !binary.recapped) return binary.line(text);
      } else if (sheet && binary && (running || docs || stopped)) {
        // The binary ended without its result: an exit, an abort or a stack overflow.
        sheet.fail("crash", binary.place, "the test binary ended early", text).file = next.file;
        sheet.gap = { why: "a test binary ended early", fix: "fix or ignore the test that ends it" };
        leave(sheet);
      }
      if (running) {
        const file = desk.path(running[2] ?? "");
        // Every crate of a workspace has a src/lib.rs.
        next = { place: running[1] ? `${file} (${running[3]})` : file, file };
      } else if (docs) next = { place: `doc-tests (${docs[1]})`, file: undefined };
      else if (!binary && /^running \d+ tests?$/.test(text)) {
        sheet ??= desk.open("cargo test", "tests");
        sheet.holds = true;
        sheet.finished = false;
        sheet.listsUnits = next.place !== "";
        binary = new Binary(sheet, next.place, next.file);
      } else if (sheet && binary && /^test result: \w+\. \d+ passed; /.test(text)) {
        const counts = {
          passed: numberOf(text, "passed"),
          failed: numberOf(text, "failed"),
          skipped: numberOf(text, "ignored"),
        };
        if (binary.place !== "") sheet.unit(binary.place, counts);
        sheet.counts = addCounts(sheet.counts, counts);
        sheet.expected = sheet.counts?.failed;
        leave(sheet);
      } else if (sheet && stopped) {
        if (!text.includes("doctest")) sheet.gap ??= STOPPED;
      } else if (sheet && /^error: \d+ targets? failed/.test(text)) {
        if (sheet.gap === STOPPED) sheet.gap = undefined;
      } else if (binary) binary.line(text);
      else return false;
      return true;
    },
  };
}

const STOPPED = { why: "cargo stopped at the first red test binary", fix: "add `--no-fail-fast` to `cargo test`" };
