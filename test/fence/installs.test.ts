// Real package managers and git inside the fence, with the `setup` that `init` writes and no `sandbox` setting.
import { execFile, spawnSync } from "node:child_process";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { describe, expect } from "vitest";
import { parse } from "yaml";
import { available } from "../support/needs.ts";
import { SAMPLE, test } from "../support/project.ts";
import { cargoPages, goPages, npmPages, pythonPages, serve } from "./registry.ts";
import { hasFence, logsOf, SECRET, withFencedWriter } from "./support.ts";

const installed = (folder) => path.join(import.meta.dirname, "../tools/installs", folder);
/** The system's Python comes early, since a version manager finds none from a temporary HOME. */
const PATH = [
  ...[installed("node_modules/.bin"), installed(".tools/bin"), path.dirname(process.execPath), "/usr/bin"],
  process.env.PATH,
].join(":");
const TOOLS = { PATH, RUSTUP_HOME: process.env.RUSTUP_HOME ?? path.join(os.homedir(), ".rustup") };

const has = (line) =>
  available(
    `\`${line}\``,
    spawnSync("sh", ["-c", line], { env: TOOLS }).status === 0,
    "test/tools/installs/install.sh",
  );

const node = (url) => ({
  "package.json": JSON.stringify({ ...JSON.parse(SAMPLE["package.json"]), dependencies: { dep: "1.0.0" } }),
  ".npmrc": `registry=${url}\nupdate-notifier=false\n`,
  // The fence withholds this variable, and pnpm warns of one that is not set.
  "../.npmrc": `//other.example.test/:_authToken=\${NPM_TOKEN}\n`,
});

/** `lock` is the person's own install. `use` fails unless the package is there. Only the writer runs `also`. */
const MANAGERS = {
  npm: { pages: npmPages, files: node, lock: "npm install", setup: "npm ci", use: "node -r dep -e 0", also: "npx dep" },
  pnpm: {
    pages: npmPages,
    files: (url) => ({ ...node(url), "../.cache/node/corepack/lastKnownGood.json": '{ "pnpm": "9.1.0" }' }),
    lock: "pnpm install",
    setup: "pnpm install",
    use: "node -r dep -e 0",
    also: "pnpm add --global dep && dep && grep 9.1.0 $COREPACK_HOME/lastKnownGood.json",
  },
  uv: {
    pages: pythonPages,
    files: (url) => ({
      "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3"\ndependencies = ["pytest"]\n',
      "../.config/uv/uv.toml": `index-url = "${url}/simple"\npython-downloads = "never"\n`,
    }),
    lock: "uv sync",
    setup: "uv sync",
    use: "uv run python -c 'import dep'",
    also: "uvx pytest",
  },
  pip: {
    probe: "python3 -c 'import ensurepip'",
    pages: pythonPages,
    files: (url) => ({
      "requirements.txt": "pytest\n",
      "../.config/pip/pip.conf": `[global]\nindex-url = ${url}/simple\ndisable-pip-version-check = true\n`,
    }),
    lock: "true",
    setup: "pip install",
    use: ".venv/bin/python -c 'import dep'",
  },
  cargo: {
    pages: cargoPages,
    files: (url) => ({
      "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\ndep = "1"\n',
      "src/lib.rs": "pub use dep;\n",
      "../.cargo/config.toml": `[source.crates-io]\nreplace-with = "ours"\n[source.ours]\nregistry = "sparse+${url}/"\n[alias]\nmake = [\n"build",\n]\n`,
    }),
    lock: "cargo fetch",
    setup: "cargo fetch",
    use: "cargo make",
  },
  go: {
    probe: "go version",
    pages: goPages,
    files: (url) => ({
      "go.mod": "module shop\n\ngo 1.19\n\nrequire example.test/dep v1.0.0\n",
      "shop.go": 'package shop\n\nimport _ "example.test/dep"\n',
      "../.config/go/env": `GOPROXY=${url}\nGOSUMDB=off\nGOFLAGS=-modcacherw\n`,
    }),
    lock: "go mod tidy && mkdir -p ~/go/bin && cp /bin/true ~/go/bin/linter",
    setup: "go mod download",
    use: "go build ./... && $(go env GOPATH)/bin/linter",
  },
};

const rung = (run) => ({ verify: [{ name: "test", run: `${run} && node --test`, tests: true }] });

async function expectProved(project) {
  const { code, stderr } = await project.runUntilIdle();
  expect(code, stderr).toBe(0);
  expect((await project.task("hello")).verdict, project.taskText("hello")).toBe("proved");
  expect(project.taskText("hello")).toContain("ran inside the fence");
}

describe.runIf(hasFence())("inside the fence, with no settings", () => {
  for (const [
    name,
    { probe = `${name} --version`, pages, files, lock, use, also = "true", ...wanted },
  ] of Object.entries(MANAGERS)) {
    test.runIf(has(probe))(`${name} installs a package for the writer and the checks`, async ({ project }) => {
      Object.assign(project.env, TOOLS, { NPM_TOKEN: SECRET });
      const own = files(await serve(pages));
      project.create({ files: { ...own, ".gitignore": `${SAMPLE[".gitignore"]}.venv/\n` } });
      await promisify(execFile)("sh", ["-c", lock], { cwd: project.root, env: project.env });
      project.commit("Lock", { "foldloop.yaml": null });
      await project.foldloop("init");
      const { setup } = parse(project.read("foldloop.yaml"));
      expect(setup).toContain(wanted.setup);

      project.write({ todos: null });
      project.commit("Add tests", { ...SAMPLE, ".gitignore": project.read(".gitignore"), ...own });
      await expectProved(
        withFencedWriter(project, { sh: `${use} && ${also} || exit 1`, settings: { setup, ...rung(use) } }),
      );
      expect((await logsOf(project)).match(/^.*(warn|read-only).*/gim)).toBeNull();
    });
  }

  test("git reads the history, and that of a submodule", async ({ project }) => {
    project.create();
    project.git("clone", "-q", ".", "../library");
    project.git("-c", "protocol.file.allow=always", "submodule", "add", project.path("../library"), "library");
    project.commit("Add the library");
    project.git("tag", "-a", "v1", "-m", "One");
    const reads = [
      "git log --oneline | grep Begin",
      "git diff v1~1 --stat | grep library",
      "git status",
      "git blame src/words.js | grep Test",
      "git show main:package.json",
      "git describe | grep ^v1",
      "git submodule status | grep -v ^- | grep library",
      "git ls-files --recurse-submodules | grep library/package.json",
      "git -C library log --oneline | grep Begin",
    ].join(" && ");
    const verify = [{ name: "test", run: `${reads} && node --test test/*.js`, tests: true }];
    await expectProved(withFencedWriter(project, { sh: `set -x; ${reads} || exit 1`, settings: { verify } }));
  });
});
