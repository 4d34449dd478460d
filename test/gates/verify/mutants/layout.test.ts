// The same code gets the same mutants, whether it is on one line or on several.
import { expect, test } from "vitest";
import { judgeChange } from "../../../../src/gates/verify/mutants/score.ts";
import { targetsOf } from "./changes.ts";

const FRAMES = {
  js: ["function f(a) {", "return 9;\n}"],
  ts: ["function f(a: A) {", "return 9;\n}"],
  py: ["def f(a):", "  return 9"],
  rb: ["def f(a)", "9\nend"],
  go: ["package a\nfunc f(a int) int {", "return 9\n}"],
  rs: ["fn f(a: u8) -> u8 {", "9\n}"],
  java: ["class A { int f(int a) {", "return 9;\n} }"],
};
const marked = (sign, code) => `${code.replace(/^/gm, sign)}\n`;
const inFunction = (kind, diff) => targetsOf(`a.${kind}`, `${FRAMES[kind][0]}\n${diff}${FRAMES[kind][1]}\n`);

/** All that the verdict takes from the targets, with the count of those in each one's branch. */
const shapeOf = (targets) =>
  targets
    .map(({ mutants, importance, isSubject, branch: [from, to] = [0, 0] }) => {
      const inside = targets.filter(({ start }) => start >= from && start < to);
      return `${mutants[0]?.how}, ${importance}, ${isSubject}, ${inside.length}`;
    })
    .sort();

const GUARDS = [
  ["js", "if (a) return b;", "if (a) {\nreturn b;\n}"],
  ["ts", "if (a) { return b; }", "if (a)\nreturn b;"],
  ["py", "  if a: return b", "  if a:\n    return b"],
  ["rb", "return b if a", "if a\nreturn b\nend"],
  ["rb", "return b unless a", "unless a\nreturn b\nend"],
  ["rb", "if a then return b end", "if a\nreturn b\nend"],
  ["go", "if a > 1 { return b }", "if a > 1 {\nreturn b\n}"],
  ["rs", "if a > 1 { return b; }", "if a > 1 {\nreturn b;\n}"],
  ["java", "if (a > 1) return b;", "if (a > 1) {\nreturn b;\n}"],
];

test.for([
  ...GUARDS,
  ["js", "if (a) g(); else if (b) h(); else i();", "if (a) {\ng();\n} else if (b) {\nh();\n} else {\ni();\n}"],
  ["js", "if (!a) throw new E();", "if (!a) {\nthrow new E();\n}"],
  ["js", "g(); h();", "g();\nh();"],
  ["js", "while (a.b) g();", "while (a.b) {\ng();\n}"],
  ["js", "for (const b of a) if (b) g(b);", "for (const b of a) {\nif (b) {\ng(b);\n}\n}"],
  ["js", "a.each((b) => { g(b); });", "a.each((b) => {\ng(b);\n});"],
  ["js", "switch (a) { case 1: g(); break; default: h(); }", "switch (a) {\ncase 1:\ng();\nbreak;\ndefault:\nh();\n}"],
  ["py", "  while a: g(); h()", "  while a:\n    g()\n    h()"],
  ["py", "  match a:\n    case 1: raise E", "  match a:\n    case 1:\n      raise E"],
  ["rb", "raise E if a", "if a\nraise E\nend"],
  ["rb", "g while a", "while a\ng\nend"],
  ["rb", "a.each { |b| g(b) }", "a.each do |b|\ng(b)\nend"],
  ["rb", "case a\nwhen 1 then g\nelse h\nend", "case a\nwhen 1\ng\nelse\nh\nend"],
  ["go", "switch a {\ncase 1: g()\n}", "switch a {\ncase 1:\ng()\n}"],
  ["rs", "let b = if a > 1 { 2 } else { 3 };", "let b = if a > 1 {\n2\n} else {\n3\n};"],
  ["rs", "match a { 1 => g(), _ => h() }", "match a {\n1 => {\ng()\n}\n_ => {\nh()\n}\n}"],
  ["java", "switch (a) { case 1: g(); break; }", "switch (a) {\ncase 1:\ng();\nbreak;\n}"],
  ["java", "switch (a) { case 1 -> g(); }", "switch (a) {\ncase 1 -> {\ng();\n}\n}"],
])("in %s, %j is broken as its longer form is", async ([kind, short, long]) => {
  const expected = shapeOf(await inFunction(kind, marked("+", long)));
  expect(expected.length).toBeGreaterThan(1);
  expect(shapeOf(await inFunction(kind, marked("+", short)))).toEqual(expected);
});

test.for(GUARDS)("in %s, only the edited half of %j is broken", async ([kind, code]) => {
  const after = async (old) =>
    (await inFunction(kind, marked("-", old) + marked("+", code))).map(({ mutants }) => mutants[0].how);
  expect(await after(code.replace(/\bb\b/, "c"))).toEqual(["it returns another value"]);
  expect(await after(code.replace(/\ba\b/, "c"))).toEqual(["its condition is reversed"]);
});

test.for([
  ["on new lines", "if (a || b) return true;\nif (c) return true;\nif (d) return true;", 3],
  ["on the edited line", "if (a) return true; if (c) return true;", 2],
])("new branches %s are broken, though an old one had the same text", async ([, code, count]) => {
  const targets = await inFunction("js", marked("-", "if (a) return true;") + marked("+", code));
  expect(targets.filter(({ mutants }) => mutants[0].how === "it returns another value")).toHaveLength(count);
});

test("guards that no test takes earn nothing, though they only throw", async () => {
  const guards = ["b", "c", "d"].map((name) => `if (${name}) throw new E();`);
  const targets = await inFunction("js", marked("+", guards.join("\n")));
  const tried = targets.map((target) => ({ target, outcome: target.branch ? "killed" : "survived" }));
  expect(judgeChange(tried)).toBe("weak");
});

test.for(GUARDS)("in %s, the condition of %j earns nothing while its branch is untested", async ([kind, code]) => {
  const targets = await inFunction(kind, marked("+", `${code}\n${code}`));
  const tried = targets.map((target) => ({ target, outcome: target.branch ? "killed" : "survived" }));
  expect(tried).toHaveLength(4);
  expect(judgeChange(tried)).toBe("weak");
});

test.for([
  ["a.rb", "def f(a)\nb if a\nend", "def f(a)\nif a\nb\nend\nend"],
  ["a.rb", "def f(a)\nreturn b if a\nend", "def f(a)\nif a\nreturn b\nend\nend"],
  ["a.js", "function f(a) { a.pop(); return a; }", "function f(a) {\na.pop();\nreturn a;\n}"],
])("in %s, the new function %j has the result that its longer form has", async ([path, short, long]) => {
  const shape = async (code) => shapeOf(await targetsOf(path, marked("+", code), { tests: "f(1)" }));
  expect(await shape(short)).toEqual(await shape(long));
  expect((await shape(short)).join()).toContain("result, true");
});

test("a call of new code in a condition does not make wiring of the branch on its line", async () => {
  const targets = await targetsOf("a.js", "+const g = (a) => a;\nfunction f(a) {\n+  if (g(a)) return 1;\n}\n");
  expect(targets.find(({ mutants }) => /\(\(1\)\)/.test(mutants[0].text())).importance).toBe("edit");
});
