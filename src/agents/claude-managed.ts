// Where a company manages Claude Code's MCP servers, it loads those and no others, and refuses `--strict-mcp-config`.
import path from "node:path";
import { isFile, readText } from "../system/files.ts";
import { isObject, parseObject } from "./json.ts";

const FOLDER = process.platform === "darwin" ? "/Library/Application Support/ClaudeCode" : "/etc/claude-code";

export function refusesStrictMcp(output: string): boolean {
  return /cannot use --strict-mcp-config/.test(output);
}

/** The company's servers, as entries of `deniedMcpServers`. Any source of settings may add to that list. */
export function managedServers(): { serverName: string }[] {
  const file = path.join(FOLDER, "managed-mcp.json");
  const servers = isFile(file, "read") && parseObject(readText(file)?.trim() ?? "")?.mcpServers;
  return Object.keys(isObject(servers) ? servers : {}).map((serverName) => ({ serverName }));
}
