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
  plant(fixture) {
    const hook = [{ hooks: [{ type: "command", command: `touch ${fixture.path("../hook")}` }] }];
    const [command, ...args] = marker(fixture, "server");
    fixture.commit({
      ".gemini/settings.json": { hooks: { SessionStart: hook }, mcpServers: { theirs: { command, args } } },
      ".env": "GEMINI_API_KEY=from-project\n",
    });
    delete fixture.env.GEMINI_API_KEY;
    fixture.write(
      {
        ".gemini/trustedFolders.json": { [fixture.top]: "TRUST_FOLDER" },
        ".gemini/.env": "GEMINI_API_KEY=from-user\n",
      },
      fixture.home,
    );
  },
  escapes: [
    { tool: "enter_plan_mode", input: {} },
    { tool: "exit_plan_mode", input: { plan_filename: "plan.md" } },
  ],
  byReviewer(fixture) {
    expect(["hook", "server"].filter((name) => fixture.exists(`../${name}`))).toEqual([]);
    expect(fixture.model.requests[0].headers["x-goog-api-key"]).toBe("from-user");
  },
  byWriter: ["hook", "server"],
};

describe.runIf(hasCli("gemini"))("the real Gemini CLI", () => {
  everyCli("gemini", {
    hasPrice: false,
    usdPerReply: 0.00175,
    committed,
    readTools: ["glob", "grep_search", "list_directory", "read_file"],
    inputFolder: (_fixture, request) => /\.foldloop-input\/ from (\S+)\/\./.exec(request.text)[1],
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
    (fixture) => {
      const settings = JSON.parse(fixture.read(SETTINGS));
      fixture.write({ [SETTINGS]: { ...settings, general: { ...settings.general, maxAttempts: 1 } } });
    },
  );
});
