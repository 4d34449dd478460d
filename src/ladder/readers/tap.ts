// TAP from any producer: node:test, tape, node-tap, bats, Test::More.
import { failFile, isFileName, RecentLines, readLateError, readTotal } from "./node-shared.ts";
import { noTests, type RawFailure, type ReaderContext, type ToolReader, type ToolRun } from "./reader.ts";

const POINT = /^((?: {4})*)(not )?ok\b(?: (\d+))?(?: -)?(?: (.*))?$/;
const MAX_DEPTH = 50;

interface TestPoint {
  depth: number;
  ok: boolean;
  name: string;
  skipped: boolean;
  hasChildren: boolean;
  childFailed: boolean;
  printed: string;
  yaml: string[];
}

class Parser {
  private readonly printed = new RecentLines();
  private readonly titles: string[] = [];
  /** For each depth, whether the points since their parent began include a failure. */
  private readonly children: (boolean | undefined)[] = [];
  private point: TestPoint | undefined;
  private yamlIndent: string | undefined;
  private last: RawFailure | undefined;
  /** tape names its tests in comments, and only their assertions in points. */
  private heading = "";
  private subtests = false;
  private planned: number | undefined;
  private seen = 0;

  constructor(
    readonly run: ToolRun,
    private readonly context: ReaderContext,
    private readonly versioned: boolean,
  ) {}

  /** Whether the line was TAP. */
  line(text: string): boolean {
    if (this.readYaml(text)) return true;
    const point = POINT.exec(text);
    const comment = /^( *)# ?(.*)$/.exec(text);
    const plan = /^1\.\.(\d+)(?:\s*#.*)?$/.exec(text);
    const bail = /^\s*Bail out!/.test(text);
    if (!point && !comment && !plan && !bail) return false;
    this.flush();
    if (point) this.readPoint(point);
    else if (comment) this.readComment(Math.min((comment[1] ?? "").length >> 2, MAX_DEPTH), comment[2] ?? "");
    else if (plan) this.planned = Number(plan[1]);
    else {
      this.run.fail("crash", "", "Bail out!", text);
      this.run.gap = { why: "the tests bailed out", fix: "fix what makes them bail out" };
    }
    if (this.planned !== undefined && this.seen > 0) this.run.confirmed = true;
    if (!this.run.finished && (bail || this.planned === this.seen)) this.run.finish(this.run.counts ?? noTests());
    return true;
  }

  private readYaml(text: string): boolean {
    if (this.yamlIndent === undefined) {
      if (!this.point || !/^ +---$/.test(text)) return false;
      this.yamlIndent = text.slice(0, -3);
    } else if (text === `${this.yamlIndent}...`) this.yamlIndent = undefined;
    else if (text !== "" && !text.startsWith(this.yamlIndent)) {
      this.yamlIndent = undefined;
      return false;
    } else if (this.point && this.point.yaml.length < 200) this.point.yaml.push(text.slice(this.yamlIndent.length));
    return true;
  }

  private readComment(depth: number, text: string): void {
    if (text.startsWith("Subtest: ")) {
      this.subtests = true;
      this.titles.length = depth;
      this.titles[depth] = unescaped(text.slice("Subtest: ".length));
    } else if (this.run.finished && this.subtests) readTotal(this.run, text);
    else if (this.subtests || this.versioned) {
      readLateError(this.run, this.context, text);
      // Node prints why its first file did not load before any line shows that the producer is Node.
      this.printed.add(text);
      if (!this.subtests) this.heading = text;
    } else this.last?.addDetail(text);
  }

  private readPoint([, indent = "", not, , rest = ""]: RegExpExecArray): void {
    const depth = Math.min(indent.length / 4, MAX_DEPTH);
    const [, title = rest, directive = ""] = /^(.*?)(?:^| )# *((?:skip|todo|time=|timeout).*)$/i.exec(rest) ?? [];
    const below = this.children[depth + 1];
    const skipped = /^(?:skip|todo)/i.test(directive);
    this.children.length = depth + 1;
    this.children[depth] ||= not !== undefined && !skipped;
    if (depth === 0) this.seen++;
    const own = unescaped(title).replace(/ in \d+ ?ms$/, "") || "(unnamed)";
    const path = this.subtests ? this.titles.slice(0, depth) : [this.heading];
    const name = [...path, own].filter(Boolean).join(" > ");
    const family = { hasChildren: below !== undefined, childFailed: below === true };
    this.point = { depth, ok: !not, name, skipped, ...family, printed: this.printed.take(), yaml: [] };
  }

  /** A point is recorded only once its YAML has been read. */
  flush(): void {
    const { point, run, context } = this;
    if (!point) return;
    this.point = undefined;
    this.last = undefined;
    const field = (key: string): string | undefined =>
      point.yaml
        .find((line) => line.startsWith(`${key}: `))
        ?.slice(key.length + 2)
        .replace(/^['"]|['"]$/g, "");
    const group = point.hasChildren || field("type") === "suite";
    const wholeFile = !group && point.depth === 0 && this.subtests && isFileName(point.name);
    if (point.skipped) {
      if (point.hasChildren) return;
      run.skip("", point.name);
      if (!group) run.count("skipped");
    } else if (point.ok) {
      if (field("type") === "suite") return;
      if (wholeFile) run.passWithoutTests(context.path(point.name));
      else run.pass("", point.name);
      run.count("passed");
    } else if (wholeFile) {
      failFile(run, context, point.name, point.printed);
      run.count("failed");
    } else if (!point.childFailed || (field("failureType") ?? "subtestsFailed") !== "subtestsFailed") {
      const file = field("location")?.replace(/:\d+:\d+$/, "");
      const detail = point.yaml.filter((line) => !/^(?:duration_ms|type|failureType):/.test(line)).join("\n");
      this.last = run.fail("test", file ? context.path(file) : "", point.name, detail);
      run.count("failed");
    }
  }
}

function unescaped(name: string): string {
  return name.replace(/\\([\\#])/g, "$1").trim();
}

export function tap(context: ReaderContext): ToolReader {
  let parser: Parser | undefined;
  return {
    line(text) {
      const versioned = /^TAP version \d+$/.test(text);
      const idle = !parser || parser.run.finished;
      if (versioned || (idle && /^(?:1\.\.\d+(?:$|\s*#)|(?:not )?ok 1\b)/.test(text))) {
        parser?.flush();
        parser = new Parser(context.open("TAP", versioned ? "tests" : "tentative tests"), context, versioned);
      } else if (idle && !/^[# ]/.test(text)) {
        // Only the last point's notes and the totals follow a finished plan.
        parser?.flush();
        if (text !== "") parser = undefined;
        return false;
      }
      return parser?.line(text) === true && parser.run.confirmed;
    },
    end: () => parser?.flush(),
  };
}
