// Replays real fixes through `foldloop verify`, to count how much honest work it refuses. Build the CLI first.
// replay-projects.mjs describes the list, and replay-select.mjs has the rule that chooses the fixes.
// It exits with 1 if a fix fails or gets no verdict, or if fewer than nine in ten are proved.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import YAML from "yaml";
import { Clone, nameOf, OPTIONS, readList, refuse, SETS } from "./replay-projects.mjs";

const USAGE = `Usage: node bench/replay.mjs LIST --set tuning|held-out|all [options]
       node bench/replay.mjs LIST --commit HASH [options]
  --project NAME    replay only this project
  --json FILE       write the results there too
  --cache FOLDER    keep the clones and their dependencies there
  --mirrors FOLDER  clone from the repositories there, not from their URLs
  --cli FILE        use another build of foldloop
  --mutant-time T   set \`limits.mutantTime\`, so that a busy machine does not change the verdicts`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    ...OPTIONS,
    set: { type: "string" },
    commit: { type: "string" },
    json: { type: "string" },
    "mutant-time": { type: "string" },
    cli: { type: "string", default: fileURLToPath(new URL("../dist/foldloop.cjs", import.meta.url)) },
  },
});
const sets = SETS.filter((set) => [set, "all"].includes(values.set ?? "all"));
if (positionals.length !== 1 || sets.length === 0 || !(values.set || values.commit)) refuse(USAGE);

const results = [];
for (const project of readList(positionals[0], values.project).projects) {
  const commits = sets.flatMap((set) => project[set] ?? []).filter((commit) => commit.startsWith(values.commit ?? ""));
  if (commits.length === 0) continue;
  const clone = new Clone(project, values);
  const settings = settingsOf(clone);
  for (const commit of commits) {
    const result = { project: nameOf(project), commit, ...replay(clone, commit, settings) };
    results.push(result);
    const seconds = `${result.seconds.toFixed(1)} s`.padStart(8);
    console.log(`${result.project.padEnd(14)} ${commit.slice(0, 7)} ${result.verdict.padEnd(12)} ${seconds}`);
    if (result.verdict !== "proved") for (const sentence of result.sentences) console.log(`    ${sentence}`);
    if (values.json) fs.writeFileSync(values.json, `${JSON.stringify(results, null, 2)}\n`);
  }
  clone.close();
}
if (results.length === 0) refuse("No fix in the list matches. replay-select.mjs fills a list that has none.");

console.log();
for (const name of new Set(results.map(({ project }) => project)))
  printTotal(
    name,
    results.filter(({ project }) => project === name),
  );
printTotal("all", results);
const isMet =
  count(results, "failed") + count(results, "error") === 0 && count(results, "proved") >= 0.9 * results.length;
process.exitCode = isMet ? 0 : 1;

function foldloop(clone, ...args) {
  return spawnSync(process.execPath, [path.resolve(values.cli), ...args], {
    cwd: clone.root,
    env: { ...process.env, XDG_CACHE_HOME: path.join(clone.home, "cache") },
    encoding: "utf8",
  });
}

/** What `init` writes at the pinned head, with the list's changes. */
function settingsOf(clone) {
  const { head, setup, checks } = clone.project;
  clone.checkOut(head);
  const { status, stdout, stderr } = foldloop(clone, "init");
  if (status !== 0) refuse(`\`foldloop init\` failed in ${clone.root}:\n${stdout}${stderr}`);
  const settings = YAML.parse(fs.readFileSync(path.join(clone.root, "foldloop.yaml"), "utf8"));
  if (setup) settings.setup = setup;
  if (values["mutant-time"]) settings.limits = { ...settings.limits, mutantTime: values["mutant-time"] };
  if (checks)
    settings.verify = Object.entries(checks).map(([name, changes]) => ({
      name,
      ...settings.verify.find((check) => check.name === name),
      ...changes,
    }));
  return YAML.stringify(settings, (_, value) => (typeof value === "string" ? clone.fill(value) : value));
}

function replay(clone, commit, settings) {
  clone.checkOut(commit);
  // No fix may gain from the results or the flaky tests that an earlier one left.
  for (const folder of ["cache/foldloop", "clone/.git/foldloop"])
    fs.rmSync(path.join(clone.home, folder), { recursive: true, force: true });
  fs.writeFileSync(path.join(clone.root, "foldloop.yaml"), settings);
  const start = performance.now();
  const { stdout, stderr } = foldloop(clone, "verify", "--base", `${commit}^`, "--kind", "fix", "--json");
  const seconds = Math.round((performance.now() - start) / 100) / 10;
  const answer = stdout.startsWith("{") ? JSON.parse(stdout) : {};
  return { seconds, verdict: "error", sentences: `${stderr}${stdout}`.trim().split("\n").slice(-10), ...answer };
}

function count(some, wanted) {
  return some.filter(({ verdict }) => verdict === wanted).length;
}

function printTotal(name, some) {
  const others = [...new Set(some.map(({ verdict }) => verdict))].filter((verdict) => verdict !== "proved");
  const seconds = Math.round(some.reduce((sum, result) => sum + result.seconds, 0));
  const parts = [`${count(some, "proved")} of ${some.length} proved`, ...others.map((v) => `${count(some, v)} ${v}`)];
  console.log(`${name.padEnd(14)} ${parts.join(", ")}, in ${seconds} s`);
}
