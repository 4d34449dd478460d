// What node:test's two formats share.
import { noTests, type ReaderContext, type ToolRun } from "./reader.ts";

/** Node reports a whole file as one test, named by its path, when it failed outside a test or held none. */
export function isFileName(name: string): boolean {
  return /^(?:\/.*|\S+)\.[cm]?[jt]sx?$/.test(name);
}

const LATE = "error after a test ended";
const LATE_LINE =
  /^(?:Error|Warning): (?:Test (?:hook )?".*"(?: at (.+?):\d+:\d+)?|A resource) generated asynchronous activity after the test ended/;

/**
 * Takes a diagnostic line, without its marker. In a file that is red anyway, an unhandled rejection shows only there.
 */
export function readLateError(run: ToolRun, context: ReaderContext, text: string): void {
  const late = LATE_LINE.exec(text);
  if (late) run.fail("crash", late[1] ? context.path(late[1]) : "", LATE, text);
}

/** `printed` is the output just before the result, which is where Node puts the reason. */
export function failFile(run: ToolRun, context: ReaderContext, name: string, printed: string): void {
  const file = context.path(name);
  const isLate = printed.includes("asynchronous activity after the test ended");
  const last = run.failures.at(-1);
  run.filesCounted++;
  if (!isLate) run.fail("load", file, "", printed);
  else if (last?.name === LATE) last.place ||= file;
  else run.fail("crash", file, LATE, printed);
}

/** Takes a line of the summary, without its marker. */
export function readTotal(run: ToolRun, text: string): void {
  const [, word, number] = /^(tests|pass|fail|cancelled|skipped|todo) (\d+)$/.exec(text) ?? [];
  if (word === "tests") run.counts = noTests();
  else if (word && run.counts) {
    const status = word === "pass" ? "passed" : word === "fail" || word === "cancelled" ? "failed" : "skipped";
    run.counts[status] += Number(number);
  }
}

/** The last lines before a result. */
export class RecentLines {
  private lines: string[] = [];

  add(text: string): void {
    if (/^\s+at .*\bnode:/.test(text)) return;
    if (this.lines.push(text) > 60) this.lines = this.lines.slice(-30);
  }

  take(): string {
    return this.lines.splice(0).slice(-30).join("\n");
  }
}
