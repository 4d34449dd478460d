import { isMapping } from "../../../settings/source.ts";
import type { TextPart } from "../source.ts";

/** A JSON object. Agents write most of these files, so a field's spelling and type vary from one to the next. */
export type Fields = Record<string, unknown>;

const bare = (key: string): string => key.toLowerCase().replace(/[-_ ]/g, "");

/** The first of these fields that is there, in camelCase or snake_case. */
export function field(fields: Fields, ...names: string[]): unknown {
  const keys = Object.keys(fields);
  return names
    .flatMap((name) => keys.filter((key) => bare(key) === bare(name)).map((key) => fields[key]))
    .find((value) => value !== null && value !== "");
}

/** Any value as text, so that an unexpected shape loses no words. */
export function textOf(value: unknown): string {
  if (value === undefined || value === null) return "";
  if (Array.isArray(value)) return bullets(value, "- ");
  return typeof value === "object" ? JSON.stringify(value) : String(value).trim();
}

export function bullets(value: unknown, marker: string): string {
  return [value]
    .flat()
    .map((item) => (typeof item === "object" && item !== null ? JSON.stringify(item) : textOf(item)))
    .filter(Boolean)
    .map((item) => marker + item.replace(/\r\n|\r|\n/g, "\n  "))
    .join("\n");
}

/** A list of ids or labels, or one text with commas in it. */
export function listOf(value: unknown): string[] {
  return [value]
    .flat()
    .flatMap((item) => textOf(isMapping(item) ? (item.id ?? item) : item).split(","))
    .map((item) => item.trim())
    .filter((item) => !/^(|-|none|n\/a)$/i.test(item));
}

/** The fields that have not been read yet, each labelled by its name: `testStrategy` becomes "Test strategy". */
export function otherParts(fields: Fields, read: readonly string[]): TextPart[] {
  const known = new Set([...read, "createdAt", "updatedAt"].map(bare));
  return Object.entries(fields).flatMap(([key, value]) => {
    const words = key.replace(/(?<=[a-z])(?=[A-Z])|_/g, " ").toLowerCase();
    const text = known.has(bare(key)) ? "" : textOf(value);
    return text ? { label: words.charAt(0).toUpperCase() + words.slice(1), text } : [];
  });
}
