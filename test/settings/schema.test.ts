import { expect, test } from "vitest";
import { visionJsonSchema } from "../../src/vision/file.ts";
import { settingsJsonSchema } from "../support/settings.ts";

test("the published JSON Schema is the one that the settings are checked with (`npm run reference` updates it)", async () => {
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
