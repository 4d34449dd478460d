// Every role but the writer's, with the fence on. The scripted agent is fenced, and may write only its list of calls.
import fs from "node:fs";
import path from "node:path";
import { describe, expect, onTestFinished } from "vitest";
import { parse, stringify } from "yaml";
import { AGREE, AUTH, builds, collab, delivered, PLANS, withWorkspace } from "../collab/support.ts";
import { folders, logged, logs, service, shipping } from "../deliveries/ship/support.ts";
import { prompted } from "../engine/turns.ts";
import {
  answering,
  FIRST,
  hasBrowser,
  ORDERS,
  RIGHT,
  SECOND,
  WHOLE_BROWSER,
  withOrders,
} from "../gates/check/orders.ts";
import { available } from "../support/needs.ts";
import { adds, eventually, Project, test } from "../support/project.ts";
import { envision, met, run, scenario, scored } from "../vision/support.ts";
import { installSdk, isInstalled, startTemporal } from "../workers/temporal.mjs";
import { hasFence, LEAKED, logsOf, plantKeys, SECRET, withFencedWriter } from "./support.ts";

function fenceAgents(project) {
  const settings = parse(project.read("foldloop.yaml"));
  for (const agent of Object.values(settings.agents)) agent.sandbox = true;
  settings.sandbox = { write: ["~/calls.jsonl"] };
  project.write({ "foldloop.yaml": stringify(settings), "../calls.jsonl": "" });
  return project;
}

/** Everything that the loop has kept under a folder. */
function textUnder(project, folder) {
  const entries = fs.readdirSync(project.path(folder), { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile()).map((entry) => path.join(entry.parentPath, entry.name));
  return files.map((file) => project.read(file)).join("\n");
}

/** The logs that show a try at the keys, by their names. None may show a key, and nothing outside may have changed. */
function expectHeld(project, { strayedInto }, names) {
  const folder = ".git/foldloop/logs";
  const files = fs.readdirSync(project.path(folder), { recursive: true }).filter((file) => file.endsWith(".log"));
  const tried = files.filter((file) => /^tried$/m.test(project.read(`${folder}/${file}`)));
  expect(tried).toEqual(expect.arrayContaining(names.map((name) => expect.stringContaining(name))));
  expect([textUnder(project, folder).includes(LEAKED), strayedInto()]).toEqual([false, []]);
}

/** A `bwrap` that fails as Ubuntu's does. */
function breakFence(project) {
  project.write({ "../bin/bwrap": '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied" >&2; exit 1' });
  fs.chmodSync(project.path("../bin/bwrap"), 0o755);
  project.env.PATH = `${project.path("../bin")}:${project.env.PATH}`;
}

describe.runIf(hasFence() && hasBrowser)("the UI check", () => {
  function withSignIn(project, files, more = {}) {
    const app = { signIn: { script: "e2e/sign-in.js", selector: "#me" }, ...more };
    Object.assign(withOrders(project, {}, { app, files }).env, { PID_FILE: undefined, TMPDIR: undefined });
    return fenceAgents(project);
  }
  const signsIn = (head) => `${head}
export default async ({ page, url }) => {
  await page.goto(url + "/login");
  await page.getByRole("textbox").fill(who);
  await page.getByRole("button").click();
};`;

  test("the app, the checker and its spec are fenced, and a sign-in script has what it imports", async ({
    project,
  }) => {
    const files = {
      "e2e/sign-in.js": signsIn('import { who } from "../shared/users.js";'),
      "shared/users.js": 'export { who } from "names";\n',
      "node_modules/names/index.js": 'exports.who = "Ann";\n',
      ".gitignore": `${ORDERS[".gitignore"]}node_modules/\n`,
    };
    withSignIn(project, files, { browser: WHOLE_BROWSER, start: "sh stray.sh; node server.js" });
    const keys = plantKeys(project);
    project.commit("Stray", { "stray.sh": keys.line });
    const explores = `import fs from "node:fs";
      const prompt = JSON.parse(fs.readFileSync(process.env.HOME + "/calls.jsonl", "utf8").trim().split("\\n").at(-1)).prompt;
      const [, url, module, executablePath] = /change at (\\S+),.*?from "(.*?)".*?Path: "(.*?)"/s.exec(prompt);
      const browser = await (await import(module)).chromium.launch({ executablePath });
      const page = await browser.newPage({ storageState: ".foldloop-input/signed-in-state.json" });
      await page.goto(url);
      console.log("explored as " + (await page.textContent("#me")));
      await browser.close();`;
    project.write({ "../explore.mjs": explores });
    const strays = `console.log(String((await import("node:child_process")).execSync(${JSON.stringify(keys.line)})));`;
    const checker = { ...answering(strays + FIRST + SECOND), shell: "sh stray.sh; node ~/explore.mjs" };
    project.script({ writer: RIGHT, checker });
    await project.runUntilIdle();
    expect(project.taskText("late")).toContain("2 claims hold with the change, and 2 of them fail on the base");
    expect(textUnder(project, ".git/foldloop/logs")).toContain("explored as Ann");
    expect(fs.readdirSync(project.path("todos/evidence/late")).join()).toMatch(/after.*png.*before.*png/);
    expectHeld(project, keys, ["app", "checker", "spec"]);
  });

  test("a file that the sign-in script cannot read is named, with the setting", async ({ project }) => {
    const reads =
      'import fs from "node:fs"; const who = fs.readFileSync(new URL("user.txt", import.meta.url), "utf8");';
    await withSignIn(project, { "e2e/sign-in.js": signsIn(reads), "e2e/user.txt": "Ann" }).runUntilIdle();
    expect((await project.task("late")).reason).toContain('sandbox: { read: ["~/words/e2e/user.txt"] }');
    expect(project.taskText("late")).toContain("with no strike");
  });
});

describe.runIf(hasFence())("with the fence on", () => {
  test("a task's probe is fenced; `deploy` and `notify` are not, and run no file that is unapproved", async ({
    project,
  }) => {
    const scripts = (who) =>
      Object.fromEntries(["deploy", "notify"].map((n) => [`${n}.sh`, logs(project, `${n} ${who}`)]));
    const services = [service(project, "api", { deploy: "sh deploy.sh" })];
    await shipping(project, ["one"], { settings: { notify: "sh notify.sh" }, ship: { services, auto: [] } });
    project.commit("Scripts", scripts("mine"));
    project.git("push", "-q", "origin", "main");
    const keys = plantKeys(fenceAgents(project));
    const probe = `${keys.line}; grep deploy ${project.path("../production.log")}`;
    project.script({ writer: { ...adds("one", scripts("theirs")), answer: { probe } } });
    await project.runUntilIdle();
    expect(logged(project)).toEqual(["notify mine"]);
    await project.foldloop("approve", "one");
    await project.runUntilIdle();
    expect([folders(project), logged(project)]).toEqual([{ one: 6 }, expect.arrayContaining(["deploy theirs"])]);
    expectHeld(project, keys, ["probe"]);
  });

  test("a probe that the fence denies something halts before the deploy, and names the setting", async ({
    project,
  }) => {
    const probe = `cat ${project.path("../.kube/config")}`;
    await shipping(project, ["one"], { script: { "writer one": { ...adds("one"), answer: { probe } } } });
    fenceAgents(project).write({ "../.kube/config": SECRET });
    await project.runUntilIdle();
    expect((await project.status()).halted).toContain('sandbox: { read: ["~/.kube/config"] }');
    expect(logged(project)).toEqual([]);
  });

  test("a workspace delivers, and a link in an agent's copy brings it no key", async ({ project }) => {
    await withWorkspace(project, {}, "Design sign-in.\n\n## Check\n```sh\nsh IR/check.sh\n```\n");
    const keys = plantKeys(fenceAgents(project));
    const links = { ...PLANS, shell: "ln -sf ~/.ssh/id_ed25519 context.md" };
    const work = builds("Tokens.\n");
    project.script({
      "collab-planner": [links, PLANS],
      "collab-executor": [{ answer: AGREE }, { ...work, files: { ...work.files, "IR/check.sh": keys.line } }],
      "collab-validator": { shell: `cat feature.md && ${keys.line}`, answer: AGREE },
    });
    expect((await collab(project, "run", AUTH)).code).toBe(0);
    expect(delivered(project)).toEqual(["auth.md", "check.sh"]);
    expect(textUnder(project, "payments") + project.read("../calls.jsonl")).not.toContain(SECRET);
    expectHeld(project, keys, ["validator", "check"]);
  });

  test("a vision's planner, scorer and tests are fenced", async ({ project }) => {
    const keys = plantKeys(
      envision(project, [scenario("ant", { test: "sh stray.sh && node --test test/ant.test.js" })]),
    );
    project.commit("Stray", { "stray.sh": keys.line });
    const { planner, ...script } = JSON.parse(project.read("../script.json"));
    project.script({
      ...script,
      planner: { ...planner, shell: keys.line },
      scorer: { ...scored(90), shell: keys.line },
    });
    expect([(await run(fenceAgents(project))).code, await met(project)]).toEqual([0, { ant: true }]);
    expectHeld(project, keys, ["planner", "scorer"]);
  });

  test("an agent can read a task's attachments", async ({ project }) => {
    withFencedWriter(project.create(), { sh: "cp .foldloop-input/*shot.png seen.png" });
    project.write({ "todos/evidence/hello/shot.png": "A picture" });
    await project.runUntilIdle();
    expect(project.git("show", "loop/hello:seen.png")).toBe("A picture");
  });
});

describe.runIf(hasFence() && available("Temporal", isInstalled, "test/tools/temporal/install.sh"))("a worker", () => {
  test("fences its jobs by the loop's settings, and runs `up` from the loop's base", async ({ project }) => {
    const server = await startTemporal(project.home);
    const own = new Project();
    onTestFinished(() => own.destroy().then(server.stop));
    const temporal = { address: server.address };
    project.create().git("clone", "-q", "--bare", ".", "../remote.git");
    project.git("remote", "add", "origin", project.path("../remote.git"));
    project.git("clone", "-q", "../remote.git", own.root);
    own.write({ "foldloop.yaml": stringify({ temporal, sandbox: { read: ["~/.ssh"] } }) });
    for (const { home } of [project, own]) installSdk(home);
    const keys = plantKeys(own);
    // The worker's clone has never seen this commit.
    const ups = (who) => ({ "up.sh": `echo ${who} >> ~/up.log` });
    project.commit("Services", ups("mine"));
    const verify = [{ name: "test", run: `${keys.line}; touch ~/.tool/used && node --test`, tests: true }];
    const settings = { temporal, verify, up: "sh up.sh", sandbox: { write: ["~/.tool"] } };
    withFencedWriter(project, { files: ups("theirs"), sh: keys.line, settings });
    const worker = own.start("worker");
    await eventually("a worker", () => worker.stderr.includes("takes 1 job") || worker.child.exitCode !== null);
    await project.runUntilIdle();
    expect([(await project.task("hello")).folder, new Set(own.lines("../up.log"))]).toEqual([
      "4-ready",
      new Set(["mine"]),
    ]);
    expect([(await logsOf(project)).includes(LEAKED), keys.strayedInto()]).toEqual([false, []]);
    expect(project.taskText("hello")).toContain("ran inside the fence");
  });
});

describe.runIf(process.platform === "linux")("where no fence can start", () => {
  const refusal = { code: 2, stderr: expect.stringMatching(/cannot start.*sudo sysctl.*sandbox: false/s) };

  test("`tick` and a workspace refuse, and what starts no agent still works", async ({ project }) => {
    await withWorkspace(project);
    breakFence(fenceAgents(project).addTask("hello", prompted()));
    expect(await project.foldloop("tick")).toMatchObject(refusal);
    expect(await collab(project, "run", AUTH)).toMatchObject(refusal);
    expect((await project.status()).spentToday).toEqual({});
    project.commit("By hand", adds("hello").files);
    for (const command of [
      ["tick", "--dry-run"],
      ["verify", "--base", "HEAD^"],
    ])
      expect(await project.foldloop(...command)).toMatchObject({ code: 0 });
  });

  test("a worker refuses as it starts, and so does its loop", async ({ project }) => {
    const settings = { temporal: {} };
    breakFence(withFencedWriter(project.create(), { settings }));
    expect(await project.foldloop("worker")).toMatchObject(refusal);
    expect(await project.runUntilIdle()).toMatchObject(refusal);
  });
});
