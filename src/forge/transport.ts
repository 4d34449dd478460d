// Every HTTP request to a host goes through here, one at a time.
import { setTimeout as sleep } from "node:timers/promises";
import type { DiskCache } from "../system/cache.ts";
import { errorCode, messageOf } from "../system/errors.ts";
import { createQueue } from "../system/queue.ts";
import { retry } from "../system/retry.ts";
import { localTime, oneLine } from "../system/text.ts";
import { limitIn, type Outage, type RateLimit } from "./backoff.ts";
import { ForgeDown, ForgeRefusal } from "./forge.ts";
import { hostFetch, proxyVariable } from "./proxy.ts";

/** What all requests to a forge share. */
export interface TransportContext {
  cache: DiskCache;
  outage: Outage;
  deadlineMs: number;
  /** The least time from one write to the next. */
  writeGapMs: number;
}

interface Reply {
  status: number;
  headers: Headers;
  body: string;
}

interface CachedReply {
  etag: string;
  link: string | null;
  body: string;
}

const MOST_REDIRECTS = 5;
/** Set on a reply that came from another address than the one that was asked. */
export const REDIRECTED = "x-foldloop-redirected";

/** A redirect keeps its method, where `fetch` would turn a write into a read that looks like its success. */
async function follow(address: string, init: RequestInit): Promise<Reply> {
  let url = new URL(address);
  for (let hops = 0; ; hops++) {
    const reply = await hostFetch(url, { ...init, redirect: "manual" });
    const body = await reply.text();
    const location = reply.headers.get("location");
    if (!location || ![301, 302, 303, 307, 308].includes(reply.status)) {
      const headers = new Headers(reply.headers);
      if (hops > 0) headers.set(REDIRECTED, "true");
      return { status: reply.status, headers, body };
    }
    const next = new URL(location, url);
    const mayRepeat = init.method === "GET" || ![302, 303].includes(reply.status);
    if (next.origin !== url.origin || !mayRepeat || hops === MOST_REDIRECTS) {
      throw new ForgeRefusal(
        `${url.origin} redirects to ${next.origin}${oneLine(next.pathname, 100)}, and the token is not sent there.`,
        "If the host has moved, correct the remote or `forge.url` in foldloop.yaml.",
      );
    }
    url = next;
  }
}

const causeOf = (error: unknown): unknown => (error instanceof Error && error.cause ? causeOf(error.cause) : error);

/** Sends one request within the deadline, and turns a network failure into a `ForgeError`. */
export async function exchange(context: TransportContext, url: string, init: RequestInit): Promise<Reply> {
  context.outage.throwIfRecent();
  const began = Date.now();
  const signal = AbortSignal.timeout(context.deadlineMs);
  // The host may close an idle connection just as it is used again. Only a read is safe to repeat.
  const ifError = (error: unknown): boolean =>
    init.method === "GET" && /^(ECONNRESET|UND_ERR_SOCKET)$/.test(errorCode(causeOf(error)) ?? "");
  try {
    return await retry(() => follow(url, { ...init, signal }), { ifError });
  } catch (error) {
    if (error instanceof ForgeRefusal) throw error;
    const { host } = new URL(url);
    const code = errorCode(causeOf(error)) ?? "";
    const why = oneLine(messageOf(causeOf(error)), 200) || code;
    if (/SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)/.test(code)) {
      throw new ForgeRefusal(
        `The certificate of ${host} is not trusted (${why}).`,
        "Name the file of its authority in NODE_EXTRA_CA_CERTS.",
      );
    }
    const variable = proxyVariable(url);
    if (variable && /^Proxy .*\(40[37]\)/.test(why)) {
      throw new ForgeRefusal(
        `The proxy in ${variable} does not let foldloop through to ${host} (${why}).`,
        `Put its user and password in ${variable}, or name the host in NO_PROXY.`,
      );
    }
    const what = signal.aborted ? "did not answer in time" : `cannot be reached (${why})`;
    throw context.outage.note(`${host} ${what}${variable ? `, with ${variable} set` : ""}.`, began);
  }
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Keeps only the query of the link, since a host behind a proxy names an address that the token is not for. */
function ownLink(url: string, link: string | null): string | undefined {
  const next = /<([^<>]+)>;\s*rel="next"/.exec(link ?? "")?.[1];
  const own = next && new URL(URL.parse(next, url)?.search ?? "", url).href;
  return own && own !== url ? `<${own}>; rel="next"` : undefined;
}

function limited(host: string, { until }: RateLimit): ForgeDown {
  return new ForgeDown(`${host} has asked for no more requests until ${localTime(until)} (a rate limit).`, until);
}

/** A `fetch` for one token. It returns JSON or an empty body, and throws on a rate limit or a 5xx. */
export function transport(
  context: TransportContext,
  token: string,
): (url: string, init: RequestInit) => Promise<Response> {
  const { cache, outage } = context;
  const queue = createQueue();
  let wroteAt = 0;
  let latest: RateLimit | undefined;

  async function send(url: string, init: RequestInit): Promise<Response> {
    const { host, pathname } = new URL(url);
    // GraphQL has a quota of its own, and is nearly always a read, though it is sent by POST.
    const isGraph = pathname.endsWith("/api/graphql") || pathname === "/graphql";
    const limitKey = ["limit", host, token];
    const limit = cache.read<RateLimit>(limitKey) ?? latest;
    if (limit && Date.now() < limit.until) throw limited(host, limit);

    const isWrite = init.method !== "GET" && !isGraph;
    if (isWrite) await sleep(Math.min(Math.max(0, wroteAt + context.writeGapMs - Date.now()), context.writeGapMs));
    const replyKey = ["reply", url, token];
    const cached = init.method === "GET" ? cache.read<CachedReply>(replyKey) : undefined;
    const headers = new Headers(init.headers);
    if (cached) headers.set("if-none-match", cached.etag);
    const began = Date.now();
    const reply = await exchange(context, url, { method: init.method, body: init.body, headers }).finally(() => {
      if (isWrite) wroteAt = Date.now();
    });

    const announced = limitIn(reply, limit?.strikes ?? 0, Date.now());
    const isRefused = [403, 429, 503].includes(reply.status);
    const holds = announced && (isRefused || !isGraph);
    if (holds || limit?.strikes) {
      latest = holds ? announced : { until: 0, strikes: 0 };
      cache.write(limitKey, latest);
    }
    if (announced && isRefused) throw limited(host, announced);
    // A 500 is about one request, and must not keep the others from being made.
    if (reply.status === 500) throw new ForgeDown(`${host} failed with 500 on ${init.method} ${pathname}.`);
    if (reply.status > 500 || reply.status === 408) throw outage.note(`${host} is down (${reply.status}).`, began);

    const { status, body, link } =
      cached && reply.status === 304
        ? { ...cached, status: 200, link: reply.headers.get("link") ?? cached.link }
        : { ...reply, link: reply.headers.get("link") };
    const isJson = parseJson(body) !== undefined;
    if (status < 400 && !isJson && (body !== "" || init.method === "GET")) {
      throw outage.note(
        `${host} answered with something other than JSON, as a sign-in or maintenance page does.`,
        began,
      );
    }
    const etag = reply.headers.get("etag");
    if (etag && init.method === "GET" && reply.status === 200)
      cache.write(replyKey, { etag, link, body } satisfies CachedReply);
    reply.headers.set("content-type", "application/json");
    reply.headers.set("link", ownLink(url, link) ?? "");
    const response = new Response(isJson ? body : null, { status, headers: reply.headers });
    // Octokit's pager reads it.
    return Object.defineProperty(response, "url", { value: url });
  }

  return (url, init) => queue(() => send(url, init));
}
