// What can be told about tests from their source, for what runners do not print.

const DECLARATIONS = [
  /(?<![\w.$])(?:Deno\.|t\.)?[xf]?(?:test|it|specify)(?:\.(?:only|skip|todo|concurrent|serial|sequential|fails|failing))*[( ]\s*(?<quote>["'`])(?<name>(?:\\.|(?!\k<quote>).){1,300})\k<quote>/g,
  // A subtest's parent may have any name, such as `st`. The second argument tells it from a regular expression.
  /(?<![\w.$])(?!(?:Deno|t)\.)[\w$]+\.test\(\s*(?<quote>["'`])(?<name>(?:\\.|(?!\k<quote>).){1,300})\k<quote>\s*,\s*(?=[({]|function\b|async\b|[\w$]+ ?=>)/g,
  /\b(?:test|it)\.(?:each|for)\([^;]{0,2000}?\)\(\s*(?<quote>["'`])(?<name>(?:\\.|(?!\k<quote>).){1,300})\k<quote>/g,
  /^[ \t]*(?:async )?def (?<name>test\w*)/gm,
  /^func (?:\([^)\n]*\) )?(?<name>(?:Test|Fuzz|Example)\w*)\(/gm,
  /\bt\.Run\(\s*"(?<name>[^"\n]+)"/g,
  /#\[(?:\w+::)?(?:rs)?test(?:_case)?\b[^{]{0,300}?\bfn (?<name>\w+)/g,
  /(?:@(?:Parameterized)?Test\b|\[(?:Fact|Theory|Test|TestMethod)\b)[^{]{0,300}?\b(?:void|fun|Task) (?<name>\w+)/g,
];

const COMMENT_LINE = /^[ \t]*(\/\/|#(?!\[)).*$/gm;
const COMMENT_BLOCK = /^[ \t]*\/\*[\s\S]*?(\*\/|$(?![\s\S]))/gm;

function declarationsIn(text: string): RegExpExecArray[] {
  const code = text.replace(COMMENT_LINE, "").replace(COMMENT_BLOCK, "");
  return DECLARATIONS.flatMap((pattern) => [...code.matchAll(pattern)]);
}

const nameIn = ({ groups }: RegExpExecArray): string => (groups?.name ?? "").replace(/\\(["'`\\])/g, "$1");

/** The names of the tests that a file declares, a repeated name as often as it occurs. */
export function declaredTests(text: string): string[] {
  return declarationsIn(text).map(nameIn);
}

/** Each test with its text up to the next one, less its name, its indentation and the lines that lie between tests. */
export function testBodies(text: string): { name: string; body: string }[] {
  const found = declarationsIn(text).sort((one, other) => one.index - other.index);
  return found.map((match, at) => {
    const opening = match[0].slice(0, match[0].lastIndexOf(match.groups?.name ?? ""));
    const rest = match.input.slice(match.index + match[0].length, found[at + 1]?.index);
    const lines = (opening + rest).split("\n").map((line) => line.trim());
    while (/^([)\]};]*|end|@.*|(describe|suite|context)\b.*|class Test.*)$/.test(lines.at(-1) ?? "\0")) lines.pop();
    return { name: nameIn(match), body: lines.filter(Boolean).join("\n") };
  });
}

const IMPORT =
  /^(import\s[\w\s{},*$]+?from\s*["'][^"'\n]+["'];?|import \([^)]*\)|import "[\w./-]+"(?=\s*\n\s*func )|from [\w.]+ import (\([^)]*\)|[\w, ]+)|import [\w., ]+;?|const [\w\s{},$]+= require\([^)\n]*\);?|use [\w\s:{},*]+;)[ \t\r]*$/gm;
const OPENS_TEST =
  /^((test|it|describe|suite)\b(?!\.(before|after|use|extend|mock))[.( ]|(async )?def test|class Test|func (Test(?!Main\()|Fuzz|Example)|(async )?fn )/;
const DECORATES = /^(@|#\[)/;
const CLOSES = /^([)\]}]|end\b)/;

const indentOf = (line: string): number => line.length - line.trimStart().length;

const KEYWORD = /^(import|from|as|type|const|require|use)$/;

/** Each name that an import mentions, and where it comes from. Go's imports bind no name that another could take. */
function namesImported(statement: string): [name: string, source: string][] {
  if (/^import [("]/.test(statement))
    return (statement.slice("import".length).match(/(?:[\w.]+ )?"[^"\n]+"/g) ?? []).map((name) => [name, ""]);
  const [source = ""] = /["'][^"']+["']|^from [\w.]+|^use \w+/.exec(statement) ?? [];
  const names =
    statement
      .replace(source, " ")
      .replace(/[\w$]+(?= as )/g, (name) => `${name}.`)
      .match(/[\w$.]+/g) ?? [];
  return names.filter((name) => !KEYWORD.test(name)).map((name) => [name, source.replace(/["']/g, "")]);
}

/** Whether each name that the old tests imported still means what it did. */
function keepsImports(before: string, after: string): boolean {
  const [old = [], next = []] = [before, after].map((text) => (text.match(IMPORT) ?? []).flatMap(namesImported));
  const taken = new Set(old.map(([name]) => name));
  const [was, is] = [new Set(old.map(String)), new Set(next.filter(([name]) => taken.has(name)).map(String))];
  return was.size === is.size && [...was].every((one) => is.has(one));
}

function codeLines(text: string): string[] {
  const lines = text.replace(IMPORT, "").replace(COMMENT_LINE, "").split("\n");
  return lines.map((line) => line.trimEnd()).filter(Boolean);
}

/**
 * Whether a file of tests only gained whole tests and imports, so that its old tests are as they were. A line put
 * anywhere else, such as an early return or a mock, is an edit. When in doubt it says no, which costs one run.
 */
export function onlyGainsTests(before: string, after: string): boolean {
  const [old, next] = [codeLines(before), codeLines(after)];
  if (old.length === 0 || !keepsImports(before, after)) return false;
  const oldLines = new Set(old);
  let kept = 0;
  for (let at = 0; at < next.length; ) {
    if (next[at] === old[kept]) {
      at++;
      kept++;
      continue;
    }
    while (DECORATES.test(next[at]?.trim() ?? "")) at = endOfBlock(next, at);
    const opening = next[at] ?? "";
    // In Python, a second test of the same name replaces the first.
    if (!OPENS_TEST.test(opening.trim()) || oldLines.has(opening)) return false;
    at = endOfBlock(next, at);
  }
  return kept === old.length;
}

/** Whether a file holds nothing but imports and comments. */
export function onlyImports(text: string): boolean {
  return (
    text !== "" &&
    codeLines(text).every((line) => /^(import ["']|(const \w+ = )?require\b|package |""".*"""$)/.test(line))
  );
}

const REACHES_OUT = [
  // A hook, or code that a runner calls before any test.
  /\b(before|after)(Each|All)?\b ?[({:]|\b(before|after) do\b|\bautouse\b|\bdef (setUpModule|setup_module|pytest_\w+)|^func (init|TestMain)\(|\bstatic \{/,
  // An assignment to something that the test does not own.
  /^\s*(?!self\.|this\.)([\w$]+((\.|::)\w+)+|(os\.environ|process\.env|sys\.modules|ENV)\[.*\]|\$\w+) *(\|\||\+)?= /,
  // A call that sets something.
  /(?<!monkeypatch\.|\bt\.)\b([sS]et(?!Timeout|Up|up)|[eE]nable|[dD]isable|[uU]se|[cC]onfigure|[rR]egister)([A-Z_]\w*|env|attr)?\(|Object\.(assign|defineProperty)\(|\.start\(\)|class_eval|const_set/,
  // A call that is made as soon as the file loads.
  /^(?!(test|it|describe|suite|context|RSpec|require|import)\b)[\w$.]+\(/,
];

/** Whether the lines that a test file gains could change how other tests run. A wrong yes costs one run. */
export function mayAffectOtherTests(path: string, before: string, after: string): boolean {
  const old = new Set(codeLines(before));
  const added = codeLines(after).filter((line) => !old.has(line));
  const isOwn = (name = ""): boolean =>
    new RegExp(`\\b(const|let|var) ${name}\\b(?! = require)|\\b${name}(, \\w+)* :=`).test(added.join("\n"));
  // A Go test shares its package's variables, and a Ruby test can reopen any class.
  const shares = (line: string): boolean =>
    path.endsWith(".go")
      ? /^\s+\w+ = /.test(line) && !isOwn(/\w+/.exec(line)?.[0])
      : path.endsWith(".rb") && /^(class|module) (?!.*(Test|Spec))/.test(line);
  const isLocal = (line: string): boolean => isOwn(/^\s+(\w+)\./.exec(line)?.[1] ?? "\0");
  return added.some((line) => shares(line) || (REACHES_OUT.some((sign) => sign.test(line)) && !isLocal(line)));
}

/** Whether the lines that a test file gains write to a fixed place outside the worktree, which nothing cleans. */
export function mayLeaveFiles(before: string, after: string): boolean {
  const old = new Set(codeLines(before));
  const writes =
    /\b(mkdir\w*|makedirs|Mkdir\w*|create_dir\w*|createDirector\w+|(write|append|Write)File\w*|write_(text|bytes)|writeString|touch|(File|fs)(\.|::)(write|create)|os\.Create)\b|\bopen\(.*, *["'][wax]/;
  const isOutside = /\/tmp\b|tmpdir\b|gettempdir|os\.TempDir|temp_dir\(|\bHOME\b|home(dir)?\(/.test(after);
  const isFresh = /mkdtemp|MkdirTemp|mktmpdir|tmp_path|Temporary|createTemp/.test(after);
  return isOutside && !isFresh && codeLines(after).some((line) => !old.has(line) && writes.test(line));
}

function endOfBlock(lines: readonly string[], start: number): number {
  const depth = indentOf(lines[start] ?? "");
  const inside = (line: string): boolean =>
    indentOf(line) > depth || (indentOf(line) === depth && CLOSES.test(line.trim()));
  let end = start + 1;
  while (end < lines.length && inside(lines[end] ?? "")) end++;
  return end;
}

/** Whether a jest or vitest snapshot file still has each of its entries, word for word. */
export function onlyGainsSnapshots(before: string, after: string): boolean {
  const entries = (text: string): string[] =>
    text
      .split(/^(?=exports\[)/m)
      .slice(1)
      .map((entry) => entry.trim());
  const now = new Set(entries(after));
  return entries(before).length > 0 && entries(before).every((entry) => now.has(entry));
}
