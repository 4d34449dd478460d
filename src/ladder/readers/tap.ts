// TAP from any producer: node:test, tape, node-tap, bats, Test::More.
import { failFile, isFileName, passFile, Recent, readLateError, readTotal } from "./node.ts";
import type { Desk, Finding, Reader, Sheet } from "./sheet.ts";

const POINT = /^((?: {4})*)(not )?ok\b(?: (\d+))?(?: -)?(?: (.*))?$/;
const MAX_DEPTH = 50;

interface Point {
  depth: number;
  ok: boolean;
  name: string;
  skipped: boolean;
  hasChildren: boolean;
  childFailed: boolean;
  said: string;
  yaml: string[];
}

class Run {
  private readonly said = new Recent();
  private readonly titles: string[] = [];
  /** For each depth, whether the points since their parent began include a failure. */
  private readonly children: (boolean | undefined)[] = [];
  private point: Point | undefined;
  private yamlIndent: string | undefined;
  private last: Finding | undefined;
  /** tape names its tests in comments, and only their assertions in points. */
  private heading = "";
  private subtests = false;
  private planned: number | undefined;
  private seen = 0;

  constructor(
    readonly sheet: Sheet,
    private readonly desk: Desk,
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
      this.sheet.fail("crash", "", "Bail out!", text);
      this.sheet.gap = { why: "the tests bailed out", fix: "fix what makes them bail out" };
    }
    if (this.planned !== undefined && this.seen > 0) this.sheet.confirmed = true;
    if (!this.sheet.finished && (bail || this.planned === this.seen)) {
      this.sheet.counts ??= { passed: 0, failed: 0, skipped: 0 };
      this.sheet.finish();
    }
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
    } else if (this.sheet.finished && this.subtests) readTotal(this.sheet, text);
    else if (this.subtests || this.versioned) {
      readLateError(this.sheet, this.desk, text);
      // Why Node's first file did not load comes before anything shows that the producer is Node.
      this.said.add(text);
      if (!this.subtests) this.heading = text;
    } else this.sheet.note(this.last, text);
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
    this.point = { depth, ok: !not, name, skipped, ...family, said: this.said.take(), yaml: [] };
  }

  /** A point is recorded only once its YAML has been read. */
  flush(): void {
    const { point, sheet, desk } = this;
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
      sheet.skip("", point.name);
      if (!group) sheet.tally("skipped");
    } else if (point.ok) {
      if (field("type") === "suite") return;
      if (wholeFile) passFile(sheet, desk, point.name);
      else sheet.pass("", point.name);
      sheet.tally("passed");
    } else if (wholeFile) {
      failFile(sheet, desk, point.name, point.said);
      sheet.tally("failed");
    } else if (!point.childFailed || (field("failureType") ?? "subtestsFailed") !== "subtestsFailed") {
      const file = field("location")?.replace(/:\d+:\d+$/, "");
      const detail = point.yaml.filter((line) => !/^(?:duration_ms|type|failureType):/.test(line)).join("\n");
      this.last = sheet.fail("test", file ? desk.path(file) : "", point.name, detail);
      sheet.tally("failed");
    }
  }
}

function unescaped(name: string): string {
  return name.replace(/\\([\\#])/g, "$1").trim();
}

export function tap(desk: Desk): Reader {
  let run: Run | undefined;
  return {
    line(text) {
      const versioned = /^TAP version \d+$/.test(text);
      const idle = !run || run.sheet.finished;
      if (versioned || (idle && /^(?:1\.\.\d+(?:$|\s*#)|(?:not )?ok 1\b)/.test(text))) {
        run?.flush();
        run = new Run(desk.open("TAP", versioned ? "tests" : "tentative tests"), desk, versioned);
      } else if (idle && !/^[# ]/.test(text)) {
        // Only the last point's notes and the totals follow a finished plan.
        run?.flush();
        if (text !== "") run = undefined;
        return false;
      }
      return run?.line(text) === true && run.sheet.confirmed;
    },
    end: () => run?.flush(),
  };
}
