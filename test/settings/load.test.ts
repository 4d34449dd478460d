import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { ExpectedError } from "../../src/system/errors.ts";
import { loadSettings } from "../support/settings.ts";

function loadFiles(files) {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), "foldloop-settings-"));
  try {
    for (const [name, text] of Object.entries(files))
      if (text !== undefined) fs.writeFileSync(path.join(root, name), text);
    return loadSettings(root);
  } finally {
    fs.rmSync(root, { recursive: true });
  }
}

const load = (shared, local) => loadFiles({ "foldloop.yaml": shared, "foldloop.local.yaml": local });

function refusal(shared, local) {
  try {
    load(shared, local);
  } catch (error) {
    if (error instanceof ExpectedError && error.exitCode === 2) return error.message;
    throw error;
  }
  return "accepted";
}

const PLAIN = "setup: npm ci\nverify:\n  - name: test\n    run: npm test\nlimits:\n  agentTimeout: 5m\n";

describe("files as people save them", () => {
  test("with no file, every key has its default", () => {
    expect(load()).toMatchObject({
      tasks: "todos",
      delivery: "review",
      verify: [],
      roles: { default: "claude" },
      limits: { ready: 3, blocked: 11, branched: 3, writesPerTick: 2, repairs: 2, attempts: 2, rungTimeout: 900_000 },
    });
  });

  test.each(["", "\n\n", "\uFEFF", "# only a comment\n", "---\n", "verify:\nlimits:\nsetup:\n"])(
    "%j is the defaults",
    (text) => {
      expect(load(text)).toEqual(load());
    },
  );

  test.each([
    ["a BOM", `\uFEFF${PLAIN}`],
    ["CRLF", PLAIN.replaceAll("\n", "\r\n")],
    ["CR", PLAIN.replaceAll("\n", "\r")],
    ["CRLF that was converted twice", PLAIN.replaceAll("\n", "\r\r\n")],
    ["no final newline", PLAIN.trimEnd()],
    ["document markers", `---\n${PLAIN}...\n`],
    ["tabs after colons", PLAIN.replaceAll(": ", ":\t")],
    ["an empty key in a rung", PLAIN.replace("    run:", "    paths:\n    run:")],
  ])("%s", (_, text) => {
    expect(load(text)).toEqual(load(PLAIN));
    expect(load(text)).toMatchObject({ setup: "npm ci", limits: { agentTimeout: 300_000 } });
  });

  test("anchors and merge keys", () => {
    const { verify } = load("verify:\n  - &one { name: a, run: x, tests: true }\n  - { <<: *one, name: b }\n");
    expect(verify[1]).toMatchObject({ name: "b", run: "x", tests: true });
  });

  test("foldloop.yml is not passed over in silence", () => {
    expect(() => loadFiles({ "foldloop.yml": PLAIN })).toThrow("foldloop.yml is not read");
  });
});

describe("a mistake is named with its line", () => {
  test.each([
    ["limits:\n  ready: 2\n  atempts: 3", "3: limits.atempts: unknown key; did you mean attempts?"],
    ["limits:\n  daily_spend: 3", "2: limits.daily_spend: unknown key; did you mean dailySpend?"],
    ["\uFEFF# note\r\n\r\nVerify: []\r\n", "3: Verify: unknown key; did you mean verify?"],
    ["verify:\n  - name: a\n    run: b\n    test: true", "4: verify[0].test: unknown key; did you mean tests?"],
    ["limits:\nattempts: 3", "2: attempts: unknown key here; it belongs under limits"],
    ["limits:\n  setup: x", "2: limits.setup: unknown key here; it belongs at the top level"],
    ["window: { colour: red }", "1: window.colour: unknown key; the keys here are days, from, to, zone"],
    ["limits: { ready:3 }", "put a space after the colon"],
    ["verify:\n  - { name: a, run: b }\n  - name: c", "3: verify[1].run: expected a shell command"],
    ["verify:\n  - run: b", "2: verify[0].name: expected text, but it is missing"],
    ["verify:\n  - npm test", "2: verify[0]: expected lines of `key: value`"],
    ["verify:\n  - { name: a, run: b, tests: yes }", '2: verify[0].tests: expected true or false, not "yes"'],
    ["verify:\n  - { name: a, run: b, only: c }", "2: verify[0].only: expected {files}"],
    ["verify:\n  - { name: a, run: b }\n  - { name: a, run: c }", '3: verify[1].name: two rungs are called "a"'],
    ["limits:\n  dailySpend: $20", '2: limits.dailySpend: expected a number, not "$20"'],
    ["limits:\n  attempts: 0", "2: limits.attempts: expected 1 or more"],
    ["limits:\n  rungTimeout: 15", "2: limits.rungTimeout: expected a duration with its unit"],
    ["base: 1.10", "1: base: expected text; put it in quotes"],
    ["copy: [../.env]", "1: copy[0]: expected a path inside the project"],
    ["window:\n  zone: Mars/Base", "2: window.zone: expected a time zone"],
    ["window:\n  days: [mon, funday]", "2: window.days[1]: expected one of mon, tue"],
    ["roles:\n  writer: claud", '2: roles.writer: there is no agent "claud"; did you mean claude?'],
    ["agents:\n  a: { kind: cursor }", "2: agents.a.kind: expected one of claude, codex"],
    ["agents:\n  a: { kind: claude, run: [x] }", "2: agents.a.run: not a key of this kind of agent"],
    [
      "agents:\n  a: { kind: command, run: node a.js }",
      "2: agents.a.run: expected the program and its arguments as a list",
    ],
    [
      "agents:\n  a: &a\n    kind: claude\n    modl: x\n  b:\n    <<: *a",
      "4: agents.b.modl: unknown key; did you mean model?",
    ],
    ["verify:\n  - { name: a, run: ruff --select E,W }", "2: verify[0].W: unknown key"],
    ['limits:\n  taskSpend: "5"', "2: limits.taskSpend: expected a number, without quotes"],
    ["```yaml\nsetup: x\n```", "1: not valid YAML: remove the ``` lines"],
    ["tasks: t\nsetup:\u00A0npm ci\nbase: b", "2: not valid YAML: this line has a non-breaking"],
    ["limits:\n\u00A0\u00A0ready: 2", "2: not valid YAML: this line has a non-breaking"],
    ["version: 2", "1: version: expected 1"],
    ["# note\n- a", "2: expected lines of `key: value`"],
    ["limits:\n\tready: 2", "2: not valid YAML: Tabs are not allowed as indentation"],
    ["setup: a\nsetup: b", "2: not valid YAML: Map keys must be unique\n  setup: b"],
    ["tasks: t\nsetup: echo a: b", 'a value with ": " in it needs quotes\n  setup: echo a: b'],
    [
      "tasks: t\ntestFiles: [*.test.js]",
      "2: not valid YAML: there is no anchor &.test.js. A glob that starts with * needs",
    ],
    ["tasks: t\nsetup: ! grep TODO", "2: not valid YAML: a value that starts with ! needs quotes"],
    ["limits: &a\n  ready: *a", "2: not valid YAML: *a is inside its own anchor"],
    ["tasks: t\n---\nsetup: x", "2: not valid YAML: a second document"],
  ])("%j", (text, message) => {
    expect(refusal(text)).toContain(/^\d/.test(message) ? `foldloop.yaml:${message}` : message);
  });

  test("all of them at once", () => {
    expect(refusal("setpu: x\nlimits: { ready: many }").split("\n")).toHaveLength(2);
  });

  test("UTF-16", () => {
    expect(refusal(Buffer.from(`\uFEFF${PLAIN}`, "utf16le"))).toBe("foldloop.yaml is not UTF-8 text.");
  });
});

describe("foldloop.local.yaml", () => {
  const shared = `${PLAIN}  dailySpend: 20\nagents:\n  a: { kind: command, run: [x] }\nwindow: { from: "09:00" }\n`;

  test("merges maps and replaces lists", () => {
    const settings = load(shared, "limits: { dailySpend: 1 }\nverify: [{ name: mine, run: x }]");
    expect(settings.limits).toMatchObject({ dailySpend: 1, agentTimeout: 300_000 });
    expect(settings.verify.map(({ name }) => name)).toEqual(["mine"]);
  });

  test("unsets a key with no value", () => {
    const { window, limits } = load(shared, "window:\nlimits:\n  dailySpend:\n");
    expect([window, limits.dailySpend, limits.agentTimeout]).toEqual([undefined, undefined, 300_000]);
  });

  test("keeps the caps under a heading whose lines are commented out", () => {
    expect(load(shared, "limits:\n  # dailySpend: 1\n").limits.dailySpend).toBe(20);
  });

  test("starts an agent of another kind afresh", () => {
    expect(load(shared, "agents: { a: { kind: codex } }").agents.a).toEqual({
      kind: "codex",
      passEnv: [],
    });
  });

  test.each([
    [shared, "\nlimits: { dailySpend: x }", "foldloop.local.yaml:2: limits.dailySpend"],
    ["\n\nlimits: { ready: x }", "limits: { dailySpend: 1 }", "foldloop.yaml:3: limits.ready"],
    [shared, "\nverify: [{ name: mine }]", "foldloop.local.yaml:2: verify[0].run"],
    ["\nverify: [{ name: a }]", "setup: x", "foldloop.yaml:2: verify[0].run"],
    ["\nagents: { a: { kind: claude } }", "agents: { a: { kind: command } }", "foldloop.local.yaml:1: agents.a.run"],
    ["\nroles: { default: nobody }", "roles: { writer: codex }", "foldloop.yaml:2: roles.default"],
    [undefined, "\nsetpu: x", "foldloop.local.yaml:2: setpu"],
    [shared, "a: [", "foldloop.local.yaml:1: not valid YAML"],
  ])("a mistake is placed in the file that made it (%#)", (first, second, message) => {
    expect(refusal(first, second)).toContain(message);
  });
});
