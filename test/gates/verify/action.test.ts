import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { describe, expect, inject } from "vitest";
import { lineAfter } from "../../../src/cli/verify/lines.ts";
import { githubAnnotations } from "../../../src/gates/verify/output/github.ts";
import { markdownReceipt } from "../../../src/gates/verify/output/markdown.ts";
import { sarifLog } from "../../../src/gates/verify/output/sarif.ts";
import { hasFence, LEAKED, plantKeys } from "../../fence/support.ts";
import { change } from "../../ladder/gate.ts";
import { runAction } from "../../support/action.mjs";
import { available } from "../../support/needs.ts";
import { adds, SAMPLE, test, testsFor } from "../../support/project.ts";

const TOOLS = path.resolve("test/tools/ci");
const tool = createRequire(`${TOOLS}/`);
const hasSchemas = available("SARIF's schema", fs.existsSync(`${TOOLS}/node_modules`), "sh test/tools/ci/install.sh");

/** The schema is of draft 4, which only the ajv beside it reads. */
function sarifErrors(log) {
  const ajv = new (tool("ajv"))({ schemaId: "auto" }).addMetaSchema(tool("ajv/lib/refs/json-schema-draft-04.json"));
  ajv.validate(tool("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"), log);
  return ajv.errors ?? [];
}

const placesOf = ({ runs }) =>
  runs[0].results.map(({ ruleId, locations: [{ physicalLocation: at }] }) => {
    return `${ruleId} ${at.artifactLocation.uri}:${at.region.startLine}-${at.region.endLine}`;
  });

/** Merges the branch `change` as GitHub does, fetches that one commit as actions/checkout does, and runs the action. */
async function onPullRequest(project, { prepare, variables, ...more } = {}) {
  project.git("switch", "-q", "--detach", "main");
  project.git("merge", "-q", "--no-ff", "change", "-m", "Merge");
  project.git("update-ref", "refs/pull/1/merge", "HEAD");
  const [workspace, folder] = ["ci-", "action-"].map((name) => fs.mkdtempSync(path.join(project.home, name)));
  project.git("init", "-q", workspace);
  project.git("-C", workspace, "remote", "add", "origin", `file://${project.root}`);
  project.git("-C", workspace, "fetch", "-q", "--depth=1", "origin", "refs/pull/1/merge");
  project.git("-C", workspace, "checkout", "-q", "FETCH_HEAD");
  fs.copyFileSync("action.yml", path.join(folder, "action.yml"));
  fs.symlinkSync(path.dirname(inject("binary")), path.join(folder, "dist"));
  const event = { pull_request: { head: { sha: project.git("rev-parse", "change") } } };
  const github = { event_name: "pull_request", base_ref: "main", event };
  const env = { ...project.env, npm_config_update_notifier: "false", ...variables };
  prepare?.(workspace);
  const checkedOut = () => project.git("-C", workspace, "status", "--porcelain=v2", "--branch");
  const before = checkedOut();
  const result = await runAction({ folder, workspace, temp: project.home, env, github, ...more });
  expect(checkedOut(), "the checkout is as it was").toBe(before);
  return result;
}

describe.runIf(hasSchemas && hasFence()).concurrent("the action", () => {
  test("it and the workflow in the docs fit GitHub's schemas", () => {
    const { validateAction, validateWorkflow } = tool("@action-validator/core");
    const action = fs.readFileSync("action.yml", "utf8");
    expect(validateAction(action).errors).toEqual([]);
    expect(validateAction(action.replace("shell: bash", "")).errors).not.toEqual([]);
    const [, workflow] = /```yaml\n([^`]+)```/.exec(fs.readFileSync("docs/verify.md", "utf8"));
    expect(validateWorkflow(workflow).errors).toEqual([]);
  });

  test("with no settings and one fetched commit, it detects the base's checks and marks an unpinned line", async ({
    project,
  }) => {
    change(project.create(), {
      "src/fee.js": "export function fee(total) {\n  return total >= 50 ? 0 : 5;\n}\n",
      "test/fee.test.js": testsFor("fee", { "has a fee": 'assert.equal(typeof it.fee(1), "number")' }),
    });
    project.git("switch", "-q", "main");
    project.commit("Later", { "later.txt": "" });
    const { code, log, summary, outputs, commands } = await onPullRequest(project);
    expect({ code, verdict: outputs.verdict }, log).toEqual({ code: 0, verdict: "unproved" });
    expect(summary).toMatch(
      /^## foldloop: unproved\n.*detected: `npm test`.*do not pin:\n- src\/fee\.js:2: .*2 files/s,
    );
    expect(commands[0]).toMatch(/^::warning title=foldloop%3A unproved::test: 1 failing at base/);
    expect(commands[1]).toMatch(/^::warning file=src\/fee\.js,line=2,endLine=2,title=Not pinned::No/);
    const sarif = JSON.parse(project.read(`${outputs.reports}/receipt.sarif`));
    expect(sarifErrors(sarif)).toEqual([]);
    expect(placesOf(sarif)).toContain("unpinned src/fee.js:2-2");
  });

  test("the base's latest settings judge, whatever the pull request brings", async ({ project }) => {
    const lenient = "verify: [{ name: lint, run: 'true' }]\n";
    project.create({ files: { ...SAMPLE, ".gitignore": "" }, settings: { verify: [] } }).commit("Set up");
    change(project, { "a.txt": "", "foldloop.local.yaml": lenient });
    project.git("switch", "-q", "main");
    const run = `echo mine >> "\${GITHUB_STEP_SUMMARY:-/dev/null}"; ! test -f a.txt || ! printf '::notice::a\\na.txt:1: bad\\n'`;
    project.settings({ verify: [{ name: "lint", run }] });
    project.commit("Ask for more");
    const { code, log, summary, outputs, commands } = await onPullRequest(project);
    expect({ code, verdict: outputs.verdict }, log).toEqual({ code: 1, verdict: "failed" });
    expect(summary).toMatch(/^## foldloop: failed\n.*a\.txt:1: bad.*The settings are the base's/s);
    expect(commands.filter((line) => !line.startsWith("::error "))).toEqual([]);

    // The branch itself left the base before the check was added, and its own settings are not even read.
    project.git("switch", "-q", "change");
    project.commit("Break", { "foldloop.yaml": "verify: [" });
    const byHand = await project.foldloop("verify", "--base-settings", "--format", "markdown");
    expect(byHand).toMatchObject({ code: 1, stdout: expect.stringMatching(/^## foldloop: failed/) });
  });

  test("an annotation is at the line of the pull request's head, though the base has moved that line", async ({
    project,
  }) => {
    const notes = "// One\n// Two\n// Three\n";
    project.create({ files: { ...SAMPLE, "src/fee.js": notes } });
    change(project, {
      "src/fee.js": `${notes}export function fee(total) {\n  return total >= 50 ? 0 : 5;\n}\n`,
      "test/fee.test.js": testsFor("fee", { "has a fee": 'assert.equal(typeof it.fee(1), "number")' }),
    });
    project.git("switch", "-q", "main");
    project.commit("Later", { "src/fee.js": `// Above\n// That\n${notes}` });
    const { log, commands, summary } = await onPullRequest(project, { inputs: { fence: "false" } });
    expect(commands[1], log).toMatch(/^::warning file=src\/fee\.js,line=5,endLine=5,/);
    expect(summary).toMatch(/ran outside the fence.*do not pin:\n- src\/fee\.js:5: /s);
  });

  test("the pull request's code cannot write the job's files, and its files are not taken for the person's", async ({
    project,
  }) => {
    const verify = [{ name: "lint", run: "sh lint.sh" }];
    const settings = { verify, up: "sh up.sh", copy: ["*.ignored"], agents: {}, roles: {} };
    const files = { ".gitignore": "*.ignored\n", "lint.sh": "grep -q made made.ignored\n" };
    project.create({ files: { ...files, "up.sh": 'echo base >> "$HOME/ups"\n' }, settings }).commit("Set up");
    const jobFiles = '"$RUNNER_TEMP"/step-*/summary "$RUNNER_TEMP"/step-*/output "$RUNNER_TEMP"/foldloop-*/annotations';
    const writes = `for f in ${jobFiles}; do printf '%9000s\\n::notice::forged\\n' >> "$f"; done 2>/dev/null`;
    change(project, {
      "lint.sh": `${writes}\necho '##[warning]printed'\necho 'a.txt:1: bad'\nexit 1\n`,
      "up.sh": 'echo change >> "$HOME/ups"\n',
      // The values of a person's `.env` are masked in all that foldloop prints.
      ".env": 'A_TOKEN="a.txt:1: bad"\n',
    });
    const prepare = (workspace) => {
      project.write({ [`${workspace}/made.ignored`]: "made by an earlier step" });
      project.git("-C", workspace, "switch", "-qc", "main");
    };
    const { code, log, summary, outputs, commands } = await onPullRequest(project, { prepare });
    expect({ code, verdict: outputs.verdict }, log).toEqual({ code: 1, verdict: "failed" });
    expect(summary).toMatch(/^## foldloop: failed\n.*a\.txt:1: bad.*ran inside the fence/s);
    expect(summary).not.toContain("forged");
    expect(commands.filter((line) => !line.startsWith("::error "))).toEqual([]);
    expect(new Set(project.lines("../ups"))).toEqual(new Set(["base"]));
  });

  test("it changes the system only on GitHub's own runners", async ({ project }) => {
    change(project.create({ files: { "a.txt": "" } }), { "b.txt": "" });
    project.write({
      "../bin/sudo": '#!/bin/sh\necho "$*" >> "$HOME/as-root"\n',
      "../bin/sysctl": "#!/bin/sh\necho 1\n",
    });
    for (const name of ["sudo", "sysctl"]) fs.chmodSync(project.path(`../bin/${name}`), 0o755);
    const on = async (RUNNER_ENVIRONMENT, fence) => {
      const variables = {
        RUNNER_ENVIRONMENT,
        RUNNER_OS: "Linux",
        PATH: `${project.path("../bin")}:${project.env.PATH}`,
      };
      const { code, log } = await onPullRequest(project, { variables, inputs: { fence } });
      expect(code, log).toBe(0);
      return project.lines("../as-root");
    };
    expect([await on("self-hosted", "true"), await on("github-hosted", "false")]).toEqual([[], []]);
    expect(await on("github-hosted", "true")).toEqual(["sysctl -w kernel.apparmor_restrict_unprivileged_userns=0"]);
  });

  test("Unknown is not green: where it cannot judge, it fails and says why", async ({ project }) => {
    change(project.create(), { "a.txt": "" });
    const cases = [
      [{ github: { event_name: "push" } }, /no base/],
      [{ github: { event_name: "pull_request_target", base_ref: "main" } }, /Run this on pull_request/],
      [{ inputs: { base: "$(touch pwned)" } }, /could not be fetched/],
      [{ inputs: { fence: "yes" } }, /must be true or false/],
      [{ inputs: { kind: "epic" } }, /no kind "epic".*could not run/s],
    ];
    for (const [more, why] of cases) {
      const { code, log, outputs } = await onPullRequest(project, more);
      expect({ code, verdict: outputs.verdict }, log).toEqual({ code: 2, verdict: "" });
      expect(log).toMatch(why);
    }
  });

  test("Outside text is data: a path or a message is no command, link, tag or heading", () => {
    const file = "src/a b,#ü:%.js";
    const verified = {
      sentences: ["# <img src=x>"],
      reservations: [`It skips a test at ${file}:9`, "It does more"],
      pins: [{ file, lines: [3, 4, 7], isPinned: false, how: "`{0} [a](b) 5%`\n::error::x" }],
      paths: ["README.md", file],
      base: "a".repeat(40),
      commit: "b".repeat(40),
    };
    expect(githubAnnotations(verified).split("\n").slice(1)).toEqual([
      "::warning file=src/a b%2C#ü%3A%25.js,line=3,endLine=4,title=Not pinned::No test fails when `{0} [a](b) 5%25` ::error::x.",
      "::warning file=src/a b%2C#ü%3A%25.js,line=9,endLine=9,title=Reservation::It skips a test at src/a b,#ü:%25.js:9",
    ]);
    const sarif = JSON.parse(sarifLog(verified));
    const uri = "src/a%20b%2C%23%C3%BC%3A%25.js";
    expect(placesOf(sarif)).toEqual([`unpinned ${uri}:3-4`, `reservation ${uri}:9-9`, "reservation README.md:1-1"]);
    expect(sarif.runs[0].results[0].message.text).toContain("{{0}} \\[a\\](b)");
    expect(sarifErrors(sarif)).toEqual([]);
    expect(sarifErrors({ ...sarif, version: "3" })).not.toEqual([]);
    expect(markdownReceipt(verified)).toContain("\n- \\# \\<img src=x>\n");
  });
});

test("Outside text is data: in the markdown receipt, any sentence shows as it is written", () => {
  const pieces = [..."`\\*_~[]()<>&#!|$+-.:/ a1", "https://a.test", "www.a.test", "&amp;", "<b>", "``", "1."];
  const sentences = fc.array(fc.constantFrom(...pieces), { minLength: 1 }).map((parts) => parts.join(""));
  const markdown = new MarkdownIt({ html: true });
  const bare = (text) => text.replace(/[` ]/g, "");
  fc.assert(
    fc.property(sentences.filter(bare), (sentence) => {
      const receipt = markdownReceipt({ sentences: [sentence], reservations: [], paths: [], base: "", commit: "" });
      const [bullet] = /^- .*/m.exec(receipt);
      const [list, item, paragraph, inline] = markdown.parse(bullet, {});
      expect([list, item, paragraph].map(({ tag }) => tag)).toEqual(["ul", "li", "p"]);
      expect(inline.children.filter(({ type }) => type !== "text" && type !== "code_inline")).toEqual([]);
      expect(bare(inline.children.map(({ content }) => content).join(""))).toBe(bare(sentence));
      if (!sentence.includes("`")) expect(bullet).not.toMatch(/https:|www\./);
    }),
    { numRuns: 3000 },
  );
});

test("a line is followed across the hunks between two commits", () => {
  const hunks = [
    { oldStart: 2, removed: ["a", "b"], start: 2, added: [] },
    { oldStart: 6, removed: [], start: 4, added: ["c", "d", "e"] },
  ];
  expect([1, 2, 3, 4, 5, 6].map((line) => lineAfter(hunks, line))).toEqual([1, 2, 2, 2, 3, 7]);
});

test.runIf(hasFence())("a named branch runs inside the fence where the writer does", async ({ project }) => {
  project.create();
  const stray = plantKeys(project);
  const run = `${stray.line}; node --test`;
  project.settings({ roles: {}, verify: [{ name: "test", run, tests: true }] });
  change(project, adds("hello").files);
  project.git("switch", "-q", "main");
  expect((await project.foldloop("verify", "--branch", "change")).stdout).toMatch(
    /^proved\n.*The checks ran inside the fence/s,
  );
  expect(stray.strayedInto()).toEqual([]);

  project.settings({
    roles: {},
    verify: [{ name: "lint", run: `! test -f src/hello.js || { ${stray.line}; false; }` }],
  });
  const fenced = await project.foldloop("verify", "--branch", "change");
  expect(fenced).toMatchObject({ code: 1, stderr: expect.stringContaining("tried") });
  expect(fenced.stderr).not.toContain(LEAKED);
  const bare = await project.foldloop("verify", "--branch", "change", "--no-fence");
  expect(bare).toMatchObject({ stdout: expect.stringContaining("outside"), stderr: expect.stringContaining(LEAKED) });
});

test("a shallow clone is never compared with itself or with too old a base, and its advice works", async ({
  project,
}) => {
  project.create({ settings: { verify: [{ name: "lint", run: "true" }] } });
  const settings = project.read("foldloop.yaml");
  // The base's tip merges a branch from its first commit, so two commits of it hide the one that the change starts from.
  project.git("branch", "side");
  const start = project.commit("Second", { "second.txt": "" });
  change(project, { "a.txt": "" });
  project.git("switch", "-q", "main");
  project.commit("Third");
  project.git("reset", "-q", project.git("commit-tree", "-p", "main", "-p", "side", "-m", "Merge", "main^{tree}"));
  project.git("clone", "-q", "--depth=3", "--branch=change", `file://${project.root}`, "../ci");
  project.root = project.path("../ci");
  project.write({ "foldloop.yaml": settings });

  const alone = await project.foldloop("verify");
  expect(alone).toMatchObject({ code: 2, stderr: expect.stringMatching(/no branch to compare with in this shallow/) });
  project.git("fetch", "-q", "--depth=2", "origin", "main:refs/remotes/origin/main");
  project.write({ ".git/shallow": `${project.git("rev-parse", "origin/main^")}\n` });
  expect(await project.foldloop("verify")).toMatchObject({ code: 2, stderr: expect.stringMatching(/cannot be known/) });
  project.git(.../`git (fetch [^`]+)`/.exec(alone.stderr)[1].split(" "));
  expect((await project.foldloop("verify", "--format", "markdown")).stdout).toContain(
    `against \`${start.slice(0, 7)}\``,
  );
});
