// Rust's tests inside source files, with the real cargo.
import { execFileSync, spawnSync } from "node:child_process";
import path from "node:path";
import { describe } from "vitest";
import { change, expectVerdict } from "../../ladder/gate.ts";
import { available } from "../../support/needs.ts";
import { test } from "../../support/project.ts";

const double = (body) => `pub fn double(n: i32) -> i32 {\n    ${body}\n}\n`;
const [WRONG, RIGHT] = [double("n + 2"), double("n * 2")];
const check = (name, claim) => `#[test]\nfn ${name}() {\n    assert!(${claim});\n}\n`;
const [TWO, THREE] = [check("two", "double(2) == 4"), check("three", "double(3) == 6")];
const tests = (...items) => `#[cfg(test)]\nmod tests {\nuse super::*;\n${items.join("")}}\n`;
const lib = (...parts) => ({ "src/lib.rs": parts.join("") });
const BASE = lib(WRONG, tests(TWO));
const APART = "#[cfg(test)]\nmod tests;\n";

const hasCargo = spawnSync("cargo", ["--version"]).status === 0;
describe.runIf(available("cargo", hasCargo, "sh test/tools/verify/install.sh"))("tests inside Rust files", () => {
  test.for([
    [
      "a new test in a module's own file, beside an old red one",
      { ...lib("pub mod sums;\n", tests(check("red", "false"))), "src/sums.rs": WRONG + tests(TWO) },
      { "src/sums.rs": RIGHT + tests(TWO, THREE) },
      ["proved", /sums::tests::three fails on the old code/],
    ],
    [
      "a new module with its tests",
      BASE,
      { ...lib("pub mod sums;\n", WRONG, tests(TWO)), "src/sums.rs": RIGHT + tests(THREE) },
      ["proved", /src\/sums\.rs cannot load on the old code/],
    ],
    [
      "a new test in a file that is declared for tests",
      { ...lib(WRONG, APART), "src/tests.rs": `use super::*;\n${TWO}` },
      {
        ...lib(RIGHT, APART),
        "src/tests.rs": `use super::*;\nconst SIX: i32 = 6;\n${TWO}${THREE.replace("6", "SIX")}`,
      },
      ["proved", /tests::three fails on the old code/],
    ],
    [
      "a new test that passes on the old code",
      BASE,
      lib(RIGHT, tests(TWO, check("again", "double(2) > 3"))),
      ["unproved", /no new or edited test fails/],
    ],
    [
      "an import of the new code, and no test",
      BASE,
      lib(WRONG, "pub fn more() {}\n", tests("use super::more;\n", TWO)),
      ["unproved"],
    ],
    [
      "a function that only tests get",
      BASE,
      lib("#[cfg(not(test))]\n", WRONG, "#[cfg(test)]\n", RIGHT, tests(TWO, THREE)),
      ["reservations", /Not proved: .* compiled differently for tests/],
    ],
    [
      "a weakened test",
      BASE,
      lib(double("n + 3"), tests(check("two", "double(2) > 0"))),
      ["reservations", /old tests fail on the new code.*tests::two/],
    ],
    [
      "a red test that passes because a helper hides the real function",
      lib(WRONG, tests(THREE)),
      lib(double("2 + n"), tests(RIGHT, THREE)),
      ["reservations", /only because tests were edited/, /Not proved/],
    ],
    ["a deleted test", BASE, lib(RIGHT, tests(THREE)), ["reservations", /removed.*two/]],
  ])("%s", async ([, before, after, [verdict, ...said]], { project }) => {
    const cargo = execFileSync("sh", ["-c", "rustup which cargo || command -v cargo"], { encoding: "utf8" }).trim();
    project.env.PATH = `${path.dirname(cargo)}:${project.env.PATH}`;
    const files = {
      ".gitignore": "foldloop.yaml\ntarget\nCargo.lock\n",
      "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
      ...before,
    };
    const verify = [{ name: "test", run: "cargo test --offline --lib --no-fail-fast", tests: true }];
    change(project.create({ files, settings: { verify } }), after);
    await expectVerdict(project, verdict, ...said);
  });
});
