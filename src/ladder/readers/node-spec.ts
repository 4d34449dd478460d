// node:test's spec reporter. Results come without files; the list of failures after the summary supplies them.
import { failFile, isFileName, passFile, Recent, readLateError, readTotal } from "./node.ts";
import type { Desk, Finding, Reader, Sheet } from "./sheet.ts";

const RESULT = /^((?: {2})*)([✔✖﹣⚠▶]) (.*?)(?:( \([\d.]+ms\))(?: # (.*))?)?$/;

class Run {
  private readonly groups: { title: string; failed: boolean }[] = [];
  /** Failures by their own title, in order, until the closing list names them. */
  private readonly waiting = new Map<string, Finding[]>();
  /** Groups that failed above a failed test. Only the closing list tells whether they failed themselves too. */
  private readonly failedGroups = new Map<string, string>();
  private readonly listed = new Set<Finding>();
  private inList = false;
  private file = "";
  private current: Finding | undefined;

  constructor(
    readonly sheet: Sheet,
    private readonly desk: Desk,
    private readonly said: Recent,
  ) {}

  line(text: string): void {
    const result = RESULT.exec(text);
    if (/^ℹ duration_ms [\d.]+$/.test(text) && this.sheet.counts) this.sheet.finish();
    else if (result) this.readResult(result);
    else {
      if (text.startsWith("ℹ ")) {
        readTotal(this.sheet, text.slice(2));
        readLateError(this.sheet, this.desk, text.slice(2));
      }
      this.said.add(text);
    }
  }

  private readResult([, indent = "", mark, title = "", time, directive]: RegExpExecArray): void {
    const { sheet, desk, groups } = this;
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
    const said = this.said.take();
    const wholeFile = depth === 0 && !group && isFileName(title);
    if (mark === "﹣" || mark === "⚠" || (directive !== undefined && !(wholeFile && mark === "✖"))) {
      if (!group) sheet.skip("", name);
    } else if (mark !== "✖") {
      if (wholeFile) passFile(sheet, desk, title);
      else if (!group) sheet.pass("", name);
    } else {
      for (const above of groups) if (above) above.failed = true;
      if (wholeFile) failFile(sheet, desk, title, said);
      else if (group?.failed) {
        if (this.failedGroups.size < 10_000) this.failedGroups.set(title, name);
      } else {
        const finding = sheet.fail("test", "", name);
        const same = this.waiting.get(title) ?? [];
        if (sheet.overflow > 0) return;
        same.push(finding);
        this.waiting.set(title, same);
      }
    }
  }

  /** Takes a line after the summary, and says whether it was still Node's. */
  trailer(text: string): boolean {
    const at = /^test at (.+):\d+:\d+$/.exec(text);
    const result = this.inList && /^[✖⚠] /.test(text) ? RESULT.exec(text) : null;
    if (text === "✖ failing tests:") this.inList = true;
    else if (at) this.file = this.desk.path(at[1] ?? "");
    else if (result) this.readListed(result[3] ?? "", result[5] !== undefined);
    else if (text === "" || text.startsWith("ℹ ") || (this.inList && text.startsWith(" "))) {
      this.sheet.note(this.current, text.slice(2));
    } else return false;
    return true;
  }

  private readListed(title: string, todo: boolean): void {
    const group = this.failedGroups.get(title);
    this.current = todo ? undefined : this.waiting.get(title)?.shift();
    if (!this.current && !todo && !isFileName(title)) this.current = this.sheet.fail("test", "", group ?? title);
    if (!this.current) return;
    this.current.place = this.file;
    this.listed.add(this.current);
  }

  end(): void {
    const { sheet } = this;
    if (!sheet.finished) return;
    // A cross that Node's own list or tally does not repeat was printed by a test.
    if (this.inList) sheet.findings = sheet.findings.filter((found) => found.kind !== "test" || this.listed.has(found));
    else if (sheet.counts?.failed === 0) sheet.findings = [];
  }
}

export function nodeSpec(desk: Desk): Reader {
  let run: Run | undefined;
  // Why the first file did not load comes before anything shows that the runner is Node.
  const said = new Recent();
  return {
    line(text) {
      if (run?.sheet.finished) {
        if (run.trailer(text)) return text !== "";
        run.end();
        run = undefined;
      }
      if (!run && /^(?:▶ |[✔✖﹣⚠] .* \([\d.]+ms\)|ℹ tests \d+$)/.test(text)) {
        run = new Run(desk.open("node:test", "tentative tests"), desk, said);
      }
      if (run) run.line(text);
      else said.add(text);
      return false;
    },
    end: () => run?.end(),
  };
}
