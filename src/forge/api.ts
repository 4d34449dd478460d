import { Octokit } from "@octokit/core";
import { paginateRest } from "@octokit/plugin-paginate-rest";
import { z } from "zod";
import { oneLine } from "../system/text.ts";
import { apiUrl } from "./address.ts";
import { adviceOn } from "./advice.ts";
import { download } from "./download.ts";
import { ForgeError, ForgeRefusal } from "./forge.ts";
import type { Place } from "./place.ts";
import type { Token } from "./token.ts";
import { type Line, transport } from "./transport.ts";

type Parameters = Record<string, unknown>;

/** The next version, 2026-03-10, leaves `merge_commit_sha` out of a pull request. Enterprise Server has this one too. */
const GITHUB_API_VERSION = "2022-11-28";

/** A 4xx that is no rate limit. */
export class Rejection extends ForgeRefusal {
  constructor(
    // Not `status`: Octokit's pager takes an error with a status of 409 for an empty list.
    readonly code: number,
    /** The host's own. Undefined where something other than its API answered. */
    readonly words: string | undefined,
    cause: string,
    next: string,
  ) {
    super(cause, next);
  }
}

export function isRejection(error: unknown, ...codes: number[]): error is Rejection {
  return error instanceof Rejection && error.words !== undefined && codes.includes(error.code);
}

/** Undefined where the API answers with one of these codes. */
export function unless<T>(codes: number[], asked: Promise<T>): Promise<T | undefined> {
  return asked.catch((error) => {
    if (isRejection(error, ...codes)) return undefined;
    throw error;
  });
}

const complaint = z.object({
  message: z.string().catch(""),
  errors: z
    .array(z.union([z.string(), z.object({ message: z.string().optional(), code: z.string().optional() })]))
    .catch([]),
});

function wordsIn(data: unknown): string | undefined {
  const said = complaint.safeParse(data).data;
  const details = said?.errors.map((error) => (typeof error === "string" ? error : (error.message ?? error.code)));
  return said && oneLine([said.message, ...(details ?? [])].filter(Boolean).join(": "), 500);
}

/** A host's REST API. Gitea's takes the same form of route and token as GitHub's, so Octokit speaks to both. */
export class Api {
  readonly url: string;
  private readonly octokit;
  private readonly version: Record<string, string>;

  constructor(
    readonly place: Place,
    private readonly token: Token,
    private readonly line: Line,
  ) {
    this.url = apiUrl(place.dialect, place.url);
    const quiet = (): void => {};
    this.octokit = new (Octokit.plugin(paginateRest))({
      auth: token.value,
      baseUrl: this.url,
      userAgent: "foldloop",
      request: { fetch: transport(line, token.value), log: { warn: quiet } },
    });
    this.version = place.dialect === "github" ? { "x-github-api-version": GITHUB_API_VERSION } : {};
    this.octokit.hook.before("request", ({ headers }) => void Object.assign(headers, this.version));
    this.octokit.hook.error("request", (error, request) => {
      if (error.cause instanceof ForgeError) throw error.cause;
      if (!("response" in error) || !error.response) throw error;
      const { pathname } = new URL(this.octokit.request.endpoint(request).url);
      throw this.rejection(error.status, wordsIn(error.response.data), `${request.method} ${pathname}`);
    });
  }

  private rejection(code: number, words: string | undefined, asked: string): Rejection {
    const { source, value } = this.token;
    const next: Record<number, string> = {
      401: `Renew the token from ${source}.`,
      403: `Give the token from ${source} that right; docs/forges.md lists what it needs.`,
      404: `Check that ${this.place.repo} is there, and that the token from ${source} may see it.`,
    };
    const said = words?.replaceAll(value, "[masked]");
    const cause = `${new URL(this.place.url).host} refused ${asked} (${[code, said].filter(Boolean).join(": ")}).`;
    return new Rejection(code, said, cause, next[code] ?? adviceOn(said ?? ""));
  }

  /** `GET pulls` is under the repository, and `GET /user` is not. */
  private route(short: string): string {
    const [method, path = ""] = short.split(" ");
    return /^(\/|http)/.test(path) ? short : `${method} /repos/${this.place.repo}${path && `/${path}`}`;
  }

  read<T>(shape: z.ZodType<T>, data: unknown, route: string): T {
    const read = shape.safeParse(data);
    if (read.success) return read.data;
    const [{ path = [], message = "" } = {}] = read.error.issues;
    throw new ForgeRefusal(
      `The reply to ${this.route(route)} is not what a ${this.place.dialect} host sends (${[...path, message].join(": ")}).`,
      "Check `forge.kind` and `forge.url` in foldloop.yaml.",
    );
  }

  send(route: string, parameters: Parameters = {}): Promise<{ data: unknown; headers: Record<string, unknown> }> {
    return this.octokit.request(this.route(route), parameters);
  }

  async ask<T>(shape: z.ZodType<T>, route: string, parameters: Parameters = {}): Promise<T> {
    return this.read(shape, (await this.send(route, parameters)).data, route);
  }

  /** The end of a text file under the repository. Undefined where it cannot be had. */
  download(path: string): Promise<string | undefined> {
    const headers = { authorization: `token ${this.token.value}`, "user-agent": "foldloop", ...this.version };
    return download(`${this.url}/repos/${this.place.repo}/${path}`, headers, this.line.deadlineMs);
  }

  /** Every page, by the `Link` header. */
  async linked<T>(shape: z.ZodType<T>, route: string, parameters: Parameters = {}): Promise<T[]> {
    const items = await this.octokit.paginate(this.route(route), { per_page: 100, ...parameters });
    return this.read(z.array(shape), items, route);
  }
}
