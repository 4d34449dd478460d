// macOS hides the environment of its own programs, /bin/sh among them. Here `env -i` and a `ps` that shows none do that.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, inject, onTestFinished } from "vitest";
import { endProcessTree } from "../../src/system/descendants.ts";
import { hasArgument, holdersOf, identityOf, listProcesses, MARKED_FD } from "../../src/system/process-table.ts";
import { hasProgram } from "../agents/support/clis.ts";
import { checkpoint, folders, holds, killAt, logged, logs, service, shipping } from "../deliveries/ship/support.ts";
import { NO_LADDER, prompted } from "../engine/turns.ts";
import { eventually, isRunning, test } from "../support/project.ts";

/** A shell with no environment, which says who it is and stays for as long as the project. */
const stays = (project, name) => [
  "-i",
  "/bin/sh",
  "-c",
  `echo $$ > ${project.path(`../${name}.pid`)}; ${holds(project, name)}`,
];
const pidOf = (project, name) =>
  eventually(name, () => project.exists(`../${name}.reached`) && Number(project.read(`../${name}.pid`)));

describe.concurrent("Every process ends, though its environment cannot be seen", () => {
  test("the shells of a command that kills the loop as it starts, whose first process has gone", async ({
    project,
  }) => {
    const line = `env -i /bin/sh -c '${stays(project, "left").at(-1)}' & kill -9 $PPID`;
    project.create({ settings: { ...NO_LADDER, setup: `[ -e ${project.path("../left.pid")} ] || { ${line}; }` } });
    await project.addTask("hello", prompted()).runUntilIdle();
    const pid = await pidOf(project, "left");
    expect(isRunning(pid)).toBe(true);
    await project.runUntilIdle();
    expect(isRunning(pid)).toBe(false);
  });

  test("a shell that an agent started in a session of its own, after the agent died with the loop", async ({
    project,
  }) => {
    const args = ["-c", `exec ${MARKED_FD}<&- env "$@"`, "bash", ...stays(project, "tool")];
    const agent = `require("child_process").spawn("bash", ${JSON.stringify(args)}, { detached: true, stdio: "ignore" });
      require("fs").writeFileSync(${JSON.stringify(project.path("../agent.pid"))}, String(process.pid));`;
    const agents = { mine: { kind: "command", run: [process.execPath, "-e", agent] } };
    project.create({ settings: { ...NO_LADDER, agents, roles: { default: "mine" } } }).addTask("hello", prompted());
    const { child, ended } = project.start("run", "--until-idle");
    const pid = await pidOf(project, "tool");
    const owners = project.path(".git/foldloop/owners");
    const seen = path.join(owners, fs.readdirSync(owners)[0], "seen");
    await eventually("it to be seen", () => fs.existsSync(seen) && fs.readFileSync(seen, "utf8").includes(`"${pid} `));
    child.kill("SIGKILL");
    await ended;
    process.kill(Number(project.read("../agent.pid")), "SIGKILL");

    // An id that has been given to another process, and another reader of the marked file.
    const marked = fs.openSync(path.join(seen, "../mark"), "r");
    const other = spawn("env", stays(project, "other"), { detached: true, stdio: [marked, "ignore", "ignore"] });
    fs.closeSync(marked);
    const known = JSON.parse(fs.readFileSync(seen, "utf8"));
    known.processes.push(known.processes[0].replace(/^\d+/, String(await pidOf(project, "other"))));
    fs.writeFileSync(seen, JSON.stringify(known));
    project.drag("hello", "8-paused");
    await project.runUntilIdle();
    expect([isRunning(pid), isRunning(other.pid)]).toEqual([false, true]);
  });
});

test("a run in a copy of the repository leaves the processes of the original's loop alone", async ({ project }) => {
  const agents = { mine: { kind: "command", run: stays(project, "agent").slice(1) } };
  project.create({ settings: { ...NO_LADDER, agents, roles: { default: "mine" } } }).addTask("hello", prompted());
  const { child, ended } = project.start("run", "--until-idle");
  const pid = await pidOf(project, "agent");
  const copy = project.path("../copy");
  project.git("clone", "-q", ".", copy);
  fs.cpSync(project.path(".git/foldloop/owners"), path.join(copy, ".git/foldloop/owners"), { recursive: true });
  fs.mkdirSync(path.join(copy, "todos/1-outstanding"), { recursive: true });
  execFileSync(process.execPath, [inject("binary"), "run", "--until-idle"], {
    cwd: copy,
    env: project.env,
    stdio: "pipe",
  });
  expect([fs.readdirSync(path.join(copy, ".git/foldloop/owners")), isRunning(pid)]).toEqual([[], true]);
  child.kill();
  await ended;
});

describe.runIf(process.platform === "linux")("with no environment to be read", () => {
  test.for(["deploy", "rollback"])(
    "An outside effect happens once: a %s that outlives a killed loop is waited for",
    async (kind, { project }) => {
      const held = { [kind]: `${holds(project, kind)}; ${logs(project, `${kind} api`)}` };
      const deploy = kind === "rollback" ? { deploy: "false" } : {};
      await shipping(project, ["one"], { ship: { services: [service(project, "api", { ...deploy, ...held })] } });
      // The restarted loop counts its looks at the process table, in which every environment is empty.
      project.write({
        "../hide.cjs": `const fs = require("fs"), read = fs.readFileSync;
          fs.readFileSync = (file, ...rest) => {
            if (/^\\/proc\\/\\d+\\/cmdline$/.test(file)) fs.appendFileSync(${JSON.stringify(project.path("../looks"))}, "look\\n");
            return /^\\/proc\\/\\d+\\/environ$/.test(file) ? "" : read(file, ...rest);
          };`,
      });
      await killAt(project, kind);
      project.env.NODE_OPTIONS = `--require ${project.path("../hide.cjs")}`;
      const running = project.start("run", "--until-idle");
      await eventually("it to wait", () => project.lines("../looks").length > 2 || running.child.exitCode !== null);
      project.release(kind);
      const { stderr } = await running.ended;
      expect(stderr).not.toContain("cut off");
      expect(logged(project)).toEqual([`${kind} api`]);
      if (kind === "deploy") expect(folders(project)).toEqual({ one: 6 });
      else expect(JSON.stringify(checkpoint(project)) + stderr).toContain("api was rolled back");
    },
  );

  test.runIf(hasProgram("lsof"))(
    "macOS's ps and lsof find a shell by its arguments, its start and its file",
    async ({ project }) => {
      const real = execFileSync("/bin/sh", ["-c", "command -v ps"], { encoding: "utf8" }).trim();
      // It takes only what macOS's manual has, and shows no environment. Ctrl-C hits its first run.
      const ps = `#!/bin/sh
      mkdir ${project.path("../interrupted")} 2>/dev/null && kill -INT $$
      for word; do shift; case $word in
        -E) ;;
        -A|-ww|-o|-p|[0-9]*|pid=|ppid=|pgid=|state=|lstart=|command=) set -- "$@" "$word" ;;
        *) exit 2 ;;
      esac; done; exec ${real} "$@"`;
      project.create().write({ "../bin/ps": ps, "../mark": "" });
      fs.chmodSync(project.path("../bin/ps"), 0o755);
      const marked = fs.openSync(project.path("../mark"), "r");
      const stdio = [...Array(MARKED_FD).fill("ignore"), marked];
      const child = spawn("env", stays(project, "shell"), { detached: true, stdio });
      fs.closeSync(marked);
      const pid = await pidOf(project, "shell");
      const { PATH } = process.env;
      process.env.PATH = `${project.path("../bin")}:${PATH}`;
      Object.defineProperty(process, "platform", { value: "darwin" });
      onTestFinished(() => {
        process.env.PATH = PATH;
        Object.defineProperty(process, "platform", { value: "linux" });
      });

      expect([hasArgument(pid, "shell.reached"), hasArgument(pid, "another")]).toEqual([true, false]);
      expect(holdersOf(project.path("../mark"))).toContain(pid);
      const { identity } = listProcesses(undefined).find((one) => one.pid === pid);
      expect(identityOf(pid)).toBe(identity);
      await endProcessTree(undefined, undefined, [identity.replace(/\d{4}$/, "1999")]);
      expect(hasArgument(pid, "shell.reached")).toBe(true);
      await Promise.all([once(child, "exit"), endProcessTree(undefined, undefined, [identity])]);
      expect([hasArgument(pid, "shell.reached"), holdersOf(project.path("../mark"))]).toEqual([false, []]);
    },
  );
});
