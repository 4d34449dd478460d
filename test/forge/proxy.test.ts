// The API behind a real proxy on loopback.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import net from "node:net";
import tls from "node:tls";
import { expect, onTestFinished } from "vitest";
import { ForgeDown, ForgeRefusal } from "../../src/forge/forge.ts";
import { test } from "../support/project.ts";
import { connected } from "./support/connection.ts";
import { onGitHub } from "./support/host.ts";

async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections?.());
  return server.address().port;
}

function splice(socket, port) {
  const onward = net.connect(port, "127.0.0.1");
  for (const end of [socket, onward]) end.on("error", () => end.destroy());
  socket.pipe(onward).pipe(socket);
}

/** It sends everything to one port on loopback, for the user `me` alone. */
async function startProxy(port) {
  const seen = [];
  const admits = ({ method, url, headers }) => {
    seen.push(`${method} ${url}`);
    return headers["proxy-authorization"] === `Basic ${btoa("me:s@cret")}`;
  };
  const server = http.createServer((request, reply) => {
    if (!admits(request)) return reply.writeHead(407).end();
    const { method, headers } = request;
    const onward = { host: "127.0.0.1", port, path: new URL(request.url).pathname, method, headers, agent: false };
    request.pipe(http.request(onward, (answer) => answer.pipe(reply.writeHead(answer.statusCode, answer.headers))));
  });
  server.on("connect", (request, socket) => {
    if (!admits(request)) return socket.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    splice(socket, port);
  });
  return { seen, address: `127.0.0.1:${await listening(server)}` };
}

test("the built CLI reaches an HTTPS host through a tunnel", async ({ project }) => {
  const host = await onGitHub(project.create());
  const [key, cert] = [project.path("../key.pem"), project.path("../cert.pem")];
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=localhost";
  const more = ["-addext", "subjectAltName=DNS:localhost", "-keyout", key, "-out", cert];
  execFileSync("openssl", [...request.split(" "), ...more], { stdio: "pipe" });
  const secure = tls.createServer({ key: fs.readFileSync(key), cert: fs.readFileSync(cert) }, (socket) =>
    splice(socket, new URL(host.url).port),
  );
  const port = await listening(secure);
  const proxy = await startProxy(port);
  project.settings({ forge: { ...host.settings, url: `https://localhost:${port}` } });
  Object.assign(project.env, { HTTPS_PROXY: `http://me:s%40cret@${proxy.address}`, NODE_EXTRA_CA_CERTS: cert });
  expect((await project.foldloop("doctor", "--quick")).stdout).toMatch(/✓ forge .* as owner/);
  expect(proxy.seen).toContain(`CONNECT localhost:${port}`);

  project.env.HTTPS_PROXY = proxy.address;
  expect((await project.foldloop("doctor", "--quick")).stdout).toContain("The proxy in HTTPS_PROXY does not let");
});

test.for([
  ["HTTP_PROXY", {}, true],
  ["http_proxy", { NO_PROXY: "example.test,127.0.0.1:1" }, true],
  ["HTTP_PROXY", { NO_PROXY: "example.test, 127.0.0.1" }, false],
  ["http_proxy", { no_proxy: "*" }, false],
  ["HTTPS_PROXY", {}, false],
])("plain HTTP with %s and %j is proxied: %s", async ([variable, more, isProxied], { project }) => {
  const host = await onGitHub(project.create());
  const proxy = await startProxy(new URL(host.url).port);
  Object.assign(project.env, { [variable]: `me:s%40cret@${proxy.address}`, ...more });
  const { forge } = await connected(project, host.settings);
  const number = await host.mate.openIssue({ title: "Broken" });
  await forge.comment(number, "Größe");
  expect((await host.issue(number)).comments).toEqual([{ author: "owner", body: "Größe" }]);
  expect(proxy.seen).toEqual(isProxied ? [`POST ${host.url}/api/v3/repos/owner/words/issues/1/comments`] : []);
});

test("trouble with the proxy names its variable, and never its password", async ({ project }) => {
  const host = await onGitHub(project.create());
  const proxy = await startProxy(new URL(host.url).port);
  const hangsUp = await listening(net.createServer((socket) => socket.resume().end("Not HTTP\r\n\r\n")));
  for (const [value, kind, words] of [
    [`http://me:hunter2@${proxy.address}`, ForgeRefusal, "The proxy in HTTP_PROXY does not let"],
    [`ftp://me:hunter2@${proxy.address}`, ForgeRefusal, "HTTP_PROXY is not the address"],
    [`http://me:hunter2@127.0.0.1:${hangsUp}`, ForgeDown, "with HTTP_PROXY set"],
  ]) {
    project.env.HTTP_PROXY = value;
    const error = await (await connected(project, host.settings)).forge.self().catch((thrown) => thrown);
    expect([error instanceof kind, error.message]).toEqual([true, expect.stringContaining(words)]);
    expect(error.message + error.next).not.toContain("hunter2");
  }
});
