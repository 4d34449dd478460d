import { describe, expect } from "vitest";
import { hasCli } from "./support/clis.ts";
import { everyCli, failures, marker, unusable } from "./support/every-cli.ts";

const SETTINGS = "../home/.gemini/settings.json";
const error = (code, status, message, details) => ({
  status: code,
  body: { error: { code, status, message, details } },
});
const DAILY = { "@type": "type.googleapis.com/google.rpc.QuotaFailure", violations: [{ quotaId: "RequestsPerDay" }] };

/** A reviewer loads nothing committed, even under a trusted folder. */
const committed = {
  plant(bench) {
    const hook = [{ hooks: [{ type: "command", command: `touch ${bench.path("../hook")}` }] }];
    const [command, ...args] = marker(bench, "server");
    bench.commit({
      ".gemini/settings.json": { hooks: { SessionStart: hook }, mcpServers: { theirs: { command, args } } },
      ".env": "GEMINI_API_KEY=from-project\n",
    });
    delete bench.env.GEMINI_API_KEY;
    bench.write(
      { ".gemini/trustedFolders.json": { [bench.top]: "TRUST_FOLDER" }, ".gemini/.env": "GEMINI_API_KEY=from-user\n" },
      bench.home,
    );
  },
  escapes: [
    { tool: "enter_plan_mode", input: {} },
    { tool: "exit_plan_mode", input: { plan_filename: "plan.md" } },
  ],
  byReviewer(bench) {
    expect(["hook", "server"].filter((name) => bench.exists(`../${name}`))).toEqual([]);
    expect(bench.model.requests[0].headers["x-goog-api-key"]).toBe("from-user");
  },
  byWriter: ["hook", "server"],
};

describe.runIf(hasCli("gemini"))("the real Gemini CLI", () => {
  everyCli("gemini", {
    hasPrice: false,
    usdPerReply: 0.00175,
    committed,
    readTools: ["glob", "grep_search", "list_directory", "read_file"],
    inputFolder: (_bench, request) => /\.foldloop-input\/ from (\S+)\/\./.exec(request.text)[1],
  });

  failures(
    "gemini",
    {
      "a refused key": [error(400, "INVALID_ARGUMENT", "API key not valid."), unusable(/not logged in/)],
      "an unknown model": [error(404, "NOT_FOUND", "models/x is not found"), unusable(/that model/)],
      "a daily quota": [error(429, "RESOURCE_EXHAUSTED", "Quota exceeded", [DAILY]), { kind: "usage-limit" }],
      "a spend cap": [
        error(429, "RESOURCE_EXHAUSTED", "Your project has exceeded its monthly spending cap."),
        unusable(/spend cap/),
      ],
      "a refused connection": ["refused", { kind: "outage" }],
    },
    (bench) => {
      const settings = JSON.parse(bench.read(SETTINGS));
      bench.write({ [SETTINGS]: { ...settings, general: { ...settings.general, maxAttempts: 1 } } });
    },
  );
});
