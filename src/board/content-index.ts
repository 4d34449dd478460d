// What task files said when they were last read. Parsing one costs twenty times as much as seeing that it is unchanged.
import fs from "node:fs";
import { bestEffort, readCached, writeCached } from "../system/cache.ts";
import type { Content } from "./content.ts";
import { isTrusted, type Listed, type Listing } from "./listing.ts";

/** What differs from file to file. */
type Own = Pick<Content, "title" | "opening" | "addedAt" | "dependsOn">;
/** What many files say alike is stored once, as a shape. */
type Shape = Omit<Content, "text" | keyof Own>;

/** In columns, since an object for each file would double the time that it takes to load. */
interface Index {
  shapes: Shape[];
  /** Joined by slashes. */
  names: string;
  /** For each file its inode, size, two times, shape and `addedAt`, as doubles in base64. */
  numbers: string;
  titles: (string | null)[];
  dependsOn: string[][];
  openings: Record<number, string>;
  texts: Record<number, string>;
}
const WIDTH = 6;

function shapeOf(content: Content): Shape {
  const { priority, partOf, kind, keys, subsystem, manual, loopKeys, items, hasApplyPrompt, feedback } = content;
  return { priority, partOf, kind, keys, subsystem, manual, loopKeys, items, hasApplyPrompt, feedback };
}

export function saveContents(file: string, listing: Listing): void {
  const shapes = new Map<string, number>();
  const index: Index = { shapes: [], names: "", numbers: "", titles: [], dependsOn: [], openings: {}, texts: {} };
  const names: string[] = [];
  const numbers: number[] = [];
  for (const entry of listing.entries) {
    const { name, ino, size, mtimeMs, ctimeMs, content } = entry;
    if (!content || !isTrusted(entry, listing)) continue;
    const shape = shapeOf(content);
    const json = JSON.stringify(shape);
    const alike = shapes.get(json) ?? index.shapes.push(shape) - 1;
    shapes.set(json, alike);
    const row = names.push(name) - 1;
    numbers.push(ino, size, mtimeMs, ctimeMs, alike, content.addedAt ?? 0);
    index.titles.push(content.title ?? null);
    index.dependsOn.push(content.dependsOn);
    if (content.opening !== undefined) index.openings[row] = content.opening;
    // A verdict stands or lapses by the text, which must then be the one that the rest was read from.
    if (content.loopKeys.loop_branch && content.loopKeys.status !== "complete") index.texts[row] = content.text;
  }
  index.names = names.join("/");
  index.numbers = Buffer.from(new Float64Array(numbers).buffer).toString("base64");
  writeCached(file, listing.dir, index);
}

/** Content from the index. Its text is read only on demand, since most tasks never need it. */
class Recalled implements Content {
  declare title: Content["title"];
  declare opening: Content["opening"];
  declare addedAt: Content["addedAt"];
  declare dependsOn: Content["dependsOn"];
  declare priority: Content["priority"];
  declare partOf: Content["partOf"];
  declare kind: Content["kind"];
  declare keys: Content["keys"];
  declare subsystem: Content["subsystem"];
  declare manual: Content["manual"];
  declare loopKeys: Content["loopKeys"];
  declare items: Content["items"];
  declare hasApplyPrompt: Content["hasApplyPrompt"];
  declare feedback: Content["feedback"];
  declare private source: string | Listed;

  /** Each field is set once and by its name, which is several times as quick as `Object.assign`. */
  constructor(source: string | Listed, own: Own, shape: Shape) {
    this.source = source;
    this.title = own.title;
    this.opening = own.opening;
    this.addedAt = own.addedAt;
    this.dependsOn = own.dependsOn;
    this.priority = shape.priority;
    this.partOf = shape.partOf;
    this.kind = shape.kind;
    this.keys = shape.keys;
    this.subsystem = shape.subsystem;
    this.manual = shape.manual;
    this.loopKeys = shape.loopKeys;
    this.items = shape.items;
    this.hasApplyPrompt = shape.hasApplyPrompt;
    this.feedback = shape.feedback;
  }

  get text(): string {
    const { source } = this;
    return typeof source === "string" ? source : (bestEffort(() => fs.readFileSync(source.path, "utf8")) ?? "");
  }
}

/** Gives the listing's entries the content that is stored for them, where their files are unchanged. */
export function recallContents(file: string, { dir, entries }: Listing): void {
  const index = readCached<Index>(file, dir);
  if (!index) return;
  const names = index.names.split("/");
  const numbers = new Float64Array(WIDTH * names.length);
  Buffer.from(numbers.buffer).write(index.numbers, "base64");
  const rowOf = finder(names);
  for (const entry of entries) {
    const row = rowOf(entry.name);
    const at = WIDTH * row;
    const shape = index.shapes[numbers[at + 4] ?? -1];
    if (!shape || numbers[at] !== entry.ino || numbers[at + 1] !== entry.size) continue;
    if (numbers[at + 2] !== entry.mtimeMs || numbers[at + 3] !== entry.ctimeMs) continue;
    const own = {
      title: index.titles[row] ?? undefined,
      opening: index.openings[row],
      addedAt: numbers[at + 5] || undefined,
      dependsOn: index.dependsOn[row] ?? [],
    };
    entry.content = new Recalled(index.texts[row] ?? entry, own, shape);
  }
}

/** Copies content from an earlier listing. Returns, by its text, the content of each file that may have changed. */
export function carryContents(earlier: Listing, { entries }: Listing): Map<string, Content> {
  const placeOf = finder(earlier.entries.map(({ name }) => name));
  const doubted = new Map<string, Content>();
  for (const entry of entries) {
    const old = earlier.entries[placeOf(entry.name)];
    if (!old?.content) continue;
    const isSame = old.ctimeMs === entry.ctimeMs && old.mtimeMs === entry.mtimeMs && old.size === entry.size;
    if (isSame && old.ino === entry.ino && old.path === entry.path && isTrusted(old, earlier))
      entry.content = old.content;
    else if (!(old.content instanceof Recalled)) doubted.set(old.content.text, old.content);
  }
  return doubted;
}

/** A name's place, or one past the end. It is quick for names that mostly come in the list's own order. */
function finder(names: readonly string[]): (name: string) => number {
  let next = 0;
  let places: Map<string, number> | undefined;
  return (name) => {
    if (names[next] !== name) {
      places ??= new Map(names.map((known, place) => [known, place]));
      next = places.get(name) ?? names.length;
    }
    return next++;
  };
}
