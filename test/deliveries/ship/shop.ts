// A sample app of two services. Its deploy script really replaces a server on loopback.
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import getPort from "get-port";
import { logs } from "./support.ts";

const FILES = {
  ".gitignore": "todos/\nfoldloop.yaml\n",
  "package.json": '{ "type": "module" }\n',
  "api/routes/health.js": 'export const path = "/health";\nexport const says = "well";\n',
  "api/routes.js": `import fs from "node:fs";
const folder = new URL("routes/", import.meta.url);
export const routes = await Promise.all(fs.readdirSync(folder).map((name) => import(new URL(name, folder))));
`,
  "api/server.js": `import http from "node:http";
import { routes } from "./routes.js";
http.createServer((request, reply) => {
  const route = routes.find(({ path }) => path === request.url);
  reply.writeHead(route ? 200 : 404).end(route?.says);
}).listen(process.env.PORT, "127.0.0.1");
`,
  "web/widgets/title.js": 'export const says = "Welcome to the shop";\n',
  "web/server.js": `import fs from "node:fs";
import http from "node:http";
const folder = new URL("widgets/", import.meta.url);
const names = fs.readdirSync(folder);
const page = \`<div id="root"></div><script type="module">
  \${names.map((name, index) => \`import * as w\${index} from "/\${name}";\`).join("")}
  for (const { says } of [\${names.map((_, index) => \`w\${index}\`)}])
    document.querySelector("#root").append(Object.assign(document.createElement("p"), { textContent: says }));
</script>\`;
http.createServer((request, reply) => {
  const name = names.find((one) => request.url === \`/\${one}\`);
  reply.writeHead(name || request.url === "/" ? 200 : 404, { "content-type": name ? "text/javascript" : "text/html" });
  reply.end(name ? fs.readFileSync(new URL(name, folder)) : page);
}).listen(process.env.PORT, "127.0.0.1");
`,
  "test/routes.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { routes } from "../api/routes.js";
test("no two routes share a path", () => assert.equal(new Set(routes.map(({ path }) => path)).size, routes.length));
`,
  // One process for all the tests, since the ladder runs some ninety times.
  "test.js": `import fs from "node:fs";
await Promise.all(fs.readdirSync("test").map((name) => import(\`./test/\${name}\`)));
`,
  // deploy.sh SERVICE PORT FOLDER
  "deploy.sh": `set -eu
answers() { curl -s -o /dev/null "http://127.0.0.1:$1/"; }
if [ -f "$3/$1.pid" ]; then kill "$(cat "$3/$1.pid")"; while answers "$2"; do sleep 0.05; done; fi
rm -rf "$3/$1"; mkdir -p "$3"; cp -r "$1" package.json "$3"; cd "$3"
PORT=$2 node "$1/server.js" >/dev/null 2>&1 &
echo $! >"$1.pid"
until answers "$2"; do sleep 0.05; done
`,
};

const moduleTest = (file, says) => `import assert from "node:assert/strict";
import { test } from "node:test";
test("${file} speaks", async () => assert.equal((await import("../${file}")).says, "${says}"));
`;
const probe = (variable, path, says) => `curl -fsS "$${variable}${path}" | grep -q ${says}`;

/** A writer's turn that adds a route, its test and its probe. */
export function route(name, { path = `/${name}`, says = name } = {}) {
  const file = `api/routes/${name}.js`;
  return {
    files: {
      [file]: `export const path = "${path}";\nexport const says = "${says}";\n`,
      [`test/${name}.test.js`]: moduleTest(file, name),
    },
    answer: { commitMessage: `Add ${name}\n\nFixes #1`, probe: probe("FOLDLOOP_URL_API", path, name) },
  };
}

export function widget(name, opening = "") {
  const file = `web/widgets/${name}.js`;
  return {
    files: { [file]: `${opening}export const says = "${name}";\n`, [`test/${name}.test.js`]: moduleTest(file, name) },
    answer: { probe: probe("FOLDLOOP_URL_WEB", `/${name}.js`, name) },
  };
}

/** It passes every test under Node, and stops the whole page in a browser. */
export const blanking = (name) => widget(name, "export const home = process.env.HOME;\n");

export async function openShop(project, { hasPreview = true } = {}) {
  const ports = { api: await getPort(), web: await getPort() };
  const url = (name) => `http://127.0.0.1:${ports[name]}`;
  const commands = (name) => {
    const serve = `sh deploy.sh ${name} ${ports[name]} ${project.path("../production")}`;
    const line = (verb) => `${logs(project, `${verb} ${name} $FOLDLOOP_COMMIT`)}; ${serve}`;
    return { name, paths: [`${name}/**`], deploy: line("deploy"), rollback: line("rollback") };
  };
  const mount = { url: `${url("web")}/`, selector: "#root > *", ...(hasPreview && { preview: "node web/server.js" }) };
  return {
    files: FILES,
    services: [
      { ...commands("api"), health: `${url("api")}/health` },
      { ...commands("web"), health: `${url("web")}/`, mount },
    ],
    get: (name, path) => fetch(url(name) + path).then((reply) => (reply.ok ? reply.text() : reply.status)),
    close() {
      for (const file of Object.keys(ports).map((name) => project.path(`../production/${name}.pid`)))
        if (fs.existsSync(file)) process.kill(Number(fs.readFileSync(file, "utf8")));
    },
  };
}

/** From now on the CLI is killed once on each side of every kind of step. It gives the moments so far. */
export function killAtEveryPhase(project) {
  project.env.NODE_OPTIONS = `--require ${JSON.stringify(fileURLToPath(new URL("kill-at-phase.cjs", import.meta.url)))}`;
  project.env.KILLED_AT = project.path("../killed-at");
  return () => project.lines("../killed-at");
}
