// Mutants in each language, compiled and run by its real tools.
import { spawnSync } from "node:child_process";
import { describe, expect } from "vitest";
import { change, expectVerdict } from "../../../ladder/gate.ts";
import { available } from "../../../support/needs.ts";
import { test } from "../../../support/project.ts";
import { PROGRAMS, SWITCHES } from "./programs.ts";

for (const [name, { tool, folder, run, base, file, old, code, test: tests, inline }] of Object.entries(PROGRAMS)) {
  const isThere = tool !== undefined && spawnSync("sh", ["-c", 'command -v "$0"', tool]).status === 0;
  describe.runIf(available(`the ${name} toolchain`, isThere, "sh test/tools/verify/install.sh"))(name, () => {
    test("a test that takes any positive number is not proof, and an exact one pins every line", async ({
      project,
    }) => {
      if (folder) project.env.PATH = `${folder()}:${project.env.PATH}`;
      const files = { ".gitignore": "foldloop.yaml\ntarget\nCargo.lock\nout\n", ...base, [file]: old };
      // A busy machine must not run out of budget.
      const settings = { verify: [{ name: "test", run, tests: true }], limits: { mutantTime: "10m" } };
      const claiming = (claim) => ({ [file]: old + code + (inline?.(claim) ?? ""), ...tests?.(claim) });
      const result = (old + code).split("\n").findIndex((line) => line.includes("- off")) + 1;

      change(project.create({ files, settings }), claiming("> 0"));
      await expectVerdict(
        project,
        "unproved",
        /heart of the change/,
        new RegExp(`Not pinned: ${file}:.*\\b${result}$`, "m"),
      );
      change(project, claiming("== 45"));
      const { said } = await expectVerdict(project, "proved", /the tests notice ([5-7]) of \1 mutants/);
      expect(said).not.toMatch(/Not (pinned|measured|tried)/);
    }, 400_000);

    test("a new case is pinned by a test that takes it, and one that no test takes is listed", async ({ project }) => {
      if (folder) project.env.PATH = `${folder()}:${project.env.PATH}`;
      const [before, after] = [/^\+.*\n/gm, /^\+/gm].map((marks) => old + SWITCHES[name].replace(marks, ""));
      const files = { ".gitignore": "foldloop.yaml\ntarget\nCargo.lock\nout\n", ...base, [file]: before };
      project.create({
        files,
        settings: { verify: [{ name: "test", run, tests: true }], limits: { mutantTime: "10m" } },
      });
      change(project, { [file]: after + (inline?.("== 45") ?? ""), ...tests?.("== 45") });
      const untested = after.split("\n").findIndex((line) => /\b6\b/.test(line)) + 1;
      const listed = new RegExp(`Not pinned: ${file}:${untested}(-${untested + 1})?$`, "m");
      await expectVerdict(project, "proved", /notice (1 of 2|2 of 4) mutants/, listed);
    }, 400_000);

    if (name !== "Go") return;
    test("a changed expectation is a reservation, though a panic at base kept its test from running", async ({
      project,
    }) => {
      project.env.PATH = `${folder()}:${project.env.PATH}`;
      const expecting = (name, call, value) =>
        `package shop\n\nimport "testing"\n\nfunc Test${name}(t *testing.T) {\n\tif ${call} != ${value} {\n\t\tt.Error()\n\t}\n}\n`;
      const shop = (first, rate) => ({
        "shop.go": `package shop\n\nfunc First(all []int) int {\n\treturn ${first}\n}\n\nconst Rate = ${rate}\n`,
        "rate_test.go": expecting("Rate", "Rate", rate),
      });
      const json = `${run} -json`;
      project.create({
        files: {
          ".gitignore": "foldloop.yaml\n",
          ...base,
          ...shop("all[1]", 1),
          "first_test.go": expecting("First", "First([]int{3})", 3),
        },
        settings: { verify: [{ name: "test", run: json, only: `${json} # {files}`, tests: true }] },
      });
      change(project, shop("all[0]", 2));
      await expectVerdict(project, "reservations", /old tests fail on the new code.*TestRate/);
    }, 400_000);

    test("a returned call that gives only an error is pinned by its effect", async ({ project }) => {
      project.env.PATH = `${folder()}:${project.env.PATH}`;
      const reads = "package shop\n\nfunc Read(n *int) error {\n\treturn set(n)\n}\n";
      const failsIf = (condition) => ({
        "read.go": reads,
        "read_test.go": `package shop\n\nimport "testing"\n\nfunc TestRead(t *testing.T) {\n\tn := 0\n\tif ${condition} {\n\t\tt.Error(n)\n\t}\n}\n`,
      });
      const settings = { verify: [{ name: "test", run, tests: true }], limits: { mutantTime: "10m" } };
      project.create({
        files: {
          ".gitignore": "foldloop.yaml\n",
          ...base,
          "set.go": "package shop\n\nfunc set(n *int) error {\n\t*n = 7\n\treturn nil\n}\n",
        },
        settings,
      });
      change(project, failsIf("Read(&n) != nil"));
      await expectVerdict(project, "unproved", /Not pinned: read\.go:4/);
      change(project, failsIf("Read(&n) != nil || n != 7"));
      await expectVerdict(project, "proved");
    }, 400_000);
  });
}
