import fs from "node:fs";
import { expect, test } from "vitest";
import { settingsJsonSchema } from "../../src/settings/schema.ts";
import { visionJsonSchema } from "../../src/vision/file.ts";

test("the published JSON Schema is the one that the settings are checked with (`npm run schema` updates it)", async () => {
  await expect(`${JSON.stringify(settingsJsonSchema(), null, 2)}\n`).toMatchFileSnapshot(
    "../../schema/foldloop.schema.json",
  );
});

test("so is the one for vision.json", async () => {
  await expect(`${JSON.stringify(visionJsonSchema(), null, 2)}\n`).toMatchFileSnapshot(
    "../../schema/vision.schema.json",
  );
});

test("it describes a file as it is written: draft-07, nothing required, durations as text", () => {
  const schema = settingsJsonSchema();
  expect(schema.$schema).toContain("draft-07");
  expect(schema.required).toBeUndefined();
  expect(schema.properties.limits.properties.agentTimeout).toMatchObject({ type: "string", default: "30m" });
});

test("docs/settings.md names every key", () => {
  const page = fs.readFileSync("docs/settings.md", "utf8");
  const keys = new Set();
  JSON.stringify(settingsJsonSchema(), (name, value) => {
    if (name === "properties") for (const key of Object.keys(value)) keys.add(key);
    return value;
  });
  expect(keys).toContain("dailySpend");
  expect([...keys].filter((key) => !page.includes(`\`${key}\``))).toEqual([]);
});
