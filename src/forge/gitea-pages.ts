import { z } from "zod";
import type { Api } from "./api.ts";

const PAGE = 50;
const numbered = z.array(z.looseObject({ id: z.number() })).nullable();

/** Some lists have no `Link`, some ignore paging, and the timeline's total is only that of the page. */
export async function* pages(api: Api, route: string, parameters: object): AsyncGenerator<{ id: number }[]> {
  const seen = new Set<number>();
  for (let page = 1; ; page++) {
    const { data, headers } = await api.send(route, { ...parameters, limit: PAGE, page });
    const fresh = (api.read(numbered, data, route) ?? []).filter(({ id }) => !seen.has(id));
    for (const { id } of fresh) seen.add(id);
    yield fresh;
    const isCounted = !route.endsWith("/timeline") && !headers.link;
    if (fresh.length === 0 || (isCounted && seen.size >= Number(headers["x-total-count"]))) return;
  }
}

export async function allPages<T>(api: Api, shape: z.ZodType<T>, route: string, parameters: object = {}): Promise<T[]> {
  const items: unknown[] = [];
  for await (const page of pages(api, route, parameters)) items.push(...page);
  return api.read(z.array(shape), items, route);
}
