import { execSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { quickCommand } from "../../src/ladder/runs.ts";
import { detect } from "../../src/settings/detect/detect.ts";
import { firstSettings } from "../../src/settings/detect/first-settings.ts";
import { settingsSchema } from "../../src/settings/schema.ts";

/** Objects are JSON files. Whatever is detected must also be valid settings. */
function found(files, uncommitted = []) {
  const detection = detect({
    paths: Object.keys(files),
    read: (file) => (typeof files[file] === "object" ? JSON.stringify(files[file]) : files[file]),
    isCommitted: (file) => file in files && !uncommitted.includes(file),
  });
  const { setup, verify } = settingsSchema().parse(parse(firstSettings({ detection, agent: "claude" })));
  return { ...detection, setup, verify, runs: Object.fromEntries(verify.map(({ name, run }) => [name, run])) };
}

const uses = (...names) => Object.fromEntries(names.map((name) => [name, "1"]));
const node = (scripts, more = {}) => ({ "package.json": { scripts, devDependencies: uses("left-pad"), ...more } });

describe("Node", () => {
  test.each([
    [{ "package-lock.json": "" }, "npm ci", "npm install --no-package-lock", "npm test"],
    [{ "pnpm-lock.yaml": "" }, "pnpm install --frozen-lockfile", "pnpm install --no-lockfile", "pnpm test"],
    [{ "yarn.lock": "# v1" }, "yarn install --frozen-lockfile", "yarn install --no-lockfile", "yarn test"],
    [{ "yarn.lock": "__metadata:\n" }, "yarn install --immutable", "yarn install --no-immutable", "yarn test"],
    [{ "bun.lock": "" }, "bun install --frozen-lockfile", "bun install --no-save", "bun run test"],
  ])("%j is needed by set-up only if it is committed", (lock, locked, uncommitted, run) => {
    const files = { ...node({ test: "mocha" }), ...lock };
    expect(found(files)).toMatchObject({ setup: locked, runs: { test: run } });
    expect(found(files, Object.keys(lock))).toMatchObject({ setup: uncommitted, runs: { test: run } });
  });

  test("packageManager outranks a stray lockfile", () => {
    const files = { ...node({ test: "mocha" }, { packageManager: "pnpm@10.0.0" }), "package-lock.json": "" };
    expect(found(files).setup).toBe("pnpm install --no-lockfile");
  });

  test("with no lockfile, the scripts tell the manager", () => {
    expect(found(node({ test: "bun test" }))).toMatchObject({
      setup: "bun install --no-save",
      runs: { test: "bun run test" },
    });
  });

  test("with no dependencies there is no set-up", () => {
    expect(found({ "package.json": { scripts: { test: "node --test" } } })).toMatchObject({
      setup: undefined,
      makes: [],
    });
  });

  test.each([
    [{ test: "vitest" }, "npx vitest run"],
    [{ test: "TZ=UTC vitest watch --coverage" }, "TZ=UTC npx vitest run --coverage"],
    [{ test: "cross-env A=1 vitest" }, "npx cross-env A=1 vitest run"],
    [{ test: "vitest", "test:ci": "vitest run --coverage" }, "npm run test:ci"],
    [{ test: "npm run unit", unit: "npm run inner", inner: "jest --watchAll" }, "npx jest"],
    [{ test: "npm run inner -- --run", inner: "vitest" }, "npm test"],
    [{ test: "npm run inner -- --watch", inner: "jest" }, undefined],
    [{ test: "mocha -w 'test/**/*.js'" }, "npx mocha 'test/**/*.js'"],
    [{ test: "mocha --bail" }, "npx mocha"],
    [{ test: "jest -w 2" }, "npm test"],
    [{ test: "jest --watchAll=false" }, "npm test"],
    [{ test: "jest -u" }, undefined],
    [{ test: "node --test --watch" }, "node --test"],
    [{ test: "react-scripts test" }, "CI=true npx react-scripts test"],
    [{ test: "ng test" }, "npx ng test --watch=false"],
    [{ test: "karma start" }, "npx karma start --single-run"],
    [{ test: "nodemon --exec mocha" }, undefined],
    [{ test: 'concurrently "tsc -w" "npm:inner"', inner: "mocha" }, undefined],
    [{ test: "run-p test:*", "test:a": "node a.js", "test:b": "node --watch b.js" }, undefined],
    [{ test: "sh -c 'jest --watch'" }, undefined],
    [{ test: 'echo "Error: no test specified" && exit 1' }, undefined],
    [{ pretest: "node generate.js", test: "vitest" }, "npm run pretest && npx vitest run"],
    [{ test: "node generate.js && vitest" }, "CI=true npm test"],
    [{ test: 'run-s a b "c -- --ci"', a: "eslint .", b: "tsc --noEmit", c: "jest" }, "npm test"],
    [{ test: 'run-s "c -- --watch"', c: "jest" }, undefined],
    [{ test: "node test/standard.js && node test/tap.js" }, "npm test"],
    [
      { test: "node --expose-gc node_modules/jest/bin/jest.js --watch" },
      "node --expose-gc node_modules/jest/bin/jest.js",
    ],
    [{ test: "tsc && mocha" }, "npm test"],
    [{ test: "npm run build && node --test", build: "node build.js" }, "npm test"],
    [{ test: "eslint . || true; mocha" }, "npm test"],
    [{ test: "node run.js ${" }, "npm test"],
    [{ test: "npm test" }, "npm test"],
  ])("the test rung of %j", (scripts, run) => {
    expect(found(node(scripts)).runs).toEqual(run ? { test: run } : {});
  });

  test.each([
    [{ lint: "eslint ." }, "npm run lint"],
    [{ lint: "eslint --fix src" }, "npx eslint src"],
    [{ lint: "eslint --fix .", "lint:check": "eslint ." }, "npm run lint:check"],
    [{ lint: "prettier --write ." }, "npx prettier --check ."],
    [{ lint: "biome check --write --unsafe ." }, "npx biome check . --max-diagnostics=none"],
    [{ lint: "biome lint ." }, "npx biome lint . --max-diagnostics=none"],
    [{ lint: "node lint.js --fix" }, undefined],
    [{ lint: "vue-cli-service lint" }, undefined],
  ])("the lint rung of %j", (scripts, run) => {
    expect(found(node(scripts)).runs).toEqual(run ? { lint: run } : {});
  });

  test("it says why a script was passed over", () => {
    expect(found(node({ test: "jest --watch", lint: "node lint.js --fix" })).notes).toEqual([
      'The "lint" script rewrites files, so it is not used.',
      'The "test" script runs in watch mode, so another form of it is used.',
    ]);
  });

  test("a chain of independent tools is split, and no tool runs twice", () => {
    const { verify } = found(
      node({ lint: "eslint .", pretest: "eslint .", test: "tsc --noEmit && npm run lint && vitest run" }),
    );
    expect(verify).toMatchObject([
      { name: "types", run: "npx tsc --noEmit", tests: false, cold: ["**/*.tsbuildinfo"] },
      { name: "lint", run: "npm run lint", tests: false },
      { name: "test", run: "npx vitest run", tests: true, only: "npx vitest run {files}" },
    ]);
  });

  test("a format check leaves a chain that must otherwise stay whole", () => {
    expect(found(node({ test: "prettier -c . && tsc && node --test" })).runs).toEqual({
      lint: "npx prettier -c .",
      test: "npx tsc && node --test",
    });
  });

  test("two linters get a rung each", () => {
    expect(found(node({ lint: "eslint . && prettier --check ." })).runs).toEqual({
      "lint-eslint": "npx eslint .",
      "lint-prettier": "npx prettier --check .",
    });
  });

  test.each([
    [{ test: "node --test" }, "node --test {files}"],
    [{ test: "jest" }, "npx jest --runTestsByPath {files}"],
    [{ test: "jest --config other.js" }, undefined],
    [
      { test: "mocha -R dot --require=ts-node/register 'test/**/*.ts'" },
      "npx mocha -R dot --require=ts-node/register {files}",
    ],
    [{ test: "tape test/*.js" }, "npx tape {files}"],
    [{ test: "mocha test/setup.js test/*.js" }, undefined],
    [{ test: "mocha --grep slow --invert" }, undefined],
    [{ test: "NODE_ENV=test mocha" }, undefined],
    [{ test: "jest", pretest: "node build.js" }, undefined],
  ])("the quick form of %j", (scripts, only) => {
    expect(found(node(scripts)).verify.map((rung) => rung.only)).toEqual([only]);
  });

  test("tools with no script", () => {
    const files = node({}, { devDependencies: uses("typescript", "eslint", "jest") });
    expect(found({ ...files, "tsconfig.json": { references: [{ path: "a" }] }, "eslint.config.js": "" }).runs).toEqual({
      types: "npx tsc --build",
      lint: "npx eslint .",
      test: "npx jest",
    });
  });

  test.each(["{ nope", "null", "[]", '{"scripts": ["a"], "workspaces": 3}'])(
    "a package.json of %j gives no rung",
    (text) => {
      const { verify, notes } = found({ "package.json": text });
      expect(verify).toEqual([]);
      expect(notes.join()).toMatch(text === "{ nope" ? /^package\.json cannot be read/ : /^$/);
    },
  );
});

describe("workspaces", () => {
  const monorepo = (root, more = {}, b = "jest") => ({
    "package.json": { workspaces: ["packages/*"], ...root },
    "packages/a/package.json": { scripts: { test: "mocha" } },
    "packages/b/package.json": { scripts: { test: b } },
    ...more,
  });
  const pnpm = { "pnpm-workspace.yaml": "packages: [packages/*]" };
  const turbo = { devDependencies: uses("turbo") };

  test.each([
    ["npm", monorepo({}), "npm run test --workspaces --if-present"],
    ["pnpm", monorepo({ workspaces: undefined }, pnpm), "pnpm -r --no-bail run test"],
    ["a pnpm script", monorepo({ scripts: { test: "pnpm -r test" } }, pnpm), "pnpm --no-bail -r test"],
    ["turbo", monorepo(turbo, { "turbo.json": { tasks: { test: {} } } }), "npx turbo run test --continue"],
    ["a turbo script", monorepo({ scripts: { test: "turbo test -- --ci" } }), "npx turbo test --continue -- --ci"],
    ["nx", monorepo({ devDependencies: uses("nx") }, { "nx.json": {} }), "npx nx run-many -t test"],
    ["an nx script", monorepo({ scripts: { test: "nx affected -t test" } }), "npx nx run-many -t test"],
    ["a bare vitest", monorepo({ scripts: { test: "turbo test" } }, {}, "vitest"), "CI=true npx turbo test --continue"],
  ])("%s", (_, files, run) => {
    expect(found(files).runs).toEqual({ test: run });
  });

  test("Yarn stops at the first red package, so each gets a rung", () => {
    const expected = { "test-a": "cd packages/a && yarn test", "test-b": "cd packages/b && yarn test" };
    expect(found(monorepo({}, { "yarn.lock": "" })).runs).toEqual(expected);
    expect(found(monorepo({ scripts: { test: "yarn workspaces run test" } }, { "yarn.lock": "" })).runs).toEqual(
      expected,
    );
  });

  test("a package that watches is not reached through the root", () => {
    expect(found(monorepo({ scripts: { test: "turbo test" } }, {}, "jest --watch")).runs).toEqual({
      "test-a": "cd packages/a && npm test",
      "test-b": "cd packages/b && npx jest",
    });
  });

  test("nor is a placeholder", () => {
    const files = monorepo({}, {}, 'echo "Error: no test specified" && exit 1');
    expect(found(files).runs).toEqual({ test: "cd packages/a && npm test" });
  });
});

describe("Python", () => {
  const PYTEST = 'PYTEST_ADDOPTS="--junitxml=.venv/pytest.xml --continue-on-collection-errors"';

  test("uv installs the groups and extras that hold the tools, and no others", () => {
    const files = {
      "pyproject.toml": `[project]\nname = "a"\n[project.optional-dependencies]\ngpu = ["torch"]\ncheck = ["pytest-cov"]
[dependency-groups]\ndev = ["ruff>=0.5"]\nqa = ["mypy"]\n[tool.mypy]\nfiles = ["a"]`,
      "uv.lock": "",
    };
    expect(found(files)).toMatchObject({
      setup: "uv sync --locked --extra check --group qa",
      verify: [
        { run: "uv run --no-sync mypy", cold: [".mypy_cache"] },
        { run: "uv run --no-sync ruff check --no-fix --output-format json" },
        { run: `${PYTEST} uv run --no-sync python -m pytest`, tests: true, report: ".venv/pytest.xml" },
      ],
    });
    expect(found(files, ["uv.lock"]).setup).toBe("uv sync --extra check --group qa");
  });

  test("Poetry keeps its environment in the worktree", () => {
    const { setup } = found({ "pyproject.toml": '[tool.poetry.group.test.dependencies]\npytest = "*"' });
    expect(setup).toMatch(/POETRY_VIRTUALENVS_IN_PROJECT=true poetry install -n --with test$/);
  });

  test("pip installs the requirements, the package and a tool that nothing declares", () => {
    const files = { "setup.py": "", "requirements-dev.txt": "mypy-extensions\n", "tests/test_a.py": "" };
    expect(found(files)).toMatchObject({
      setup: "python3 -m venv .venv && . .venv/bin/activate && pip install -r requirements-dev.txt -e . pytest",
      makes: [".venv/", "__pycache__/"],
    });
    expect(found(files).runs).toEqual({ test: `. .venv/bin/activate && ${PYTEST} python -m pytest` });
  });

  test("a suite that stops at its first failure is told to go on", () => {
    expect(found({ "pytest.ini": "[pytest]\naddopts = -x\n" }).runs.test).toContain("--maxfail=0");
  });

  test("Django with no pytest uses its own runner", () => {
    expect(found({ "requirements.txt": "django", "manage.py": "", "a/test_a.py": "" }).runs.test).toContain(
      "manage.py test",
    );
  });

  test("broken TOML is named", () => {
    expect(found({ "pyproject.toml": "[project" }).notes[0]).toContain("pyproject.toml cannot be read");
  });
});

describe("Go, Rust and Make", () => {
  test("Go", () => {
    expect(found({ "go.mod": "module a\nrequire b v1.0.0\n" })).toMatchObject({
      setup: "go mod download",
      runs: { lint: "go vet ./...", test: "go test -json -count=1 ./..." },
    });
  });

  test("Go's quick form runs the packages of the files", () => {
    const line = quickCommand(found({ "go.mod": "" }).verify.at(-1).only, ["a_test.go", "cart/tax/b_test.go"]);
    expect(execSync(`echo ${line}`, { encoding: "utf8" })).toBe("go test -json -count=1 . ./cart/tax\n");
  });

  test("a Cargo workspace is one project, with clippy only if it uses that", () => {
    const files = { "Cargo.toml": '[workspace]\nmembers = ["a"]', "a/Cargo.toml": "", "Cargo.lock": "" };
    expect(found(files).setup).toBe("cargo fetch --locked");
    expect(found(files, ["Cargo.lock"]).setup).toBe("cargo fetch");
    expect(found(files).runs).toEqual({
      types: "cargo check --workspace --all-targets --message-format short",
      test: "cargo test --workspace --no-fail-fast",
    });
    expect(found({ ...files, "clippy.toml": "" }).runs.lint).toContain("cargo clippy");
  });

  test("a Makefile serves only what nothing else does", () => {
    const Makefile = "typecheck:\r\n\t./types.sh\r\n\r\ntest: build\r\n\tgo test ./...\r\n";
    expect(found({ Makefile }).runs).toEqual({ types: "make -k typecheck", test: "make -k test" });
    expect(found({ Makefile, "go.mod": "" }).runs).toMatchObject({
      types: "make -k typecheck",
      test: expect.stringMatching(/^go test/),
    });
  });

  test("a variable is no target, and a target that formats is no lint", () => {
    const { runs, notes } = found({
      Makefile: "test := a\n.PHONY: test\nlint: format\n\tflake8\nformat:\n\t@black .\n",
    });
    expect(runs).toEqual({});
    expect(notes).toEqual(["`make lint` rewrites files, so it is not used."]);
  });
});

test("several projects in one repository, less its examples", () => {
  const { setup, verify, makes } = found({
    "go.mod": "module a",
    "my web/package.json": { scripts: { test: "vitest run", typecheck: "tsc" }, dependencies: uses("vitest") },
    "my web/package-lock.json": "",
    "services/api/pyproject.toml": '[project]\nname = "a"\ndependencies = ["pytest"]',
    "services/api/uv.lock": "",
    "examples/one/Cargo.toml": "",
  });
  expect(setup).toBe("(cd 'my web' && npm ci) && (cd services/api && uv sync --locked)");
  expect(verify).toMatchObject([
    { name: "types", run: "cd 'my web' && npm run typecheck", cold: ["my web/**/*.tsbuildinfo"] },
    { name: "lint" },
    { name: "test-my-web", run: "cd 'my web' && npm test" },
    { name: "test-services-api", report: "services/api/.venv/pytest.xml" },
    { name: "test-go" },
  ]);
  expect(verify.filter(({ only }) => only)).toEqual([]);
  expect(makes).toContain("my web/node_modules/");
});

describe("a build before the tests", () => {
  const workspace = (scripts, more = {}) => ({
    ...node({ test: "node --test", ...scripts }, { workspaces: ["*"] }),
    "app/package.json": { name: "app", main: "dist/app.js", scripts: { build: "next build" } },
    "core/package.json": { name: "core", main: "dist/a.js", scripts: { build: "tsc" }, dependencies: uses("util") },
    "util/package.json": { name: "util", exports: { ".": { import: "./out/a.js" } }, scripts: { build: "tsup" } },
    "app/a.test.js": 'import "core";',
    ...more,
  });
  const [ROOT, PLAIN] = ["npm run build", { "core/dist/a.js": "", "util/out/a.js": "" }];

  test.for([
    ["the root's script", workspace({ build: "tsc -b" }), [ROOT]],
    ["the packages in use, in order", workspace(), ["cd util && npm run build", "cd core && npm run build"]],
    [
      "a test that imports dist",
      { ...node({ test: "ava", build: "tsc" }), "test/a.js": 'import "../dist/a.js"' },
      [ROOT],
    ],
    ["none for committed output", workspace({ build: "tsc -b" }, PLAIN), []],
    ["none where the tests build", workspace({ build: "tsc -b", pretest: "npm run build" }), []],
  ])("%s", ([, files, builds]) => {
    const { verify } = found(files);
    expect(verify.slice(0, -1).map(({ run }) => run)).toEqual(builds);
  });
});

test.for([
  [{ Rakefile: "Rake::TestTask.new", "test/test_a.rb": "" }, "rake test TESTOPTS=-v"],
  [{ Gemfile: "", "spec/a_spec.rb": "" }, "BUNDLE_PATH=.bundle/gems bundle exec rspec"],
  [{ Gemfile: "" }, undefined],
  [{ "CMakeLists.txt": "enable_testing()" }, expect.stringContaining("ctest --test-dir build")],
  [{ "CMakeLists.txt": "include(CTest)", Makefile: "test:\n\tctest\n" }, "make -k test"],
])("%j has the test command %s", ([files, run]) => {
  expect(found(files).runs.test).toEqual(run);
});

test.for([
  [{ "spec/spec_helper.rb": "SimpleCov.start" }, "rspec {files}"],
  [{ "spec/rails_helper.rb": "SimpleCov.minimum_coverage 90" }, undefined],
  [{ "spec/support/coverage.rb": "SimpleCov.refuse_coverage_drop" }, undefined],
  [{ ".simplecov": "SimpleCov.maximum_coverage_drop 5" }, undefined],
])("RSpec with %j runs a few files by %s", ([files, only]) => {
  const [check] = found({ ".rspec": "", "spec/a_spec.rb": "", ...files }).verify;
  expect([check.run, check.only]).toEqual(["rspec", only]);
});

test("benches that need nightly are checked only on nightly", () => {
  const files = { "Cargo.toml": "[package]", "src/lib.rs": "", "benches/a.rs": "#![feature(test)]" };
  expect(found(files).runs.types).toBe("cargo check --lib --bins --tests --examples --message-format short");
  expect(found({ ...files, "rust-toolchain": "nightly" }).runs.types).toContain("--all-targets");
});
