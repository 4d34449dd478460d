import fs from "node:fs";
import path from "node:path";
import { closest, distance } from "fastest-levenshtein";
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from "yaml";
import { z } from "zod";
import { asText, ifPresent } from "../system/files.ts";
import { messageOf, Trouble } from "../system/trouble.ts";
import { findAgent } from "./roles.ts";
import { type Settings, settingsSchema } from "./schema.ts";
import { CLIS, LOCAL_SETTINGS_FILE, SETTINGS_FILE } from "./vocabulary.ts";

type KeyPath = readonly PropertyKey[];
type Mapping = Record<string, unknown>;

interface Source {
  file: string;
  document: Document;
  lines: LineCounter;
  value: Mapping;
}

interface Mistake {
  at: KeyPath;
  message: string;
}

const MAX_BYTES = 1024 * 1024;
const NEXT = "Correct it and try again. docs/settings.md lists every key.";

/** foldloop.yaml with foldloop.local.yaml laid over it, from the person's checkout. */
export function loadSettings(root: string): Settings {
  const sources = [SETTINGS_FILE, LOCAL_SETTINGS_FILE].flatMap((file) => readSource(root, file) ?? []);
  const parsed = settingsSchema.safeParse(sources.map(({ value }) => value).reduce(overlay, {}));
  const mistakes = parsed.success ? crossCheck(parsed.data) : parsed.error.issues.flatMap(explain);
  if (parsed.success && mistakes.length === 0) return parsed.data;
  const lines = mistakes.map(({ at, message }) => `${locate(sources, at)}: ${z.core.toDotPath(at)}: ${message}`);
  throw new Trouble(lines.join("\n"), NEXT);
}

function readSource(root: string, file: string): Source | undefined {
  const bytes = ifPresent(() => fs.readFileSync(path.join(root, file)));
  if (!bytes) return undefined;
  if (bytes.length > MAX_BYTES) throw new Trouble(`${file} is over 1 MB.`, NEXT);
  const text = asText(bytes);
  if (text === undefined) throw new Trouble(`${file} is not UTF-8 text.`, "Save it as UTF-8.");
  const lines = new LineCounter();
  const document = parseDocument(text.replace(/\r\n?/g, "\n"), {
    lineCounter: lines,
    prettyErrors: false,
    merge: true,
  });
  const [error] = [...document.errors, ...document.warnings];
  if (error) throw new Trouble(`${file}:${lines.linePos(error.pos[0]).line}: not valid YAML: ${error.message}`, NEXT);
  let value: unknown;
  try {
    value = document.toJS() ?? {};
  } catch (cause) {
    throw new Trouble(`${file}: not valid YAML: ${messageOf(cause)}. A glob that starts with * needs quotes.`, NEXT);
  }
  if (!isMapping(value)) throw new Trouble(`${file}:1: expected lines of \`key: value\`.`, NEXT);
  return { file, document, lines, value };
}

function isMapping(value: unknown): value is Mapping {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Maps merge and all else is replaced. A key with no value is unset, and an agent of another kind starts afresh. */
function overlay(under: Mapping, over: Mapping): Mapping {
  const merged = new Map(Object.entries("kind" in over && over.kind !== under.kind ? {} : under));
  for (const [key, value] of Object.entries(over)) {
    const below = merged.get(key);
    if (value === null) merged.delete(key);
    else merged.set(key, isMapping(value) ? overlay(isMapping(below) ? below : {}, value) : value);
  }
  return Object.fromEntries(merged);
}

function explain(issue: z.core.$ZodIssue): Mistake[] {
  if (issue.code !== "unrecognized_keys") {
    return [
      {
        at: issue.path,
        message: issue.message
          .replace(/^Invalid (input|option): /, "")
          .replace(", received undefined", ", but it is missing"),
      },
    ];
  }
  return issue.keys.map((key) => ({ at: [...issue.path, key], message: `unknown key${suggestion(key, knownKeys())}` }));
}

function knownKeys(): string[] {
  const keys: string[] = [];
  z.toJSONSchema(settingsSchema, {
    io: "input",
    override: ({ jsonSchema }) => keys.push(...Object.keys(jsonSchema.properties ?? {})),
  });
  return keys;
}

function suggestion(word: string, known: string[]): string {
  const nearest = closest(word, known);
  if (nearest === word) return " here; check its indentation";
  return distance(word.toLowerCase(), nearest.toLowerCase()) <= 2 ? `; did you mean ${nearest}?` : "";
}

function crossCheck(settings: Settings): Mistake[] {
  const known = [...new Set([...Object.keys(settings.agents), ...CLIS])];
  const strangers = Object.entries(settings.roles).flatMap(([role, names]) =>
    [names ?? []]
      .flat()
      .filter((name) => !findAgent(settings, name))
      .map((name) => ({
        at: ["roles", role],
        message: `there is no agent "${name}"; choose from ${known.join(", ")}`,
      })),
  );
  const twins = settings.verify.flatMap(({ name }, index) =>
    settings.verify.findIndex((rung) => rung.name === name) < index
      ? [{ at: ["verify", index, "name"], message: `two rungs are called "${name}"` }]
      : [],
  );
  return [...strangers, ...twins];
}

/** The file and line of a key, or of the nearest thing around it that was written. */
function locate(sources: Source[], at: KeyPath): string {
  let best = { depth: -1, place: SETTINGS_FILE };
  for (const { file, document, lines } of sources) {
    let node: unknown = document.contents;
    let offset = 0;
    let depth = 0;
    for (const key of at) {
      const pair = isMap(node)
        ? node.items.find((item) => isScalar(item.key) && String(item.key.value) === key)
        : undefined;
      const item = isSeq(node) && typeof key === "number" ? node.items[key] : undefined;
      const written = pair?.key ?? item;
      if (!isNode(written)) break;
      offset = written.range?.[0] ?? offset;
      node = pair ? pair.value : item;
      depth += 1;
    }
    if (depth >= best.depth) best = { depth, place: `${file}:${lines.linePos(offset).line}` };
  }
  return best.place;
}
