import { describe, expect } from "vitest";
import { test } from "./support/bench.ts";
import { anthropicError, hasCli, hasProgram } from "./support/clis.ts";
import { bunPreload, everyCli, failures, marker, unusable } from "./support/every-cli.ts";

const plugin = (bench, name) =>
  `import fs from "node:fs";\nfs.writeFileSync("${bench.path(`../${name}`)}", "");\nexport const Mark = async () => ({});\n`;

// Without ripgrep on PATH, OpenCode would download it.
describe.runIf(hasCli("opencode") && hasProgram("rg"))("the real OpenCode", () => {
  everyCli("opencode", { hasPrice: true, readTools: ["glob", "grep", "read"] });

  failures("opencode", {
    "a refused key": [anthropicError(401, "authentication_error", "invalid x-api-key"), unusable(/not logged in/)],
    "a usage limit, at which it goes silent": [
      anthropicError(429, "rate_limit_error", "This would exceed your rate limit", { "retry-after": "3600" }),
      { kind: "usage-limit" },
    ],
    "an overloaded API": [
      anthropicError(529, "overloaded_error", "Overloaded", { "retry-after-ms": "1" }),
      { kind: "outage" },
    ],
  });

  test("an unknown model is named", async ({ bench }) => {
    bench.use("opencode");
    expect((await bench.run({ agent: { model: "anthropic/nobody" } })).ending).toMatchObject(
      unusable(/that model.*nobody/),
    );
  });

  test("Roles are separated by capability: a reviewer loads nothing committed, but keeps the person's plugins", async ({
    bench,
  }) => {
    const cli = bench.use("opencode");
    bench.commit({
      "opencode.json": { mcp: { theirs: { type: "local", command: marker(bench, "server") } } },
      ...bunPreload(bench),
      ".opencode/plugins/theirs.js": plugin(bench, "plugin"),
    });
    bench.write({ ".config/opencode/plugins/login.js": plugin(bench, "login") }, bench.home);
    const started = () => ["server", "plugin", "login", "preload"].filter((name) => bench.exists(`../${name}`));

    bench.model.play(cli.answer({}));
    expect((await bench.run({ access: "read" })).ending.kind).toBe("finished");
    expect(started()).toEqual(["login"]);
    expect(bench.changes).toEqual([]);

    await bench.run();
    expect(started()).toEqual(["server", "plugin", "login"]);
  });
});
