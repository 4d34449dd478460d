// node:test's spec reporter. Results come without files; the list of failures after the summary supplies them.
import { failFile, isFileName, RecentLines, readLateError, readTotal } from "./node-shared.ts";
import type { RawFailure, ReaderContext, ToolReader, ToolRun } from "./reader.ts";

const RESULT = /^((?: {2})*)([✔✖﹣⚠▶]) (.*?)(?:( \([\d.]+ms\))(?: # (.*))?)?$/;

class Parser {
  private readonly groups: { title: string; failed: boolean }[] = [];
  /** Failures by their own title, in order, until the closing list names them. */
  private readonly waiting = new Map<string, RawFailure[]>();
  /** Groups that failed above a failed test. Only the closing list tells whether they failed themselves too. */
  private readonly failedGroups = new Map<string, string>();
  private readonly listed = new Set<RawFailure>();
  private inList = false;
  private file = "";
  private current: RawFailure | undefined;

  constructor(
    readonly run: ToolRun,
    private readonly context: ReaderContext,
    private readonly printed: RecentLines,
  ) {}

  line(text: string): void {
    const result = RESULT.exec(text);
    if (/^ℹ duration_ms [\d.]+$/.test(text) && this.run.counts) this.run.finish();
    else if (result) this.readResult(result);
    else {
      if (text.startsWith("ℹ ")) {
        readTotal(this.run, text.slice(2));
        readLateError(this.run, this.context, text.slice(2));
      }
      this.printed.add(text);
    }
  }

  private readResult([, indent = "", mark, title = "", time, directive]: RegExpExecArray): void {
    const { run, context, groups } = this;
    const depth = Math.min(indent.length / 2, 50);
    if (mark === "▶" && !time) {
      groups.length = depth;
      groups[depth] = { title, failed: false };
      return;
    }
    if (!time && mark === "✔") return;
    const group = groups[depth]?.title === title ? groups[depth] : undefined;
    groups.length = depth;
    const name = [...groups.map((above) => above.title), title].filter(Boolean).join(" > ");
    const printed = this.printed.take();
    const wholeFile = depth === 0 && !group && isFileName(title);
    if (mark === "﹣" || mark === "⚠" || (directive !== undefined && !(wholeFile && mark === "✖"))) {
      if (!group) run.skip("", name);
    } else if (mark !== "✖") {
      if (wholeFile) run.passWithoutTests(context.path(title));
      else if (!group) run.pass("", name);
    } else {
      for (const above of groups) if (above) above.failed = true;
      if (wholeFile) failFile(run, context, title, printed);
      else if (group?.failed) {
        if (this.failedGroups.size < 10_000) this.failedGroups.set(title, name);
      } else {
        const failure = run.fail("test", "", name);
        const same = this.waiting.get(title) ?? [];
        if (run.overflow > 0) return;
        same.push(failure);
        this.waiting.set(title, same);
      }
    }
  }

  /** Takes a line after the summary, and says whether it was still Node's. */
  trailer(text: string): boolean {
    const at = /^test at (.+):\d+:\d+$/.exec(text);
    const result = this.inList && /^[✖⚠] /.test(text) ? RESULT.exec(text) : null;
    if (text === "✖ failing tests:") this.inList = true;
    else if (at) this.file = this.context.path(at[1] ?? "");
    else if (result) this.readListed(result[3] ?? "", result[5] !== undefined);
    else if (text === "" || text.startsWith("ℹ ") || (this.inList && text.startsWith(" "))) {
      this.current?.addDetail(text.slice(2));
    } else return false;
    return true;
  }

  private readListed(title: string, todo: boolean): void {
    const group = this.failedGroups.get(title);
    this.current = todo ? undefined : this.waiting.get(title)?.shift();
    if (!this.current && !todo && !isFileName(title)) this.current = this.run.fail("test", "", group ?? title);
    if (!this.current) return;
    this.current.place = this.file;
    this.listed.add(this.current);
  }

  end(): void {
    const { run } = this;
    if (!run.finished) return;
    // A line with ✖ that Node's closing list or totals do not confirm was only printed by a test.
    if (this.inList) run.failures = run.failures.filter((found) => found.kind !== "test" || this.listed.has(found));
    else if (run.counts?.failed === 0) run.failures = [];
  }
}

export function nodeSpec(context: ReaderContext): ToolReader {
  let parser: Parser | undefined;
  // Node prints why its first file did not load before any line shows that the runner is Node.
  const printed = new RecentLines();
  return {
    line(text) {
      if (parser?.run.finished) {
        if (parser.trailer(text)) return text !== "";
        parser.end();
        parser = undefined;
      }
      if (!parser && /^(?:▶ |[✔✖﹣⚠] .* \([\d.]+ms\)|ℹ tests \d+$)/.test(text)) {
        parser = new Parser(context.open("node:test", "tentative tests"), context, printed);
      }
      if (parser) parser.line(text);
      else printed.add(text);
      return false;
    },
    end: () => parser?.end(),
  };
}
