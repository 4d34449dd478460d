// A sample app: twelve orders that the server cuts into pages of four. The task is to mark the late ones.
import { findBrowser } from "../../../src/app/browser.ts";
import { available } from "../../support/needs.ts";

export const BROWSER = findBrowser(undefined, process.cwd());
/** Most people have a whole browser. Its headless shell is found first, and starts faster, so most tests get that. */
export const WHOLE_BROWSER = findBrowser("chromium", process.cwd()) ?? BROWSER;
export const hasBrowser = available("Chromium", BROWSER !== undefined, "test/tools/check/install.sh");

const SERVER = `import fs from "node:fs";
import http from "node:http";
import { cell } from "./src/cell.js";

if (process.env.PID_FILE) fs.appendFileSync(process.env.PID_FILE, process.pid + "\\n");
const orders = Array.from({ length: 12 }, (_, index) => ({ number: index + 1, late: index % 5 === 1 }));
http.createServer((request, reply) => {
  const { pathname, searchParams } = new URL(request.url, "http://orders");
  const send = (body, headers) => reply.writeHead(200, { "content-type": "text/html", ...headers }).end(body);
  if (pathname === "/blank") return send("<main></main>");
  if (pathname === "/faulty") return send("<p>Faulty</p><script>throw new Error('old bug ' + location.port)</script>");
  if (pathname === "/login") return send('<form action="/enter"><input name="who"><button>Enter</button></form>');
  if (pathname === "/enter") return send('<p id="me">Ann</p>', { "set-cookie": "session=fresh" });
  const page = Number(searchParams.get("page") ?? 1);
  const rows = orders.slice(page * 4 - 4, page * 4).map((order, place) => "<li>" + cell(order, orders[place]) + "</li>");
  const me = request.headers.cookie === "session=fresh" ? '<p id="me">Ann</p>' : "";
  send(me + "<ul>" + rows.join("") + '</ul><a href="/?page=' + (page + 1) + '">Older</a>');
}).listen(process.env.PORT, process.env.BIND ?? "127.0.0.1");
`;

export const cell = (text) => `export const cell = (order, onPageOne) => "Order " + order.number${text};\n`;
export const ORDERS = {
  ".gitignore": "todos/\nfoldloop.yaml\nbuilt/\n",
  "package.json": '{ "type": "module" }\n',
  "server.js": SERVER,
  "src/cell.js": cell(""),
};

export const RIGHT = { files: { "src/cell.js": cell(' + (order.late ? " is late" : "")') } };
/** It looks the order up by its place on the page. */
export const PAGE_ONE_ONLY = { files: { "src/cell.js": cell(' + (onPageOne.late ? " is late" : "")') } };

export const specOf = (body) => `export default async function ({ page, url, expect, prove }) {\n${body}\n}`;
export const answering = (body, more = {}) => ({ answer: { surface: "ui", spec: specOf(body), ...more } });
export const NO_SURFACE = { answer: { surface: "none" } };

/** Pages come whole from the server, so a read needs no wait and a failure takes no time. */
export const shows = (page, text) => `await prove("Page ${page} says ${text}", async () => {
  await page.goto(url + "/?page=${page}");
  expect(await page.getByRole("list").textContent()).toContain("${text}");
});`;
export const FIRST = shows(1, "Order 2 is late");
export const SECOND = shows(2, "Order 7 is late");
export const GOOD = answering(FIRST + SECOND);

/** One task, `late`, with no ladder, since these tests are about the check. */
export function withOrders(project, script, { app, files, ...settings } = {}) {
  project.env.TMPDIR = project.home;
  project.env.PID_FILE = project.path("../app-pids");
  return project
    .create({
      files: { ...ORDERS, ...files },
      settings: { verify: [], app: { start: "node server.js", ...app }, limits: { attempts: 1 }, ...settings },
      script: { writer: RIGHT, checker: GOOD, ...script },
    })
    .addTask("late", "Mark late orders.\n\n## Apply Prompt\nMark them.\n");
}
