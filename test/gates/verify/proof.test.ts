import { describe, expect } from "vitest";
import { COUNTED, change, expectVerdict, WITH_ONLY } from "../../ladder/gate.ts";
import { adds, SAMPLE, test, testsFor, WORDS } from "../../support/project.ts";

const LOWER = `${WORDS}export const lower = (s) => s.toLowerCase();\n`;
const LOWERS = { "makes small letters": 'assert.equal(it.lower("A"), "a")' };
const OLD = {
  "makes capitals": 'assert.equal(it.upper("a"), "A")',
  "takes the first letter": 'assert.equal(it.first("ab"), "a")',
};
const counted = { settings: { verify: [COUNTED] } };

describe.concurrent("proof by reverting", () => {
  test("a test added to an old file proves the change, in two runs after the baseline and one for its mutant", async ({
    project,
  }) => {
    project.create(counted);
    change(project, { "src/words.js": LOWER, "test/words.test.js": testsFor("words", { ...LOWERS, ...OLD }) });
    await expectVerdict(
      project,
      "proved",
      /1 failing at base, the same 1/,
      /makes small letters fails on the old code/,
    );
    expect(project.lines("../runs")).toHaveLength(4);
  });

  test("a subtest proves the change under any name for its parent, though TAP names no file", async ({ project }) => {
    const tape = `console.log("TAP version 13");
let count = 0;
const t = {
  test: (name, body) => (console.log("# " + name), body(t)),
  equal(one, other) {
    console.log((one === other ? "ok " : "not ok ") + ++count + " is equal");
    if (one !== other) process.exitCode = 1;
  },
};
process.on("exit", () => console.log("1.." + count));
export default t.test;
`;
    const tests = (more) => `import test from "../tape.js";
import * as it from "../src/words.js";
test("words", (st) => {
  st.equal(it.upper("a"), "A");
${more}});
`;
    project.create({
      files: { ...SAMPLE, "tape.js": tape, "test/words.test.js": tests("") },
      settings: { verify: [{ name: "test", run: "node test/words.test.js", tests: true }] },
    });
    change(project, {
      "src/words.js": WORDS.replace("s[1]", "s[0]"),
      "test/words.test.js": tests(`  st.test("takes the first letter", (sst) => sst.equal(it.first("ab"), "a"));\n`),
    });
    await expectVerdict(project, "proved", /takes the first letter > is equal fails on the old code/);
  });

  test("a file that cannot load on the old code is proof, even with an old red test in it", async ({ project }) => {
    const tests = `import { lower } from "../src/words.js";\n${testsFor("words", { ...OLD, lowers: 'assert.equal(lower("A"), "a")' })}`;
    change(project.create(), { "src/words.js": LOWER, "test/words.test.js": tests });
    await expectVerdict(project, "proved", /words\.test\.js cannot load on the old code/);
  });

  test("No agent's word alone passes a gate: a test that passes on the old code proves nothing", async ({
    project,
  }) => {
    change(project.create(), {
      "src/words.js": LOWER,
      "test/lower.test.js": testsFor("words", { "makes small letters": 'assert.equal(it.upper("a"), "A")' }),
    });
    await expectVerdict(project, "unproved", /no new or edited test fails on the old code/);
  });

  test("a file that imports the new code and tests nothing is not proof", async ({ project }) => {
    change(project.create(), adds("hello", { "test/hello.test.js": 'import "../src/hello.js";\n' }).files);
    await expectVerdict(project, "unproved");
  });

  test("a test that needs only a new helper and fixture is not proof", async ({ project }) => {
    const body = 'assert.equal(it.upper(word), fs.readFileSync("test/fixtures/a.txt", "utf8"))';
    change(project.create({ settings: { testFiles: ["**/*.test.js"] } }), {
      "src/words.js": LOWER,
      "src/test-utils.js": 'export const word = "a";\n',
      "test/fixtures/a.txt": "A",
      "test/more.test.js": `import fs from "node:fs";\nimport { word } from "../src/test-utils.js";\n${testsFor("words", { shouts: body })}`,
    });
    await expectVerdict(project, "unproved");
  });

  const INSTALL = `import fs from "node:fs";
fs.rmSync("node_modules", { recursive: true, force: true });
for (const name of Object.keys(JSON.parse(fs.readFileSync("package.json")).dependencies)) {
  fs.mkdirSync("node_modules/" + name, { recursive: true });
  fs.writeFileSync("node_modules/" + name + "/index.js", "");
}`;
  const manifest = (dependencies) => JSON.stringify({ type: "module", dependencies });
  test.for([
    ["beside the old ones", { old: "1", fresh: "1" }],
    ["in place of an old one", { fresh: "1" }],
  ])("a test that needs only a package that was added %s is not proof", async ([, dependencies], { project }) => {
    const files = { ...SAMPLE, "install.js": INSTALL, "package.json": manifest({ old: "1" }) };
    change(project.create({ files, settings: { setup: "node install.js" } }), {
      "package.json": manifest(dependencies),
      "src/words.js": LOWER,
      "test/more.test.js": `import "fresh";\n${testsFor("words", { shouts: OLD["makes capitals"] })}`,
    });
    await expectVerdict(project, "unproved");
  });

  test("a change with no code is never proved, and costs no crossed run", async ({ project }) => {
    change(project.create(counted), { "test/more.test.js": testsFor("words", { shouts: OLD["makes capitals"] }) });
    await expectVerdict(project, "unproved", /no code besides its tests/);
    expect(project.lines("../runs")).toHaveLength(2);
  });

  test("a rewritten snapshot is not proof, even beside a new test", async ({ project }) => {
    const body = 'assert.equal(it.upper("a"), fs.readFileSync("test/upper.golden", "utf8"))';
    const golden = `import fs from "node:fs";\n${testsFor("words", { "looks the same": body })}`;
    const files = { ...SAMPLE, "test/words.test.js": golden, "test/upper.golden": "A" };
    change(project.create({ files }), {
      "src/words.js": WORDS.replace("s.toUpperCase()", '"B"'),
      "test/upper.golden": "B",
      "test/idle.test.js": testsFor("words", { idles: "assert.ok(it)" }),
    });
    await expectVerdict(project, "reservations", /Not proved/, /old tests fail on the new code.*looks the same/);
  });

  test("an untouched red test that turns green is proof, once it fails on a fresh run", async ({ project }) => {
    change(project.create(counted), { "src/words.js": WORDS.replace("s[1]", "s[0]") });
    await expectVerdict(project, "proved", /untouched.*takes the first letter/);
    expect(project.lines("../runs")).toHaveLength(4);
  });

  test("a red test that lacked only a fixture is not proof", async ({ project }) => {
    const reads = `import fs from "node:fs";\n${testsFor("words", { reads: 'fs.readFileSync("test/fixtures/a.txt")' })}`;
    change(project.create({ files: { ...SAMPLE, "test/read.test.js": reads }, settings: { verify: [WITH_ONLY] } }), {
      "src/words.js": LOWER,
      "test/fixtures/a.txt": "a",
      "test/idle.test.js": testsFor("words", { idles: "assert.ok(it)" }),
    });
    await expectVerdict(project, "unproved", /2 failing at base, 1 of them/);
  });

  test("a red test that was edited to pass is a reservation, and no proof", async ({ project }) => {
    change(project.create(), {
      "src/words.js": WORDS.replace("s[1]", '"z"'),
      "test/words.test.js": testsFor("words", {
        ...OLD,
        "takes the first letter": 'assert.equal(it.first("ab"), "z")',
      }),
    });
    await expectVerdict(project, "reservations", /Not proved/, /takes the first.*only because tests were edited/);
  });

  test("a test rewritten to pin new behaviour is named", async ({ project }) => {
    change(project.create(), {
      "src/words.js": WORDS.replace("toUpperCase", "toLowerCase"),
      "test/words.test.js": testsFor("words", { ...OLD, "makes capitals": 'assert.equal(it.upper("a"), "a")' }),
    });
    await expectVerdict(project, "reservations", /old tests fail on the new code.*makes capitals/);
  });

  test("a renamed test file with its old failure passes, and a removed one is named", async ({ project }) => {
    project.create();
    change(
      project,
      adds("hello", { "test/words.test.js": null, "test/text.test.js": SAMPLE["test/words.test.js"] }).files,
    );
    await expectVerdict(project, "proved");
    change(project, { "test/text.test.js": null });
    await expectVerdict(project, "reservations", /removed.*makes capitals/);
  });

  test("a test that is only renamed is no doubt, and one that is also edited is", async ({ project }) => {
    const renamed = SAMPLE["test/words.test.js"].replace("makes capitals", "shouts");
    change(project.create(), adds("hello", { "test/words.test.js": renamed }).files);
    await expectVerdict(project, "proved");
    change(project, { "test/words.test.js": renamed.replace('"A"', 'it.upper("a")') });
    await expectVerdict(project, "reservations", /removed or renamed: .*makes capitals/);
  });

  test("`only` runs just the new files on the old code, whatever they are called", async ({ project }) => {
    // From release 22, `node --test` itself takes a leading dash for an option.
    const name = `${process.version.startsWith("v20.") ? "-" : ""}it's $& here.test.js`;
    change(project.create({ settings: { verify: [WITH_ONLY] } }), {
      "src/words.js": LOWER,
      [name]: testsFor("words", LOWERS).replace("../src", "./src"),
    });
    await expectVerdict(project, "proved");
    expect(project.lines("../quick")).toEqual(Array(3).fill(name.replace(/^-/, "./-")));
    expect(project.lines("../runs")).toHaveLength(2);
  });

  test("an `only` that fails on any code proves nothing", async ({ project }) => {
    const verify = [{ name: "test", run: "READY=1 node --test", only: "node --test {files}", tests: true }];
    change(project.create({ settings: { verify } }), {
      "src/words.js": LOWER,
      "test/env.test.js": testsFor("words", { starts: 'if (!process.env.READY) throw new Error("no database")' }),
    });
    await expectVerdict(project, "unproved", /`only` command fails with the change too/);
  });

  test("a runner that no reader knows proves by its exit code", async ({ project }) => {
    const verify = [{ name: "test", run: 'for file in test/*.sh; do sh "$file" || exit 1; done', tests: true }];
    project.create({ files: { ...SAMPLE, "test/a.sh": "true" }, settings: { verify } });
    const check = `node -e 'import("./src/words.js").then((it) => process.exit(it.lower("A") === "a" ? 0 : 1))'`;
    change(project, { "src/words.js": LOWER, "test/b.sh": check });
    await expectVerdict(project, "proved", /test\/b\.sh.*names no test/);
  });

  test("Unknown is not green: with no test rung, or with it skipped, work is unproved", async ({ project }) => {
    change(project.create({ settings: { verify: [] } }), adds("hello").files);
    await expectVerdict(project, "unproved", /No rung is configured/);
    project.settings({ verify: [{ ...COUNTED, paths: ["api/**"] }] });
    await expectVerdict(project, "unproved", /test: skipped.*api\/\*\*/, /every test rung was skipped/);
    expect(project.lines("../runs")).toEqual([]);
    project.settings({ verify: [{ ...COUNTED, paths: ["api/**", "src"] }] });
    await expectVerdict(project, "proved", /test\/hello\.test\.js cannot load on the old code/);
  });
});
