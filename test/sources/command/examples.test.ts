import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { readTickets } from "../../../src/sources/command/program.ts";
import { startTracker } from "./stand-ins.mjs";

test.concurrent.for([
  ["gitlab", ""],
  ["linear", "ENG-"],
  ["jira", "ENG-"],
])("the example for %s lists every page, comments once, and closes", async ([name, prefix], { onTestFinished }) => {
  const tracker = await startTracker(name);
  onTestFinished(tracker.stop);
  const run = (verb, input = {}, env = tracker.env()) =>
    new Promise((resolve) => {
      const done = (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr });
      const { stdin } = execFile(process.execPath, [`examples/trackers/${name}.mjs`, verb], { env }, done);
      stdin.end(verb === "report" ? JSON.stringify({ ticket: `${prefix}1`, message: "News.", ...input }) : undefined);
    });

  const listed = await run("list");
  expect([...readTickets({ name }, listed.stdout).values()]).toMatchObject([
    {
      id: `${prefix}1`,
      title: "Greet",
      body: "Say hello.\n\n- loudly",
      priority: "high",
      url: expect.stringMatching(/1$/),
    },
    { id: `${prefix}2`, body: "" },
  ]);
  expect(await run("list", {}, tracker.env("wrong"))).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringMatching(/401/),
  });

  const reports = [
    { id: "aaa", state: "blocked", reason: "/close @all", isRetry: true },
    { id: "bbb", state: "complete" },
    { id: "bbb", state: "complete", isRetry: true },
    { id: "ccc", state: "abandoned", ticket: `${prefix}9` },
  ];
  for (const report of reports) {
    expect(await run("report", report)).toMatchObject({ code: 0, stderr: "" });
    expect(tracker.closings.length > 0).toBe(report.state !== "blocked");
  }
  expect(tracker.comments).toEqual([expect.stringMatching(/News.*@all.*aaa/s), expect.stringContaining("bbb")]);
  expect(tracker.comments[0]).not.toMatch(/^\/close/m);

  tracker.isDown = true;
  expect((await run("list")).code).toBe(75);
});

test("the example for Jira keeps what a description means", async ({ onTestFinished }) => {
  const tracker = await startTracker("jira");
  onTestFinished(tracker.stop);
  const node = (type, content, attrs) => ({ type, content, attrs });
  const text = (words, type, attrs) => ({ type: "text", text: words, marks: type ? [{ type, attrs }] : [] });
  const item = (...inline) => node("listItem", [node("paragraph", inline)]);
  const steps = [
    item(text("Drop", "strike"), text(" Keep "), text("a_b", "code")),
    item(text("See", "link", { href: "https://a.test" }), text(" by "), node("date", [], { timestamp: "86400000" })),
  ];
  const picture = node("mediaSingle", [node("media", [], { type: "file", id: "1", collection: "" })]);
  tracker.richText = node("doc", [
    node("expand", [node("orderedList", steps, { order: 3 }), picture], { title: "Steps" }),
  ]);
  const { stdout } = await promisify(execFile)(process.execPath, ["examples/trackers/jira.mjs", "list"], {
    env: tracker.env(),
  });
  expect(JSON.parse(stdout)[0].body).toBe(
    "Steps\n\n3. ~~Drop~~ Keep `a_b`\n4. See (https://a.test) by 1970-01-02\n\n(An attachment is left out here.)",
  );
});
