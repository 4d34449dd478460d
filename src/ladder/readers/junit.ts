// JUnit XML, as a stream: a report with its tests' output in it can be very large.
import { Parser } from "htmlparser2";
import { MAX_XML_SECTION, OVER } from "../output/limits.ts";
import { noTests, type ReaderContext, type ToolReader, type ToolRun } from "./reader.ts";

type Attributes = Record<string, string>;

interface Case {
  attributes: Attributes;
  status: "passed" | "failed" | "skipped";
  detail: string;
}

const MAX_FAILURE_TEXT = 100_000;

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
    readonly run: ToolRun,
    private readonly context: ReaderContext,
  ) {
    run.counts = noTests();
  }

  line(text: string): void {
    this.pending += text.length + 100;
    if (this.context.isCut()) this.context.overLimit(OVER.xml);
    else if (this.pending >= MAX_XML_SECTION) this.context.overLimit(OVER.xmlSection);
    else this.parser.write(`${text}\n`);
  }

  private open(name: string, attributes: Attributes): void {
    const { current } = this;
    this.depth++;
    if (name === "testsuite") this.suites.push(attributes);
    else if (name === "testcase") {
      // CTest and GoogleTest mark a disabled test only with this attribute.
      const isOff = /^(disabled|notrun)$/.test(attributes.status ?? "");
      this.current = { attributes, status: isOff ? "skipped" : "passed", detail: "" };
    } else if (current && name === "skipped") current.status = "skipped";
    else if (current && (name === "failure" || name === "error")) {
      // Node reports a failing todo as both skipped and failed.
      if (current.status === "passed") current.status = "failed";
      this.inFailure = true;
      this.text(`${attributes.message ?? ""}\n`);
    } else if (name === "error") this.run.fail("crash", "", this.suites.at(-1)?.name ?? "", attributes.message);
  }

  private text(text: string): void {
    this.pending = 0;
    if (this.current && this.inFailure && this.current.detail.length < MAX_FAILURE_TEXT)
      this.current.detail += text.slice(0, MAX_FAILURE_TEXT);
  }

  private close(name: string): void {
    this.pending = 0;
    if (name === "testcase" && this.current) this.record(this.current);
    if (name === "testcase") this.current = undefined;
    if (name === "failure" || name === "error") this.inFailure = false;
    if (name === "testsuite") this.suites.pop();
    if (--this.depth === 0) this.run.finish();
  }

  private record({ attributes, status, detail: whole }: Case): void {
    const detail = withoutMiddle(whole);
    const { run, context } = this;
    const { classname = "", name: own = "" } = attributes;
    const pathOf = (text: string | undefined): string | undefined =>
      text && /\.(?:[cm]?[jt]sx?|py|rb|php|bats|sh)$/.test(text) ? context.path(text) : undefined;
    const file = pathOf(attributes.file) ?? pathOf(classname) ?? pathOf(this.suites.at(-1)?.file);
    // Node calls every class "test", and nests suites instead.
    const nested = classname === "test";
    const place = pathOf(classname) ?? (nested ? (file ?? "") : (context.goFolder(classname) ?? classname));
    const name = nested ? [...this.suites.map((suite) => suite.name), own].join(" > ") : own;
    const wholeFile = /^\S+$|^\//.test(own) ? pathOf(own) : undefined;
    if (status === "failed" && detail.startsWith("collection failure")) {
      const module = [classname, own].filter(Boolean).join(".");
      run.fail("load", module, "", detail).file = context.path(`${module.replaceAll(".", "/")}.py`);
    } else if (status === "failed" && wholeFile) run.fail("load", wholeFile, "", detail);
    else if (status === "failed" && own === "TestMain" && /\[\w+ failed\]/.test(detail)) {
      const name = /FAIL\t(\S+)/.exec(detail)?.[1] ?? classname;
      run.fail("load", context.goFolder(name) ?? name, "", detail).file = undefined;
    } else if (status === "passed" && wholeFile && nested) {
      run.passWithoutTests(wholeFile);
      run.count(status);
    } else {
      run.count(status, place === "" ? undefined : place);
      const failure = run.record(status, place, name, detail);
      if (failure) failure.file = file ?? pythonFile(classname, whole, context);
      if (failure && /^panic: /m.test(detail)) {
        run.fail("crash", place, "panic", detail).file = undefined;
        run.gap = { why: "a panic kept later tests from running", fix: "fix or skip the test that panics" };
      }
    }
  }
}

/** pytest gives the error at the end of a traceback, which is where a bound would cut it. */
function withoutMiddle(detail: string): string {
  const lines = /^E {3}/m.test(detail) ? detail.split("\n") : [];
  if (lines.length <= 20) return detail;
  return [lines[0] ?? "", ...lines.slice(-19)].map((line) => line.slice(0, 200)).join("\n");
}

/** pytest gives a dotted module; its traceback shows where that ends and a class begins. */
function pythonFile(classname: string, detail: string, context: ReaderContext): string | undefined {
  const files = [...detail.matchAll(/^(\S+)\.py:\d+:/gm)].map((match) => match[1] ?? "");
  const file = files.find((each) => `${classname}.`.startsWith(`${each.replaceAll("/", ".")}.`));
  return file && context.path(`${file}.py`);
}

export function junit(context: ReaderContext): ToolReader {
  let report: Report | undefined;
  return {
    wantsLongLines: true,
    line(text) {
      if (report?.run.finished !== false) {
        if (!/^\s*(?:<\?xml[^>]*>\s*)?<testsuites?(?:[\s>/]|$)/.test(text)) return false;
        report = new Report(context.open("JUnit", "tests"), context);
      }
      report.line(text);
      return true;
    },
  };
}
