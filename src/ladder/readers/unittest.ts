// Python's unittest, which Django's runner also uses.
import type { RawFailure, ReaderContext, ToolReader, ToolRun } from "./reader.ts";

const HEADING = /^(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\S+) \(([\w.]*)\)(?: (.+))?$/;
const VERBOSE = /^(\w+) \(([\w.]+)\) \.\.\. (ok$|skipped |expected failure$)/;

/** Python 3.11 and later repeat the method after its class. */
function nameOf(method: string, id: string): { module: string; name: string } {
  const words = (id.endsWith(`.${method}`) ? id.slice(0, -method.length - 1) : id).split(".");
  const owner = method.endsWith("Module") ? [] : words.splice(-1);
  return { module: words.join("."), name: [...owner, method].join(".") };
}

class Parser {
  private current: RawFailure | undefined;
  /** A test with several red subtests is listed for each, and counted once. */
  private readonly red = new Set<string>();
  private unloaded = 0;
  private fixtures = 0;
  private ran: number | undefined;

  constructor(
    readonly run: ToolRun,
    private readonly context: ReaderContext,
  ) {}

  fail([, method = "", id = "", subtest]: RegExpExecArray): void {
    const { module, name } = nameOf(method, id);
    if (id.startsWith("unittest.loader.")) {
      this.unloaded++;
      this.current = this.run.fail("load", method, "");
      this.current.file = this.context.path(`${method.replaceAll(".", "/")}.py`);
      return;
    }
    const isFixture = /^(setUp|tearDown)(Class|Module)$/.test(method);
    if (isFixture) this.fixtures++;
    else if (this.run.overflow === 0) this.red.add(`${module}.${name}`);
    this.current = this.run.fail(isFixture ? "crash" : "test", module, subtest ? `${name}[${subtest}]` : name);
    this.current.file = undefined;
  }

  /** Whether the line was unittest's own. */
  line(text: string): boolean {
    const { current, run } = this;
    const ran = /^Ran (\d+) tests? in [\d.]+s$/.exec(text);
    const verbose = current ? null : VERBOSE.exec(text);
    if (ran) this.ran = Number(ran[1]);
    else if (this.ran !== undefined && /^(OK|FAILED|NO TESTS RAN)( \(.*\))?$/.test(text)) this.finish(this.ran, text);
    else if (verbose) {
      const { module, name } = nameOf(verbose[1] ?? "", verbose[2] ?? "");
      run.record(verbose[3] === "ok" ? "passed" : "skipped", module, name);
    } else if (!current) return false;
    else if (!/^(={70}|-{70})$/.test(text)) this.readTraceback(current, text);
    return true;
  }

  private readTraceback(failure: RawFailure, text: string): void {
    const file = /^ {2}File "(.+\.py)", line \d/.exec(text)?.[1];
    if (file && `/${file}`.endsWith(`/${failure.place.replaceAll(".", "/")}.py`))
      failure.file = this.context.path(file);
    failure.addDetail(text);
  }

  private finish(ran: number, summary: string): void {
    const count = (words: string): number =>
      [...summary.matchAll(new RegExp(`(?:\\(|, )(?:${words})=(\\d+)`, "g"))].reduce(
        (sum, [, n]) => sum + Number(n),
        0,
      );
    const [failed, skipped] = [this.red.size, count("skipped|expected failures")];
    this.run.expected = count("failures|errors|unexpected successes") - this.unloaded - this.fixtures;
    this.run.finish({ passed: Math.max(0, ran - this.unloaded - failed - skipped), failed, skipped });
  }
}

export function unittest(context: ReaderContext): ToolReader {
  let parser: Parser | undefined;
  let previous = "";
  return {
    line(text) {
      const heading = /^={70}$/.test(previous) ? HEADING.exec(text) : null;
      const starts = heading || VERBOSE.test(text) || (/^-{70}$/.test(previous) && /^Ran \d+ tests? in /.test(text));
      previous = text;
      if (parser?.run.finished) parser = undefined;
      if (starts) parser ??= new Parser(context.open("unittest", "tentative tests"), context);
      if (!parser || !heading) return parser?.line(text);
      parser.fail(heading);
      parser.run.confirmed = true;
      parser.run.exclusive = true;
      return true;
    },
  };
}
