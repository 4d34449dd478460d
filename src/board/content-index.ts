// What task files said when they were last read. Parsing one costs twenty times as much as seeing that it is unchanged.
import fs from "node:fs";
import { atNoRisk, keep, recall } from "../system/cache.ts";
import type { Content } from "./content.ts";
import { isTrusted, type Listed, type Listing } from "./listing.ts";

/** What many files say alike is stored once, as a shape. */
type Shape = Omit<Content, "text" | "title" | "opening" | "addedAt">;
type Row = [
  name: string,
  ino: number,
  size: number,
  mtimeMs: number,
  ctimeMs: number,
  shape: number,
  title: string | null,
  opening: string | null,
  addedAt: number | null,
  text?: string,
];

export function saveContents(file: string, listing: Listing): void {
  const shapes = new Map<string, number>();
  const rows = listing.entries.flatMap((entry): Row[] => {
    const { name, ino, size, mtimeMs, ctimeMs, content } = entry;
    if (!content || !isTrusted(entry, listing)) return [];
    const { priority, dependsOn, kind, scenarios, phase, subsystem, manual, loopKeys, items } = content;
    const { hasApplyPrompt, feedback, title = null, opening = null, addedAt = null } = content;
    const shape: Shape = {
      priority,
      dependsOn,
      kind,
      scenarios,
      phase,
      subsystem,
      manual,
      loopKeys,
      items,
      hasApplyPrompt,
      feedback,
    };
    const json = JSON.stringify(shape);
    if (!shapes.has(json)) shapes.set(json, shapes.size);
    const row: Row = [name, ino, size, mtimeMs, ctimeMs, shapes.get(json) ?? 0, title, opening, addedAt];
    // A verdict stands or lapses by the text, which must then be the one that the rest was read from.
    if (loopKeys.loop_branch && loopKeys.status !== "complete") row.push(content.text);
    return [row];
  });
  keep(file, listing.dir, { shapes: [...shapes.keys()].map((json) => JSON.parse(json)), rows });
}

/** Its text is read when it is asked for, which for most tasks it never is. */
class Recalled implements Content {
  readonly title: Content["title"];
  readonly opening: Content["opening"];
  readonly addedAt: Content["addedAt"];
  readonly priority: number;
  readonly dependsOn: string[];
  readonly kind: Content["kind"];
  readonly scenarios: Content["scenarios"];
  readonly phase: number;
  readonly subsystem: Content["subsystem"];
  readonly manual: Content["manual"];
  readonly loopKeys: Content["loopKeys"];
  readonly items: Content["items"];
  readonly hasApplyPrompt: boolean;
  readonly feedback: string[];
  private readonly source: string | Listed;

  constructor(shape: Shape, row: Row, file: Listed) {
    this.title = row[6] ?? undefined;
    this.opening = row[7] ?? undefined;
    this.addedAt = row[8] ?? undefined;
    this.priority = shape.priority;
    this.dependsOn = shape.dependsOn;
    this.kind = shape.kind;
    this.scenarios = shape.scenarios;
    this.phase = shape.phase;
    this.subsystem = shape.subsystem;
    this.manual = shape.manual;
    this.loopKeys = shape.loopKeys;
    this.items = shape.items;
    this.hasApplyPrompt = shape.hasApplyPrompt;
    this.feedback = shape.feedback;
    this.source = row[9] ?? file;
  }

  get text(): string {
    const { source } = this;
    return typeof source === "string" ? source : (atNoRisk(() => fs.readFileSync(source.path, "utf8")) ?? "");
  }
}

/** Gives the listing's entries the content that is stored for them, where their files are unchanged. */
export function recallContents(file: string, { dir, entries }: Listing): void {
  const { shapes = [], rows = [] } = recall<{ shapes: Shape[]; rows: Row[] }>(file, dir) ?? {};
  const rowFor = finder(rows, (row) => row[0]);
  for (const entry of entries) {
    const row = rowFor(entry.name);
    const shape = row && shapes[row[5]];
    if (shape && row[1] === entry.ino && row[2] === entry.size && row[3] === entry.mtimeMs && row[4] === entry.ctimeMs)
      entry.content = new Recalled(shape, row, entry);
  }
}

/** The same from an earlier listing. It gives those whose files may have changed, or were too young to tell. */
export function carryContents(earlier: Listing, { entries }: Listing): Map<string, Content> {
  const earlierOf = finder(earlier.entries, ({ name }) => name);
  const doubted = new Map<string, Content>();
  for (const entry of entries) {
    const old = earlierOf(entry.name);
    if (!old?.content) continue;
    const isSame = old.ctimeMs === entry.ctimeMs && old.mtimeMs === entry.mtimeMs && old.size === entry.size;
    if (isSame && old.ino === entry.ino && old.path === entry.path && isTrusted(old, earlier))
      entry.content = old.content;
    else if (!(old.content instanceof Recalled)) doubted.set(old.content.text, old.content);
  }
  return doubted;
}

/** For names that mostly come in the list's own order. */
function finder<T>(list: readonly T[], nameOf: (item: T) => string): (name: string) => T | undefined {
  let next = 0;
  let places: Map<string, number> | undefined;
  return (name) => {
    const expected = list[next];
    if (expected === undefined || nameOf(expected) !== name) {
      places ??= new Map(list.map((item, place) => [nameOf(item), place]));
      next = places.get(name) ?? list.length;
    }
    return list[next++];
  };
}
