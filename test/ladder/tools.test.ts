// The gate against the real tools, as test/tools/verify pins them.
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { describe, expect } from "vitest";
import { available } from "../support/needs.ts";
import { test } from "../support/project.ts";
import { change, expectVerdict, tally } from "./gate.ts";
import { hasPytest, PYTHON } from "./python.ts";

const MODULES = fileURLToPath(new URL("../tools/verify/node_modules", import.meta.url));
const INSTALL = "sh test/tools/verify/install.sh";
const has = (tool) => available(tool, fs.existsSync(`${MODULES}/.bin/${tool}`), INSTALL);

function create(project, files, rung) {
  project.env.PATH = `${MODULES}/.bin:${project.env.PATH}`;
  const ignored = "foldloop.yaml\nnode_modules\n.turbo\n*.tsbuildinfo\n__pycache__\n.pytest_cache\n";
  return project.create({ files: { ".gitignore": ignored, ...files }, settings: { verify: [rung] } });
}

const MATH = "exports.add = (a, b) => a + b;\nexports.half = (n) => n / 3;\n";
const DOUBLE = "exports.double = (n) => n * 2;\n";
const CASES = {
  adds: "expect(math.add(2, 3)).toBe(5)",
  halves: "expect(math.half(4)).toBe(2)",
  zero: "expect(math.add(0, 0)).toBe(0)",
  doubles: "expect(math.double(4)).toBe(8)",
};

for (const [tool, command, head] of [
  ["vitest", "vitest run --globals", 'import math from "./math.js";'],
  ["jest", 'jest --cacheDirectory "$HOME/jest"', 'const math = require("./math.js");'],
]) {
  const tests = (...names) =>
    [head, ...names.map((name) => `test("${name}", () => {\n  ${CASES[name]};\n});`)].join("\n");
  const files = {
    "package.json": "{}",
    "math.js": MATH,
    "add.test.js": tests("adds", "zero"),
    "half.test.js": tests("halves"),
  };

  describe.runIf(has(tool)).concurrent(tool, () => {
    test("proves with `only` on a red trunk, and names a test that a new one replaced", async ({ project }) => {
      create(project, files, { name: "test", run: command, only: `${command} {files}`, tests: true });
      change(project, { "math.js": MATH + DOUBLE, "add.test.js": tests("adds", "doubles") });
      await expectVerdict(project, "reservations", /Proved: .*doubles/, /Reservation: .*removed.*zero/);
    });

    test("fails a swap of one failure for another", async ({ project }) => {
      create(project, files, { name: "test", run: command, tests: true });
      change(project, { "math.js": MATH.replace("/ 3", "/ 2").replace("a + b", "a - b") });
      await expectVerdict(project, "failed", /1 new failure.*adds/);
    });
  });
}

describe.runIf(has("tsc"))("tsc", () => {
  test.concurrent("passes an old error that moved, and fails a second copy of it", async ({ project }) => {
    const wrong = 'console.log(Math.abs("1"));\n';
    const compilerOptions = {
      strict: true,
      noEmit: true,
      incremental: true,
      skipLibCheck: true,
      lib: ["es5"],
      types: [],
    };
    const text = `declare const console: { log(value: number): void };\n${wrong}export {};\n`;
    const files = { "tsconfig.json": JSON.stringify({ compilerOptions }), "src/a.ts": text };
    create(project, files, { name: "types", run: "tsc", cold: ["**/*.tsbuildinfo"] });
    change(project, { "src/a.ts": null, "src/b.ts": `\n\n${text}` });
    await expectVerdict(project, "unproved", /1 failing at base, the same 1/);
    change(project, { "src/b.ts": text + wrong });
    await expectVerdict(project, "failed", /1 new failure.*src\/b\.ts/);
  });
});

describe.runIf(has("eslint"))("eslint", () => {
  test.concurrent("names a suppression, and fails a broken config", async ({ project }) => {
    const config = 'export default [{ rules: { "no-debugger": "error" } }];\n';
    create(project, { "eslint.config.mjs": config, "a.js": "debugger;\n" }, { name: "lint", run: "eslint ." });
    change(project, { "a.js": "\ndebugger;\n", "b.js": "debugger; // eslint-disable-line\n" });
    await expectVerdict(project, "reservations", /the same 1/, /eslint-disable-line at b\.js:1/);
    change(project, { "eslint.config.mjs": config.replace("no-debugger", "no-such-rule") });
    const { stderr } = await expectVerdict(project, "failed", /^lint: .*eslint could not run/);
    expect(stderr).toContain("no-such-rule");
  });
});

describe.runIf(hasPytest()).concurrent("pytest", () => {
  const code = "def add(a, b):\n    return a + b\n\ndef half(n):\n    return n / 3\n";
  const tests =
    "import calc\n\ndef test_adds():\n    assert calc.add(2, 3) == 5\n\ndef test_halves():\n    assert calc.half(4) == 2\n";
  const files = { "calc.py": code, "tests/test_calc.py": tests };
  const rung = { name: "test", run: `${PYTHON} -m pytest`, tests: true };

  test("proves by an import that fails, and by an old test whose fix keeps the file's size", async ({ project }) => {
    change(create(project, files, rung), { "calc.py": code.replace("/ 3", "/ 2") });
    await expectVerdict(project, "proved", /untouched.*test_halves/);
    change(project, {
      "calc.py": `${code}\ndef double(n):\n    return n * 2\n`,
      "tests/test_double.py": "from calc import double\n\ndef test_doubles():\n    assert double(4) == 8\n",
    });
    await expectVerdict(project, "proved", /tests\/test_double\.py cannot load on the old code/);
  });

  test("fails a file that no longer loads", async ({ project }) => {
    change(create(project, files, rung), { "calc.py": `${code}def (` });
    await expectVerdict(project, "failed", /test: .*new failure.*test_calc\.py/);
  });

  test("a Python without pytest stops at the baseline", async ({ project }) => {
    change(create(project, files, { ...rung, run: `${PYTHON} -S -m pytest` }), { "a.txt": "a" });
    const { code: exit, stderr } = await project.foldloop("verify");
    expect(exit).toBe(2);
    expect(stderr).toContain("No module named pytest");
  });
});

describe.runIf(has("turbo")).concurrent("turbo", () => {
  const json = JSON.stringify;
  const check = (file, wanted) =>
    `require("node:test")("holds ${wanted}", () => require("node:assert").equal(require("${file}"), ${wanted}));\n`;
  const pack = (name, dependencies = {}) => ({
    name,
    version: "1.0.0",
    dependencies,
    scripts: { test: `${tally("runs", name)}; node --test` },
  });
  const workspace = (value) => ({
    "package.json": json({ name: "shop", packageManager: "npm@10.0.0", workspaces: ["lib", "app"] }),
    "package-lock.json": json({
      lockfileVersion: 3,
      packages: { "": {}, lib: pack("lib"), app: pack("app", { lib: "*" }) },
    }),
    "turbo.json": json({ tasks: { test: { dependsOn: ["^test"] } } }),
    "lib/package.json": json(pack("lib")),
    "lib/value.json": value,
    "lib/a.test.js": check("./value.json", 1),
    "app/package.json": json(pack("app", { lib: "*" })),
    "app/a.test.js": check("../shared.json", 1),
    "shared.json": "1",
  });
  const rung = { name: "test", run: "turbo run test", tests: true };
  const offline = {
    TURBO_TELEMETRY_DISABLED: "1",
    TURBO_NO_UPDATE_NOTIFIER: "1",
    TURBO_DAEMON: "false",
    npm_config_update_notifier: "false",
  };

  test("Unknown is not green: a cached result is never replayed", async ({ project }) => {
    Object.assign(project.env, offline);
    // Outside both packages, so turbo's hashes stay as they were.
    change(create(project, workspace("1"), rung), { "shared.json": "2" });
    await expectVerdict(project, "failed", /1 new failure.*holds 1/);
  });

  test("Unknown is not green: a package that never ran cannot be compared", async ({ project }) => {
    Object.assign(project.env, offline);
    change(create(project, workspace("0"), rung), { "shared.json": "2" });
    await expectVerdict(project, "failed", /cannot be compared.*--continue/);
    expect(project.lines("../runs")).not.toContain("app");
  });
});
