import type { AgentEnding, AgentRequest } from "./agent.ts";
import { isObject, type JsonObject, listAt, parseObject } from "./json.ts";

/** No answer is this long, so no more of an agent's words need be kept. */
export const LONGEST_ANSWER = 2_000_000;

/** Keeps the end of a stream of text, in bounded memory. */
export class TextTail {
  private kept = "";

  add(text: string): void {
    this.kept += text;
    if (this.kept.length > 2 * LONGEST_ANSWER) this.kept = this.text;
  }

  clear(): void {
    this.kept = "";
  }

  get text(): string {
    return this.kept.slice(-LONGEST_ANSWER);
  }
}

function isEscaped(text: string, quote: number): boolean {
  let first = quote;
  while (text[first - 1] === "\\") first--;
  return (quote - first) % 2 === 1;
}

/** The JSON object that ends a text, fenced or not. It is read backwards, so nothing before it can confuse the match. */
export function trailingJson(text: string): JsonObject | undefined {
  const trimmed = text.trimEnd();
  let end = trimmed.length;
  while (trimmed[end - 1] === "`" || trimmed[end - 1] === "~") end--;
  const body = trimmed.slice(0, end).trimEnd();
  if (!body.endsWith("}")) return undefined;
  let depth = 0;
  let quoted = false;
  for (let at = body.length - 1; at >= 0; at--) {
    const character = body[at];
    if (character === '"' && !isEscaped(body, at)) quoted = !quoted;
    else if (!quoted && character === "}") depth++;
    else if (!quoted && character === "{" && --depth === 0) return parseObject(body.slice(at));
  }
  return undefined;
}

const DEEPEST = 50;

/** Drops the nulls that a strict schema makes a model write for the fields it would have left out. */
function withoutNulls(value: unknown, depth = 0): unknown {
  if (depth > DEEPEST) return value;
  if (Array.isArray(value)) return value.map((item) => withoutNulls(item, depth + 1));
  if (!isObject(value)) return value;
  const given = Object.entries(value).filter(([, field]) => field !== null);
  return Object.fromEntries(given.map(([name, field]) => [name, withoutNulls(field, depth + 1)]));
}

const LONGEST_MESSAGE = 20_000;

export function finished(text: string, answer: JsonObject | undefined = trailingJson(text)): AgentEnding {
  return {
    kind: "finished",
    answer: answer && (withoutNulls(answer) as JsonObject),
    text: text.trim().slice(-LONGEST_MESSAGE),
  };
}

/** Claude Code refuses to start on the `$schema` that zod writes. */
export function plainSchema({ $schema: _draft, ...schema }: JsonObject): JsonObject {
  return schema;
}

/** For a CLI that has no flag for the answer's schema. */
export function promptWithSchema({ prompt, answerSchema }: AgentRequest): string {
  const ask = "End your last message with one JSON object that fits this JSON Schema, and write nothing after it.";
  return `${prompt}\n\n${ask}\n\n${JSON.stringify(plainSchema(answerSchema))}\n`;
}

/** Limits such as `minLength` are left to the caller's own check: a strict API refuses keywords that it does not know. */
const STRICT_KEYWORDS = ["type", "enum", "const", "description"];

function strict(schema: unknown): JsonObject | undefined {
  if (!isObject(schema)) return undefined;
  const kept = Object.fromEntries(Object.entries(schema).filter(([keyword]) => STRICT_KEYWORDS.includes(keyword)));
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

/**
 * The schema as OpenAI's strict mode wants it, with every property required and null for "left out". Returns undefined
 * for a schema that has no such form.
 */
export function strictSchema(schema: JsonObject): JsonObject | undefined {
  return schema.type === "object" ? strict(schema) : undefined;
}
