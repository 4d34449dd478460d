// The run's global set-up for forges. Servers live in vitest's main process, because a test that calls git
// synchronously would deadlock on one in its own. Nothing is loaded or started until a test asks for a host.
import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";

export default async function servers(project) {
  let hosts = null;
  const desk = http.createServer(async (request, reply) => {
    try {
      hosts ??= import("./hosts.ts");
      const { action, ...order } = await json(request);
      reply.end(JSON.stringify((await (await hosts).actions[action](order)) ?? null));
    } catch (error) {
      reply.writeHead(500).end(error.stack);
    }
  });
  desk.keepAliveTimeout = 0;
  await once(desk.listen(0, "127.0.0.1").unref(), "listening");
  project.provide("forges", `http://127.0.0.1:${desk.address().port}`);
  return async () => {
    desk.close().closeAllConnections();
    await (await hosts)?.closeAll();
  };
}
