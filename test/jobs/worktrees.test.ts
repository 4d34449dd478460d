// The ladder measures the commit, and nothing that another commit, the person's checkout or a damaged cache holds.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect } from "vitest";
import { COUNTED, change, expectVerdict, tally } from "../ladder/gate.ts";
import { available } from "../support/needs.ts";
import { adds, eventually, isRunning, SAMPLE, test, WORDS } from "../support/project.ts";

const EDITED = { "src/words.js": `${WORDS}// An edit.\n` };
const IGNORED = { ".gitignore": `${SAMPLE[".gitignore"]}dist\n.venv\ntarget\n` };
const INSTALL = `test -d node_modules/dep || { ${tally("installs")}; mkdir -p node_modules/dep; seq 9999 > node_modules/dep/data; }`;

/** The same files, with tests that import from `folder`. */
const builtIn = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([file, text]) => [file, text.replace("../src/", `../${folder}/`)]));
const buildInto = (folder) => `mkdir -p ${folder} && cp src/*.js package.json ${folder}`;
const suite = (run) => ({ name: "test", run, tests: true });
const WHERE = [{ name: "where", run: tally("where", "$(pwd -P)") }];

function filesUnder(folder) {
  return fs
    .readdirSync(folder, { withFileTypes: true })
    .flatMap((entry) =>
      entry.isDirectory() ? filesUnder(`${folder}/${entry.name}`) : entry.isFile() ? [`${folder}/${entry.name}`] : [],
    );
}

describe.concurrent("build output of another commit", () => {
  test.for([
    ["a build rung", "dist", (build) => ({ verify: [{ name: "make", run: build }, COUNTED] })],
    ["a rung, in node_modules", "node_modules/.cache/own", (run) => ({ verify: [{ name: "make", run }, COUNTED] })],
    ["the test rung", "dist", (build) => ({ verify: [suite(`${build} && node --test`)] })],
    [
      "an earlier test rung",
      "dist",
      (build) => ({ verify: [{ ...suite(`${build}; node --test`), name: "unit" }, COUNTED] }),
    ],
    ["setup", "dist", (build) => ({ setup: `${INSTALL}; ${build}` })],
    ["setup, in two places", "node_modules/own", (build) => ({ setup: `${build}; ${buildInto("dist")}` })],
    ["setup, in node_modules", "node_modules/own", (build) => ({ setup: build })],
  ])("made by %s neither passes nor fails a change", async ([, folder, settingsFor], { project }) => {
    const settings = { setup: INSTALL, ...settingsFor(buildInto(folder)) };
    project.create({ files: builtIn(folder, { ...SAMPLE, ...IGNORED, ...adds("old").files }), settings });
    change(project, builtIn(folder, adds("hello").files));
    await expectVerdict(project, "proved");
    change(project, { "src/old.js": null });
    await expectVerdict(project, "failed", /old/);
    expect(project.lines("../installs")).toHaveLength(settings.setup.includes(INSTALL) ? 1 : 0);
  });

  test("a workspace that `npm ci` builds follows the commit, and its packages are installed once", async ({
    project,
  }) => {
    const json = JSON.stringify;
    const kit = { name: "kit", version: "1.0.0", bin: "kit.js", scripts: { postinstall: tally("installs") } };
    const lib = {
      name: "lib",
      version: "1.0.0",
      main: "dist/n.js",
      scripts: { prepare: "mkdir -p dist; cp src/* dist" },
    };
    project.write({
      "../kit/package.json": json(kit),
      "../kit/kit.js": "",
      "package.json": json({ workspaces: ["lib"], dependencies: { kit: "file:kit-1.0.0.tgz" } }),
      "lib/package.json": json(lib),
    });
    Object.assign(project.env, {
      npm_config_offline: "1",
      npm_config_audit: "false",
      npm_config_update_notifier: "false",
    });
    const inProject = { cwd: project.root, env: project.env, stdio: "pipe" };
    execFileSync("sh", ["-c", "npm pack ../kit && npm install --package-lock-only --ignore-scripts"], inProject);
    const verify = [{ name: "load", run: `node -p 'require("lib")' >> "$HOME/seen"` }];
    project.create({
      files: { ...IGNORED, "lib/src/n.js": "module.exports = 1;\n" },
      settings: { setup: "npm ci", verify },
    });
    change(project, { "lib/src/n.js": "module.exports = 2;\n" });
    await expectVerdict(project, "unproved");
    change(project, { "notes.md": "Nothing that is built.\n" });
    expect((await expectVerdict(project, "unproved")).stderr).not.toContain("setup:");
    expect([project.lines("../seen"), project.lines("../installs")]).toEqual([["1", "2", "2"], ["x"]]);
  });

  test("what `setup` made is put back after a rung changes it, with no second install", async ({ project }) => {
    const setup = `${tally("setups")}; echo seed > db.ignored; mkdir -p node_modules/.state; echo seed > node_modules/.state/a`;
    const run =
      'cat db.ignored node_modules/.state/a >> "$HOME/seen"; echo used | tee db.ignored node_modules/.state/a';
    change(project.create({ settings: { setup, verify: [{ name: "use", run }] } }), EDITED);
    await expectVerdict(project, "unproved");
    expect([project.lines("../seen").join(), project.lines("../setups")]).toEqual(["seed,seed,seed,seed", ["x"]]);
  });

  test("`setup` follows a copied file that it reads, and drops a package that is no longer asked for", async ({
    project,
  }) => {
    const setup = "mkdir -p node_modules; for one in $(cat requirements.txt .env); do touch node_modules/$one; done";
    const verify = [{ name: "list", run: tally("seen", "$(ls node_modules)") }];
    project.create({ files: { ...SAMPLE, "requirements.txt": "a b\n" }, settings: { setup, verify, copy: [".env"] } });
    project.write({ ".env": "x\n" });
    change(project, { "requirements.txt": "a\n" });
    await expectVerdict(project, "unproved");
    project.write({ ".env": "y\n" });
    await expectVerdict(project, "unproved");
    expect(project.lines("../seen")).toEqual(["a b x", "a x", "a b y", "a y"]);
  });
});

const hasCargo = spawnSync("cargo", ["--version"]).status === 0;
describe.runIf(available("cargo", hasCargo, "sh test/tools/verify/install.sh"))("cargo", () => {
  test("keeps its cache, and loses the program of a file that is gone", async ({ project }) => {
    const cargo = execFileSync("sh", ["-c", "rustup which cargo || command -v cargo"], { encoding: "utf8" }).trim();
    project.env.PATH = `${path.dirname(cargo)}:${project.env.PATH}`;
    const files = {
      ".gitignore": "foldloop.yaml\ntarget\n",
      "Cargo.toml": `[package]\nname = "shop"\nversion = "0.1.0"\n[dependencies]\ndep = { path = "${project.path("../dep")}" }\n`,
      "src/lib.rs": "",
      "src/bin/old.rs": "fn main() {}\n",
    };
    project.write({ "../dep/Cargo.toml": '[package]\nname = "dep"\nversion = "0.1.0"\n', "../dep/src/lib.rs": "" });
    const run = `cargo build --offline 2>> "$HOME/said"; test -f target/debug/old && ${tally("seen")}; true`;
    change(project.create({ files, settings: { verify: [{ name: "build", run }] } }), { "src/bin/old.rs": null });
    await expectVerdict(project, "unproved");
    expect([project.read("../said").match(/Compiling dep/g).length, project.lines("../seen")]).toEqual([1, ["x"]]);
  });
});

describe.concurrent("the person's environment", () => {
  test("a search path into the checkout leads to the worktree, also through a link", async ({ project }) => {
    const files = { ...SAMPLE, "lib/till.cjs": "module.exports = 1;\n", "lib/hook.cjs": "global.hook = 1;\n" };
    const run = `node -p '[require("till.cjs"), hook, fs.readFileSync(process.env.KEY)].join()' >> "$HOME/seen"`;
    project.create({ files, settings: { verify: [{ name: "load", run }] } }).write({ "key.ignored": "mine" });
    change(project, { "lib/till.cjs": "module.exports = 2;\n", "lib/hook.cjs": "global.hook = 2;\n" });
    fs.symlinkSync(project.root, project.path("../link"));
    project.env.NODE_PATH = `/nowhere:${project.path("../link/lib")}`;
    project.env.NODE_OPTIONS = `--no-warnings --require=${project.path("lib/hook.cjs")}`;
    project.env.KEY = project.path("key.ignored");
    await expectVerdict(project, "unproved");
    expect(project.lines("../seen")).toEqual(["1,1,mine", "2,2,mine"]);
  });

  test.for([".venv", "../venv"])("an editable install in %s is of the commit", async (venv, { project }) => {
    const verify = [{ name: "load", run: `python -c 'import dep, till; print(till.n)' >> "$HOME/seen"` }];
    project.create({ files: { ...SAMPLE, ...IGNORED, "lib/till.py": "n = 1\n" }, settings: { verify } });
    execFileSync("python3", ["-m", "venv", "--without-pip", project.path(venv)]);
    const packages = `${venv}/lib/${fs.readdirSync(project.path(`${venv}/lib`))[0]}/site-packages`;
    project.write({ [`${packages}/till.pth`]: `${project.path("lib")}\n`, [`${packages}/dep.py`]: "" });
    project.env.VIRTUAL_ENV = project.path(venv);
    project.env.PATH = `${project.path(venv)}/bin:${project.env.PATH}`;
    change(project, { "lib/till.py": "n = 2\n" });
    await expectVerdict(project, "unproved");
    expect(project.lines("../seen")).toEqual(["1", "2"]);
    change(project, { "lib/till.py": null });
    project.write({ "lib/till.py": "n = 3\n" });
    await expectVerdict(project, "failed");
  });

  test("a program and a package that are linked from the checkout are the commit's", async ({ project }) => {
    const files = (n) => ({ "bin/till": `echo ${n}\n`, "lib/index.js": `console.log(${n});\n` });
    const verify = [{ name: "load", run: `(till; node -e 'require("till")') >> "$HOME/seen"` }];
    project.write({ ...files(1), "lib/package.json": "{}", "../global/bin/other": "" });
    fs.chmodSync(project.path("bin/till"), 0o755);
    change(project.create({ settings: { verify } }), files(2));
    fs.symlinkSync(project.path("bin/till"), project.path("../global/bin/till"));
    fs.symlinkSync(project.path("lib"), project.path("../global/till"));
    project.env.PATH = `${project.path("../global/bin")}:${project.env.PATH}`;
    project.env.NODE_PATH = project.path("../global");
    await expectVerdict(project, "unproved");
    expect(project.lines("../seen")).toEqual(["1", "1", "2", "2"]);
  });

  test("an agent's search path leads to its own worktree", async ({ project }) => {
    project.env.NODE_PATH = project.path("src");
    await project
      .create({ settings: { verify: [] } })
      .addTask("hello")
      .runUntilIdle();
    const [{ cwd, env }] = project.calls("writer");
    expect(env.NODE_PATH).toBe(`${cwd}/src`);
  });

  test.for(["NODE_ENV=production", "npm_config_omit=dev", "NPM_CONFIG_PRODUCTION=true"])(
    "%s does not keep dev dependencies out",
    async (setting, { project }) => {
      project.write({ "../kit/package.json": '{ "name": "kit", "version": "1.0.0" }' });
      const manifest = JSON.stringify({ devDependencies: { kit: `file:${project.path("../kit")}` } });
      const setup = "npm install --offline --no-audit --no-package-lock --no-update-notifier";
      const verify = [{ name: "list", run: tally("seen", "$(ls node_modules) $NODE_ENV") }];
      project.create({ files: { ...SAMPLE, "package.json": manifest }, settings: { setup, verify } });
      Object.assign(project.env, Object.fromEntries([setting.split("=")]));
      await expectVerdict(project, "unproved");
      expect(project.lines("../seen")).toEqual([setting.startsWith("NODE_ENV") ? "kit production" : "kit"]);
    },
  );

  test("a changed variable measures or installs again, and another terminal does not", async ({ project }) => {
    project.create({ settings: { setup: tally("setups"), verify: [{ name: "lint", run: tally("runs") }] } });
    const counts = [];
    for (const more of [{}, { TMUX_PANE: "%3", SHLVL: "4" }, { SHOP_MODE: "a" }, { npm_config_ignore_scripts: "1" }]) {
      Object.assign(project.env, more);
      await expectVerdict(project, "unproved");
      counts.push(`${project.lines("../runs").length} ${project.lines("../setups").length}`);
    }
    expect(counts).toEqual(["1 1", "1 1", "2 1", "3 2"]);
  });
});

describe.concurrent("the place of worktrees", () => {
  test.for(["../.cache", "../node_modules/cache", "cache.ignored", "../link"])(
    "is private, below no dot-folder and outside the checkout, with the cache in %s",
    async (cache, { project }) => {
      project.create({ settings: { verify: WHERE } }).write({ "../.hidden/file": "" });
      fs.symlinkSync(project.path("../.hidden"), project.path("../link"));
      project.env.XDG_CACHE_HOME = project.path(cache);
      await expectVerdict(project, "unproved");
      const [top, ...rest] = path.relative(project.home, project.lines("../where")[0]).split("/");
      expect([top, ...rest].filter((name) => /^(\.|node_modules$)/.test(name))).toEqual([]);
      expect([top === "words", fs.statSync(`${project.home}/${top}`).mode & 0o077]).toEqual([false, 0]);
    },
  );

  test("work left in an earlier release's slot is kept, and unused slots are pruned", async ({ project }) => {
    project.create({ settings: { verify: WHERE } });
    await expectVerdict(project, "unproved");
    const slots = path.resolve(project.lines("../where")[0], "../../..");
    const old = `../.cache/foldloop/${path.basename(slots)}/slots/agent-1`;
    const [commit, tree] = project.git("rev-parse", "HEAD", "HEAD^{tree}").split("\n");
    const note = { version: 1, ref: "work/a/unfinished", parents: [commit], tree, notWork: [] };
    project.write({ [`${old}/unfinished.json`]: JSON.stringify(note), [`${old}/tree/words/half.js`]: "half" });
    fs.utimesSync(`${slots}/ladder-1/index`, 1e9, 1e9);
    await project.foldloop("tick");
    expect(project.git("show", "refs/foldloop/work/a/unfinished:half.js")).toBe("half");
    expect([project.exists(old), project.exists(`${slots}/ladder-1`)]).toEqual([false, false]);
  });
});

describe.concurrent("turns at the ladder", () => {
  const run = `${tally("events", "begin")}; ${tally("pids", "$$")}; until test -f "$HOME/go"; do sleep 0.1; done; ${tally("events", "end")}`;
  const startWaiting = async (project) => {
    const waiting = project.start("verify");
    await eventually("the wait", () => waiting.stderr.includes("Waiting for a turn"));
    return waiting;
  };
  const startHeld = async (project) => {
    const first = project.create({ settings: { verify: [{ name: "slow", run }] } }).start("verify");
    await eventually("the rung", () => project.lines("../pids").length === 1);
    return first;
  };

  test("a second process says that it waits, can be interrupted, and runs afterwards", async ({ project }) => {
    const first = await startHeld(project);
    const impatient = await startWaiting(project);
    impatient.child.kill("SIGINT");
    expect((await impatient.ended).code).toBe(75);
    // With the same tree, the second process would use the first one's baseline.
    project.write({ "other.txt": "other" });
    project.git("add", "other.txt");
    project.git("commit", "-m", "Change the tree");
    const second = await startWaiting(project);
    project.release("go");
    expect([(await first.ended).code, (await second.ended).code]).toEqual([0, 0]);
    expect(project.lines("../events")).toEqual(["begin", "end", "begin", "end"]);
  });

  test("the tests of a process that was killed are ended before the next turn", async ({ project }) => {
    const first = await startHeld(project);
    const second = await startWaiting(project);
    first.child.kill("SIGKILL");
    await eventually("the next turn", () => project.lines("../pids").length === 2);
    expect(isRunning(project.lines("../pids")[0])).toBe(false);
    project.release("go");
    expect((await second.ended).code).toBe(0);
  });
});

describe.concurrent("a damaged cache costs only time", () => {
  const DAMAGE = {
    truncated: (bytes) => bytes.subarray(0, bytes.length >> 1),
    zeroed: (bytes) => bytes.fill(0, bytes.length >> 1, (bytes.length * 5) >> 3),
    replaced: () => "{}",
  };
  test.for(Object.keys(DAMAGE))("with every file %s", async (kind, { project }) => {
    project.env.XDG_CACHE_HOME = project.path("../cache");
    const verify = [{ name: "intact", run: "seq 9999 | cmp - node_modules/dep/data" }, COUNTED];
    const script = { "writer one": adds("one"), "writer two": adds("two") };
    await project
      .create({ settings: { setup: INSTALL, verify }, script })
      .addTask("one")
      .runUntilIdle();
    await project.status();
    const files = filesUnder(project.path("../cache"));
    for (const slot of files.filter((file) => file.endsWith("agent-1/setup-stamp")))
      fs.writeFileSync(slot.replace("setup-stamp", "unfinished.json"), DAMAGE[kind](Buffer.from('{ "version": 1 }')));
    for (const file of files) fs.writeFileSync(file, DAMAGE[kind](fs.readFileSync(file)));
    expect((await project.addTask("two").runUntilIdle()).code).toBe(0);
    expect((await project.status()).tasks.map(({ verdict }) => verdict)).toEqual(["proved", "proved"]);
    expect(project.git("diff", "--name-only", "main", "loop/two")).toBe("src/two.js\ntest/two.test.js");
  });

  test("with one installed file changed", async ({ project }) => {
    const verify = [{ name: "intact", run: "seq 9999 | cmp - node_modules/dep/data" }, ...WHERE];
    project.create({ settings: { setup: INSTALL, verify } });
    await expectVerdict(project, "unproved");
    fs.writeFileSync(`${project.lines("../where")[0]}/node_modules/dep/data`, "0", { flag: "r+" });
    change(project, { "a.txt": "a" });
    await expectVerdict(project, "unproved", /intact: green at base and with/);
  });
});
