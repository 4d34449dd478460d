import { createHash } from "node:crypto";
import fs from "node:fs";
import { describe, expect } from "vitest";
import { eventually, isRunning, test } from "../../support/project.ts";
import {
  answering,
  cell,
  FIRST,
  GOOD,
  hasBrowser,
  NO_SURFACE,
  PAGE_ONE_ONLY,
  RIGHT,
  SECOND,
  shows,
  WHOLE_BROWSER,
  withOrders,
} from "./orders.ts";

const EVIDENCE = "todos/evidence/late";
const evidence = (project) => fs.readdirSync(project.path(EVIDENCE)).map((name) => name.replace(/-[\da-f]{8}\./, "."));
const running = (project) => project.lines("../app-pids").filter(isRunning);
const roles = (project) => project.calls().flatMap(({ role }) => (role === "improver" ? [] : role));

describe.runIf(hasBrowser).concurrent("the UI check", () => {
  test("No agent's word alone passes a gate: a bug on page two is repaired, and the same spec shows it mended", async ({
    project,
  }) => {
    const checker = answering(FIRST + SECOND, { notShown: ["The printed list."] });
    const verify = [{ name: "test", run: "node --test", tests: true }];
    const files = { "test/any.test.js": 'import test from "node:test";\ntest("runs", () => {});\n' };
    const writer = [
      { ...PAGE_ONE_ONLY, answer: { untestable: "It is markup." } },
      { ...RIGHT, answer: { untestable: "It is markup." } },
    ];
    withOrders(project, { writer, checker }, { verify, files }).write({ [`${EVIDENCE}/loop-bug.png`]: "the person's" });
    await project.runUntilIdle();

    expect(await project.task("late")).toMatchObject({ folder: "4-ready", verdict: "proved" });
    expect(roles(project)).toEqual(["writer", "reviewer", "checker", "writer", "reviewer"]);
    const repair = project.calls("writer")[1].prompt;
    expect(repair).toMatch(
      /does not bear out "Page 2 says Order 7 is late".*\/\?page=2.*Order 6 is late.*loop-failed-/s,
    );
    expect(repair.match(/# Files that come with the task.*?\n# /s)[0].match(/(?<=\/)loop-[\w.-]+/g)).toEqual([
      "loop-bug.png",
    ]);
    expect(project.calls("checker")[0].prompt).toMatch(
      /Mark late orders.*loop-bug\.png.*onPageOne\.late.*http:\/\/127\.0\.0\.1:\d+/s,
    );

    expect(evidence(project)).toEqual([
      ...["loop-1-after.png", "loop-1-before.png", "loop-2-after.png", "loop-2-before.png"],
      ...["loop-bug.png", "loop-manifest.json"],
    ]);
    const manifest = JSON.parse(project.read(`${EVIDENCE}/loop-manifest.json`));
    for (const { file, hash, commit } of manifest.files) {
      expect(hash).toBe(
        createHash("sha256")
          .update(fs.readFileSync(project.path(`${EVIDENCE}/${file}`)))
          .digest("hex"),
      );
      expect(commit).toBe(project.git("rev-parse", file.includes("before") ? "main" : "loop/late"));
    }
    expect(new Set(manifest.files.map(({ hash }) => hash)).size).toBe(4);
    expect(project.taskText("late")).toMatch(
      /The UI check fails without.*Page 2 says Order 7 is late.*The printed list/s,
    );
    expect(project.lines("../app-pids")).toHaveLength(4);
    expect(running(project)).toEqual([]);
  });

  test("a new spec that drops the claim which failed, and passes on the base, is two reservations", async ({
    project,
  }) => {
    const stillWrong = { files: { "src/cell.js": `${PAGE_ONE_ONLY.files["src/cell.js"]}// Looked at again.\n` } };
    const checker = [GOOD, answering(shows(1, "Order 1") + shows(2, "Order 5"))];
    await withOrders(project, { writer: [PAGE_ONE_ONLY, stillWrong], checker }).runUntilIdle();
    expect(await project.task("late")).toMatchObject({ folder: "4-ready", verdict: "reservations" });
    expect(project.calls("checker")[1].prompt).toMatch(/before the code last changed.*Order 7 is late" failed/s);
    expect(project.taskText("late")).toMatch(
      /passes on the base too.*"Page 2 says Order 7 is late" failed in an earlier/s,
    );
  });

  test("Only the work's own failure is a strike: a broken spec goes back to the checker, once", async ({ project }) => {
    const checker = [answering("await prove(("), answering(FIRST + shows(1, "Order 3"))];
    await withOrders(project, { checker }).runUntilIdle();
    expect(roles(project)).toEqual(["writer", "reviewer", "checker", "checker"]);
    expect(project.calls("checker")[1].prompt).toMatch(/could not use it.*Unexpected token.*await prove\(\(/s);
    expect(await project.task("late")).toMatchObject({ folder: "7-blocked" });
    expect(project.taskText("late")).toMatch(/Blocked, with no strike.*the same picture/s);
    expect(project.exists(EVIDENCE)).toBe(false);
  });

  test("an uncaught error refuses the change only if the base does not have it", async ({ project }) => {
    const writer = { files: { "src/cell.js": cell(' + (order.late ? " is late<script>missing()</script>" : "")') } };
    // On the base the first claim fails before it gets to the page with the old error.
    const detour = FIRST.replace(/\}\);$/, 'await page.goto(url + "/faulty"); });');
    await withOrders(
      project,
      { writer, checker: answering(detour + SECOND) },
      { limits: { attempts: 1, repairs: 0 } },
    ).runUntilIdle();
    expect(project.taskText("late")).toMatch(
      /Attempt 1 failed.*uncaught error that the base does not.*missing is not defined/,
    );
    expect(project.taskText("late")).not.toContain("old bug");
  });

  test("an app that the change makes crash on page two is the change's fault, though no assertion failed", async ({
    project,
  }) => {
    const writer = { files: { "src/cell.js": cell(' + (order.number > 4 ? order.due.date : " is late")') } };
    await withOrders(project, { writer }, { limits: { attempts: 1, repairs: 0 } }).runUntilIdle();
    expect(project.taskText("late")).toMatch(
      /Attempt 1 failed.*exited with 1 while it was being used.*reading 'date'/s,
    );
    expect(project.calls("checker")).toHaveLength(1);
  });

  test("The disk is the state: after kill -9 the checker is not paid again, and Every process ends", async ({
    project,
  }) => {
    const [waiting, go] = [project.path("../waiting"), project.path("../go")].map((file) => JSON.stringify(file));
    const hold = `const fs = await import("node:fs");
      if (!fs.existsSync(${go})) { fs.writeFileSync(${waiting}, process.pid + "\\n"); await new Promise(() => {}); }`;
    const first = withOrders(project, { checker: answering(hold + FIRST + SECOND) }).start("run");
    const [runner] = await eventually(
      "the spec",
      () => project.lines("../waiting").length > 0 && project.lines("../waiting"),
    );
    first.child.kill("SIGKILL");
    await first.ended;
    project.release("go");
    project.drag("late", "3-checking", "overdue");
    await project.runUntilIdle();
    expect(await project.task("overdue")).toMatchObject({ folder: "4-ready" });
    expect(project.calls("checker")).toHaveLength(1);
    expect(fs.readdirSync(project.path("todos/evidence"))).toEqual(["overdue"]);
    expect([...running(project), ...[runner].filter(isRunning)]).toEqual([]);
  });

  test("no UI surface is verified by tests only, and a reservation where UI files changed", async ({ project }) => {
    const script = { checker: NO_SURFACE, "writer style": { files: { "public/site.css": "li { color: red }\n" } } };
    withOrders(project, script).addTask("style", "Red.\n\n## Apply Prompt\nMake it red.\n");
    await project.runUntilIdle();
    expect(await project.task("late")).toMatchObject({ folder: "4-ready", verdict: "unproved" });
    expect(project.taskText("late")).toContain("verified by tests only");
    expect(await project.task("style")).toMatchObject({
      verdict: "reservations",
      reason: expect.stringContaining("public/site.css"),
    });
  });

  test("the app is served from a build of its own commit, and meets no data from its last run", async ({ project }) => {
    const verify = [{ name: "build", run: "mkdir -p built && cp -r server.js src built && : > built/rows.db" }];
    const start =
      "test ! -s built/rows.db && mkdir built/uploads.$$ && ! ls built/*/photo && echo row | tee built/rows.db built/uploads.$$/photo && node built/server.js";
    await withOrders(project, {}, { verify, app: { start } }).runUntilIdle();
    expect(project.taskText("late")).toContain("2 of them fail on the base");
  });
});

describe.runIf(hasBrowser).concurrent("Unknown is not green: an app that cannot be checked", () => {
  async function expectEnvironment(project, words) {
    await project.runUntilIdle();
    expect(await project.task("late")).toMatchObject({
      folder: "7-blocked",
      reason: expect.stringContaining("environment"),
    });
    expect(project.taskText("late")).toMatch(words);
    expect(project.taskText("late")).toContain("with no strike");
    expect(project.calls("checker", "late")).toEqual([]);
  }

  test("Only the work's own failure is a strike: one that fails to start just once is tried again", async ({
    project,
  }) => {
    const up = `test -e ${project.home}/busy || { touch ${project.home}/busy; exit 1; }`;
    await withOrders(project, { checker: NO_SURFACE }, { app: { start: `(${up}) && node server.js` } }).runUntilIdle();
    expect([project.taskFile("late"), roles(project)]).toEqual([
      "todos/4-ready/late.md",
      ["writer", "reviewer", "checker"],
    ]);
  });

  test("one that starts at neither commit does not hold up the task behind it", async ({ project }) => {
    const script = { checker: NO_SURFACE, "writer mend": { files: { key: "" } } };
    withOrders(project, script, { app: { start: "cat key && node server.js" } });
    project.addTask("mend", "Add the key.\n\n## Apply Prompt\nAdd it.\n");
    await expectEnvironment(project, /exited with 1, on the base too.*key: No such file/s);
    expect(await project.task("mend")).toMatchObject({ folder: "4-ready" });
  });

  test("one that never answers is stopped", async ({ project }) => {
    withOrders(project, {}, { app: { start: 'echo $$ >> "$PID_FILE"; exec sleep 600', timeout: "1s" } });
    await expectEnvironment(project, /did not answer on \$PORT within 1s/);
    expect(running(project)).toEqual([]);
  });

  test("a browser that is missing, and then one that cannot start; once it can, the check runs", async ({
    project,
  }) => {
    withOrders(project, { checker: NO_SURFACE }, { app: { browser: "../browser" } });
    await expectEnvironment(project, /was not found/);
    const install = (line) => {
      fs.writeFileSync(project.path("../browser"), `#!/bin/sh\n${line}\n`, { mode: 0o755 });
      project.drag("late", "2-branched");
    };
    install("exit 1");
    await expectEnvironment(project, /the browser \(.*\) did not start/);
    install(`exec "${WHOLE_BROWSER}" "$@"`);
    await project.runUntilIdle();
    expect(await project.task("late")).toMatchObject({ folder: "4-ready" });
  });

  test("a sign-in that has expired", async ({ project }) => {
    const state = JSON.stringify({ cookies: [{ name: "session", value: "stale", domain: "localhost", path: "/" }] });
    withOrders(
      project,
      {},
      { files: { "state.json": state }, app: { signIn: { state: "state.json", selector: "#me" } } },
    );
    await expectEnvironment(project, /state\.json\), which may have expired/);
  });

  test("one that only the change stops from starting is the writer's to repair", async ({ project }) => {
    const writer = [{ files: { "src/cell.js": `${cell("")}throw new Error("half written");\n` } }, RIGHT];
    await withOrders(project, { writer, checker: NO_SURFACE }).runUntilIdle();
    expect(project.calls("writer")[1].prompt).toMatch(/does not happen on the base.*half written/s);
    expect(roles(project)).toEqual(["writer", "reviewer", "writer", "reviewer", "checker"]);
    expect(await project.task("late")).toMatchObject({ folder: "4-ready" });
  });
});
