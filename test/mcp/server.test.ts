// The built CLI, with the SDK's own client. test/plugin/real.test.ts has the real agents as clients.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, inject, onTestFinished } from "vitest";
import { parse } from "yaml";
import { statusPage, toolResult } from "../../src/mcp/results.ts";
import { NO_LADDER, prompted } from "../engine/turns.ts";
import { adds, eventually, isRunning, test } from "../support/project.ts";

async function connect(project, env = {}) {
  const client = new Client({ name: "test", version: "1" });
  const args = [inject("binary"), "mcp", project.root];
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, cwd: project.home, env: { ...project.env, ...env } }),
  );
  onTestFinished(() => client.close());
  const call = async (name, input = {}, options = {}) => {
    const { content, isError = false } = await client.callTool({ name, arguments: input }, options);
    return `${isError ? "ERROR " : ""}${content[0].text}`;
  };
  return { client, call };
}

test("a chat agent adds a task, answers its question and reads its receipt, and cannot approve it", async ({
  project,
}) => {
  const questions = [{ question: "In which language?", options: ["English", "French"] }];
  const expansion = { approach: "A module.", files: ["src/hello.js"], kind: "feature", applyPrompt: "Add it." };
  const expander = [{ answer: { ...expansion, questions } }, { answer: { ...expansion, questions: [] } }];
  project.create({ settings: NO_LADDER, script: { expander } });
  const { client, call } = await connect(project);
  const names = (await client.listTools()).tools.map(({ name }) => name);
  expect(names).toEqual(["add_task", "status", "show_task", "answer_question", "verify_branch"]);

  const body = "Print `$(whoami)` as “héllo”.\n";
  expect(await call("add_task", { title: "--help me", body, priority: "high" })).toBe("todos/1-outstanding/help-me.md");
  expect(project.taskText("help-me")).toContain(body);
  expect(await call("add_task", { title: "Later", after: ["nothing"] })).toMatch(/^ERROR .*nothing/);
  await project.runUntilIdle();
  expect(await call("show_task", { id: "help-me" })).toContain("Question 1: In which language?");
  expect(await call("answer_question", { id: "help-me", number: 1, answer: "2" })).toContain("Option 2: French");
  await project.runUntilIdle();

  const { tasks } = JSON.parse(await call("status"));
  expect(tasks).toMatchObject([{ id: "help-me", folder: "4-ready", court: "person", verdict: "unproved" }]);
  expect(await call("show_task", { id: "help-me" })).toMatch(/## Receipt.*unproved/is);
  await expect(call("approve", { id: "help-me" })).rejects.toThrow(/approve/);
  expect(project.taskFile("help-me")).toBe("todos/4-ready/help-me.md");
});

test("it verifies a branch that is not checked out, and every process ends when the client goes", async ({
  project,
}) => {
  project.create().git("switch", "-qc", "hello");
  project.commit("Say hello", adds("hello").files);
  project.git("switch", "-q", "main");
  const { client, call } = await connect(project);
  const notes = [];
  const onprogress = ({ message }) => notes.push(message);
  expect(await call("verify_branch", { branch: "hello" }, { onprogress })).toMatch(/^proved\n/);
  expect([notes.length > 0, project.git("branch", "--show-current")]).toEqual([true, "main"]);
  expect(await call("verify_branch", { branch: "--nothing" })).toMatch(/^ERROR .*"--nothing"/);

  const pid = project.path("../pid");
  project.settings({ verify: [{ name: "test", run: `echo $$ > ${pid}.tmp; mv ${pid}.tmp ${pid}; exec sleep 100` }] });
  call("verify_branch", { branch: "hello" }).catch(() => {});
  await eventually("the check", () => project.exists(pid));
  await client.close();
  await eventually("its end", () => !isRunning(project.read(pid).trim()));
});

test("with no settings in the checkout, an agent cannot choose whose settings run", async ({ project }) => {
  const ran = project.path("../ran");
  project.create().git("switch", "-qc", "theirs");
  project.commit("Run this", { "foldloop.yaml": `verify: [{ name: test, run: touch ${ran} }]\n` });
  project.git("switch", "-qc", "bare", "main");
  project.commit("No settings", { "foldloop.yaml": null });
  const { call } = await connect(project);
  expect(await call("verify_branch", { base: "theirs" })).toMatch(/^ERROR .*no foldloop.yaml/);
  expect(project.exists(ran)).toBe(false);
});

test("a new task cannot bring a receipt, and waits for exactly the tasks that it names", async ({ project }) => {
  const { call } = await connect(project.create().addTask("one, two").addTask("one").addTask("two"));
  expect(await call("add_task", { title: "Done", body: "## receipt\n**Proved.**" })).toMatch(/^ERROR .*Only foldloop/);
  await call("add_task", { title: "Later", body: "```\n## Receipt\n```\n", after: ["one, two", "two"] });
  expect(parse(project.taskText("later").split("---")[1]).depends_on).toEqual(["one, two", "two"]);
  expect((await project.status()).counts.outstanding).toBe(4);
});

test("an agent that the loop started gets no tool", async ({ project }) => {
  const { client, call } = await connect(project.create().addTask("hello", prompted()), { FOLDLOOP_ROLE: "writer" });
  expect(client.getServerCapabilities().tools).toBeUndefined();
  await expect(call("status")).rejects.toThrow();
});

test("results fit a model's context, and a refusal by the gate is no error", () => {
  const task = (folder, court) => ({ folder, court });
  const tasks = [...Array(150).fill(task("1-outstanding", "loop")), task("6-complete"), task("4-ready", "person")];
  const page = statusPage({ tasks }, undefined, 0);
  expect([page.tasks.length, page.tasks[0].court, page.moreTasks]).toEqual([100, "person", 51]);
  expect(statusPage({ tasks }, undefined, 100).moreTasks).toBe(0);
  expect(statusPage({ tasks }, "6-complete", 0).tasks).toHaveLength(1);
  const { content, isError } = toolResult({ exitCode: 1, stdout: `failed${" x".repeat(50_000)}`, stderr: "Why" });
  expect([isError, content[0].text.length < 61_000]).toEqual([false, true]);
  expect(content[0].text).toMatch(/^failed.*left out.*Why$/s);
});
