import fs from "node:fs";
import http from "node:http";
import { readBoard } from "../../src/board/board.ts";
import { replaceEvidence } from "../../src/board/evidence.ts";
import { saveRecord } from "../../src/board/record.ts";
import { eventually } from "../support/project.ts";

export const ASKING = `Export the list.

## Ambiguity
1. 🚩 Which format?
   - Option 1: CSV
   - Option 2: JSON
   - Answer:
`;

/** One pixel. Bytes after a PNG's end are ignored, and make each picture a different file. */
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
export const png = (mark) => Buffer.concat([Buffer.from(PIXEL, "base64"), Buffer.from(mark)]);

/** Starts the built CLI's board. `send` leaves a path and the headers exactly as they are given. */
export async function openBoard(project, args = ["board"]) {
  const running = project.start(...args);
  const url = new URL((await eventually("the board's URL", () => /^http\S+(?=\n)/m.exec(running.stdout)))[0]);
  const send = (path, { body, headers, method = body === undefined ? "GET" : "POST" } = {}) =>
    new Promise((resolve, reject) => {
      const options = { host: url.hostname, port: url.port, path, method, headers, agent: false };
      const request = http.request(options, async (response) => {
        const bytes = Buffer.concat(await response.toArray());
        resolve({ status: response.statusCode, headers: response.headers, bytes, text: String(bytes) });
      });
      request.on("error", reject).end(body);
    });
  const get = (route, query = {}) => send(`${url.pathname}${route}?${new URLSearchParams(query)}`);
  return {
    url,
    running,
    send,
    get,
    json: async (route, query) => JSON.parse((await get(route, query)).text),
    async act(order) {
      const headers = { origin: url.origin };
      const { status, text } = await send(`${url.pathname}act`, { body: JSON.stringify(order), headers });
      return { status, ...JSON.parse(text) };
    },
    /** The first pushed state that `isWanted`. */
    async live(isWanted = () => true) {
      const { body } = await fetch(new URL("events", url));
      let text = "";
      for await (const chunk of body.pipeThrough(new TextDecoderStream())) {
        text += chunk;
        const states = [...text.matchAll(/^data: (.*)\n/gm)].map(([, json]) => JSON.parse(json));
        if (states.some(isWanted)) return states.find(isWanted);
      }
      throw new Error("The stream ended.");
    },
  };
}

/** Gives a ready task the pictures that a UI check would, through the code that the check stores them with. */
export function withShots(project, id, claim) {
  const place = { dir: project.path("todos"), stateDir: project.path(".git/foldloop") };
  const task = readBoard(place).tasks.find((one) => one.id === id);
  const { verdict } = task.record;
  const [before, after] = replaceEvidence(place.dir, task, [
    { label: "1-before", claim, commit: verdict.base, png: png("before") },
    { label: "1-after", claim, commit: verdict.commit, png: png("after") },
  ]);
  saveRecord(place.stateDir, { ...task.record, verdict: { ...verdict, shots: [{ claim, before, after }] } });
  return { before, after };
}

/** Every file and folder in the test's home, with its time and size. */
export function everything(project) {
  const names = fs.readdirSync(project.home, { recursive: true }).filter((name) => !name.startsWith(".cache"));
  return names.map((name) => {
    const { mtimeMs, size } = fs.lstatSync(`${project.home}/${name}`);
    return `${name} ${mtimeMs} ${size}`;
  });
}
