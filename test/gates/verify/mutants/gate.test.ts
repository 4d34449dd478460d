// What the mutants do to a verdict, through the built CLI.
import { describe, expect } from "vitest";
import { COUNTED, change, expectVerdict, verify, WITH_ONLY } from "../../../ladder/gate.ts";
import { SAMPLE, test, testsFor, WORDS } from "../../../support/project.ts";

const LOWER = "export const lower = (s) => s.toLowerCase();\n";
const EXACT = 'assert.equal(it.lower("A"), "a")';
const adding = (code, body) => ({
  "src/words.js": WORDS + code,
  "test/new.test.js": testsFor("words", { works: body }),
});
const withRung = (rung, more = {}) => ({ settings: { verify: [{ name: "test", tests: true, ...rung }], ...more } });

describe.concurrent("tests that fail on the old code", () => {
  test.for([
    ["has no assertion", LOWER, 'it.lower("A")'],
    ["checks that an export exists", LOWER, 'assert.equal(typeof it.lower, "function")'],
    [
      "checks that an empty function exists",
      "export function lower() {}\n",
      'assert.equal(typeof it.lower, "function")',
    ],
    ["takes any truthy result", LOWER, 'assert.ok(it.lower("A"))'],
    [
      "loops over a result that is empty",
      "export const long = (all) => all.filter((s) => s.size > 1);\n",
      'for (const s of it.long(["ab", "a"])) assert.equal(s, "ab")',
    ],
    [
      "takes any number in a range",
      "export const half = (n) => n / 2;\n",
      "assert.ok(it.half(8) > 0 && it.half(8) < 8)",
    ],
    [
      "counts the items of a mapped list",
      "export const twice = (all) => all.map((n) => n * 2);\n",
      "assert.equal(it.twice([1]).length, 1)",
    ],
    [
      "checks only the type of a promise",
      "export const next = (p) => p.then((n) => n + 1);\n",
      "assert.ok(it.next(Promise.resolve(1)) instanceof Promise)",
    ],
    [
      "calls a function that has no result, and checks nothing",
      "export function stock(shop) {\n  const a = shop.at(0);\n  const b = a.at(0);\n  const c = b.at(0);\n  c.push(1);\n}\n",
      "it.stock([[[[]]]])",
    ],
    ["checks that an empty class exists", "export class Cache {}\n", "assert.ok(it.Cache)"],
    ["covers one function of two", `${LOWER}export const last = (s) => s[0];\n`, EXACT],
    [
      "only crashes when the steps before the result are broken",
      "export function size(s) {\n  const a = new Set(s);\n  const b = a.values();\n  const c = new Set(b.next().value);\n  const d = c.keys();\n  return d.next();\n}\n",
      'it.size("ab")',
    ],
  ])("are not proof where the test %s", async ([, code, body], { project }) => {
    change(project.create(), adding(code, body));
    await expectVerdict(project, "unproved", /Not proved/, /On the old code: .*works/, /src\/words\.js:\d/);
  });

  test("are proof though a little wiring is untested, and the receipt lists it", async ({ project }) => {
    const app = (line) => `import * as words from "./words.js";\nexport function title(s) {\n  ${line};\n}\n`;
    project.create({ files: { ...SAMPLE, "src/app.js": app("return s") } });
    change(project, { ...adding(LOWER, EXACT), "src/app.js": app("return words.lower(s)") });
    await expectVerdict(project, "proved", /notice 1 of 2 mutants/, /Not pinned: src\/app\.js:3$/m);
  });

  test("pin a returned call that is there for its effect", async ({ project }) => {
    const code = 'export function tell(done) {\n  return done("a");\n}\n';
    change(project.create(), adding(code, 'let got;\n  it.tell((s) => { got = s; });\n  assert.equal(got, "a")'));
    await expectVerdict(project, "proved", /notice 1 of 1 mutant/);
  });

  test.for([
    [
      "stores an item and also returns it",
      "export function add(all, item) {\n  all.push(item);\n  return item;\n}\n",
      "const all = [];\n  it.add(all, 1);\n  assert.deepEqual(all, [1])",
    ],
    [
      "only reports",
      'export function tell(log) {\n  log.warn("late");\n}\n',
      'let got;\n  it.tell({ warn: (s) => { got = s; } });\n  assert.equal(got, "late")',
    ],
  ])("pin by its effect a function that %s", async ([, code, body], { project }) => {
    change(project.create(), adding(code, body));
    await expectVerdict(project, "proved");
  });

  test.for([
    ["three lines", (n) => `  if (n === ${n}) {\n    return n;\n  }\n`],
    ["one line", (n) => `  if (n === ${n}) return n;\n`],
  ])("are not proof where they take one new branch of four, each on %s", async ([, branch], { project }) => {
    const rate = (branches) => `export function rate(n) {\n${branches.join("")}  return 0;\n}\n`;
    const branches = [1, 2, 3, 4].map(branch);
    project.create({ files: { ...SAMPLE, "src/words.js": WORDS + rate([]) } });
    change(project, adding(rate(branches), "assert.deepEqual([it.rate(1), it.rate(9)], [1, 0])"));
    await expectVerdict(project, "unproved", /heart of the change/, /notice 5 of 8 mutants/);
  });

  test.for([
    ["three lines", "if (n < 0) {\n    return -n;\n  }"],
    ["one line", "if (n < 0) return -n;"],
  ])("pin a guard on %s by its condition", async ([, guard], { project }) => {
    const size = (first) => `export function size(n) {\n${first}  return n;\n}\n`;
    project.create({ files: { ...SAMPLE, "src/words.js": WORDS + size("") } });
    change(project, adding(size(`  ${guard}\n`), "assert.ok(it.size(-2) > 0)"));
    await expectVerdict(project, "proved", /notice 1 of 2 mutants/, /Not pinned: src\/words\.js:\d+$/m);
  });

  const [CUT, TRIM] = ["s = s.slice(0, 2)", "s = s.trim()"];
  const tidy = (...lines) => `export function tidy(s, seen = []) {\n  ${lines.join(";\n  ")};\n  return s;\n}\n`;
  test.for([
    ["is the fix", "proved", "seen.push(s)", 'assert.equal(it.tidy(" ab"), "ab")'],
    ["only stands beside it", "unproved", "s = s.at(0)", 'assert.notEqual(it.tidy("ab"), "ab")'],
  ])("outweigh an untested line with a move that %s: %s", async ([, verdict, line, body], { project }) => {
    project.create({ files: { ...SAMPLE, "src/words.js": WORDS + tidy(CUT, TRIM) } });
    change(project, adding(tidy(TRIM, CUT, line), body));
    await expectVerdict(project, verdict, /Not pinned: src\/words\.js:\d+$/m);
  });

  test("pin a line whose mutant never ends", async ({ project }) => {
    const code = "export function count(s) {\n  let n = 0;\n  while (n < s.length) {\n    n++;\n  }\n  return n;\n}\n";
    change(
      project.create(withRung({ run: "node --test" }, { limits: { mutantTime: "10m" } })),
      adding(code, 'assert.equal(it.count("ab"), 2)'),
    );
    await expectVerdict(project, "proved", /notice 4 of 4 mutants/);
  });
});

describe.concurrent("what does not kill a mutant", () => {
  test("a check in the test command that refuses its text", async ({ project }) => {
    const run = "! grep -q foldloop src/words.js && node --test";
    change(project.create(withRung({ run })), adding(LOWER, 'it.lower("A")'));
    await expectVerdict(
      project,
      "unproved",
      /Not measured, as no mutant of them would compile and load: src\/words\.js:3/,
    );
  });

  test("an exit code that any edit turns red", async ({ project }) => {
    const run = "! grep -q '^$' src/words.js && node test/run.js";
    const files = {
      ".gitignore": "foldloop.yaml\n",
      "package.json": SAMPLE["package.json"],
      "src/words.js": WORDS,
      "test/run.js": "",
    };
    project.create({ files, ...withRung({ run }) });
    change(project, {
      "src/words.js": WORDS + LOWER,
      "test/run.js": 'import { lower } from "../src/words.js";\nlower("A");\n',
    });
    await expectVerdict(project, "unproved", /Not measured/);
  });

  test("the end of the budget", async ({ project }) => {
    change(project.create({ settings: { limits: { mutantTime: "1ms" } } }), adding(LOWER, EXACT));
    const { said } = await expectVerdict(
      project,
      "unproved",
      /limits\.mutantTime/,
      /Not tried, as the budget of .* ran out: src\/words\.js:3/,
    );
    expect(said).not.toMatch(/the tests notice/);
  });
});

describe.concurrent("the cost of mutants", () => {
  test("they run with `only`, and their results are cached", async ({ project }) => {
    change(project.create({ settings: { verify: [WITH_ONLY] } }), adding(LOWER, EXACT));
    await expectVerdict(project, "proved");
    // The whole rung ran at base and with the change. `only` ran on the old code, on the change and on the mutant.
    expect([project.lines("../runs").length, project.lines("../quick").length]).toEqual([2, 3]);
    await expectVerdict(project, "proved");
    expect([project.lines("../runs").length, project.lines("../quick").length]).toEqual([2, 4]);
  });

  test("a survivor meets the old tests before it counts against the change", async ({ project }) => {
    const code = `const loud = (s) => s.toUpperCase();\n${LOWER}`;
    const { "src/words.js": words, ...tests } = adding(code, EXACT);
    change(project.create({ settings: { verify: [WITH_ONLY] } }), {
      ...tests,
      "src/words.js": words.replace("s.toUpperCase()", "loud(s)"),
    });
    await expectVerdict(project, "proved", /notice 3 of 3 mutants/);
  });

  test("survivors meet the old tests though there are more mutants than runs", async ({ project }) => {
    const sum = (term) =>
      `export function sum(n) {\n${Array.from({ length: 64 }, (_, at) => term(at + 1)).join("")}  return n;\n}\n`;
    project.create({
      files: {
        ...SAMPLE,
        "src/words.js": WORDS + sum((at) => `  n = n + ${at};\n`),
        "test/sum.test.js": testsFor("words", { sum: "assert.equal(it.sum(0), 2080)" }),
      },
      settings: { verify: [WITH_ONLY], limits: { mutantTime: "10m" } },
    });
    change(project, adding(sum((at) => `  n += ${at};\n`) + LOWER, EXACT));
    await expectVerdict(
      project,
      "proved",
      /mutants of the changed lines, with \d+ more not tried/,
      /budget of 60 runs/,
    );
    // Beside the mutants' runs, there is one at base, one with the change and one on the old code.
    expect(project.lines("../runs").length + project.lines("../quick").length).toBe(63);
  }, 400_000);

  test("a survivor does not meet the same tests twice where `only` runs them all", async ({ project }) => {
    change(
      project.create({ settings: { verify: [{ ...WITH_ONLY, only: "node --test # {files}" }] } }),
      adding(LOWER, 'it.lower("A")'),
    );
    await expectVerdict(project, "unproved", /Not pinned: src\/words\.js:3/);
    expect(project.lines("../runs")).toHaveLength(2);
  });

  test("a change that no test shows gets none", async ({ project }) => {
    change(project.create({ settings: { verify: [COUNTED] } }), { "src/words.js": WORDS + LOWER });
    await expectVerdict(project, "unproved");
    expect(project.lines("../runs")).toHaveLength(2);
  });
});

describe.concurrent("in a language with no parser", () => {
  const script = (one, two) => `one() {\n  echo ${one}\n}\n\n# The second.\n\ntwo() {\n  echo ${two}\n}\n`;
  test("each hunk is undone", async ({ project }) => {
    const files = { ".gitignore": "foldloop.yaml\n", "lib.sh": script(0, 0), "test/run.sh": ". ./lib.sh\n" };
    project.create({ files, ...withRung({ run: 'for one in test/*.sh; do sh "$one" || exit 1; done' }) });
    change(project, { "lib.sh": script(1, 2), "test/run.sh": '. ./lib.sh\n[ "$(one)" = 1 ]\n' });
    await expectVerdict(project, "proved", /notice 1 of 2 mutants/, /Not pinned: lib\.sh:8/);
  });
});

describe.concurrent("a refactor", () => {
  const UPPER = WORDS.replace("s.toUpperCase()", "String(s).toUpperCase()");
  const FIRST = WORDS.replace("s[1]", "s.charAt(1)");
  test.for([
    ["is kept where the old tests watch it", { "src/words.js": UPPER }, true],
    ["is not kept where only a red test does", { "src/words.js": FIRST }, false],
    [
      "is not kept where one function of two is unwatched",
      { "src/words.js": UPPER.replace("s[1]", "s.charAt(1)") },
      false,
    ],
    [
      "is not kept where only a new test watches it",
      { "src/words.js": FIRST, "test/new.test.js": testsFor("words", { second: 'assert.equal(it.first("ab"), "b")' }) },
      false,
    ],
  ])("%s", async ([, files, isKept], { project }) => {
    change(project.create(), files);
    const { verdict, said } = await verify(project, "--kind", "refactor");
    expect([verdict, /^Kept: /m.test(said)], said).toEqual(["unproved", isKept]);
  });

  test("is shown as kept, and is unproved to a script", async ({ project }) => {
    project
      .create({ script: { writer: { files: { "src/words.js": UPPER } } } })
      .addTask("tidy", "---\nkind: refactor\n---\nTidy it.\n");
    await project.foldloop("run", "--until-idle");
    const { tasks } = JSON.parse((await project.foldloop("status", "--json")).stdout);
    expect(tasks).toMatchObject([{ folder: "4-ready", verdict: "unproved", kept: true }]);
    expect((await project.foldloop("status")).stdout).toContain("ready, kept");
    expect(project.taskText("tidy")).toContain("**Kept.**");
  });
});

describe.concurrent("the writer", () => {
  const weak = { files: adding(LOWER, 'assert.ok(it.lower("A"))') };
  test.for([
    ["proved", { files: adding(LOWER, EXACT) }],
    ["unproved", { files: adding(LOWER, 'assert.ok(it.lower("B"))') }],
  ])(
    "is shown the survivor once, before the review, and the work is then %s",
    async ([verdict, repair], { project }) => {
      project.create({ script: { writer: [weak, repair] } }).addTask("lower");
      await project.foldloop("run", "--until-idle");
      expect(project.calls().map(({ role }) => role)).toEqual(["expander", "writer", "writer", "reviewer"]);
      expect(project.calls("writer")[1].prompt).toContain(
        "src/words.js:3: no test fails when it returns another value: export const lower",
      );
      const { tasks } = JSON.parse((await project.foldloop("status", "--json")).stdout);
      expect(tasks).toMatchObject([{ folder: "4-ready", verdict }]);
    },
  );
});
