// A stand-in for GitHub Enterprise over a real bare repository. What breaks the OpenAPI description fails the test run.
import { spawn } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import fs from "node:fs";
import { buffer, text } from "node:stream/consumers";
import { answerGraph, leaveQueue } from "./graphql.ts";
import { operation } from "./openapi.ts";
import { routes } from "./routes.ts";
import { Refusal, RIGHTS, Store } from "./store.ts";

async function serveGit(store, request, reply, who) {
  const { pathname, search } = new URL(request.url, store.url);
  const isPush = /git-receive-pack/.test(request.url);
  if (!who) return reply.writeHead(401, { "www-authenticate": 'Basic realm="GitHub"' }).end();
  if (isPush && RIGHTS[who] === "read") return reply.writeHead(403).end();
  const env = {
    ...store.env,
    GIT_PROJECT_ROOT: store.home,
    GIT_HTTP_EXPORT_ALL: "1",
    REMOTE_USER: who,
    REQUEST_METHOD: request.method,
    PATH_INFO: pathname,
    QUERY_STRING: search.slice(1),
    CONTENT_TYPE: request.headers["content-type"] ?? "",
    HTTP_CONTENT_ENCODING: request.headers["content-encoding"] ?? "",
  };
  const child = spawn("git", ["http-backend"], { env, stdio: ["pipe", "pipe", "ignore"] });
  request.pipe(child.stdin.on("error", () => {}));
  const output = await buffer(child.stdout);
  if (isPush) store.followBranches();
  const split = output.indexOf("\r\n\r\n");
  const lines = output.subarray(0, split).toString().split("\r\n");
  const { Status = "200", ...headers } = Object.fromEntries(lines.map((line) => line.split(": ")));
  reply.writeHead(Number.parseInt(Status, 10), headers).end(output.subarray(split + 4));
}

const VERSIONS = ["2022-11-28", "2026-03-10"];

/** The description is of the first version, and marks this field as one that the second removes. */
function inVersion(version, body) {
  if (version === VERSIONS[0] || body === undefined) return body;
  return JSON.parse(JSON.stringify(body), (name, value) => (name === "merge_commit_sha" ? undefined : value));
}

/** One page of a list, and the `Link` to the next. */
function paged(url, whole, mostPerPage) {
  const field = whole?.total_count === undefined ? "" : Object.keys(whole).find((name) => Array.isArray(whole[name]));
  const items = Array.isArray(whole) ? whole : whole?.[field];
  if (!items) return { body: whole };
  const size = Math.min(Number(url.searchParams.get("per_page") ?? 30), mostPerPage);
  const page = Number(url.searchParams.get("page") ?? 1);
  const shown = items.slice((page - 1) * size, page * size);
  const next = new URL(url);
  next.searchParams.set("page", String(page + 1));
  const link = items.length > page * size ? `<${next}>; rel="next"` : undefined;
  return { body: whole === items ? shown : { ...whole, [field]: shown }, link };
}

export function startDouble(address) {
  const store = new Store(address);
  const tokens = Object.fromEntries(
    Object.keys(RIGHTS).map((login) => [login, `double-${randomBytes(12).toString("hex")}`]),
  );
  const breaches = [];
  /** GitHub's pages hold up to 100. Fewer here make paging cheap to reach. */
  const tuned = { mostPerPage: 50, quota: 5000, resetsIn: 3600, defaultVersion: VERSIONS[0] };
  const table = Object.entries(routes(store)).map(([line, handle]) => ({
    line,
    handle,
    pattern: new RegExp(
      `^${line.replace(" ", " /api/v3").replace(/\{(\w+)\}/g, (_, name) => `(?<${name}>${/number|_id/.test(name) ? "\\d+" : "[^/]+"})`)}$`,
    ),
  }));

  async function answer(method, url, who, body, version = tuned.defaultVersion) {
    if (url.pathname === "/api/graphql") {
      if (!who) throw new Refusal(401, "Bad credentials");
      const answered = await answerGraph(store, body);
      breaches.push(...answered.breaches);
      return { status: 200, body: answered.body };
    }
    if (!VERSIONS.includes(version)) throw new Refusal(400, `The API version ${version} is not supported`);
    const route = table.find(({ pattern }) => pattern.test(`${method} ${url.pathname}`));
    if (!route) {
      breaches.push(`${method} ${url.pathname}: the double has no such operation`);
      throw new Refusal(404, "Not Found");
    }
    const inPath = Object.entries(route.pattern.exec(`${method} ${url.pathname}`).groups ?? {});
    const named = Object.fromEntries([
      ...inPath.map(([name, value]) => [name, decodeURIComponent(value)]),
      ...url.searchParams,
    ]);
    const { checkRequest, reply } = operation(route.line);
    const wrong = checkRequest(named, body);
    let status = 200;
    let given = {};
    try {
      if (wrong.length > 0) throw new Refusal(422, `Invalid request: ${wrong.join("; ")}`);
      if (!who && route.line !== "GET /meta") throw new Refusal(401, "Bad credentials");
      if (named.repo && `${named.owner}/${named.repo}` !== "owner/words") throw new Refusal(404, "Not Found");
      given = route.handle({ ...named, who, body });
      if (typeof given[0] === "number") [status, given] = given;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      [status, given] = [error.status, { message: error.message, ...(error.errors && { errors: error.errors }) }];
    }
    if (status === 302) return { status, location: given };
    const { body: shown, link } = method === "GET" ? paged(url, given, tuned.mostPerPage) : { body: given };
    const checked = reply(status, shown);
    breaches.push(...[...wrong, ...checked.breaches].map((breach) => `${route.line}: ${breach}`));
    return { status, body: inVersion(version, checked.body), link };
  }

  async function serveApi(request, reply, who) {
    const sent = await text(request);
    const isCounted = !request.headers["x-person"];
    const headers = { "content-type": "application/json", "x-github-enterprise-version": "3.19.0" };
    const end = (status, json) => {
      const reset = Math.ceil(Date.now() / 1000) + tuned.resetsIn;
      reply
        .writeHead(status, { ...headers, "x-ratelimit-remaining": tuned.quota, "x-ratelimit-reset": reset })
        .end(json);
    };
    if (isCounted && tuned.quota === 0) return end(403, JSON.stringify({ message: "API rate limit exceeded" }));
    const { status, body, link, location } = await answer(
      request.method,
      new URL(request.url, address),
      who,
      sent ? JSON.parse(sent) : undefined,
      request.headers["x-github-api-version"] ?? (isCounted ? undefined : VERSIONS[0]),
    );
    const json = JSON.stringify(body);
    if (link) headers.link = link;
    if (location) headers.location = location;
    if (request.method === "GET" && status === 200)
      headers.etag = `W/"${createHash("sha1").update(json).digest("hex")}"`;
    if (headers.etag && headers.etag === request.headers["if-none-match"]) return end(304);
    if (isCounted) tuned.quota--;
    end(status, json);
  }

  return {
    tokens,
    async handle(request, reply) {
      const [scheme, value = ""] = (request.headers.authorization ?? "").split(" ");
      const token = /^basic$/i.test(scheme) ? atob(value).replace(/^[^:]*:/, "") : value;
      const who = Object.keys(tokens).find((login) => tokens[login] === token);
      try {
        await (request.url.startsWith("/api/") ? serveApi(request, reply, who) : serveGit(store, request, reply, who));
      } catch (error) {
        if (!(error instanceof Refusal) && error.code !== "ECONNRESET") breaches.push(error.stack);
        reply.writeHead(error.status ?? 500).end(JSON.stringify({ message: error.message }));
      }
    },
    /**
     * Takes `mostPerPage`, `quota`, `resetsIn`, `defaultVersion`, the allowed `methods`, `isUnstable`, `lacksWorkflowScope`,
     * `ci` (see checks.ts), `protect` (see merging.ts), and `leaveQueue`: [number, reason]. It gives how often the merge queue was joined.
     */
    tune({ protect, leaveQueue: leaving, lacksWorkflowScope, methods, isUnstable, ci, ...rest }) {
      if (ci) return store.playCi(ci);
      if (protect) store.setProtection(protect);
      if (leaving) leaveQueue(store, store.pull(leaving[0]), leaving[1]);
      if (lacksWorkflowScope) store.refuseWorkflows();
      store.methods = methods ?? store.methods;
      store.isUnstable = isUnstable ?? store.isUnstable;
      Object.assign(tuned, rest);
      return { enqueued: store.enqueued };
    },
    stop() {
      fs.rmSync(store.home, { recursive: true, force: true });
      return breaches;
    },
  };
}
