import { Octokit } from "@octokit/core";
import { paginateRest } from "@octokit/plugin-paginate-rest";
import { z } from "zod";
import { oneLine } from "../system/text.ts";
import { apiUrl } from "./address.ts";
import { download } from "./download.ts";
import { adviceOn, ForgeDown, ForgeError, ForgeRefusal } from "./forge.ts";
import type { ForgeLocation } from "./location.ts";
import { text } from "./replies.ts";
import type { Token } from "./token.ts";
import { type TransportContext, transport } from "./transport.ts";

type Parameters = Record<string, unknown>;

/** The next version, 2026-03-10, drops `merge_commit_sha`. Enterprise Server supports this one too. */
const GITHUB_API_VERSION = "2022-11-28";
const GITEA_PAGE = 50;

/** A 4xx that is not a rate limit. */
export class ApiRejection extends ForgeRefusal {
  constructor(
    // Not `status`: Octokit's pager takes an error with a status of 409 for an empty list.
    readonly code: number,
    /** The host's own message. It is undefined if something other than the API answered. */
    readonly hostMessage: string | undefined,
    cause: string,
    next: string,
  ) {
    super(cause, next);
  }
}

export function isRejection(error: unknown, ...codes: number[]): error is ApiRejection {
  return error instanceof ApiRejection && error.hostMessage !== undefined && codes.includes(error.code);
}

/** Resolves to undefined if the API rejects the request with one of these codes. */
export function unless<T>(codes: number[], asked: Promise<T>): Promise<T | undefined> {
  return asked.catch((error) => {
    if (isRejection(error, ...codes)) return undefined;
    throw error;
  });
}

const errorReply = z.object({
  message: text,
  errors: z
    .array(z.union([z.string(), z.object({ message: z.string().optional(), code: z.string().optional() })]))
    .catch([]),
});

const giteaPage = z.array(z.looseObject({ id: z.number() })).nullable();
const graphqlReply = z.object({
  data: z.unknown().optional(),
  errors: z.array(z.object({ type: text, message: text })).catch([]),
});

function errorMessage(data: unknown): string | undefined {
  const said = errorReply.safeParse(data).data;
  const details = said?.errors.map((error) => (typeof error === "string" ? error : (error.message ?? error.code)));
  return said && oneLine([said.message, ...(details ?? [])].filter(Boolean).join(": "), 500);
}

/** A host's REST API. Gitea's takes the same form of route and token as GitHub's, so Octokit speaks to both. */
export class Api {
  readonly url: string;
  private readonly octokit;
  private readonly version: Record<string, string>;

  constructor(
    readonly location: ForgeLocation,
    private readonly token: Token,
    readonly context: TransportContext,
  ) {
    this.url = apiUrl(location.dialect, location.url);
    const quiet = (): void => {};
    this.octokit = new (Octokit.plugin(paginateRest))({
      auth: token.value,
      baseUrl: this.url,
      userAgent: "foldloop",
      request: { fetch: transport(context, token.value), log: { warn: quiet } },
    });
    this.version = location.dialect === "github" ? { "x-github-api-version": GITHUB_API_VERSION } : {};
    this.octokit.hook.before("request", ({ headers }) => void Object.assign(headers, this.version));
    this.octokit.hook.error("request", (error, request) => {
      if (error.cause instanceof ForgeError) throw error.cause;
      if (!("response" in error) || !error.response) throw error;
      const { pathname } = new URL(this.octokit.request.endpoint(request).url);
      throw this.rejection(error.status, errorMessage(error.response.data), `${request.method} ${pathname}`);
    });
  }

  private rejection(code: number, message: string | undefined, asked: string): ApiRejection {
    const { source, value } = this.token;
    const next: Record<number, string> = {
      401: `Renew the token from ${source}.`,
      403: `Give the token from ${source} the permission that it lacks. docs/forges.md lists what it needs.`,
      404: `Check that ${this.location.repo} is there, and that the token from ${source} may see it.`,
    };
    const said = message?.replaceAll(value, "[masked]");
    const cause = `${new URL(this.location.url).host} refused ${asked} (${[code, said].filter(Boolean).join(": ")}).`;
    return new ApiRejection(code, said, cause, next[code] ?? adviceOn(said ?? ""));
  }

  /** `GET pulls` is under the repository, and `GET /user` is not. */
  private route(short: string): string {
    const [method, path = ""] = short.split(" ");
    return /^(\/|http)/.test(path) ? short : `${method} /repos/${this.location.repo}${path && `/${path}`}`;
  }

  read<T>(shape: z.ZodType<T>, data: unknown, route: string): T {
    const read = shape.safeParse(data);
    if (read.success) return read.data;
    const [{ path = [], message = "" } = {}] = read.error.issues;
    throw new ForgeRefusal(
      `The reply to ${this.route(route)} is not what a ${this.location.dialect} host sends (${[...path, message].join(": ")}).`,
      "Check `forge.kind` and `forge.url` in foldloop.yaml.",
    );
  }

  send(route: string, parameters: Parameters = {}): Promise<{ data: unknown; headers: Record<string, unknown> }> {
    return this.octokit.request(this.route(route), parameters);
  }

  async ask<T>(shape: z.ZodType<T>, route: string, parameters: Parameters = {}): Promise<T> {
    return this.read(shape, (await this.send(route, parameters)).data, route);
  }

  /** The end of a text file under the repository, or undefined if it cannot be fetched. */
  download(path: string): Promise<string | undefined> {
    const headers = { authorization: `token ${this.token.value}`, "user-agent": "foldloop", ...this.version };
    return download(`${this.url}/repos/${this.location.repo}/${path}`, headers, this.context.deadlineMs);
  }

  /** Every page of a list. */
  async list<T>(shape: z.ZodType<T>, route: string, parameters: Parameters = {}): Promise<T[]> {
    let items: unknown[] = [];
    if (this.location.dialect === "github") {
      items = await this.octokit.paginate(this.route(route), { per_page: 100, ...parameters });
    } else {
      for await (const page of this.giteaPages(route, parameters)) items.push(...page);
    }
    return this.read(z.array(shape), items, route);
  }

  /** Some of Gitea's lists have no `Link` header, some ignore paging, and the timeline's total is only the page's. */
  async *giteaPages(route: string, parameters: Parameters): AsyncGenerator<{ id: number }[]> {
    const seen = new Set<number>();
    for (let page = 1; ; page++) {
      const { data, headers } = await this.send(route, { ...parameters, limit: GITEA_PAGE, page });
      const fresh = (this.read(giteaPage, data, route) ?? []).filter(({ id }) => !seen.has(id));
      for (const { id } of fresh) seen.add(id);
      yield fresh;
      const isCounted = !route.endsWith("/timeline") && !headers.link;
      if (fresh.length === 0 || (isCounted && seen.size >= Number(headers["x-total-count"]))) return;
    }
  }

  /** GitHub's GraphQL API, which answers 200 even when it refuses. */
  async graphql(query: string, variables: object): Promise<{ data: unknown; refusal: string | undefined }> {
    const route = `POST ${this.url.replace(/\/v3$/, "")}/graphql`;
    const { data, errors } = await this.ask(graphqlReply, route, { query, variables });
    const refusal = errors.length > 0 ? oneLine(errors.map(({ message }) => message).join(" "), 500) : undefined;
    if (errors.some(({ type }) => /^RATE_LIMIT/.test(type)))
      throw new ForgeDown(`${new URL(this.url).host} has limited its GraphQL requests (${refusal}).`);
    return { data, refusal };
  }
}
