import { execFileSync } from "node:child_process";
import { describe, expect } from "vitest";
import { describeUnloaded, missingImports } from "../../src/ladder/load-failures.ts";
import { adds, SAMPLE, test, testsFor } from "../support/project.ts";
import { change, expectVerdict, tally } from "./gate.ts";
import { hasPytest, PYTHON } from "./python.ts";
import { fixture, read } from "./read-support.ts";

const runners = Object.entries(JSON.parse(fixture("unloaded.json"))).map(([name, runner]) => ({ name, ...runner }));

describe.each(runners)("$name", ({ name, command, runs }) => {
  const run = (state) => read(runs[state].output.join("\n"), runs[state].exit, { command });

  test("the missing package is read, with its file", async () => {
    const [missing] = missingImports(await run("package"));
    // To the compiler, a crate that no manifest names is an ordinary error.
    if (name === "cargo") return expect(missing).toBeUndefined();
    expect(missing.name).toContain("kit");
    if (!["unittest", "cargo-path"].includes(name))
      expect(missing.file).toMatch(/a[._]test\.\w+$|test_a\.py$|conftest\.py$/);
  });

  if (!runs.own || name === "unittest") return;

  test("a file that lacks a module of the project's is not watching", async () => {
    const reading = await run("own");
    expect(describeUnloaded(reading)).toMatch(/not watching: (tests?|a)\/\S+/);
    expect(missingImports(reading).filter(({ language }) => language === "node")).toEqual([]);
  });
});

const NEEDS_KIT = { ...SAMPLE, "test/kit.test.js": `import "kit";\n${testsFor("words", { "uses kit": "" })}` };
const KIT = { "node_modules/kit/package.json": '{ "name": "kit" }', "node_modules/kit/index.js": "" };
const DECLARED = {
  "package.json": JSON.stringify({ ...JSON.parse(SAMPLE["package.json"]), devDependencies: { kit: "1" } }),
};
const INSTALL = "mkdir -p node_modules/kit && echo > node_modules/kit/index.js";

test("a package that only the checkout has stops run, doctor and verify, until set-up installs it", async ({
  project,
}) => {
  project.create({ files: { ...NEEDS_KIT, ...KIT } }).addTask("hello");
  for (const command of [["run", "--until-idle"], ["doctor"], ["verify"]]) {
    const { code, stdout, stderr } = await project.foldloop(...command);
    expect(code, command[0]).toBe(2);
    expect(stdout + stderr).toMatch(/test\/kit\.test\.js cannot load kit[\s\S]*does not declare it.*add `setup`/);
  }
  expect(project.calls()).toEqual([]);
  project.settings({ setup: INSTALL });
  await project.runUntilIdle();
  expect(await project.task("hello")).toMatchObject({ verdict: "proved" });
  expect(project.taskText("hello")).not.toContain("not watching");
});

test("a declared package that set-up leaves out is a fault, even where the checkout lacks it too", async ({
  project,
}) => {
  project.create({ files: { ...NEEDS_KIT, ...DECLARED }, settings: { setup: "true" } });
  const { code, stderr } = await project.foldloop("verify");
  expect(code).toBe(2);
  expect(stderr).toContain("The project declares kit");
});

test("a branch that brings the missing package can be verified", async ({ project }) => {
  project.create({ files: NEEDS_KIT, settings: { setup: `if grep -q kit package.json; then ${INSTALL}; fi` } });
  change(project, { ...DECLARED, ...KIT, ...adds("hello").files });
  await expectVerdict(project, "proved");
});

test("a package that nobody has, and any other reason not to load, are named in the receipt", async ({ project }) => {
  const others = { "test/gone.test.js": 'import "../src/gone.js";\n', "test/typo.test.js": "((\n" };
  project.create({ files: { ...NEEDS_KIT, ...others } }).addTask("hello");
  await project.runUntilIdle();
  expect(await project.task("hello")).toMatchObject({ verdict: "proved" });
  expect(project.taskText("hello")).toMatch(
    /not watching: test\/gone\.test\.js.*test\/kit\.test\.js.*test\/typo\.test\.js/,
  );
  const { code, stdout } = await project.foldloop("doctor");
  expect([code, stdout]).toEqual([0, expect.stringMatching(/! rung .*3 files cannot load/)]);
});

test.runIf(hasPytest())(
  "a Python package is a fault of the set-up once the person's own environment has it",
  async ({ project }) => {
    const run = `${PYTHON} -m pytest -p no:cacheprovider --continue-on-collection-errors`;
    const files = {
      ".gitignore": ".venv\nfoldloop.yaml\n",
      "test_a.py": "import kit\n",
      "test_b.py": "def test_b(): pass\n",
    };
    project.create({ files, settings: { verify: [{ name: "test", run, tests: true }] } });
    await expectVerdict(project, "unproved", /not watching: test_a\.py \(ModuleNotFoundError/);
    execFileSync(PYTHON, ["-m", "venv", "--without-pip", project.path(".venv")]);
    const site = execFileSync(project.path(".venv/bin/python"), [
      "-c",
      "import site; print(site.getsitepackages()[0])",
    ]);
    project.write({ [`${String(site).trim()}/kit.py`]: "" });
    const { code, stderr } = await project.foldloop("verify");
    expect([code, stderr]).toEqual([2, expect.stringContaining("test_a.py cannot load kit")]);
  },
);

test("a file that lacks what nobody has costs no second install", async ({ project }) => {
  change(project.create({ files: NEEDS_KIT, settings: { setup: tally("installs") } }), adds("hello").files);
  await expectVerdict(project, "proved");
  expect(project.lines("../installs")).toEqual(["x"]);
});

test("a test that needs an ignored file of the checkout is a reservation, until `copy` names it", async ({
  project,
}) => {
  const files = {
    ...SAMPLE,
    ".gitignore": `${SAMPLE[".gitignore"]}made\n`,
    "test/a.test.js": 'import "../made/client.js";\n',
    "test/b.test.js": `import fs from "node:fs";\n${testsFor("words", { reads: 'fs.readFileSync("made/data")' })}`,
  };
  project.create({ files }).write({ "made/client.js": "", "made/data": "" });
  change(project, adds("hello").files);
  await expectVerdict(project, "reservations", /cannot run without made\/client\.js.*made\/data.*`copy`/);
  project.settings({ copy: ["made/*"] });
  await expectVerdict(project, "proved");
});

test("a retry sets up anew, since the person may have mended the cause outside the repository", async ({ project }) => {
  project.create({
    files: { ...NEEDS_KIT, ...DECLARED },
    settings: { setup: `test ! -f "$HOME/ok" || { ${INSTALL}; }` },
  });
  expect((await project.foldloop("verify")).code).toBe(2);
  project.write({ "../ok": "" });
  await expectVerdict(project, "unproved");
});
