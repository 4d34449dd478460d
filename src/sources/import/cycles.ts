import type { Entry, Need } from "./source.ts";

/** The needs that close a cycle. Stated ones are weighed first, so that an inferred one is blamed where there is one. */
export function closingNeeds(entries: readonly Entry[]): Set<Need> {
  // Finished work waits for nothing.
  const links = entries.flatMap(({ id, state, needs }) =>
    state === "done" ? [] : needs.map((need) => ({ id, need })),
  );
  links.sort((one, other) => Number(one.need.isInferred ?? false) - Number(other.need.isInferred ?? false));
  const waitsFor = new Map(entries.map(({ id }) => [id, new Set<string>()]));
  const awaited = new Set<string>();
  const reaches = (from: string, to: string): boolean => {
    const seen = new Set([from]);
    if (awaited.has(to)) for (const id of seen) for (const next of waitsFor.get(id) ?? []) seen.add(next);
    return seen.has(to);
  };
  const closing = new Set<Need>();
  for (const { id, need } of links) {
    if (reaches(need.id, id)) {
      closing.add(need);
    } else {
      waitsFor.get(id)?.add(need.id);
      awaited.add(need.id);
    }
  }
  return closing;
}
