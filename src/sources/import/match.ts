import type { Imported } from "./imported.ts";
import type { Entry, Source } from "./source.ts";
import { hashOf } from "./text.ts";

/** An entry's `loop_source`. */
export function keyOf({ name }: Source, id: string): string {
  return `${name}#${id}`;
}

/** The tasks that earlier imports made from this source, by the ids that their entries have now. */
export function matchImported(source: Source, all: ReadonlyMap<string, Imported>): Map<string, Imported> {
  const prefix = keyOf(source, "");
  const matched = new Map(
    [...all].flatMap(([key, task]) => (key.startsWith(prefix) ? [[key.slice(prefix.length), task] as const] : [])),
  );
  const current = new Set(source.entries.map(({ id }) => id));
  for (const likeness of source.likenesses ?? []) {
    const waiting = new Map<string, Entry[]>();
    for (const entry of source.entries) {
      const piece = likeness.exec(entry.id)?.[0];
      if (piece && !matched.has(entry.id)) waiting.set(piece, [...(waiting.get(piece) ?? []), entry]);
    }
    for (const [id, task] of [...matched]) {
      const entry = current.has(id) ? undefined : waiting.get(likeness.exec(id)?.[0] ?? "")?.shift();
      if (!entry) continue;
      matched.delete(id);
      matched.set(entry.id, task);
    }
  }
  // Under a new name, such as Ralph's `branchName`, the same words are the same entry.
  const byHash = new Map(
    [...matched].flatMap(([id, { hash }]) => (hash && !current.has(id) ? [[hash, id] as const] : [])),
  );
  for (const entry of byHash.size > 0 ? source.entries : []) {
    const id = byHash.get(hashOf(entry)) ?? "";
    const task = matched.get(id);
    if (!task || matched.has(entry.id)) continue;
    matched.delete(id);
    matched.set(entry.id, task);
  }
  return matched;
}
