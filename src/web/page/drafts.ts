// What the person has typed and not sent. It outlives the parts of the page that a live update replaces.
import { useEffect, useRef, useState } from "preact/hooks";

const drafts = new Map<string, string>();
const listeners = new Set<() => void>();

// No file name holds a slash, so one task's prefix is never another's.
const keyOf = (id: string, field: string): string => `${id}/${field}`;

function useDraftChanges(): void {
  const [, setCount] = useState(0);
  useEffect(() => {
    const listener = (): void => setCount((count) => count + 1);
    listeners.add(listener);
    return () => void listeners.delete(listener);
  }, []);
}

/** In one field of a task, or in any. */
export function hasDraft(id: string, field?: string): boolean {
  return field ? drafts.has(keyOf(id, field)) : [...drafts.keys()].some((key) => key.startsWith(keyOf(id, "")));
}

export function useDraft(id: string, field: string): [string, (text: string) => void] {
  useDraftChanges();
  const key = keyOf(id, field);
  const set = (text: string): void => {
    if (text) drafts.set(key, text);
    else drafts.delete(key);
    for (const listener of listeners) listener();
  };
  return [drafts.get(key) ?? "", set];
}

export interface Kept<T> {
  key: string;
  item: T;
  /** The server no longer lists it. */
  isGone: boolean;
}

/** A list that holds still: what is shown keeps its order, news goes to the end, and what `isInUse` never leaves. */
export function useSteady<T>(items: T[], keyFor: (item: T) => string, isInUse: (key: string) => boolean): Kept<T>[] {
  useDraftChanges();
  const shown = useRef<Kept<T>[]>([]);
  const fresh = new Map(items.map((item) => [keyFor(item), item]));
  const kept = shown.current.flatMap(({ key, item }) => {
    const now = fresh.get(key);
    fresh.delete(key);
    return now || isInUse(key) ? [{ key, item: now ?? item, isGone: !now }] : [];
  });
  shown.current = [...kept, ...[...fresh].map(([key, item]) => ({ key, item, isGone: false }))];
  return shown.current;
}
