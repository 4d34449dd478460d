import { describe } from "vitest";
import { adds, SAMPLE, test } from "../support/project.ts";
import { change, expectVerdict } from "./gate.ts";

/** It prints what `prettier -c` prints, for the files that say "ugly". */
const PRETTIER = `echo "Checking formatting..."; grep -rl ugly "$2" | sed "s/^/[warn] /" | grep . && exit 1; exit 0\n`;

function create(project, run, scripts) {
  const manifest = JSON.stringify({ ...JSON.parse(SAMPLE["package.json"]), scripts });
  const files = { ...SAMPLE, "package.json": manifest, prettier: PRETTIER, "src/old.js": "// ugly\n", "lib/a.js": "" };
  project.create({ files, settings: { verify: [{ name: "test", run, tests: true }] } });
}

describe.concurrent("behind a format check that is red at base", () => {
  test.for([
    ["the rung", "sh prettier -c src && node --test", {}],
    ["a script", "npm test -- test", { test: "sh prettier -c 'src' && node --test" }],
    ["a hook", "npm test", { style: "sh prettier -c src", pretest: "npm run style", test: "node --test" }],
  ])("the tests run, where it is in %s", async ([, run, scripts], { project }) => {
    create(project, run, scripts);
    change(project, adds("hello").files);
    await expectVerdict(project, "proved");
  });

  test("a second format check still counts", async ({ project }) => {
    create(project, "sh prettier -c src && sh prettier -c lib && node --test");
    change(project, { "lib/a.js": "// ugly\n" });
    await expectVerdict(project, "failed", /lib\/a\.js/);
  });

  test("a step that prints nothing is judged by its exit code", async ({ project }) => {
    create(project, "sh prettier -c src && test -f lib/a.js");
    change(project, { "lib/b.js": "" });
    await expectVerdict(project, "unproved");
    change(project, { "lib/a.js": null });
    await expectVerdict(project, "failed");
  });
});
