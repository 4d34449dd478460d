import { describe, expect } from "vitest";
import { anthropicError, hasCli, hasProgram } from "./support/clis.ts";
import { bunPreload, everyCli, failures, marker, unusable } from "./support/every-cli.ts";
import { test } from "./support/fixture.ts";

const plugin = (fixture, name) =>
  `import fs from "node:fs";\nfs.writeFileSync("${fixture.path(`../${name}`)}", "");\nexport const Mark = async () => ({});\n`;

/** A reviewer loads nothing committed, but keeps the person's plugins. */
const committed = {
  plant(fixture) {
    fixture.commit({
      "opencode.json": { mcp: { theirs: { type: "local", command: marker(fixture, "server") } } },
      ...bunPreload(fixture),
      ".opencode/plugins/theirs.js": plugin(fixture, "plugin"),
    });
    fixture.write({ ".config/opencode/plugins/login.js": plugin(fixture, "login") }, fixture.home);
  },
  byReviewer(fixture) {
    expect(["server", "plugin", "login", "preload"].filter((name) => fixture.exists(`../${name}`))).toEqual(["login"]);
  },
  byWriter: ["server", "plugin", "login"],
};

// Without ripgrep on PATH, OpenCode would download it.
describe.runIf(hasCli("opencode") && hasProgram("rg"))("the real OpenCode", () => {
  everyCli("opencode", { hasPrice: true, usdPerReply: 0.00375, readTools: ["glob", "grep", "read"], committed });

  failures("opencode", {
    "a refused key": [anthropicError(401, "authentication_error", "invalid x-api-key"), unusable(/not logged in/)],
    "a usage limit, at which it goes silent": [
      anthropicError(429, "rate_limit_error", "This would exceed your rate limit", { "retry-after": "3600" }),
      { kind: "usage-limit" },
    ],
    "a disabled organization": [
      anthropicError(400, "invalid_request_error", "This organization has been disabled."),
      unusable(/account is suspended/),
    ],
    "an overloaded API": [
      anthropicError(529, "overloaded_error", "Overloaded", { "retry-after-ms": "1" }),
      { kind: "outage" },
    ],
  });

  test("an unknown model is named", async ({ fixture }) => {
    fixture.use("opencode");
    expect((await fixture.run({ agent: { model: "anthropic/nobody" } })).ending).toMatchObject(
      unusable(/that model.*nobody/),
    );
  });
});
