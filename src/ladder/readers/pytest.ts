import type { TestCounts } from "../reading.ts";
import { noTests, numberOf, type RawFailure, type ReaderContext, type ToolReader, type ToolRun } from "./reader.ts";

const OUTCOMES = "failed|passed|skipped|deselected|xfailed|xpassed|warnings?|errors?|reruns?|subtests? \\w+";
const SUMMARY = new RegExp(
  `^(?:=+ )?(no tests ran|\\d+ (?:${OUTCOMES})(?:, \\d+ [a-z ]+)*) in [\\d.]+(?:s| seconds)(?: \\([\\d:]+\\))?(?: =+)?$`,
);
const PROGRESS = /^(?:(\S.*?\.\w+) )?([.FEsxXRu,-]+) *(?:\[ *\d+(?:%|\/\d+)\])?$/;
const STATUS = "PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS";
const VERBOSE = new RegExp(
  `^(\\S+\\.\\w+::.+?)(?: <- \\S+)? (${STATUS})\\b|^\\[gw\\d+\\] \\[ *\\d+%\\] (${STATUS}) (.+)$`,
);

function statusOf(word: string): keyof TestCounts {
  return /^(?:\.|X|PASSED|XPASS)$/.test(word) ? "passed" : /^(?:F|E|FAILED|ERROR)$/.test(word) ? "failed" : "skipped";
}

class Parser {
  private section = "";
  private file: string | undefined;
  private verbose = false;
  /** How deep the output is inside other pytest sessions, which a test ran and printed. */
  private nested = 0;
  /** Tracebacks by section and heading, until the short summary gives the file. Two files may use one name. */
  private readonly traces = new Map<string, string[][]>();
  private traceCount = 0;
  private trace: string[] | undefined;
  private listed: string[] = [];

  constructor(
    readonly run: ToolRun,
    private readonly context: ReaderContext,
  ) {}

  line(text: string): void {
    const summary = SUMMARY.exec(text)?.[1];
    const banner = /^=+ (.+?) =+$/.exec(text)?.[1];
    if (banner === "test session starts") this.nested++;
    else if (this.nested > 0) this.nested -= summary ? 1 : 0;
    else if (summary) this.readSummary(summary);
    else if (banner) {
      this.section = banner;
      this.trace = undefined;
      if (banner === "short test summary info") this.listed = [];
    } else if (/^!+ .* !+$/.test(text)) this.readStop(text);
    else if (this.section === "") this.readProgress(text);
    else if (this.section === "short test summary info") {
      if (/^(?:FAILED|ERROR|PASSED) |^SUBFAIL/.test(text) && this.listed.length < 120_000)
        this.listed.push(text.slice(0, 600));
    } else if (/^FAIL Required test coverage/.test(text))
      this.run.fail("diagnostic", "", "coverage: below the minimum", text);
    else if (this.section === "FAILURES" || this.section === "ERRORS") this.readTrace(text);
  }

  private readStop(text: string): void {
    const collecting = text.includes("during collection");
    const why = collecting ? "pytest ran nothing, as a file did not load" : "pytest stopped early";
    this.run.gap = { why, fix: collecting ? "add `--continue-on-collection-errors`" : "remove `-x` and `--maxfail`" };
    if (/Exit|KeyboardInterrupt/.test(text)) this.run.fail("crash", "", "the session was ended early", text);
    // The last file may have been left part-way.
    if (this.file !== undefined) this.run.units.delete(this.file);
  }

  private readProgress(text: string): void {
    const verbose = VERBOSE.exec(text);
    const progress = verbose ? null : PROGRESS.exec(text);
    if (verbose) {
      const [place, name] = this.split(verbose[1] ?? verbose[4] ?? "");
      const status = statusOf(verbose[2] ?? verbose[3] ?? "");
      this.verbose = true;
      this.file = place;
      this.run.unit(place, { ...noTests(), [status]: 1 });
      // Failures are taken from the short summary, which comes after their tracebacks.
      if (status !== "failed") this.run.record(status, place, name);
    } else if (progress) {
      if (progress[1]) this.file = this.context.path(progress[1]);
      const counts = noTests();
      for (const mark of progress[2]?.match(/[.FEsxX]/g) ?? []) counts[statusOf(mark)]++;
      if (this.file !== undefined) this.run.unit(this.file, counts);
    }
  }

  private readTrace(text: string): void {
    const heading = /^_+ (?:ERROR (?:collecting|at \w+ of) )?(.*[^_ ].*?) _+$/.exec(text)?.[1];
    if (heading !== undefined) {
      const key = `${this.section} ${heading}`;
      this.trace = this.traceCount++ < 500 ? [] : undefined;
      if (this.trace) this.traces.set(key, [...(this.traces.get(key) ?? []), this.trace]);
    } else if (/^-+ Captured /.test(text)) this.trace = undefined;
    // The assertion is at the end of a traceback.
    else if (this.trace && this.trace.push(text.slice(0, 200)) > 25) this.trace.shift();
  }

  private split(id: string): [place: string, name: string] {
    const [file = "", ...names] = id.split("::");
    return [this.context.path(file), names.join("::").replace(/0x[0-9a-f]{6,}/g, "0x")];
  }

  private readListed(text: string): void {
    // A message follows " - ", which may also be inside a parameter's brackets.
    const [, word, id = "", message = ""] =
      /^([A-Z]+)(?:[[(].*?[\])](?= [^(]))? ([^[]*?(?:\[.*?\])?)(?: - (.*))?$/.exec(text) ?? [];
    const [place, name] = this.split(id);
    const key = `${word === "ERROR" ? "ERRORS" : "FAILURES"} ${name === "" ? id : name.replaceAll("::", ".")}`;
    const trace = (word === "PASSED" ? undefined : this.traces.get(key)?.shift()?.join("\n")) ?? message;
    if (word === "PASSED") {
      if (!this.verbose) this.run.pass(place, name);
    } else if (word) this.run.fail(name === "" ? "load" : "test", place, name, trace);
  }

  private readSummary(text: string): void {
    const { run } = this;
    for (const line of this.listed) this.readListed(line);
    const failed = numberOf(text, "failed|errors?") - run.failures.filter(({ kind }) => kind === "load").length;
    const counts = { passed: numberOf(text, "passed|xpassed"), failed, skipped: numberOf(text, "skipped|xfailed") };
    run.expected = failed;
    if (failed > 0 && this.listed.length === 0)
      run.gap ??= { why: "pytest did not name its failures", fix: "add `-rfE`" };
    // Dots come without files under -q and xdist, and are mixed with the tests' own output under -s.
    const dotted = [...run.units.values()].reduce((sum, unit) => sum + (unit.counts?.passed ?? 0), 0);
    run.listsUnits = dotted === counts.passed && run.units.size > 0;
    if (dotted !== counts.passed && !run.gap) run.units.clear();
    run.finish(counts);
  }
}

export function pytest(context: ReaderContext): ToolReader {
  let parser: Parser | undefined;
  let unloaded: RawFailure | undefined;
  return {
    line(text) {
      if (text.startsWith("E   ")) unloaded?.addDetail(text);
      if (parser?.run.finished) parser = undefined;
      if (!parser?.run.exclusive && /^=+ test session starts =+$/.test(text)) {
        parser = new Parser(context.open("pytest", "tests"), context);
        return true;
      }
      const conftest = /^ImportError while loading conftest '(.*)'/.exec(text)?.[1];
      if (conftest && !parser) {
        const run = context.open("pytest", "tentative tests");
        unloaded = run.fail("load", "", "conftest does not load", text);
        unloaded.file = context.path(conftest);
        run.gap = { why: "pytest ran nothing, as a conftest did not load", fix: "fix that file first" };
        run.finish(noTests());
      }
      // -q prints no header.
      if (!parser && (/^[.FEsxX]+ +\[ *\d+%\]$|^=+ (?:ERRORS|FAILURES) =+$/.test(text) || SUMMARY.test(text))) {
        parser = new Parser(context.open("pytest", "tentative tests"), context);
      }
      parser?.line(text);
      return false;
    },
  };
}
