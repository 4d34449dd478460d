// JUnit XML, as a stream: a report with its tests' output in it can be very large.
import { Parser } from "htmlparser2";
import { MAX_XML_SECTION, OVER } from "../limits.ts";
import type { Desk, Reader, Sheet } from "./sheet.ts";

type Attributes = Record<string, string>;

interface Case {
  attributes: Attributes;
  status: "passed" | "failed" | "skipped";
  said: string;
}

const MAX_SAID = 100_000;

class Report {
  private readonly suites: Attributes[] = [];
  private current: Case | undefined;
  private inFailure = false;
  private depth = 0;
  private pending = 0;
  private readonly parser = new Parser(
    {
      onopentag: (name, attributes) => this.open(name, attributes),
      ontext: (text) => this.text(text),
      onclosetag: (name) => this.close(name),
    },
    { xmlMode: true },
  );

  constructor(
    readonly sheet: Sheet,
    private readonly desk: Desk,
  ) {
    sheet.counts = { passed: 0, failed: 0, skipped: 0 };
  }

  line(text: string): void {
    this.pending += text.length + 100;
    if (this.desk.isCut()) this.desk.overLimit(OVER.xml);
    else if (this.pending >= MAX_XML_SECTION) this.desk.overLimit(OVER.xmlSection);
    else this.parser.write(`${text}\n`);
  }

  private open(name: string, attributes: Attributes): void {
    const { current } = this;
    this.depth++;
    if (name === "testsuite") this.suites.push(attributes);
    else if (name === "testcase") this.current = { attributes, status: "passed", said: "" };
    else if (current && name === "skipped") current.status = "skipped";
    else if (current && (name === "failure" || name === "error")) {
      // Node reports a failing todo as both skipped and failed.
      if (current.status === "passed") current.status = "failed";
      this.inFailure = true;
      this.text(`${attributes.message ?? ""}\n`);
    } else if (name === "error") this.sheet.fail("crash", "", this.suites.at(-1)?.name ?? "", attributes.message);
  }

  private text(text: string): void {
    this.pending = 0;
    if (this.current && this.inFailure && this.current.said.length < MAX_SAID)
      this.current.said += text.slice(0, MAX_SAID);
  }

  private close(name: string): void {
    this.pending = 0;
    if (name === "testcase" && this.current) this.record(this.current);
    if (name === "testcase") this.current = undefined;
    if (name === "failure" || name === "error") this.inFailure = false;
    if (name === "testsuite") this.suites.pop();
    if (--this.depth === 0) this.sheet.finish();
  }

  private record({ attributes, status, said: whole }: Case): void {
    const said = withoutMiddle(whole);
    const { sheet, desk } = this;
    const { classname = "", name: own = "" } = attributes;
    const pathOf = (text: string | undefined): string | undefined =>
      text && /\.(?:[cm]?[jt]sx?|py|rb|php|bats|sh)$/.test(text) ? desk.path(text) : undefined;
    const file = pathOf(attributes.file) ?? pathOf(classname) ?? pathOf(this.suites.at(-1)?.file);
    // Node calls every class "test", and nests suites instead.
    const nested = classname === "test";
    const place = pathOf(classname) ?? (nested ? (file ?? "") : (desk.goFolder(classname) ?? classname));
    const name = nested ? [...this.suites.map((suite) => suite.name), own].join(" > ") : own;
    const wholeFile = /^\S+$|^\//.test(own) ? pathOf(own) : undefined;
    if (status === "failed" && said.startsWith("collection failure")) {
      const module = [classname, own].filter(Boolean).join(".");
      sheet.fail("load", module, "", said).file = desk.path(`${module.replaceAll(".", "/")}.py`);
    } else if (status === "failed" && wholeFile) sheet.fail("load", wholeFile, "", said);
    else if (status === "failed" && own === "TestMain" && /\[\w+ failed\]/.test(said)) {
      const name = /FAIL\t(\S+)/.exec(said)?.[1] ?? classname;
      sheet.fail("load", desk.goFolder(name) ?? name, "", said).file = undefined;
    } else if (status === "passed" && wholeFile && nested) {
      if (sheet.hollow.length < 1000) sheet.hollow.push(wholeFile);
      sheet.pass(wholeFile, "(whole file)");
      sheet.tally(status);
    } else {
      sheet.tally(status, place === "" ? undefined : place);
      if (status === "passed") sheet.pass(place, name);
      else if (status === "skipped") sheet.skip(place, name);
      else sheet.fail("test", place, name, said).file = file ?? pythonFile(classname, whole, desk);
      if (status === "failed" && /^panic: /m.test(said)) {
        sheet.fail("crash", place, "panic", said).file = undefined;
        sheet.gap = { why: "a panic kept later tests from running", fix: "fix or skip the test that panics" };
      }
    }
  }
}

/** pytest gives the error at the end of a traceback, which is where a bound would cut it. */
function withoutMiddle(said: string): string {
  const lines = /^E {3}/m.test(said) ? said.split("\n") : [];
  if (lines.length <= 20) return said;
  return [lines[0] ?? "", ...lines.slice(-19)].map((line) => line.slice(0, 200)).join("\n");
}

/** pytest gives a dotted module; its traceback shows where that ends and a class begins. */
function pythonFile(classname: string, said: string, desk: Desk): string | undefined {
  const files = [...said.matchAll(/^(\S+)\.py:\d+:/gm)].map((match) => match[1] ?? "");
  const file = files.find((each) => `${classname}.`.startsWith(`${each.replaceAll("/", ".")}.`));
  return file && desk.path(`${file}.py`);
}

export function junit(desk: Desk): Reader {
  let report: Report | undefined;
  return {
    wide: true,
    line(text) {
      if (report?.sheet.finished !== false) {
        if (!/^\s*(?:<\?xml[^>]*>\s*)?<testsuites?(?:[\s>/]|$)/.test(text)) return false;
        report = new Report(desk.open("JUnit", "tests"), desk);
      }
      report.line(text);
      return true;
    },
  };
}
