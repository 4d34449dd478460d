import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { globSync } from "tinyglobby";
import { describe, expect } from "vitest";
import { available } from "../../support/needs.ts";
import { isRunning, SAMPLE, test } from "../../support/project.ts";
import { folders, holds, killAt, logged, shipping, states } from "./support.ts";

const [initdb] = globSync("*/bin/initdb", { cwd: "/usr/lib/postgresql", absolute: true });
const hasServers = () =>
  available(
    "PostgreSQL or Redis",
    initdb !== undefined && fs.existsSync("/usr/bin/redis-server"),
    "sh test/tools/ship/install.sh",
  );

/** Each job's servers listen only on sockets in a folder of their own. PostgreSQL refuses to run as root. */
const scripts = (project, sockets) => {
  const head = `set -eu; dir=${sockets}/$FOLDLOOP_SLOT; PATH=${path.dirname(initdb)}:$PATH
as=""; [ "$(id -u)" != 0 ] || as="setpriv --reuid=65534 --regid=65534 --clear-groups"\n`;
  return {
    "up.sh": `${head}mkdir -m 777 $dir; cd $dir
$as initdb -D pg -U shop -A trust --no-sync >/dev/null
$as pg_ctl -D pg -w -l pg.log -o "-k $dir -c listen_addresses= -c fsync=off" start >/dev/null
redis-server --port 0 --unixsocket $dir/redis --save "" >/dev/null & echo $! >>${project.path("../servers")}
head -n 1 pg/postmaster.pid >>${project.path("../servers")}
until redis-cli -s $dir/redis ping >/dev/null 2>&1; do sleep 0.05; done\n`,
    "down.sh": `${head}cd $dir; $as pg_ctl -D pg -m immediate stop >/dev/null || true
redis-cli -s $dir/redis shutdown nosave || true; rm -rf $dir\n`,
    "integration.sh": `${head}${holds(project, "suite")}
for file in migrations/*.sql; do psql -q -h $dir -U shop -v ON_ERROR_STOP=1 -f $file postgres; redis-cli -s $dir/redis incr applied; done
test "$(redis-cli -s $dir/redis get applied)" = "$(psql -At -h $dir -U shop -c "select count(*) from pg_tables where schemaname = 'public'" postgres)"\n`,
  };
};
const migration = (name, table) => ({ files: { [`migrations/${name}.sql`]: `create table ${table} (id int);\n` } });

describe.runIf(hasServers())("with a real PostgreSQL and Redis", () => {
  test("two migrations that clash ship singly, and `down` runs after a crash too", async ({
    project,
    onTestFinished,
  }) => {
    const sockets = fs.mkdtempSync(path.join(os.tmpdir(), "foldloop-db-"));
    fs.chmodSync(sockets, 0o777);
    onTestFinished(() => fs.rmSync(sockets, { recursive: true, force: true }));
    const host = await shipping(project, ["one", "two"], {
      files: { ...SAMPLE, ...scripts(project, sockets), ...migration("first", "users").files },
      script: {
        "writer one": migration("one", "carts"),
        "writer two": [migration("two", "carts"), migration("two", "baskets")],
      },
      ship: { integration: { up: "sh up.sh", run: "sh integration.sh", down: "sh down.sh" } },
    });
    await killAt(project, "suite");
    expect(project.lines("../servers").map(isRunning)).toEqual([true, true]);

    project.release("suite");
    await project.runUntilIdle();
    expect(project.calls("writer", "two")[1].prompt).toContain('relation "carts" already exists');
    expect([folders(project), await states(host)]).toEqual([{ one: 6, two: 6 }, ["merged", "merged"]]);
    expect(logged(project)).toEqual(["deploy api", "deploy api"]);
    expect([project.lines("../servers").filter(isRunning), fs.readdirSync(sockets)]).toEqual([[], []]);
  });
});
