import { distance } from "fastest-levenshtein";
import { type ChangedFile, subtract, type Version } from "../../diff/change.ts";
import { type Classify, isSource } from "../../diff/test-files.ts";

const IN_COMMENTS = [
  /@ts-(ignore|nocheck|expect-error)|(eslint|oxlint|stylelint|tslint)[-:]disable[\w-]*|eslint [\w@/-]+: *["']?(off|0)/,
  /(biome|deno-lint|prettier)-ignore[\w-]*|(istanbul|c8|v8|node:coverage) (ignore|disable)|\$FlowFixMe/,
  /((ruff|flake8): *)?noqa|(type|pyright|ty): *ignore|mypy: *(ignore-errors|disable)|pylint: *disable|pragma: no cover/,
  /nosec|nolint|NOLINT\w*|lint:ignore|(rubocop|swiftlint):disable|shellcheck disable|@phpstan-ignore|(go:|\+)build ignore/,
];
const IN_CODE = [
  /\b(describe|it|test|suite|context)(\.\w+)*\.(only|skip|skipIf|todo|fixme|fails|failing)\b/,
  /(?<![\w.])(xit|xtest|xdescribe|fdescribe)\(|\b(t|this|ctx|context)\.(skip|todo)\(|\bt\.Skip(f|Now)?\(/,
  /\bpytest\.(mark\.)?(skip|skipif|xfail|importorskip)\b|@(unittest\.)?(skip|skipIf|skipUnless|expectedFailure)\b|\.skipTest\(/,
  /#!?\[(ignore|allow)\b|@(Disabled|Ignore|SuppressWarnings|Suppress)\b|#pragma warning disable/,
];
const anyOf = (patterns: RegExp[]): string => patterns.map(({ source }) => source).join("|");
const COMMENTED = new RegExp(`(?:\\/\\/|\\/\\*+|#|<!--|^\\s*\\*)\\s*(${anyOf(IN_COMMENTS)})`);
const CALLED = new RegExp(anyOf(IN_CODE));
/** Ordinary words outside a file of tests. */
const IN_TESTS = /(?<![\w.])fit\(["'`]|(?<=["'`], *\{[^}]*)\b(skip|only|todo): *(true|["'`])/;
const STRING = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`/g;
/** Longer lines are generated, and cost too much to look into. */
const LONGEST_LINE = 2000;

interface Suppression {
  file: ChangedFile;
  place: string;
  marker: string;
  /** The marker's line and, where it stands alone, the line that it governs. */
  context: string;
}

function markerIn(line: string, inTests: boolean): string | undefined {
  const bare = line.replace(STRING, '""');
  const code = bare.replace(/(\/\/|^\s*\*|#\s).*/, "");
  return COMMENTED.exec(bare)?.[1] ?? CALLED.exec(code)?.[0] ?? (inTests ? IN_TESTS.exec(code)?.[1] : undefined);
}

function suppressionsIn(file: ChangedFile, version: Version | undefined, classify: Classify): Suppression[] {
  if (!version || !isSource(version.path)) return [];
  const inTests = classify(version.path) === "case";
  const lines = version.text.split("\n").map((line) => line.trim().slice(0, LONGEST_LINE));
  return lines.flatMap((line, index) => {
    const marker = markerIn(line, inTests)?.replace(/\($/, "");
    if (!marker) return [];
    const context = /^(\/[/*]|\{\/\*|[#@*])/.test(line) ? `${line}\n${lines[index + 1] ?? ""}` : line;
    return [{ file, place: `${version.path}:${index + 1}`, marker, context }];
  });
}

function isEditOf(old: Suppression, next: Suppression): boolean {
  if (old.file !== next.file || old.marker !== next.marker) return false;
  const [one = "", other = ""] = [old, next].map(({ context, marker }) => context.replace(marker, ""));
  return distance(one, other) <= Math.max(one.length, other.length) / 3;
}

/** "`@ts-ignore` at src/a.ts:3" for each that is new: not moved, and not on a line that was merely edited. */
export function addedSuppressions(files: readonly ChangedFile[], classify: Classify): string[] {
  const before = files.flatMap((file) => suppressionsIn(file, file.before, classify));
  const after = files.flatMap((file) => suppressionsIn(file, file.after, classify));
  const key = ({ context }: Suppression): string => context.replace(/\s+/g, "");
  const gone = subtract(before, after, key);
  return subtract(after, before, key)
    .filter((next) => {
      const edited = gone.findIndex((old) => isEditOf(old, next));
      if (edited >= 0) gone.splice(edited, 1);
      return edited < 0;
    })
    .map(({ marker, place }) => `${marker} at ${place}`);
}
