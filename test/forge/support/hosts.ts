// Each test's host is a port of its own, in front of Gitea or the double. It logs requests, and fails when told to.
import { once } from "node:events";
import http from "node:http";
import { startGitea } from "./gitea.ts";

const fronts = new Map();
let gitea = null;

/** Requests with this header are the test's own: they are not logged, and pass while the host is down. */
const PERSON = "x-person";

async function serve(front, request, reply) {
  if (request.headers[PERSON]) return front.backend.handle(request, reply);
  const line = `${request.method} ${request.url}`;
  const entry = { line, authorization: request.headers.authorization };
  front.log.push(entry);
  reply.on("finish", () => Object.assign(entry, { status: reply.statusCode }));
  if (front.isDown) return request.socket.destroy();
  const fault = front.faults.find(({ match = "", times }) => times > 0 && new RegExp(match).test(line));
  if (!fault || fault.skip-- > 0) return front.backend.handle(request, reply);
  fault.times--;
  if (fault.hang) return;
  if (!fault.loseReply) return reply.writeHead(fault.status, fault.headers).end(fault.body);
  reply.write = reply.end = () => request.socket.destroy();
  return front.backend.handle(request, reply);
}

export const actions = {
  async open({ kind }) {
    const front = { log: [], faults: [], isDown: false };
    front.server = http.createServer((request, reply) => serve(front, request, reply));
    front.server.keepAliveTimeout = 0;
    await once(front.server.listen(0, "127.0.0.1"), "listening");
    const url = `http://127.0.0.1:${front.server.address().port}`;
    fronts.set(url, front);
    if (kind === "gitea") gitea ??= startGitea();
    front.backend = kind === "gitea" ? await gitea : await (await import("./github/double.ts")).startDouble(url);
    return { url, tokens: front.backend.tokens };
  },
  setDown: ({ url, isDown }) => void Object.assign(fronts.get(url), { isDown }),
  fail: ({ url, fault }) => void fronts.get(url).faults.push({ times: 1, ...fault }),
  requests: ({ url }) => fronts.get(url).log.splice(0),
  tune: ({ url, change }) => fronts.get(url).backend.tune(change),
};

export async function closeAll() {
  for (const { server } of fronts.values()) server.close().closeAllConnections();
  const backends = new Set([...fronts.values()].map(({ backend }) => backend).filter(Boolean));
  const breaches = (await Promise.all([...backends].map((backend) => backend.stop()))).flat().filter(Boolean);
  if (breaches.length === 0) return;
  process.exitCode = 1;
  throw new Error(`These broke GitHub's OpenAPI description:\n${[...new Set(breaches)].join("\n")}`);
}
