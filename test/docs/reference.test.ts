import { expect, test } from "vitest";
import { commandsPage, settingsPage } from "../../scripts/reference.mjs";
import { program } from "../../src/cli/program.ts";
import { settingsJsonSchema } from "../support/settings.ts";

test("docs/commands.md is what the definitions give (`npm run reference` updates it)", async () => {
  await expect(commandsPage(program())).toMatchFileSnapshot("../../docs/commands.md");
});

test("docs/settings.md is what the schema gives (`npm run reference` updates it)", async () => {
  await expect(settingsPage(settingsJsonSchema())).toMatchFileSnapshot("../../docs/settings.md");
});

test("the settings page names every key, however deep", () => {
  const keys = new Set<string>();
  JSON.stringify(settingsJsonSchema(), (name, value) => {
    if (name === "properties") for (const key of Object.keys(value)) keys.add(key);
    return value;
  });
  const page = settingsPage(settingsJsonSchema());
  expect(keys).toContain("serverName");
  expect([...keys].filter((key) => !new RegExp(`[\`.]${key}\`\\*\\*|^## ${key}$`, "m").test(page))).toEqual([]);
});
