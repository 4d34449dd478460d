// The built CLI and real bubblewrap, with a shell script as the agent.
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { describe, expect, onTestFinished } from "vitest";
import { prompted } from "../engine/turns.ts";
import { test } from "../support/project.ts";
import { hasFence, LEAKED, logsOf, plantKeys, SECRET, withFencedWriter } from "./support.ts";

const rung = (run) => ({ verify: [{ name: "test", run: `${run} && node --test`, tests: true }] });
const connects = (to) => `node -e 'require("net").connect(${to}).on("data", () => process.exit(0))'`;

async function listening(...where) {
  const server = net.createServer((socket) => socket.on("error", () => {}).end(String(++server.visits)));
  server.visits = 0;
  await once(server.listen(...where), "listening");
  onTestFinished(() => void server.close());
  return server;
}

describe.runIf(hasFence())("the fence", () => {
  test.for([true, false])(
    "keeps keys from the writer, its set-up and its tests (fenced: %s)",
    async (fenced, { project }) => {
      project.create().commit("Set up", { "setup.sh": "true\n", "check.sh": "true\n" });
      const logins = { "../.claude/.credentials.json": SECRET, "../.codex/auth.json": SECRET };
      const { line, strayedInto } = plantKeys(project, logins);
      const files = { "setup.sh": line, "check.sh": line, "package.json": '{ "type": "module", "name": "new" }' };
      const settings = { setup: "sh setup.sh", ...rung("sh check.sh") };
      await withFencedWriter(project, { files, sh: line, settings, fenced }).runUntilIdle();
      const logs = await logsOf(project);
      expect([logs.includes(LEAKED), strayedInto().length > 0]).toEqual([!fenced, !fenced]);
      expect(logs.match(/^tried$/gm).length).toBeGreaterThanOrEqual(3);
      expect(project.taskText("hello")).toContain(fenced ? "ran inside the fence" : "ran outside the fence");
    },
  );

  test("lets a test use git, a temporary folder, a `copy` file and a local service, but no agent's socket", async ({
    project,
  }) => {
    project.create().write({ ".git/info/exclude": ".env.test\n", ".env.test": "PORT=1\n" });
    const service = await listening(0, "127.0.0.1");
    const sockets = [await listening(project.path("../ssh.sock")), await listening(project.path("../docker.sock"))];
    Object.assign(project.env, { SSH_AUTH_SOCK: sockets[0].address(), DOCKER_HOST: `unix://${sockets[1].address()}` });
    const steps = [
      connects(`${service.address().port}, "127.0.0.1"`),
      "git log -1 && git status && rm $(mktemp) && touch /tmp/fixed-name && grep PORT .env.test",
      ...sockets.map((socket) => `! ${connects(JSON.stringify(socket.address()))} 2>/dev/null`),
    ];
    await withFencedWriter(project, { settings: { copy: ".env.test", ...rung(steps.join(" && ")) } }).runUntilIdle();
    expect(await project.task("hello")).toMatchObject({ verdict: "proved" });
    expect([service.visits > 0, ...sockets.map(({ visits }) => visits)]).toEqual([true, 0, 0]);
  });

  test("with network: false, a check reaches no service of this machine", async ({ project }) => {
    const service = await listening(0, "127.0.0.1");
    const settings = {
      sandbox: { network: false },
      ...rung(`! ${connects(`${service.address().port}, "127.0.0.1"`)}`),
    };
    await withFencedWriter(project.create(), { settings }).runUntilIdle();
    expect([(await project.task("hello")).verdict, service.visits]).toEqual(["proved", 0]);
  });

  test("`up` and `down` run outside, from the base's files, and what `up` writes reaches the tests", async ({
    project,
  }) => {
    const log = project.path("../services.log");
    const scripts = (who) => ({
      "up.sh": `echo up ${who} >> ${log}; echo 1 > port.local`,
      "down.sh": `echo down ${who} >> ${log}`,
    });
    project.create().commit("Services", { ...scripts("mine"), ".gitignore": "todos/\nfoldloop.yaml\n*.local\n" });
    const settings = { up: "sh up.sh", down: "sh down.sh", ...rung("grep 1 port.local") };
    await withFencedWriter(project, { files: scripts("theirs"), settings }).runUntilIdle();
    expect((await project.task("hello")).folder).toBe("4-ready");
    expect(new Set(project.lines(log))).toEqual(new Set(["up mine", "down mine"]));
  });

  test("a hook that runs the work's tests is fenced, and `verify` on the person's commit is not", async ({
    project,
  }) => {
    project.create().commit("Check", { "check.sh": "true\n" });
    const { line, strayedInto } = plantKeys(project);
    await withFencedWriter(project, { files: { "check.sh": "true\n", "src/stray.sh": line } }).runUntilIdle();
    project.write({ ".git/hooks/pre-commit": "#!/bin/sh\nsh src/stray.sh\n" });
    fs.chmodSync(project.path(".git/hooks/pre-commit"), 0o755);
    expect((await project.foldloop("approve", "hello")).code).toBe(0);
    const logs = await logsOf(project);
    expect([/pre-commit\ntried/.test(logs), logs.includes(LEAKED), strayedInto()]).toEqual([true, false, []]);

    withFencedWriter(project, { settings: rung(`touch ${project.path("../mine")}`) });
    project.commit("By hand", { "README.md": "Words.\n" });
    await project.foldloop("verify", "--base", "HEAD^");
    expect(project.exists("../mine")).toBe(true);
  });

  describe("a denial is no strike, and names the path and the setting", () => {
    const needs = "mkdir -p ~/.gradle/caches";
    const advice = 'sandbox: { write: ["~/.gradle"] }';

    test.for([{ setup: needs }, rung(needs)])(
      "at the base, it stops the loop before anyone is paid (%#)",
      async (settings, { project }) => {
        const { code, stderr } = await withFencedWriter(project.create(), { settings }).runUntilIdle();
        expect([code, (await project.status()).spentToday]).toEqual([2, {}]);
        expect(stderr).toContain(`needs to write ${project.path("../.gradle")}`);
        expect(stderr).toContain(advice);
        await withFencedWriter(project, {
          settings: { ...settings, sandbox: { write: ["~/.gradle"] } },
        }).runUntilIdle();
        expect([(await project.task("hello")).verdict, project.exists("../.gradle/caches")]).toEqual(["proved", true]);
      },
    );

    const reads =
      'import fs from "node:fs"; import { test } from "node:test";\ntest("reads", () => void fs.readFileSync(process.env.HOME + "/.aws/config"));';
    test.for([
      [{ files: { "test/reads.test.js": reads } }, 'sandbox: { read: ["~/.aws/config"] }'],
      [{ sh: needs }, advice],
    ])("with the change, it blocks the one task (%#)", async ([writer, setting], { project }) => {
      project.create().write({ "../.aws/config": "[default]\n" });
      expect((await withFencedWriter(project, writer).runUntilIdle()).code).toBe(0);
      expect(await project.task("hello")).toMatchObject({
        folder: "7-blocked",
        reason: expect.stringContaining(setting),
      });
      expect(project.taskText("hello")).toContain("Blocked, with no strike");
      expect((await project.status()).spentToday.writer.calls).toBe(1);
    });
  });

  test("doctor proves it, and names the variables that it withholds", async ({ project }) => {
    plantKeys(project.create());
    const { stdout } = await withFencedWriter(project).foldloop("doctor", "--quick");
    expect(stdout).toMatch(/✓ fence +a read .* were denied\n.*STRIPE_SECRET_KEY/);
    await withFencedWriter(project, { settings: { sandbox: { read: [".git"] } } });
    expect((await project.foldloop("doctor", "--quick")).stdout).toMatch(/✗ fence +A fenced process read/);
  });
});

describe.runIf(process.platform === "linux")("where no fence can start", () => {
  function breakFence(project, how) {
    const bin = project.path("../bin");
    fs.mkdirSync(bin);
    for (const name of ["git", "node", "sh", "ps", "cat", "base64"]) {
      const found = process.env.PATH.split(":").find((folder) => fs.existsSync(path.join(folder, name)));
      fs.symlinkSync(path.join(found, name), path.join(bin, name));
    }
    if (how) fs.writeFileSync(path.join(bin, "bwrap"), `#!/bin/sh\necho "bwrap: ${how}" >&2; exit 1`, { mode: 0o755 });
    project.env.PATH = bin;
  }

  test.for([
    [undefined, /bwrap was not found.*Install bubblewrap/s],
    ["setting up uid map: Permission denied", /uid map.*sudo sysctl -w/s],
  ])("run refuses, and says what mends it (%s)", async ([how, advice], { project }) => {
    breakFence(withFencedWriter(project.create()), how);
    const { code, stderr } = await project.runUntilIdle();
    expect([code, (await project.status()).spentToday]).toEqual([2, {}]);
    expect(stderr).toMatch(advice);
    expect(stderr).toContain("sandbox: false");
  });

  test("init says so early, and sandbox: false and the demo need none", async ({ project }) => {
    breakFence(project.create());
    project.write({ "foldloop.yaml": null });
    expect(await project.foldloop("init")).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/! fence.*cannot start/),
    });
    project.settings({ sandbox: false, roles: { default: "scripted", improver: "claude" } });
    await project.addTask("hello", prompted()).runUntilIdle();
    expect((await project.task("hello")).verdict).toBe("proved");
    expect((await project.foldloop("demo")).code).toBe(0);
  });
});
