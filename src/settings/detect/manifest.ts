// Reads manifests such as package.json and pyproject.toml, which may have any shape.
import { parse as parseToml } from "smol-toml";
import { parse as parseYaml } from "yaml";
import { messageOf } from "../../system/errors.ts";
import { oneLine } from "../../system/text.ts";
import type { ProjectFiles } from "./project-files.ts";

export function entriesOf(data: unknown): [string, unknown][] {
  return typeof data === "object" && data !== null ? Object.entries(data) : [];
}

export const keysOf = (data: unknown): string[] => entriesOf(data).map(([key]) => key);

export function stringsOf(data: unknown): string[] {
  return Array.isArray(data) ? data.filter((item) => typeof item === "string") : [];
}

/** The value at a path such as `tool.uv.workspace`. A wrong shape gives undefined rather than an error. */
export function valueAt(data: unknown, path: string): unknown {
  return path.split(".").reduce<unknown>((value, key) => new Map(entriesOf(value)).get(key), data);
}

/** Parses a JSON, TOML or YAML file. If that fails, the reason is added to `notes`. */
export function readData(files: ProjectFiles, file: string, notes: string[]): unknown {
  const text = files.read(file);
  if (text === undefined) return undefined;
  try {
    if (file.endsWith(".json")) return JSON.parse(text);
    return file.endsWith(".toml") ? parseToml(text) : parseYaml(text);
  } catch (error) {
    const why = oneLine(messageOf(error).split("\n")[0] ?? "", 120);
    notes.push(`${file} cannot be read (${why}), so nothing was detected from it.`);
    return undefined;
  }
}
