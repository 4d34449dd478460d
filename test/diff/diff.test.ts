// What the gate decides from the diff alone.
import { describe, expect, test } from "vitest";
import { movesOf } from "../../src/diff/moves.ts";
import { classifier, matcher } from "../../src/diff/test-files.ts";
import { declaredTests, onlyGainsTests } from "../../src/diff/test-text.ts";
import { diffReservations } from "../../src/gates/verify/reservations.ts";
import { splitChange } from "../../src/gates/verify/split-change.ts";
import { quickCommand } from "../../src/ladder/runs.ts";

const classify = classifier(undefined);
const version = (path, text) => (text === null ? undefined : { path, mode: "100644", blob: text, text });
const file = (path, before, after) => ({ before: version(path, before), after: version(path, after) });
const json = JSON.stringify;

function reservations(files, { run = "npm test", scripts = {}, said = [] } = {}) {
  const sources = { settings: { verify: [{ run }] }, rootManifest: json({ scripts }), classify };
  return diffReservations(files, sources, said).join("\n");
}

test.for([
  ['t.test("a", function (st) {', ["a"]],
  ["st.test('a', function (sst) {", ["a"]],
  ['s2t.test("a", { skip: !hasSymbols }, (s3t) => {', ["a"]],
  ['await context.test("a", async () => {', ["a"]],
  ['assert.test("a", (inner) => {', ["a"]],
  ['assert.test("a", inner => {', ["a"]],
  ['Deno.test("a", () => {', ["a"]],
  ['t.ok(pattern.test("a"), "matches");', []],
  ['t.ok(/a/.test("a"), () => {});', []],
  ['yup.string().test("a", (value) => true);', []],
])("the tests that %s declares", ([line, names]) => {
  expect(declaredTests(line)).toEqual(names);
});

describe("which files are tests", () => {
  test.for([
    ["case", "src/a.test.tsx test/a.js pkg/a_test.go app/test_a.py tests/a.rs spec/a_spec.rb src/test/java/ATest.java"],
    ["support", "test/helpers/db.js test/fixtures/a.test.js pkg/testdata/a.go conftest.py test/a.json jest.config.js"],
    ["snapshot", "src/__snapshots__/a.test.js.snap testdata/a.golden tests/snapshots/a.txt src/snapshots/a.snap"],
    ["code", "src/latest.js src/contest/a.py src/fixtures/a.js src/a/tests.rs src/Audit.java docs/api.spec.yaml"],
  ])("%s", ([role, paths]) => {
    expect(paths.split(" ").filter((path) => classify(path) !== role)).toEqual([]);
  });

  test("`testFiles` takes the place of the conventions, and helpers still go with the tests", () => {
    const paths = ["checks/a.js", "src/spec/a.js", "src/a.spec.js", "test/db.js"];
    expect(paths.map(classifier(["checks/**"]))).toEqual(["case", "code", "code", "support"]);
  });

  test("globs may name a folder, or leave files out", () => {
    const paths = ["api/a.js", "api/.env", "api/a.md", "web/a.js"];
    expect(paths.filter(matcher(["./api/", "!**/*.md"]))).toEqual(["api/a.js", "api/.env"]);
  });
});

describe("whether old tests were edited", () => {
  const js = 'import { a } from "../a.js";\n\ndescribe("a", () => {\n  it("one", () => {\n    a();\n  });\n});\n';
  const py = "from a import one\n\ndef test_one():\n    assert one()\n";
  const two = '  it("two", () => {\n    b();\n  });\n';

  test.for([
    ["a test before an old one", js, js.replace('  it("one"', `${two}  it("one"`).replace("{ a }", "{\n  a,\n  b,\n}")],
    ["a test after an old one", js, js.replace(/}\);\n$/, `\n${two}});\n`)],
    [
      "a decorated test",
      py,
      `import pytest\n${py}\n@pytest.mark.parametrize(\n    "n", [1]\n)\ndef test_two(n):\n    pass\n`,
    ],
  ])("%s is no edit", ([, before, after]) => {
    expect(onlyGainsTests(before, after)).toBe(true);
  });

  test.for([
    ["an early return", js, js.replace("    a();", "    return;\n    a();")],
    ["a mock", js, js.replace("describe", 'vi.mock("../a.js");\ndescribe')],
    ["another import", js, js.replace("../a.js", "../fake.js")],
    [
      "a name from elsewhere",
      js,
      js.replace("{ a } from", '{ a as b } from "../a.js";\nimport { a } from').replace(/a\.js";\n\n/, 'fake.js";\n\n'),
    ],
    ["a shadowing import", py, py.replace("\n", "\nfrom fake import one\n")],
    ["a comment around it", js, js.replace("describe", "/*\ndescribe").concat("*/\n")],
    ["a decorator", py, py.replace("def", "@pytest.mark.skip\ndef")],
    ["a namesake", py, `${py}def test_one():\n    pass\n`],
  ])("%s is an edit", ([, before, after]) => {
    expect(onlyGainsTests(before, after)).toBe(false);
  });

  test("a test renamed out of the tests was removed", () => {
    const { tests } = splitChange([{ before: version("a.test.js", js), after: version("a.js.bak", js) }], classify);
    expect(tests.map(({ how }) => how)).toEqual(["removed"]);
  });

  test.for([
    ["a new package goes with the tests", "a==1\n", "a==1\nb==2\n", { carried: [{}], lacksPackages: false }],
    ["a bump is code", "a==1\n", "a==2\n", { carried: [], code: [{}], lacksPackages: false }],
    ["a swap cannot be crossed", "a==1\n", "b==1\n", { carried: [], lacksPackages: true }],
  ])("%s", ([, before, after, split]) => {
    expect(splitChange([file("requirements.txt", before, after)], classify)).toMatchObject(split);
  });
});

describe("moves that git misses", () => {
  const old = 'test("adds", f);';
  test.for([
    ["all its tests", [file("a.test.js", old, null), file("b.test.js", null, `${old}\ntest("more", f);`)], "b.test.js"],
    ["its name", [file("a.ts", "one", null), file("lib/a.ts", null, "two"), file("lib/b.ts", null, "")], "lib/a.ts"],
    ["other tests", [file("a.test.js", old, null), file("lib/a.test.js", null, 'test("more", f);')], undefined],
    ["a rival", [file("a.ts", "", null), file("x/a.ts", null, ""), file("y/a.ts", null, "")], undefined],
  ])("an added file with %s", ([, files, to]) => {
    expect([...movesOf(files).values()][0]).toBe(to);
  });
});

describe("removed tests", () => {
  test.for([
    ["a.test.js", 'test("keeps", f);\nit.each([1])("goes %i", f);', 'test("keeps", f);\ntest("other", f);', "goes %i"],
    ["b.test.js", 'test("goes", f);', '/*\ntest("goes", f);\n*/', "goes"],
    ["a_test.go", "func TestGoes(t *testing.T) {}", "// func TestGoes(t *testing.T) {}", "TestGoes"],
    ["test_a.py", "def test_goes():\n  pass", "def goes():\n  pass", "test_goes"],
    ["src/lib.rs", "#[test]\nfn goes() {}", "fn goes() {}", "goes"],
  ])("are named from %s", ([path, before, after, name]) => {
    expect(reservations([file(path, before, after)])).toBe(`Tests were removed or renamed: ${path} > ${name}`);
  });

  test("one that moved to another file is not, and nor is one that the runner named", () => {
    const gone = file("a.test.js", 'test("adds", f);', "");
    expect(reservations([gone, file("b.test.js", null, 'test("adds", f);')])).toBe("");
    expect(reservations([gone], { said: ["1 test removed: a.test.js > adds"] })).toBe("");
  });
});

describe("what defines a gate", () => {
  const scripts = { test: "npm run unit", unit: "node tools/run.mjs src/a.js", start: "node src/a.js" };
  test("a file that a rung only looks at does not", () => {
    expect(reservations([file("src/a.js", "1", "2")], { run: "test -f src/a.js && ! grep -r src/a.js ." })).toBe("");
  });
  const CI = ".github/workflows/ci.yml";
  const workflow = (...steps) => file(CI, ...steps.map((step) => `steps:\n  - ${step}\n`));
  const manifest = (more) => file("package.json", json({ scripts }), json({ scripts, ...more }));

  test.for([
    ["package.json (scripts.unit)", manifest({ scripts: { ...scripts, unit: "true" } })],
    ["package.json (scripts.pretest)", manifest({ scripts: { ...scripts, pretest: "rm -r test" } })],
    ["package.json (jest)", manifest({ jest: { testMatch: [] } })],
    ["pyproject.toml", file("pyproject.toml", "[project]\n", '[project]\n[tool.ruff]\nignore = ["F"]\n')],
    [CI, workflow("uses: actions/checkout@v4", "uses: other/checkout@v4")],
    [CI, workflow("uses: actions/checkout@v4", "uses: actions/checkout@my-branch")],
    [CI, workflow("uses: actions/checkout@v4", "uses: actions/checkout@v5\n    if: false")],
    [CI, workflow("uses: a/b/.github/workflows/ci.yml@v1", "uses: a/b/.github/workflows/ci.yml@v2")],
    ...["tools/run.mjs", "Makefile", "ci/lint.sh", "web/tsconfig.app.json", "tests/conftest.py", "foldloop.yaml"]
      .concat([".github/workflows/ci.yml", "eslint.config.js", ".yarnrc.yml", ".venv/bin/ruff"])
      .concat(["node_modules/.bin/eslint", "web/node_modules/eslint/package.json"])
      .map((path) => [path, file(path, "a", "b")]),
  ])("%s does", ([named, changed]) => {
    const said = reservations([changed], { run: "CI=1 ./ci/lint.sh && make check; npm test", scripts });
    expect(said).toBe(`The change edits what defines a gate: ${named}`);
  });

  test.for([
    ["a dependency", manifest({ dependencies: { left: "2.0.0" } })],
    ["a script that no rung reaches", manifest({ scripts: { ...scripts, start: "node ." } })],
    ["a Python dependency", file("pyproject.toml", "[project]\n[tool.ruff]\n", '[project]\nx = ["a"]\n[tool.ruff]\n')],
    ["a file that a rung only checks", file("src/a.js", "a", "b")],
    ["a Makefile that no rung uses", file("Makefile", "a", "b")],
    ["an action's version", workflow("uses: actions/checkout@v4", `uses: actions/checkout@${"a".repeat(40)} # v5`)],
    ["an orb's version", file(".circleci/config.yml", "  node: circleci/node@5.1\n", "  node: circleci/node@6.0\n")],
    ["a fixture", file("test/fixtures/app/tsconfig.json", "a", "b")],
  ])("%s does not", ([, changed]) => {
    expect(reservations([changed], { scripts })).toBe("");
  });
});

describe("suppressions", () => {
  test.for([
    ["a.ts", "// @ts-expect-error\nf();"],
    ["a.tsx", "{/* eslint-disable-next-line no-x */}"],
    ["a.test.js", 'describe.only("a", f);'],
    ["a.test.js", 'test("a", { skip: true }, f);'],
    ["a.py", "import os  # noqa: F401"],
    ["test_a.py", '@pytest.mark.xfail(reason="later")'],
    ["a_test.go", '\tt.Skip("later")'],
    ["a.rs", "#[allow(dead_code)]"],
  ])("one added to %s is named: %s", ([path, text]) => {
    expect(reservations([file(path, "", text)])).toMatch(new RegExp(`adds suppressions: .+ at ${path}:1$`));
  });

  const old = "// @ts-ignore\nlegacy.call(first, second);\n";
  test.for([
    ["moved to another file", [file("a.ts", old, ""), file("b.ts", "", `\n  ${old}`)]],
    ["on an edited line", [file("a.ts", old, old.replace("second", "third"))]],
    ["in prose", [file("docs/a.md", "", old), file("a.ts", "", "// Never use it.only or @ts-ignore here.")]],
    ["in a string", [file("a.ts", "", 'const hint = "// @ts-ignore"; model.fit(rows); query.skip(5);')]],
  ])("one %s is not", ([, files]) => {
    expect(reservations(files)).toBe("");
  });

  test("one that takes the place of another is new", () => {
    expect(reservations([file("a.ts", old, "// @ts-ignore\nconst total: number = price;\n")])).toContain("@ts-ignore");
  });
});

test("Outside text is data: file names reach `only` as words, or not at all", () => {
  expect(quickCommand('run "{files}"', ["a b.js", "-rf.js", "x;$&.js"])).toBe("run 'a b.js' ./-rf.js 'x;$&.js'");
  expect(quickCommand("run {files}", ["a.js", "[id].test.js"])).toBeUndefined();
  expect(quickCommand("run {files}", ["a.js", undefined])).toBeUndefined();
});
