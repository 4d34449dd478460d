// Pairs the tests or failures of two runs as multisets, across renamed files.
import type { TestName } from "../reading.ts";

export interface Pairing<A, B> {
  pairs: [A, B][];
  gone: A[];
  added: B[];
}

/** Maps a file or package of the base to where it is after the change's renames. */
export class MovedPlaces {
  /** Tools name a file from its package's folder, as a dotted module, or by its folder alone. */
  private readonly aliases = new Map<string, Set<string>>();

  constructor(private readonly renames: ReadonlyMap<string, string>) {
    const dotted = (file: string): string => file.replace(/\.\w+$/, "").replaceAll("/", ".");
    const folder = (file: string): string => file.split("/").slice(0, -1).join("/");
    for (const [from, to] of renames) {
      const [a, b] = [from.split("/"), to.split("/")];
      for (let shared = 0; shared < Math.min(a.length, b.length); shared++) {
        const [old, now] = [a.slice(shared).join("/"), b.slice(shared).join("/")];
        this.alias(old, now);
        this.alias(dotted(old), dotted(now));
        this.alias(folder(old), folder(now));
        if (a[shared] !== b[shared]) break;
      }
    }
  }

  private alias(from: string, to: string): void {
    if (from !== to && from !== "") this.aliases.set(from, (this.aliases.get(from) ?? new Set()).add(to));
  }

  /** Where a place may be now, with the most likely first. */
  of(place: string): string[] {
    const certain = this.renames.get(place);
    if (certain !== undefined) return [certain];
    if (this.aliases.size === 0) return [place];
    // A JUnit class name may go on past the file's module.
    const dot = place.lastIndexOf(".");
    const classes = [...(this.aliases.get(place.slice(0, dot)) ?? [])].map((to) => to + place.slice(dot));
    return [place, ...(this.aliases.get(place) ?? []), ...classes];
  }

  /** A message may quote the path of its own file. */
  nameIn(test: TestName, place: string): string {
    return place === test.place ? test.name : test.name.replaceAll(test.place, place);
  }
}

/** One way to match items of two runs. They match where `after` gives one of the keys that `before` gives. */
export interface PairingRule<A, B> {
  before(item: A): string[];
  after(item: B): string | undefined;
}

/** Each rule pairs what the rules before it left over. */
export function pair<A, B>(before: readonly A[], after: readonly B[], rules: PairingRule<A, B>[]): Pairing<A, B> {
  const pairs: [A, B][] = [];
  let gone = [...before];
  let added = [...after];
  for (const rule of rules) {
    const free = new Map<string, number[]>();
    for (let index = added.length - 1; index >= 0; index--) {
      const key = rule.after(added[index] as B);
      if (key === undefined) continue;
      const indexes = free.get(key);
      if (indexes) indexes.push(index);
      else free.set(key, [index]);
    }
    const taken = new Set<number>();
    gone = gone.filter((item) => {
      const key = rule.before(item).find((each) => free.get(each)?.length);
      const index = key === undefined ? undefined : free.get(key)?.pop();
      if (index === undefined) return true;
      taken.add(index);
      pairs.push([item, added[index] as B]);
      return false;
    });
    added = added.filter((_, index) => !taken.has(index));
  }
  return { pairs, gone, added };
}

/** Rules that match the same name in the same place. `tag` gives whatever else must agree. */
export function samePlace<T extends TestName>(moves: MovedPlaces, tag: (item: T) => string): PairingRule<T, T>[] {
  const keys = (item: T): string[] =>
    moves.of(item.place).map((place) => `${tag(item)}\0${place}\0${moves.nameIn(item, place)}`);
  const after = (item: T): string => `${tag(item)}\0${item.place}\0${item.name}`;
  return [
    { before: (item) => keys(item).slice(0, 1), after },
    { before: keys, after },
  ];
}
