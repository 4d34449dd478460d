// Runs the steps of action.yml as GitHub's runner does: each in bash, with its files for outputs and the summary.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { text } from "node:stream/consumers";
import { parse } from "yaml";

/** `folder` holds the action, and `temp` is the runner's. `github` is the context of that name. */
export async function runAction({ folder, workspace, temp, env, github, inputs = {} }) {
  const action = parse(fs.readFileSync(path.join(folder, "action.yml"), "utf8"));
  const contexts = { github, inputs: { ...inputs }, steps: {} };
  const lookUp = (name) => name.split(".").reduce((value, key) => value?.[key], contexts);
  const fill = (written) =>
    written.replace(/\$\{\{ (.*?) \}\}/g, (_, names) => names.split(" || ").map(lookUp).find(Boolean) ?? "");
  const fillAll = (map = {}, key) =>
    Object.fromEntries(Object.entries(map).map(([name, value]) => [name, fill(key ? value[key] : value)]));
  contexts.inputs = { ...fillAll(action.inputs, "default"), ...inputs };
  const result = { code: 0, log: "", summary: "" };
  for (const step of action.runs.steps) {
    const own = fs.mkdtempSync(path.join(temp, "step-"));
    const [script, output, summary] = ["script", "output", "summary"].map((name) => path.join(own, name));
    fs.writeFileSync(script, fill(step.run));
    for (const file of [output, summary]) fs.writeFileSync(file, "");
    const child = spawn(step.shell, ["--noprofile", "--norc", "-eo", "pipefail", script], {
      cwd: path.resolve(workspace, fill(step["working-directory"] ?? ".")),
      stdio: ["ignore", "pipe", "pipe"],
      env: {
        ...env,
        CI: "true",
        GITHUB_ACTIONS: "true",
        GITHUB_ACTION_PATH: folder,
        GITHUB_EVENT_NAME: github.event_name,
        GITHUB_OUTPUT: output,
        GITHUB_STEP_SUMMARY: summary,
        RUNNER_TEMP: temp,
        ...fillAll(step.env),
      },
    });
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
    const pairs = [...fs.readFileSync(output, "utf8").matchAll(/^(\w+)=(.*)$/gm)].map((match) => match.slice(1));
    contexts.steps[step.id] = { outputs: Object.fromEntries(pairs) };
    result.code = code;
    result.log += stderr + stdout;
    result.summary += fs.readFileSync(summary, "utf8");
    if (code !== 0) break;
  }
  const obeyed = result.log.replace(/^::stop-commands::(.+)\n[\s\S]*?^::\1::\n/gm, "");
  // The runner also takes its older form of command, anywhere in a line.
  const commands = obeyed.match(/^\s*::.*|^.*##\[.*/gm) ?? [];
  return { ...result, outputs: fillAll(action.outputs, "value"), commands };
}
