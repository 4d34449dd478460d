// Real runs of make and of the shell, in which a red step keeps later ones from running.
import { spawnSync } from "node:child_process";
import { describe, expect } from "vitest";
import { available } from "../support/needs.ts";
import { SAMPLE, test } from "../support/project.ts";
import { judge, read } from "./read-support.ts";

const RED = { mypy: "#!/bin/sh\necho 'a.py:1: error: Wrong  [misc]'\nexit 1\n" };

async function outcomeOf(project, command, files) {
  project.write({ ...RED, ...files });
  const { stdout, status } = spawnSync("sh", ["-c", `chmod +x *; ${command} 2>&1`], {
    cwd: project.root,
    env: project.env,
    encoding: "utf8",
  });
  const reading = await read(stdout, status, { command, files });
  return judge(reading, reading, { tests: false });
}

const hasMake = available("make", spawnSync("make", ["--version"]).status === 0, "sh test/tools/verify/install.sh");

describe.runIf(hasMake)("make", () => {
  test.for([
    ["a later line", "lint:\n\t@echo a \\\n\t  b\n\n\t./mypy\n\t./other\n", "incomparable"],
    ["the rest of a line", "lint:\n\t./mypy && ./other\n", "incomparable"],
    ["a recipe whose prerequisite is red", "lint: types\n\t./other\ntypes:\n\t./mypy\n", "incomparable"],
    ["nothing", "# Checks.\nlint:\n\t@ls \\\n\t  -d .\n# Types.\n\t./mypy\n\t@echo done\nmore:\n\t./other\n", "passed"],
    ["nothing, with a target for each step", "lint: a b\na:\n\t./mypy\nb:\n\t@true\n", "passed"],
  ])("hides %s", async ([, Makefile, outcome], { project }) => {
    expect((await outcomeOf(project, "make -k lint", { Makefile })).outcome).toBe(outcome);
  });
});

test.for([
  ["a later line, under -e", "#!/bin/sh\nset -eu\n./mypy\n./other\n", "incomparable"],
  ["the rest of a chain", "#!/bin/sh\n./mypy &&\n  ./other\n", "incomparable"],
  ["nothing after its last step", "#!/bin/sh -e\nls\nif true; then\n  ./mypy\nfi\necho done\n", "passed"],
  ["nothing without -e", "#!/bin/sh\n./mypy\nls\nexit 1\n", "passed"],
])("a shell script hides %s", async ([, script, outcome], { project }) => {
  expect((await outcomeOf(project, "./check.sh", { "check.sh": script })).outcome).toBe(outcome);
});

test("tests behind a red format check in a shell script are found out before any agent is called", async ({
  project,
}) => {
  const verify = [{ name: "test", run: "sh check.sh", tests: true }];
  project
    .create({
      files: { ...SAMPLE, prettier: "echo src/words.js; exit 1", "check.sh": "sh prettier -l . && node --test\n" },
      settings: { verify },
    })
    .addTask("hello");
  const { code, stderr } = await project.runUntilIdle();
  expect([code, project.calls()]).toEqual([2, []]);
  expect(stderr).toMatch(/`node --test` never ran[\s\S]*a rung of its own/);
});
