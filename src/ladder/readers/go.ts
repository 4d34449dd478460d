// go test, plain or -v, and -json, which wraps the lines of -v in events. Also go vet and go build.
import { MAX_TESTS_IN_PACKAGE, OVER } from "../limits.ts";
import type { Counts } from "../reading.ts";
import { shortened } from "./lines.ts";
import { Recent } from "./node.ts";
import type { Desk, Reader, Sheet } from "./sheet.ts";

const PACKAGE_LINE = /^(ok {2}|FAIL|\? {3})\t(\S+)(?:[\t ](.*))?$/;
const COMPILER_LINE = /^(?:vet: )?(\S+\.go):\d+(?::\d+)?: (.*)$/;

/** A package's results, held until its closing line gives its name and says whether they were real. */
class Package {
  readonly results: { name: string; status: keyof Counts; said: string[] }[] = [];
  readonly running = new Set<string>();
  readonly printed = new Recent();
  crash: string[] | undefined;
  verbose = false;
  /** The closing PASS or FAIL, which a test binary that exits early does not print. */
  closed = false;
  overflowed = false;
  /** What each test logged: before its result under -v, and after it otherwise. */
  private readonly logs = new Map<string, string[]>();
  private log: string[] = [];

  /** `test` is whose line it is, where -json says. */
  line(text: string, test: string | undefined): void {
    const result = /^ *--- (PASS|FAIL|SKIP): (.+) \([\d.]+s\)$/.exec(text);
    const turn = /^=== (RUN|CONT|NAME) +(.+)$/.exec(text);
    const speaker = test ?? turn?.[2];
    if (turn?.[1] === "RUN" && this.running.size < MAX_TESTS_IN_PACKAGE) {
      this.verbose = true;
      this.running.add(turn[2] ?? "");
      if (this.logs.size < 1000) this.logs.set(turn[2] ?? "", []);
    }
    if (speaker !== undefined) this.log = this.logs.get(speaker) ?? [];
    if (result) this.readResult(result[2] ?? "", result[1]);
    else if (text === "PASS" || text === "FAIL") this.closed = true;
    else if (!this.crash && /^(?:panic|fatal error): /.test(text)) this.crash = [text];
    else if (this.crash && this.crash.length < 30) this.crash.push(text);
    else if (text.startsWith("    ") && this.log.length < 20) this.log.push(text.trim().slice(0, 300));
    else this.printed.add(text);
  }

  private readResult(name: string, word: string | undefined): void {
    // Under -v, a result for a test that never started was printed by another.
    if (this.verbose && !this.running.delete(name)) return;
    const status = word === "PASS" ? "passed" : word === "FAIL" ? "failed" : "skipped";
    const said = this.logs.get(name) ?? [];
    this.logs.delete(name);
    this.log = status === "failed" && this.results.length < 5000 ? said : [];
    if (this.results.length < MAX_TESTS_IN_PACKAGE)
      this.results.push({ name, status, said: status === "failed" ? said : [] });
    else this.overflowed = true;
  }

  /** Without the tests that failed only because a subtest did. */
  ownResults(red: boolean): Package["results"] {
    const failed = this.results.filter(({ status }) => status === "failed");
    const parents = new Set(
      failed.flatMap(({ name }) => [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index))),
    );
    return this.results.filter(
      ({ name, status, said }) => status !== "failed" || (red && (said.length > 0 || !parents.has(name))),
    );
  }
}

class Run {
  private sheet: Sheet | undefined;
  private readonly packages = new Map<string, Package>();
  /** Compiler errors by package, until it is known whether they stopped a test. */
  private readonly errors = new Map<string, string[]>();
  private readonly claimed = new Set<string>();
  private building: string | undefined;
  private since: number | undefined;
  private held = 0;

  constructor(private readonly desk: Desk) {}

  /** `stream` is the package that -json named; plain output is one stream. */
  line(text: string, stream = "", test?: string): boolean {
    const closing = PACKAGE_LINE.exec(text);
    if (closing) this.close(closing, stream);
    else if (this.readBuild(text)) return true;
    else {
      let current = this.packages.get(stream);
      const begins =
        stream !== "" || /^(?:=== RUN | *--- (?:FAIL|PASS|SKIP): |panic: |fatal error: |FAIL$|PASS$)/.test(text);
      if (!current && begins && this.packages.size < 1000) {
        current = new Package();
        this.packages.set(stream, current);
        this.since ??= this.desk.now();
      }
      current?.line(text, test);
    }
    return closing !== null;
  }

  private readBuild(text: string): boolean {
    const header = /^# \[?([^\s\]]+)\]?(?: \[\S+\])?$/.exec(text)?.[1];
    if (header !== undefined) this.building = header.replace(/_test$/, "");
    else if (this.building !== undefined && COMPILER_LINE.test(text)) {
      const errors = this.errors.get(this.building) ?? [];
      if (this.held++ < 20_000) this.errors.set(this.building, errors.concat(text));
      return true;
    } else if (!text.startsWith("\t")) this.building = undefined;
    return false;
  }

  private close([, word = "", name = "", rest = ""]: RegExpExecArray, stream: string): void {
    const { desk } = this;
    this.sheet ??= desk.open("go test", "tentative tests");
    const { sheet } = this;
    const held = this.packages.get(stream) ?? new Package();
    const place = desk.goFolder(name) ?? name;
    this.packages.delete(stream);
    sheet.confirmed = sheet.finished = sheet.listsUnits = true;
    if (this.since !== undefined) desk.enclose(this.since);
    this.since = desk.now();
    if (word.startsWith("?") || rest.includes("[no test")) return;
    if (/^\[\w+ failed\]/.test(rest)) {
      this.failBuild(sheet, name, place, rest);
      return;
    }
    const red = word === "FAIL";
    const results = held.ownResults(red);
    const unexplained = red && (!held.closed || results.every(({ status }) => status !== "failed"));
    const died = unexplained || (held.running.size > 0 && !held.closed);
    for (const { name: test, status, said } of results) {
      if (held.verbose) sheet.tally(status, died ? undefined : place);
      if (status === "passed") sheet.pass(place, test);
      else if (status === "skipped") sheet.skip(place, test);
      else {
        const file = /^(\w\S*_test\.go):\d+: /.exec(said[0] ?? "")?.[1];
        sheet.fail("test", place, test, said.join("\n")).file =
          file && place !== name ? desk.path(file, place) : undefined;
      }
    }
    if (held.overflowed) desk.overLimit(OVER.tests);
    if (!died) {
      sheet.unit(place);
      return;
    }
    const why = held.crash?.[0]?.replace(/ \[recovered.*|0x[0-9a-f]+|\d+/g, "") ?? "the test binary exited early";
    sheet.fail("crash", place, why, held.crash?.join("\n") ?? held.printed.take()).file = undefined;
    this.hide(
      sheet,
      place,
      "a panic or an exit kept later tests from running",
      "fix or skip the test that ends the run",
    );
  }

  private hide(sheet: Sheet, place: string, why: string, fix: string): void {
    sheet.gap = { why, fix, places: [...(sheet.gap?.places ?? []).slice(0, 1000), place] };
  }

  private failBuild(sheet: Sheet, name: string, place: string, how: string): void {
    // A package also fails to build when one that it imports does.
    const own = this.errors.get(name) ?? [];
    const cause = own.length > 0 ? own : [...this.errors.values()].flat();
    this.claimed.add(name);
    sheet.fail("load", place, "", [how, ...cause.slice(0, 20)].join("\n")).file = this.fileOf(own[0]);
    // Each error is a failure too, or a package that never built could take any number of new ones.
    for (const error of own) {
      const message = COMPILER_LINE.exec(error)?.[2] ?? "";
      sheet.diagnose(place, message, error, "load").file = this.fileOf(error);
      if (message === "too many errors")
        this.hide(sheet, place, "the compiler lists only ten errors", "add `-gcflags=-e`");
    }
  }

  private fileOf(error: string | undefined): string | undefined {
    const file = COMPILER_LINE.exec(error ?? "")?.[1];
    return file && this.desk.path(file);
  }

  end(): void {
    const unclosed = [...this.packages.values()].some(
      (held) => held.verbose && (held.running.size > 0 || !held.closed),
    );
    if (unclosed) {
      this.sheet ??= this.desk.open("go test", "tentative tests");
      this.sheet.confirmed = true;
      this.sheet.finished = false;
    }
    if (this.sheet && this.sheet.units.size + this.sheet.findings.length === 0) {
      this.sheet.counts ??= { passed: 0, failed: 0, skipped: 0 };
    }
    const loose = [...this.errors].flatMap(([name, errors]) => (this.claimed.has(name) ? [] : errors));
    if (loose.length === 0) return;
    const sheet = this.desk.open("file:line", "diagnostics");
    for (const error of loose) sheet.diagnose(this.fileOf(error) ?? "", COMPILER_LINE.exec(error)?.[2] ?? "", error);
  }
}

export function go(desk: Desk): Reader {
  const run = new Run(desk);
  return {
    wide: true,
    line(text) {
      if (!/^\{"(?:Time|Action|ImportPath)":/.test(text)) return run.line(shortened(text));
      try {
        const { Output, Package = "", Test }: Record<string, string | undefined> = JSON.parse(text);
        if (Output !== undefined) run.line(shortened(Output.trimEnd()), Package, Test);
        return true;
      } catch {
        return false;
      }
    },
    end: () => run.end(),
  };
}
