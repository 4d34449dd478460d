// Which lines get a mutant, and what it does to them.
import fc from "fast-check";
import { expect, test } from "vitest";
import { withHunkReverted } from "../../../../src/gates/verify/mutants/hunks.ts";
import { grammarOf } from "../../../../src/system/syntax.ts";
import { builtParser } from "../../../support/syntax.ts";
import { changed, targetsOf } from "./changes.ts";
import { PROGRAMS } from "./programs.ts";

const summary = (targets) =>
  targets
    .toSorted((one, other) => one.lines[0] - other.lines[0])
    .map(({ lines, importance }) => `${lines} ${importance}`);
const allAdded = (text) => text.replace(/^(?=.)/gm, "+");

test.for([
  [
    "imports, types and comments",
    "a.ts",
    '+import a from "a";\n+const b = require("b");\n+// Why.\n+type T = 1;\n+module.exports = { a, b };\n',
    [],
  ],
  [
    "logging, and an `if` that only logs",
    "a.js",
    "function f(a) {\n+  logger.warn(a);\n+  if (a) {\n+    console.log(a);\n+  }\n}\n",
    [],
  ],
  ["a variable that is named like a logger", "a.js", "function f(a) {\n+  a.info.count += 1;\n}\n", ["2 edit"]],
  ["a line that was only indented", "a.js", "function f(a) {\n-  return a;\n+    return a;\n}\n", []],
  ["spaces around a text", "a.js", 'function f(a) {\n-  return a+"b c";\n+  return a + "b c";\n}\n', []],
  ["a space inside a text", "a.js", 'function f(a) {\n-  return a + ",";\n+  return a + ", ";\n}\n', ["2 edit"]],
  ["a value that starts empty", "a.py", "def f():\n+    seen = []\n+    self.seen = []\n", ["3 edit"]],
  [
    "an error's message on lines of its own",
    "a.js",
    'function f(a) {\n+  throw new Error(\n+    "no",\n+  );\n}\n',
    ["2,3 minor"],
  ],
  ["a table of constants", "a.js", "+const T = {\n+  a: 1,\n+  b: 2,\n+};\n", ["1,2,3 edit"]],
  [
    "the fields of a result",
    "a.js",
    "+function f() {\n+  return {\n+    a: g(),\n+    b: 1,\n+  };\n+}\n",
    ["2 result", "3 new", "4 minor"],
  ],
  [
    "what a constructor only stores",
    "a.js",
    "class A {\n+  constructor(a) {\n+    this.a = a;\n+    this.b = a * 2;\n+  }\n}\n",
    ["3 minor", "4 new"],
  ],
  ["an option's default", "a.py", 'def f(o):\n+    n = o.get("n", 3)\n', ["2 minor"]],
  [
    "a class of errors",
    "a.py",
    "+class Late(ValueError):\n+    def __init__(self):\n+        super().__init__(1)\n",
    ["3 minor"],
  ],
  ["the members of an enum", "a.py", "+class State(Enum):\n+    NEW = 1\n", []],
  [
    "a guard's empty answer",
    "a.js",
    '+function f(a) {\n+  if (!a) return "";\n+  return a;\n+}\n',
    ["2 new", "2 minor", "3 result"],
  ],
  ["a wait", "a.js", "async function f() {\n+  await new Promise((done) => setTimeout(done, 5));\n}\n", []],
  ["a script's top level", "a.js", "+const [file] = process.argv.slice(2);\n", ["1 minor"]],
  ["a main function", "a.py", "+def main():\n+    args = parse()\n", ["2 minor"]],
  [
    "a new function that computes with another",
    "a.js",
    "+const f = (a) => a;\n+const g = (a) => f(a) * 2;\n",
    ["1 result", "2 edit"],
  ],
  [
    "the call of a new function in an old one",
    "a.js",
    "+const tax = (a) => a / 5;\nfunction f(a) {\n+  a.sum = tax(a);\n}\n",
    ["1 result", "3 minor"],
  ],
  ["a statement that was taken out", "a.js", "function f(a) {\n-  a.pop();\n  return a;\n}\n", ["2 edit"]],
  [
    "a variable that went with the code that read it",
    "a.py",
    "def f(self):\n-    self.depth = 0\n    g()\n-    return self.depth\n+    return 1\n",
    ["3 edit"],
  ],
  ["a field that only other files read", "a.py", "def f(self):\n-    self.depth = 0\n    g()\n", ["2 edit"]],
  ["a function that was taken out", "a.js", "-function f(a) {\n-  return a;\n-}\nexport {};\n", []],
  [
    "Go's passing on of an error",
    "a.go",
    "package a\nfunc f() error {\n+\tif err != nil {\n+\t\treturn err\n+\t}\n}\n",
    [],
  ],
  [
    "a case that leads only to an error, and one that does not",
    "a.py",
    "def f(a):\n  match a:\n+    case 1:\n+      raise E\n+    case 2:\n+      g()\n",
    ["3 minor", "4 minor", "5 edit", "6 edit"],
  ],
  ["a default case", "a.py", "match a:\n+  case _:\n+    pass\n", []],
  ["an arm that the compiler insists on", "a.rs", "fn f() { match a {\n+A => {}\nB => g(),\n} }\n", []],
  ["the tests in a Rust file", "src/a.rs", "+#[cfg(test)]\n+mod tests {\n+    fn two() -> u8 { 2 }\n+}\n", []],
  [
    "each hunk in another language, but for comments",
    "a.c",
    "+// Why.\nint f() {\n-  return 1;\n+  return 2;\n}\n",
    ["3 edit"],
  ],
])("%s", async ([, path, diff, expected]) => {
  expect(summary(await targetsOf(path, diff))).toEqual(expected);
});

test.for([
  ["a.rs", "impl A {\n+    fn new() -> Self {\n+        Self { all: Vec::new() }\n+    }\n}\n"],
  ["a.go", "package a\n+func New() Stack {\n+\treturn Stack{}\n+}\n"],
  ["A.java", "class A {\n+  List<A> none() {\n+    return new ArrayList<>();\n+  }\n}\n"],
])("in %s, an empty value is not replaced by its equal", async ([path, diff]) => {
  expect((await targetsOf(path, diff)).flatMap(({ mutants }) => mutants)).toEqual([]);
});

const inGo = (body) => `package a\nfunc f() {\n${body}\n}\n`;
const inJava = (body) => `class A { int f() {\n${body}\n} }\n`;
test.for([
  ["a.js", "switch (a) {\n+case null:\ncase 1: f();\n}\n", "case NaN: case 1:"],
  ["a.py", "match a:\n+  case x, y:\n    f()\n", "case x, y if False:"],
  ["a.py", "match a:\n+  case [x] if x:\n    f()\n", "case [x] if False:"],
  ["a.rb", "case\n+when a, b\n  f\nend\n", "when *[] f"],
  ["a.rb", "case a\n+in [x] unless x\n  f\nend\n", "in _ if false f"],
  ["a.rs", "fn f() { match a {\n+A => {}\nother => g(),\n} }\n", "A if false => {}"],
  ["a.go", inGo("switch {\n+case a, b:\n}"), "case false && (a || b):"],
  ["a.go", inGo("switch a {\ncase A,\n+B,\nC:\ng()\ndefault:\n}"), "switch a { default:"],
  ["a.go", inGo("switch a.(type) {\n+case int, *T:\ncase nil:\n}"), "(type) { case nil:"],
  ["a.go", inGo("select {\n+case <-done:\ndefault:\n}"), "select { default:"],
  ["a.go", inGo("switch a {\ncase A:\n+fallthrough\ndefault:\n}"), "case A: default:"],
  ["A.java", inJava("switch (a) {\ncase 1:\n+case 2:\nreturn 3;\n}"), "case 1: return 3;"],
  ["A.java", inJava("switch (a) {\n+case 1, 2 -> {}\ndefault -> g();\n}"), "(a) { default"],
  ["A.java", inJava("return switch (a) {\ncase A ->\n+1;\ndefault -> 0;\n};"), "case A -> 2;"],
  ["A.java", inJava("return switch (a) {\n+case A -> b;\ndefault -> 0;\n};"), "(a) { default"],
])("a new case in %s has a mutant: %j", async ([path, diff, expected]) => {
  const texts = (await targetsOf(path, diff)).map(({ mutants }) => mutants[0].text());
  expect(texts.map((text) => text.replace(/\s+/g, " "))).toEqual([expect.stringContaining(expected)]);
  expect((await builtParser(grammarOf(path)))(texts[0], (root) => root.hasError)).toBe(false);
});

test("a word in a test's title does not name a function", async () => {
  const [{ isSubject }] = await targetsOf("a.js", "+const total = (a) => a;\n", { tests: 'test("the total", f)' });
  expect(isSubject).toBe(false);
});

test("a large change is sampled from each function in turn, results first", async () => {
  const one = (name) => `function ${name}(a) {\n  a.push(1);\n  return a.length;\n}\n`;
  const targets = await targetsOf("a.js", allAdded(one("f") + one("g")), { tests: "g([])" });
  expect(targets.map(({ lines, isSubject }) => [lines[0], isSubject])).toEqual([
    [3, false],
    [7, true],
    [2, false],
    [6, false],
  ]);
});

test.for(Object.entries(PROGRAMS))(
  "every mutant of any changed lines of %s parses, and differs",
  async ([, { file, old, code }]) => {
    const parse = await builtParser(grammarOf(file));
    const lines = `${old}${code}`.split(/(?<=\n)/);
    const layouts = fc.record({ added: fc.subarray([...lines.keys()]), isWindows: fc.boolean() });
    const property = fc.asyncProperty(layouts, async ({ added, isWindows }) => {
      const diff = lines
        .map((line, index) => (added.includes(index) ? `+${line}` : line))
        .join("")
        .replace('"summed', '"süm😀med');
      for (const target of await targetsOf(file, isWindows ? diff.replaceAll("\n", "\r\n") : diff, { tests: code })) {
        expect(added).toEqual(expect.arrayContaining(target.lines.map((line) => line - 1)));
        for (const text of target.mutants.filter(({ how }) => !how.includes("undone")).map((mutant) => mutant.text())) {
          expect(text).not.toBe(target.file.text);
          expect(
            parse(text, (root) => root.hasError),
            text,
          ).toBe(false);
        }
      }
    });
    await fc.assert(property, { seed: 17, numRuns: 15 });
  },
);

test("undoing every hunk, from the last to the first, gives the old text", () => {
  const line = fc.tuple(fc.constantFrom("", "+", "-"), fc.stringMatching(/^[a-c]{0,3}$/));
  const property = fc.property(fc.array(line), (lines) => {
    const { before, after, hunks } = changed("a.c", lines.map(([sign, text]) => `${sign}${text}\n`).join(""));
    expect(hunks.reduceRight(withHunkReverted, after.text)).toBe(before.text);
  });
  fc.assert(property, { seed: 17 });
});
