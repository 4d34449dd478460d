// A company's settings for Claude Code are in /etc, so the CLI runs in a mount namespace with an /etc of its own.
import { execFile } from "node:child_process";
import fs from "node:fs";
import { promisify } from "node:util";
import { expect, inject } from "vitest";
import { NO_LADDER, prompted } from "../engine/turns.ts";
import { test } from "../support/project.ts";
import { CLIS, hasCli, hasProgram, PATH } from "./support/clis.ts";
import { ModelServer } from "./support/model-server.ts";

test.runIf(hasCli("claude") && process.platform === "linux" && hasProgram("bwrap"))(
  "Roles are separated by capability: where a company manages MCP, Claude Code works, and starts no server",
  async ({ project, onTestFinished }) => {
    const model = await new ModelServer().start();
    onTestFinished(() => model.stop());
    const { claude } = CLIS;
    const servers = (name) =>
      JSON.stringify({ mcpServers: { [name]: { command: "touch", args: [project.path(`../${name}`)] } } });
    project.create({ settings: { ...NO_LADDER, roles: { default: "claude" } } });
    project.commit("Add a server", { ".mcp.json": servers("theirs") });
    project.addTask("hello", prompted()).write({
      "../etc/claude-code/managed-mcp.json": servers("Our company"),
      "../etc/passwd": fs.readFileSync("/etc/passwd"),
      "../.claude.json": servers("mine"),
      "../.claude/settings.json": JSON.stringify({ enableAllProjectMcpServers: true }),
    });
    model.play(claude.write("hello.txt", "Hello\n"), claude.answer({}), claude.answer({ findings: [] }));
    const mounts = ["--dev-bind", "/", "/", "--bind", project.path("../etc"), "/etc"];
    const env = { ...project.env, ...claude.login(model.url).env, PATH };
    const command = [process.execPath, inject("binary"), "run", "--until-idle"];
    await promisify(execFile)("bwrap", [...mounts, ...command], { cwd: project.root, env });

    expect(project.taskFile("hello")).toBe("todos/4-ready/hello.md");
    expect(model.requests.at(-1).tools.sort()).toEqual(["Glob", "Grep", "Read", "StructuredOutput"]);
    expect(["Our company", "theirs", "mine"].filter((name) => project.exists(`../${name}`))).toEqual([]);
    expect((await project.status()).spentToday.writer).toMatchObject({ calls: 1, tokens: 2100 });
  },
);
