// One real Gitea server on loopback, for a whole test run.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import getPort from "get-port";

export const GITEA =
  process.env.GITEA_BIN ?? fileURLToPath(new URL("../../tools/forge/.tools/bin/gitea", import.meta.url));
const NOBODY = 65534;

const configuration = (folder, user, port) => `RUN_USER=${user}
WORK_PATH=${folder}
[database]
DB_TYPE=sqlite3
PATH=${folder}/gitea.db
SQLITE_JOURNAL_MODE=WAL
SQLITE_TIMEOUT=20000
[security]
INSTALL_LOCK=true
PASSWORD_HASH_ALGO=pbkdf2_v1
[server]
HTTP_ADDR=127.0.0.1
HTTP_PORT=${port}
ROOT_URL=http://127.0.0.1:${port}/
DISABLE_SSH=true
OFFLINE_MODE=true
LFS_START_SERVER=true
[indexer]
ISSUE_INDEXER_TYPE=db
[log]
LEVEL=Warn
[cron.update_checker]
ENABLED=false
[actions]
ENABLED=true
`;

export async function startGitea() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "foldloop-gitea-"));
  const port = await getPort({ host: "127.0.0.1" });
  const url = `http://127.0.0.1:${port}`;
  // Gitea refuses to run as root, and `nobody` may not be able to read the checkout, so it runs from a copy.
  const isRoot = process.getuid() === 0;
  const user = isRoot ? "nobody" : os.userInfo().username;
  const program = isRoot ? path.join(folder, "gitea") : GITEA;
  fs.writeFileSync(path.join(folder, "app.ini"), configuration(folder, user, port));
  if (isRoot) {
    await fs.promises.copyFile(GITEA, program);
    for (const name of [".", "app.ini", "gitea"]) fs.chownSync(path.join(folder, name), NOBODY, NOBODY);
  }
  const options = {
    cwd: folder,
    env: { HOME: folder, USER: user, PATH: process.env.PATH },
    ...(isRoot && { uid: NOBODY, gid: NOBODY }),
  };
  const place = ["-w", folder, "-c", path.join(folder, "app.ini")];
  const run = (...args) => promisify(execFile)(program, [...place, ...args], options);
  const password = "only-for-tests-1";
  const account = (name) => ({ username: name, password, email: `${name}@example.test` });
  await run("migrate");
  const flags = Object.entries(account("keeper")).map(([name, value]) => `--${name}=${value}`);
  await run("admin", "user", "create", "--admin", "--must-change-password=false", ...flags);

  const child = spawn(program, [...place, "web"], { ...options, stdio: "ignore" });
  const ended = once(child, "exit");
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  while (!(await fetch(`${url}/api/healthz`).catch(() => undefined))?.ok) {
    if (child.exitCode !== null) throw new Error(`Gitea exited with ${child.exitCode}; its files are in ${folder}`);
    await sleep(50);
  }

  const post = async (who, route, body) => {
    const headers = { authorization: `Basic ${btoa(`${who}:${password}`)}`, "content-type": "application/json" };
    const reply = await fetch(`${url}/api/v1/${route}`, { method: "POST", headers, body: JSON.stringify(body) });
    if (!reply.ok) throw new Error(`${route}: ${await reply.text()}`);
    return reply.json();
  };
  const tokens = {};
  for (const name of ["owner", "mate", "stranger"]) {
    await post("keeper", "admin/users", { ...account(name), must_change_password: false });
    tokens[name] = (await post(name, `users/${name}/tokens`, { name: "tests", scopes: ["all"] })).sha1;
  }

  return {
    tokens,
    handle(request, reply) {
      const { method, headers } = request;
      const onward = http.request(`${url}${request.url}`, { method, headers, agent: false }, (answer) => {
        answer.pipe(reply.writeHead(answer.statusCode, answer.headers));
      });
      request.pipe(onward.on("error", () => reply.destroy()));
    },
    async stop() {
      kill();
      await ended;
      fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
