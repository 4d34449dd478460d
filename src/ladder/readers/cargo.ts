// cargo test. What the compiler says is read in rustc.ts.
import { addCounts, numberOf, type RawFailure, type ReaderContext, type ToolReader, type ToolRun } from "./reader.ts";

/** One test binary. */
class Binary {
  private readonly failed = new Map<string, RawFailure>();
  private current: RawFailure | undefined;
  private listing = true;
  /** The failed tests' own output is being shown, which may look like anything. */
  quoting = false;
  /** The closing list of failed names has begun. */
  recapped = false;
  /** With --nocapture, a test's own output comes between its name and its result. */
  private waiting: string | undefined;

  constructor(
    private readonly run: ToolRun,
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
    } else this.current?.addDetail(text);
    return true;
  }

  private record(printed: string, result: string): void {
    const name = printed.replace(/ \(line \d+\)/, "");
    if (result === "ok") this.run.pass(this.place, name);
    else if (result === "ignored") this.run.skip(this.place, name);
    else {
      const failure = this.run.fail("test", this.place, name);
      failure.file = this.file;
      if (this.run.overflow === 0) this.failed.set(printed, failure);
    }
  }
}

export function cargo(context: ReaderContext): ToolReader {
  let run: ToolRun | undefined;
  let next: { place: string; file: string | undefined } = { place: "", file: undefined };
  let binary: Binary | undefined;
  const endBinary = (ended: ToolRun): void => {
    binary = undefined;
    ended.exclusive = false;
    ended.finished = true;
  };
  return {
    line(text) {
      // A binary that exits in the middle of a line endBinarys cargo's next words on that line.
      const running = / {5}Running (unittests )?(\S+) \(.*?([^/\\]+)-[0-9a-f]+(?:\.exe)?\)$/.exec(text);
      const docs = / {3}Doc-tests (\S+)$/.exec(text);
      const stopped = /(?:^|\.\.\. )error: (?:doc)?test failed/.test(text);
      if (binary?.quoting) {
        if (!/^test result: /.test(text) || !binary.recapped) return binary.line(text);
      } else if (run && binary && (running || docs || stopped)) {
        // The binary ended without its result: an exit, an abort or a stack overflow.
        run.fail("crash", binary.place, "the test binary ended early", text).file = next.file;
        run.gap = { why: "a test binary ended early", fix: "fix or ignore the test that ends it" };
        endBinary(run);
      }
      if (running) {
        const file = context.path(running[2] ?? "");
        // Every crate of a workspace has a src/lib.rs.
        next = { place: running[1] ? `${file} (${running[3]})` : file, file };
      } else if (docs) next = { place: `doc-tests (${docs[1]})`, file: undefined };
      else if (!binary && /^running \d+ tests?$/.test(text)) {
        run ??= context.open("cargo test", "tests");
        run.exclusive = true;
        run.finished = false;
        run.listsUnits = next.place !== "";
        binary = new Binary(run, next.place, next.file);
      } else if (run && binary && /^test result: \w+\. \d+ passed; /.test(text)) {
        const counts = {
          passed: numberOf(text, "passed"),
          failed: numberOf(text, "failed"),
          skipped: numberOf(text, "ignored"),
        };
        if (binary.place !== "") run.unit(binary.place, counts);
        run.counts = addCounts(run.counts, counts);
        run.expected = run.counts?.failed;
        endBinary(run);
      } else if (run && stopped) {
        if (!text.includes("doctest")) run.gap ??= STOPPED;
      } else if (run && /^error: \d+ targets? failed/.test(text)) {
        if (run.gap === STOPPED) run.gap = undefined;
      } else if (binary) binary.line(text);
      else return false;
      return true;
    },
  };
}

const STOPPED = { why: "cargo stopped at the first red test binary", fix: "add `--no-fail-fast` to `cargo test`" };
