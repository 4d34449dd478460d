import { isDeepStrictEqual } from "node:util";
import type { Range, Schema } from "yaml";
import { messageOf } from "../system/errors.ts";
import { yaml } from "../system/libraries.ts";
import { isBlank, splitLines, type TaskDocument, Unreadable, withoutEnding } from "./document.ts";

interface Entry {
  /** Strings, lists and maps only: a sha that looks like a number stays as it was typed. */
  value: unknown;
  /** Worked out on demand, since only an edit needs it. */
  layout(): Layout;
}

interface Layout {
  /** Its lines in the head, inclusive. */
  first: number;
  last: number;
  /** What follows the value on its last line: a comment, perhaps. */
  trailer: string;
  indent: string;
}

export type Frontmatter = ReadonlyMap<string, Entry>;

const ONE_LINE = /^([\w][\w .-]*:[ \t]+)(\S.*)$/;
const CLOSED_QUOTE = /^("([^"\\]|\\.)*"|'([^']|'')*')\s*(#.*)?$/;
/** YAML keeps the parser busy for a long time past this, and no note app writes as much. */
const MAX_LINES = 5000;

/** People type sentences where YAML wants quotes: `title: Fix: the list, see #12`, `depends_on: [[a]], [[b]]`. */
function quoteProse(line: string, next: string): string {
  // Most lines are a key and a word.
  if (!/^title|: .*:(\s|$)|[@`%[*\t]/i.test(line)) return line;
  const [, key = "", rest = ""] = ONE_LINE.exec(line) ?? [];
  const continues = /^\s+[^\s#]/.test(next);
  if (!key || continues || CLOSED_QUOTE.test(rest) || /^(["'](?!.*["'])|[|>][+-]?\s*$|# )/.test(rest)) return line;
  const comment = /\s# .*$/.exec(rest)?.[0] ?? "";
  const value = rest.slice(0, rest.length - comment.length).trimEnd();
  const isProse = /^title\s*:/i.test(key) || /^([@`%]|\[\[|\*\*)/.test(value) || /^[^[{"'&!#][^#]*:(\s|$)/.test(value);
  return isProse ? key + JSON.stringify(value) + comment : line;
}

function untabbed(line: string): string {
  return line.startsWith("\t") ? line.replace(/^\t+/, (tabs) => "  ".repeat(tabs.length)) : line;
}

/** Blanking the fences keeps line numbers true to the file. */
function yamlLines(head: readonly string[]): string[] {
  const opening = head.findIndex((line) => !isBlank(line));
  const typed = (at: number): string => (at > opening && at < head.length - 1 ? withoutEnding(head[at] ?? "") : "");
  const lines: string[] = [];
  // `map` makes another kind of array once it is optimised, and V8 would then compile the whole parse twice more.
  for (let at = 0; at < head.length; at++) lines.push(quoteProse(untabbed(typed(at)), typed(at + 1)));
  return lines;
}

/** One edit reads the same lines several times. */
let latest = { text: "", frontmatter: new Map() as Frontmatter };

export function readFrontmatter({ head }: TaskDocument): Frontmatter {
  if (head.length === 0) return new Map();
  const text = head.join("");
  if (latest.text !== text) latest = { text, frontmatter: parseFrontmatter(head) };
  return latest.frontmatter;
}

/** Made once, since that is a tenth of a parse. */
let failsafe: Schema | undefined;

function parseFrontmatter(head: readonly string[]): Frontmatter {
  if (head.length > MAX_LINES) throw new Unreadable(`its frontmatter has over ${MAX_LINES} lines`);
  const lines = yamlLines(head);
  const { isMap, isNode, isScalar, LineCounter, parseDocument, Schema } = yaml();
  failsafe ??= new Schema({ schema: "failsafe", resolveKnownTags: true });
  const counter = new LineCounter();
  const source = lines.join("\n");
  const parsed = parseDocument(source, {
    schema: failsafe,
    lineCounter: counter,
    prettyErrors: false,
    logLevel: "silent",
  });
  const [error] = parsed.errors;
  if (error) {
    throw new Unreadable(
      `its frontmatter is not valid YAML, near line ${counter.linePos(error.pos[0]).line}: ${error.message}`,
    );
  }
  if (parsed.contents === null) return new Map();
  if (!isMap(parsed.contents) || parsed.contents.flow) {
    throw new Unreadable("its frontmatter, between the two --- lines, is not lines of `key: value`");
  }
  const layoutOf = ([start, keyEnd]: Range, value: unknown): Layout => {
    const written = isNode(value) && value.range && value.range[1] > value.range[0] ? value.range[1] : undefined;
    const end = written === undefined ? source.indexOf(":", keyEnd) + 1 : source.slice(0, written).trimEnd().length;
    const [from, to] = [counter.linePos(start), counter.linePos(end)];
    return {
      first: from.line - 1,
      last: to.line - 1,
      trailer: lines[to.line - 1]?.slice(to.col - 1) ?? "",
      indent: " ".repeat(from.col - 1),
    };
  };
  const entries = new Map<string, Entry>();
  for (const { key, value } of parsed.contents.items) {
    if (!isScalar(key) || !key.range) continue;
    const { range } = key;
    try {
      entries.set(String(key.value), {
        value: isScalar(value) ? value.value : isNode(value) ? value.toJS(parsed) : "",
        layout: () => layoutOf(range, value),
      });
    } catch (cause) {
      const { line } = counter.linePos(range[0]);
      throw new Unreadable(`its frontmatter is not valid YAML, near line ${line}: ${messageOf(cause)}`);
    }
  }
  return entries;
}

/** The keys of a board are few, and each is looked for in every file. */
const spellings = new Map<string, string>();

function spelling(name: string): string {
  let plain = spellings.get(name);
  if (plain === undefined) {
    plain = name.toLowerCase().replace(/[-_ ]/g, "");
    spellings.set(name, plain);
  }
  return plain;
}

function entryOf(frontmatter: Frontmatter, key: string): Entry | undefined {
  if (frontmatter.has(key)) return frontmatter.get(key);
  const wanted = spelling(key);
  for (const name of frontmatter.keys()) if (spelling(name) === wanted) return frontmatter.get(name);
  return undefined;
}

const isSomething = (value: unknown): value is string => typeof value === "string" && !/^(|~|null)$/.test(value.trim());

/** A key's strings, whether it holds one, a list or nothing. The person's keys are found in any letter case. */
export function valuesOf(frontmatter: Frontmatter, key: string): string[] {
  const value = entryOf(frontmatter, key)?.value;
  const values: string[] = [];
  if (isSomething(value)) values.push(value.trim());
  else if (Array.isArray(value))
    for (const item of value.some(Array.isArray) ? value.flat(2) : value)
      if (isSomething(item)) values.push(item.trim());
  return values;
}

/** An undefined value stands for no such key. */
export type Keys = Record<string, string | string[] | undefined>;

function keyLine(key: string, value: string | string[]): string {
  const { stringify } = yaml();
  if (typeof value === "string") return stringify({ [key]: value }, { lineWidth: 0 }).trimEnd();
  return `${key}: ${stringify(value, { lineWidth: 0, collectionStyle: "flow", flowCollectionPadding: false }).trimEnd()}`;
}

/** Sets keys by splicing lines, so that all else stays byte for byte. */
export function setKeys(document: TaskDocument, keys: Keys): TaskDocument {
  const { eol } = document;
  const entries = readFrontmatter(document);
  const head = document.head.length > 0 ? [...document.head] : [`---${eol}`, `---${eol}`];
  const indent = entries.values().next().value?.layout().indent ?? "";
  const added: string[] = [];
  for (const [key, value] of Object.entries(keys)) {
    const entry = entries.get(key);
    if (isDeepStrictEqual(entry?.value, value)) continue;
    const line = value === undefined ? "" : indent + keyLine(key, value);
    if (!entry) {
      added.push(line + eol);
      continue;
    }
    const { first, last, trailer } = entry.layout();
    const old = head.slice(first, last + 1);
    const ending = /[\r\n]*$/.exec(old.at(-1) ?? "")?.[0] ?? eol;
    const comments = old.slice(1, -1).filter((inner) => /^\s*#/.test(inner));
    const kept = line || trailer.includes("#") ? line + trailer + ending : "";
    head.fill("", first, last + 1);
    head[first] = [kept, ...comments].join("");
  }
  head.splice(-1, 0, ...added);
  const edited = { ...document, head: head.flatMap((lines) => splitLines(lines)) };
  const after = readFrontmatter(edited);
  const misread = Object.keys(keys).find((key) => !isDeepStrictEqual(after.get(key)?.value, keys[key]));
  if (misread) throw new Unreadable(`its frontmatter is laid out in a way that \`${misread}\` cannot be set safely`);
  return edited;
}
