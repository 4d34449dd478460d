// The same engine and the same steps, for two languages, each from a repository with no commits.
import { spawnSync } from "node:child_process";
import { describe, expect } from "vitest";
import { stringify } from "yaml";
import { hasPytest, PYTHON } from "../ladder/python.ts";
import { adds, test } from "../support/project.ts";
import { builds, landed, met, planned, run, scenario, scored, visionOf } from "./support.ts";

const pythonAdds = (name) => ({
  files: {
    [`words/${name}.py`]: `SAYS = "${name}"\n`,
    [`tests/test_${name}.py`]: `from words.${name} import SAYS\n\n\ndef test_speaks():\n    assert SAYS == "${name}"\n`,
  },
});

async function buildFromNothing(project, { settings, testOf, founding, writes }) {
  project.write({ "vision.json": visionOf(...["ant", "bee"].map((id) => scenario(id, { test: testOf(id) }))) });
  project.git("init", "-q", "-b", "main");
  project.write({
    "foldloop.yaml": stringify({
      agents: { scripted: project.scriptedAgent },
      roles: { default: "scripted" },
      ...settings,
    }),
  });
  project.script({
    planner: planned([{ title: "Make the project" }], [builds("ant"), builds("bee")]),
    "writer make-the-project": { files: founding },
    "writer build-ant": writes("ant"),
    "writer build-bee": writes("bee"),
    scorer: scored(85),
  });
  const { code, stdout } = await run(project);
  expect([code, await met(project)]).toEqual([0, { ant: true, bee: true }]);
  expect(landed(project)).toEqual(["make-the-project", "build-ant", "build-bee"]);
  expect(project.calls("writer").map(({ prompt }) => prompt.includes("There is no project yet"))).toEqual([
    true,
    false,
    false,
  ]);
  expect(project.git("branch", "--format=%(refname:short)")).toBe("foldloop-vision");
  project.write({ ".gitignore": "mine\n" });
  spawnSync(/Merge it: +(.*)/.exec(stdout)[1], { shell: true, cwd: project.root, env: project.env });
  expect([project.read(".gitignore"), project.git("ls-files", "--deleted")]).toEqual(["mine\n", ""]);
  expect(project.git("diff", "main", "foldloop-vision")).toBe("");
}

test("a Node project", ({ project }) =>
  buildFromNothing(project, {
    settings: { setup: "test -f package.json", verify: [{ name: "test", run: "npm test", tests: true }] },
    testOf: (id) => `node --test test/${id}.test.js`,
    founding: { "package.json": '{ "type": "module", "scripts": { "test": "node --test" } }\n' },
    writes: adds,
  }));

describe.runIf(hasPytest())("with pytest", () => {
  test("a Python project", ({ project }) =>
    buildFromNothing(project, {
      settings: { verify: [{ name: "test", run: `${PYTHON} -m pytest`, tests: true }] },
      testOf: (id) => `${PYTHON} -m pytest tests/test_${id}.py`,
      founding: {
        "pyproject.toml": '[project]\nname = "words"\nversion = "0"\n',
        "words/__init__.py": "",
        ".gitignore": "__pycache__/\n",
      },
      writes: pythonAdds,
    }));
});
