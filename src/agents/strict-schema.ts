import { isObject, type JsonObject, listAt } from "./json.ts";

/** Limits such as `minLength` are left to the caller's own check: a strict API refuses keywords that it does not know. */
const KEPT = ["type", "enum", "const", "description"];

function strict(schema: unknown): JsonObject | undefined {
  if (!isObject(schema)) return undefined;
  const kept = Object.fromEntries(Object.entries(schema).filter(([keyword]) => KEPT.includes(keyword)));
  const choices = (listAt(schema, "anyOf") ?? listAt(schema, "oneOf"))?.map(strict);
  if (choices) return choices.includes(undefined) ? undefined : { ...kept, anyOf: choices };
  if (schema.type === "array") {
    const items = strict(schema.items);
    return items && { ...kept, items };
  }
  if (schema.type !== "object") return schema.type === undefined ? undefined : kept;
  if (!isObject(schema.properties)) return undefined;
  const required = listAt(schema, "required") ?? [];
  const properties: JsonObject = {};
  for (const [name, loose] of Object.entries(schema.properties)) {
    const property = strict(loose);
    if (!property) return undefined;
    properties[name] = required.includes(name) ? property : { anyOf: [property, { type: "null" }] };
  }
  return { ...kept, properties, required: Object.keys(properties), additionalProperties: false };
}

/** A schema as OpenAI's strict mode wants it: every property required, and null for "left out". Not all have one. */
export function strictSchema(schema: JsonObject): JsonObject | undefined {
  return schema.type === "object" ? strict(schema) : undefined;
}
