import { wiring } from "../../src/cli/wiring.ts";
import { settingsParts } from "../../src/settings/cache.ts";
import { loadSettings as load } from "../../src/settings/load.ts";
import { settingsJsonSchema as jsonSchema } from "../../src/settings/schema.ts";

const parts = await settingsParts(wiring.features);

/** The settings and their schema, with the keys of every feature. */
export const loadSettings = (root) => load(root, parts);
export const settingsJsonSchema = () => jsonSchema(parts);
