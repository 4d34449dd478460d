// go test, plain or -v, and -json, which wraps the lines of -v in events. Also go vet and go build.
import { MAX_TESTS_IN_PACKAGE, OVER } from "../output/limits.ts";
import { shortened } from "../output/lines.ts";
import type { Gap, TestCounts } from "../reading.ts";
import { RecentLines } from "./node-shared.ts";
import { noTests, type ReaderContext, type ToolReader, type ToolRun } from "./reader.ts";

const PACKAGE_LINE = /^(ok {2}|FAIL|\? {3})\t(\S+)(?:[\t ](.*))?$/;
const COMPILER_LINE = /^(?:vet: )?(\S+\.go):\d+(?::\d+)?: (.*)$/;
const ENDED_EARLY = {
  why: "a panic or an exit kept later tests from running",
  fix: "fix or skip the test that ends the run",
};
const TEN_ERRORS = { why: "the compiler lists only ten errors", fix: "add `-gcflags=-e`" };

/** A package's results. They are kept until its closing line gives its name and shows whether they were real. */
class Package {
  readonly results: { name: string; status: keyof TestCounts; detail: string[] }[] = [];
  readonly running = new Set<string>();
  readonly recent = new RecentLines();
  crash: string[] | undefined;
  verbose = false;
  /** The closing PASS or FAIL, which a test binary that exits early does not print. */
  closed = false;
  overflowed = false;
  /** What each test logged: before its result under -v, and after it otherwise. */
  private readonly logs = new Map<string, string[]>();
  private log: string[] = [];

  /** `test` is the test that printed the line, where -json says so. */
  line(text: string, test: string | undefined): void {
    const result = /^ *--- (PASS|FAIL|SKIP): (.+) \([\d.]+s\)$/.exec(text);
    const marker = /^=== (RUN|CONT|NAME) +(.+)$/.exec(text);
    const owner = test ?? marker?.[2];
    if (marker?.[1] === "RUN" && this.running.size < MAX_TESTS_IN_PACKAGE) {
      this.verbose = true;
      this.running.add(marker[2] ?? "");
      if (this.logs.size < 1000) this.logs.set(marker[2] ?? "", []);
    }
    if (owner !== undefined) this.log = this.logs.get(owner) ?? [];
    if (result) this.readResult(result[2] ?? "", result[1]);
    else if (text === "PASS" || text === "FAIL") this.closed = true;
    else if (!this.crash && /^(?:panic|fatal error): /.test(text)) this.crash = [text];
    else if (this.crash && this.crash.length < 30) this.crash.push(text);
    else if (text.startsWith("    ") && this.log.length < 20) this.log.push(text.trim().slice(0, 300));
    else this.recent.add(text);
  }

  private readResult(name: string, word: string | undefined): void {
    // Under -v, a result for a test that never started was printed by another.
    if (this.verbose && !this.running.delete(name)) return;
    const status = word === "PASS" ? "passed" : word === "FAIL" ? "failed" : "skipped";
    const detail = this.logs.get(name) ?? [];
    this.logs.delete(name);
    this.log = status === "failed" && this.results.length < 5000 ? detail : [];
    if (this.results.length < MAX_TESTS_IN_PACKAGE)
      this.results.push({ name, status, detail: status === "failed" ? detail : [] });
    else this.overflowed = true;
  }

  /** Leaves out the tests that failed only because a subtest did. */
  ownResults(red: boolean): Package["results"] {
    const failed = this.results.filter(({ status }) => status === "failed");
    const parents = new Set(
      failed.flatMap(({ name }) => [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index))),
    );
    return this.results.filter(
      ({ name, status, detail }) => status !== "failed" || (red && (detail.length > 0 || !parents.has(name))),
    );
  }
}

class Parser {
  private run: ToolRun | undefined;
  private readonly packages = new Map<string, Package>();
  /** Compiler errors by package, until it is known whether they stopped a test. */
  private readonly errors = new Map<string, string[]>();
  private readonly claimed = new Set<string>();
  private building: string | undefined;
  private since: number | undefined;
  private errorCount = 0;

  constructor(private readonly context: ReaderContext) {}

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
        this.since ??= this.context.lineNumber();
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
      if (this.errorCount++ < 20_000) this.errors.set(this.building, errors.concat(text));
      return true;
    } else if (!text.startsWith("\t")) this.building = undefined;
    return false;
  }

  private close([, word = "", name = "", rest = ""]: RegExpExecArray, stream: string): void {
    const { context } = this;
    this.run ??= context.open("go test", "tentative tests");
    const { run } = this;
    const pack = this.packages.get(stream) ?? new Package();
    const place = context.goFolder(name) ?? name;
    this.packages.delete(stream);
    run.confirmed = run.finished = run.listsUnits = true;
    if (this.since !== undefined) context.claimLinesFrom(this.since);
    this.since = context.lineNumber();
    if (word.startsWith("?") || rest.includes("[no test")) return;
    if (/^\[\w+ failed\]/.test(rest)) {
      this.failBuild(run, name, place, rest);
      return;
    }
    const red = word === "FAIL";
    const results = pack.ownResults(red);
    const unexplained = red && (!pack.closed || results.every(({ status }) => status !== "failed"));
    const died = unexplained || (pack.running.size > 0 && !pack.closed);
    for (const { name: test, status, detail } of results) {
      if (pack.verbose) run.count(status, died ? undefined : place);
      const failure = run.record(status, place, test, detail.join("\n"));
      const file = /^(\w\S*_test\.go):\d+: /.exec(detail[0] ?? "")?.[1];
      if (failure) failure.file = file && place !== name ? context.path(file, place) : undefined;
    }
    if (pack.overflowed) context.overLimit(OVER.tests);
    if (!died) {
      run.unit(place);
      return;
    }
    const why = pack.crash?.[0]?.replace(/ \[recovered.*|0x[0-9a-f]+|\d+/g, "") ?? "the test binary exited early";
    run.fail("crash", place, why, pack.crash?.join("\n") ?? pack.recent.take()).file = undefined;
    this.markIncomplete(run, place, ENDED_EARLY);
  }

  private markIncomplete(run: ToolRun, place: string, gap: Gap): void {
    run.gap = { ...gap, places: [...(run.gap?.places ?? []).slice(0, 1000), place] };
  }

  private failBuild(run: ToolRun, name: string, place: string, how: string): void {
    // A package also fails to build when one that it imports does.
    const own = this.errors.get(name) ?? [];
    const cause = own.length > 0 ? own : [...this.errors.values()].flat();
    this.claimed.add(name);
    run.fail("load", place, "", [how, ...cause.slice(0, 20)].join("\n")).file = this.fileOf(own[0]);
    // Each error is a failure too, or a package that never built could take any number of new ones.
    for (const error of own) {
      const message = COMPILER_LINE.exec(error)?.[2] ?? "";
      run.diagnose(place, message, error, "load").file = this.fileOf(error);
      if (message === "too many errors") this.markIncomplete(run, place, TEN_ERRORS);
    }
  }

  private fileOf(error: string | undefined): string | undefined {
    const file = COMPILER_LINE.exec(error ?? "")?.[1];
    return file && this.context.path(file);
  }

  end(): void {
    const unclosed = [...this.packages.values()].some(
      (pack) => pack.verbose && (pack.running.size > 0 || !pack.closed),
    );
    if (unclosed) {
      this.run ??= this.context.open("go test", "tentative tests");
      this.run.confirmed = true;
      this.run.finished = false;
    }
    if (this.run && this.run.units.size + this.run.failures.length === 0) {
      this.run.counts ??= noTests();
    }
    const loose = [...this.errors].flatMap(([name, errors]) => (this.claimed.has(name) ? [] : errors));
    if (loose.length === 0) return;
    const run = this.context.open("file:line", "diagnostics");
    for (const error of loose) run.diagnose(this.fileOf(error) ?? "", COMPILER_LINE.exec(error)?.[2] ?? "", error);
  }
}

export function go(context: ReaderContext): ToolReader {
  const parser = new Parser(context);
  return {
    wantsLongLines: true,
    line(text) {
      if (!/^\{"(?:Time|Action|ImportPath)":/.test(text)) return parser.line(shortened(text));
      try {
        const { Output, Package = "", Test }: Record<string, string | undefined> = JSON.parse(text);
        if (Output !== undefined) parser.line(shortened(Output.trimEnd()), Package, Test);
        return true;
      } catch {
        return false;
      }
    },
    end: () => parser.end(),
  };
}
