// go test, plain or -v, and -json, which wraps the lines of -v in events. Also go vet and go build.
import type { Counts } from "../reading.ts";
import { Recent } from "./node.ts";
import type { Desk, Reader, Sheet } from "./sheet.ts";

const PACKAGE_LINE = /^(ok {2}|FAIL|\? {3})\t(\S+)(?:[\t ](.*))?$/;
const COMPILER_LINE = /^(?:vet: )?(\S+\.go):\d+(?::\d+)?: (.*)$/;
const MAX_HELD = 100_000;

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
  private said: string[] = [];

  line(text: string): void {
    const result = /^ *--- (PASS|FAIL|SKIP): (.+) \([\d.]+s\)$/.exec(text);
    const started = /^=== RUN +(.+)$/.exec(text)?.[1];
    if (started !== undefined) {
      this.verbose = true;
      this.said = [];
      if (this.running.size < MAX_HELD) this.running.add(started);
    } else if (result) {
      const name = result[2] ?? "";
      const status = result[1] === "PASS" ? "passed" : result[1] === "FAIL" ? "failed" : "skipped";
      // Under -v, a result for a test that never started was printed by another.
      if (this.verbose && !this.running.delete(name)) return;
      // A test's log comes before its result under -v, and after it otherwise.
      if (!this.verbose) this.said = [];
      if (this.results.length < MAX_HELD)
        this.results.push({ name, status, said: status === "failed" ? this.said : [] });
      else this.overflowed = true;
    } else if (text === "PASS" || text === "FAIL") this.closed = true;
    else if (!this.crash && /^(?:panic|fatal error): /.test(text)) this.crash = [text];
    else if (this.crash && this.crash.length < 30) this.crash.push(text);
    else if (text.startsWith("    ") && this.said.length < 20) this.said.push(text.trim().slice(0, 300));
    else this.printed.add(text);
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
  line(text: string, stream = ""): boolean {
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
      current?.line(text);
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
    const results = held.results.filter(({ status }) => red || status !== "failed");
    const died = red && (!held.closed || results.every(({ status }) => status !== "failed"));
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
    if (held.overflowed) sheet.overflow++;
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
    line(text) {
      if (!/^\{"(?:Time|Action|ImportPath)":/.test(text)) return run.line(text);
      try {
        const event: { Output?: unknown; Package?: unknown } = JSON.parse(text);
        if (typeof event.Output === "string")
          run.line(event.Output.trimEnd().slice(0, 4000), String(event.Package ?? ""));
        return true;
      } catch {
        return false;
      }
    },
    end: () => run.end(),
  };
}
