import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { commandEnvironment } from "../../agents/environment.ts";
import { isSecretVariable } from "../../agents/secrets.ts";
import { listed } from "../../diff/change.ts";
import type { Project } from "../../engine/engine.ts";
import type { Finding } from "../../engine/status/finding.ts";
import { failed, failedWith, fine, skipped, warning } from "../../engine/status/finding.ts";
import { requireFence, runFenced, withheldFrom } from "../../fence/run.ts";
import { fenceAround, fencesCode } from "../../jobs/fence.ts";
import { usesFence } from "../../settings/roles.ts";
import type { Settings } from "../../settings/schema.ts";
import { readText, remove } from "../../system/files.ts";
import { shell } from "../../system/process.ts";
import { oneLine } from "../../system/text.ts";

/** For `init`: says early that `run` would refuse. */
export async function checkFenceStarts(settings: Settings): Promise<Finding[]> {
  if (!usesFence(settings)) return [];
  return requireFence().then(
    () => [fine("fence", "agents and the code that they write will run inside the fence")],
    (error: unknown) => [{ ...failedWith("fence", error), level: "warning" }],
  );
}

/** Proves the fence: a fenced shell tries to read a file of the repository's and to write beside its folder. */
export async function checkFence(project: Project): Promise<Finding[]> {
  const { repository, settings } = project;
  if (!usesFence(settings)) {
    const next = "Take `sandbox: false` out, or give a `command` agent `sandbox: true`.";
    return [skipped("fence", `off, so agents and their code run with all your rights. ${next}`)];
  }
  const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "foldloop-doctor-")));
  const [cwd, outside] = [path.join(scratch, "inside"), path.join(scratch, "outside")];
  const secret = path.join(repository.gitDir, "HEAD");
  try {
    fs.mkdirSync(cwd);
    const fence = fenceAround(project, { cwd, scratch }, "ladder");
    const env = commandEnvironment(repository, settings);
    // It uses only the shell's own commands, since a program that is missing would pass for a denial.
    const command = [
      ...shell('read line < "$1" && echo "$line" > read; echo > "$2"; echo > ran'),
      "sh",
      secret,
      outside,
    ];
    const result = await runFenced(fence, { command, cwd, env, timeoutMs: 60_000 });
    const faults = [
      !fs.existsSync(path.join(cwd, "ran")) && `could not work in its own folder (${oneLine(result.lastOutput, 200)})`,
      readText(path.join(cwd, "read")) && `read ${secret}`,
      fs.existsSync(outside) && `wrote ${outside}`,
    ].filter(Boolean);
    if (faults.length > 0)
      return [
        failed(
          "fence",
          `A fenced process ${faults.join(" and ")}.`,
          "Check the paths under `sandbox` in foldloop.yaml.",
        ),
      ];
    const withheld = withheldFrom(env, fence).filter((name) => isSecretVariable(name, env[name]));
    const kept =
      withheld.length > 0
        ? `\nKept from setup and the checks, unless \`sandbox.env\` names them: ${listed(withheld)}`
        : "";
    return [
      fine("fence", `a read of your checkout and a write outside the worktree were denied${kept}`),
      ...(fencesCode(project)
        ? []
        : [
            warning(
              "fence",
              "The writer is not fenced, and so neither is the code that it writes.",
              "Give it `sandbox: true`.",
            ),
          ]),
    ];
  } finally {
    remove(scratch);
  }
}
