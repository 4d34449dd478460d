// Stand-ins for three trackers, on loopback. Each serves its issues one to a page, and keeps the comments that it is given.
import { once } from "node:events";
import http from "node:http";
import { text } from "node:stream/consumers";

const TOKEN = "a-token";

function gitlab({ issues, comments, close }, { method, url, headers, body }) {
  if (headers.authorization !== `Bearer ${TOKEN}`) return [401, { message: "401 Unauthorized" }];
  const [found, iid, notes] =
    /^\/api\/v4\/projects\/acme%2Fshop\/issues(?:\/(\d+)(\/notes)?)?$/.exec(url.pathname) ?? [];
  if (!found) return [404, { message: "404 Project Not Found" }];
  if (iid && !issues.includes(Number(iid))) return [404, { message: "404 Not found" }];
  const page = Number(url.searchParams.get("page"));
  const paged = (all) => [200, all.slice(page - 1, page), { "x-next-page": page < all.length ? page + 1 : "" }];
  if (notes && method === "POST") return [201, { id: comments.push(body.body) }];
  if (notes) return paged(comments.map((comment) => ({ body: comment })));
  if (iid) return method === "PUT" && body.state_event === "close" ? [200, close()] : [400, {}];
  if (url.searchParams.get("labels") !== "foldloop" || url.searchParams.get("state") !== "opened") return [400, {}];
  return paged(
    issues.map((number) => ({
      iid: number,
      title: "Greet",
      description: number === 1 ? "Say hello.\n\n- loudly" : null,
      web_url: `${url.origin}/acme/shop/-/issues/${number}`,
      labels: number === 1 ? ["foldloop", "priority::high"] : ["foldloop"],
    })),
  );
}

function linear({ issues, comments, close }, { url, headers, body: { query, variables } }) {
  if (headers.authorization !== TOKEN) return [401, { errors: [{ message: "Authentication required" }] }];
  const done = (success) => [200, { data: { done: { success } } }];
  if (query.includes("commentCreate")) return done(variables.id === "uuid" && comments.push(variables.body) > 0);
  if (query.includes("issueUpdate")) return done(variables.stateId === "done" && Boolean(close()));
  if (variables.ticket) {
    if (!issues.includes(Number(variables.ticket.slice(4))))
      return [200, { errors: [{ message: "Entity not found: Issue" }] }];
    const nodes = comments.filter((comment) => comment.includes(variables.mark)).map(() => ({ id: "comment" }));
    const states = {
      nodes: [
        { id: "released", position: 5 },
        { id: "done", position: 3 },
      ],
    };
    return [200, { data: { issue: { id: "uuid", comments: { nodes }, team: { states } } } }];
  }
  const number = Number(variables.after ?? 0) + 1;
  const node = {
    identifier: `ENG-${number}`,
    title: "Greet",
    description: number === 1 ? "Say hello.\n\n- loudly" : null,
    url: `${url.origin}/acme/issue/ENG-${number}`,
    priority: number === 1 ? 2 : 0,
  };
  const pageInfo = { hasNextPage: number < issues.length, endCursor: String(number) };
  return [200, { data: { issues: { nodes: [node], pageInfo } } }];
}

function jira({ issues, comments, close, closings, richText }, { method, url, headers, body }) {
  const isKnown = headers.authorization === `Basic ${btoa(`me@example.test:${TOKEN}`)}`;
  const [, first, key, last] = url.pathname.replace("/rest/api/3", "").split("/");
  if (first === "myself") return isKnown ? [200, {}] : [401, {}];
  if (first === "search") {
    if (!isKnown) return [200, { issues: [], isLast: true }];
    const number = Number(body.nextPageToken ?? 1);
    const paragraph = (words) => ({ type: "paragraph", content: [{ type: "text", text: words }] });
    const bullets = { type: "bulletList", content: [{ type: "listItem", content: [paragraph("loudly")] }] };
    const plain = number === 1 ? { type: "doc", version: 1, content: [paragraph("Say hello."), bullets] } : null;
    const description = richText ?? plain;
    const fields = { summary: "Greet", description, priority: number === 1 ? { name: "high" } : null };
    const more = number < issues.length ? { nextPageToken: String(number + 1) } : { isLast: true };
    return [200, { issues: [{ key: `ENG-${number}`, fields }], ...more }];
  }
  if (!issues.includes(Number(key.slice(4)))) return [404, { errorMessages: ["Issue does not exist"] }];
  if (last === "comment" && method === "POST")
    return body.body.type === "doc" ? [201, { id: comments.push(JSON.stringify(body.body)) }] : [400, {}];
  const startAt = Number(url.searchParams.get("startAt"));
  const page = comments.slice(startAt, startAt + 1).map((comment) => ({ body: JSON.parse(comment) }));
  if (last === "comment") return [200, { startAt, total: comments.length, comments: page }];
  if (!last) return [200, { fields: { status: { statusCategory: { key: closings.length > 0 ? "done" : "new" } } } }];
  if (method === "POST") return body.transition.id === "31" && close() ? [204] : [400, {}];
  return [
    200,
    {
      transitions: [
        { id: "21", to: { name: "Won't do" } },
        { id: "31", to: { name: "Done" } },
      ],
    },
  ];
}

const TRACKERS = {
  gitlab: [gitlab, (url, token) => ({ GITLAB_URL: url, GITLAB_TOKEN: token, GITLAB_PROJECT: "acme/shop" })],
  linear: [linear, (url, token) => ({ LINEAR_URL: url, LINEAR_API_KEY: token, LINEAR_TEAM: "ENG" })],
  jira: [jira, (url, token) => ({ JIRA_URL: url, JIRA_API_TOKEN: token, JIRA_EMAIL: "me@example.test" })],
};

export async function startTracker(name) {
  const [answer, variables] = TRACKERS[name];
  const state = { issues: [1, 2], comments: [], closings: [], isDown: false };
  state.close = () => ({ count: state.closings.push(true) });
  const server = http.createServer(async (request, response) => {
    const { method, headers } = request;
    const body = JSON.parse((await text(request)) || "{}");
    const url = new URL(request.url, address);
    const [status, reply, more] = state.isDown ? [503] : answer(state, { method, url, headers, body });
    response.writeHead(status, { "content-type": "application/json", ...more }).end(JSON.stringify(reply));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = `http://127.0.0.1:${server.address().port}`;
  return Object.assign(state, { env: (token = TOKEN) => variables(address, token), stop: () => server.close() });
}
