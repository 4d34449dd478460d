// What node:test's two formats share.
import type { Desk, Sheet } from "./sheet.ts";

/** Node reports a whole file as one test, named by its path, when it failed outside a test or held none. */
export function isFileName(name: string): boolean {
  return /^(?:\/.*|\S+)\.[cm]?[jt]sx?$/.test(name);
}

export function passFile(sheet: Sheet, desk: Desk, name: string): void {
  const file = desk.path(name);
  if (sheet.hollow.length < 1000) sheet.hollow.push(file);
  sheet.pass(file, "(whole file)");
}

const LATE = "error after a test ended";
const LATE_LINE =
  /^(?:Error|Warning): (?:Test (?:hook )?".*"(?: at (.+?):\d+:\d+)?|A resource) generated asynchronous activity after the test ended/;

/** Takes a note of Node's, without its marker. In a file that is red anyway, an unhandled rejection is only such a note. */
export function readLateError(sheet: Sheet, desk: Desk, text: string): void {
  const late = LATE_LINE.exec(text);
  if (late) sheet.fail("crash", late[1] ? desk.path(late[1]) : "", LATE, text);
}

/** `said` is what was printed just before the result, which is where Node puts the reason. */
export function failFile(sheet: Sheet, desk: Desk, name: string, said: string): void {
  const file = desk.path(name);
  const isLate = said.includes("asynchronous activity after the test ended");
  const last = sheet.findings.at(-1);
  sheet.filesCounted++;
  if (!isLate) sheet.fail("load", file, "", said);
  else if (last?.name === LATE) last.place ||= file;
  else sheet.fail("crash", file, LATE, said);
}

/** Takes a line of the summary, without its marker. */
export function readTotal(sheet: Sheet, text: string): void {
  const [, word, number] = /^(tests|pass|fail|cancelled|skipped|todo) (\d+)$/.exec(text) ?? [];
  if (word === "tests") sheet.counts = { passed: 0, failed: 0, skipped: 0 };
  else if (word && sheet.counts) {
    const status = word === "pass" ? "passed" : word === "fail" || word === "cancelled" ? "failed" : "skipped";
    sheet.counts[status] += Number(number);
  }
}

/** The last lines before a result. */
export class Recent {
  private lines: string[] = [];

  add(text: string): void {
    if (/^\s+at .*\bnode:/.test(text)) return;
    if (this.lines.push(text) > 60) this.lines = this.lines.slice(-30);
  }

  take(): string {
    return this.lines.splice(0).slice(-30).join("\n");
  }
}
