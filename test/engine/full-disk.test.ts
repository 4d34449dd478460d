import { execFile, spawnSync } from "node:child_process";
import { promisify } from "node:util";
import { expect, inject } from "vitest";
import { available } from "../support/needs.ts";
import { test } from "../support/project.ts";
import { HELLO, NO_LADDER, prompted } from "./turns.ts";

// A mount namespace gives the test a small disk of its own, which goes when the test's shell ends.
const UNSHARE = ["--map-root-user", "--mount"];
const canMount = spawnSync("unshare", [...UNSHARE, "mount", "-t", "tmpfs", "none", "/tmp"]).status === 0;

test.runIf(available("unshare with user namespaces", canMount, "run the tests on Linux, with util-linux"))(
  "The disk is the state: a disk that fills under the writer costs no strike, and the work goes on after",
  async ({ project }) => {
    const disk = `${project.home}/disk`;
    const fills = { shell: `cat /dev/zero > ${disk}/filler; true`, exit: 1 };
    project.create({ settings: NO_LADDER, script: { writer: [fills, HELLO] } }).addTask("hello", prompted());
    const script = `
      mkdir ${disk} && mount -t tmpfs -o size=40m none ${disk} && cp -a . ${disk}/words && cd ${disk}/words || exit
      for command in "run --until-idle" tick "add More"; do "$@" $command >/dev/null; echo "exit $?"; done
      rm ../filler; "$@" run --until-idle >/dev/null 2>&1; ls -A todos/1-outstanding; cat todos/4-ready/hello.md`;
    const { stdout, stderr } = await promisify(execFile)(
      "unshare",
      [...UNSHARE, "sh", "-c", script, "sh", process.execPath, inject("binary")],
      {
        cwd: project.root,
        env: { ...project.env, XDG_CACHE_HOME: `${disk}/cache` },
      },
    );
    expect(stderr.match(/foldloop: The disk is full/g)).toHaveLength(3);
    expect(stdout).toMatch(/^(exit 75\n){3}---\n.*Say hello\..*## Receipt/s);
    expect(stdout).not.toContain("## Attempts");
  },
);
