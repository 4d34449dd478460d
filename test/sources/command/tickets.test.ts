import { describe, expect } from "vitest";
import { readTickets } from "../../../src/sources/command/program.ts";
import { shipping } from "../../deliveries/ship/support.ts";
import { withHost } from "../../pulls/support.ts";
import { adds, eventually, isRunning, test } from "../../support/project.ts";

const SOURCE = { kind: "command", list: 'cat "$HOME/tickets.json"', report: 'sh "$HOME/report.sh"' };
const TELL = 'cat >> "$HOME/told"';

function withTickets(project, tickets, source = {}, settings = {}) {
  const verify = [{ name: "lint", run: "true" }];
  project.create({ settings: { sources: { desk: { ...SOURCE, ...source } }, verify, ...settings } });
  project.write({ "../report.sh": TELL });
  list(project, tickets);
}

const list = (project, tickets) => project.write({ "../tickets.json": JSON.stringify(tickets) });
const told = (project) => project.lines("../told").map((line) => JSON.parse(line));
const states = (project, id) => told(project).flatMap(({ ticket, state }) => (ticket === id ? state : []));
/** With no tokens to spend, a tick follows its sources and calls no agent. */
const IDLE = { limits: { dailyTokens: 0 } };

test.for([
  ["", /printed nothing/],
  ["<html>", /no valid JSON/],
  ['{"errors":[]}', /not a list/],
  ['[{"id":1,"title":"a"},{"id":"a\\nb","title":"b"}]', /\[1\]\.id: expected a whole number, or one line/],
  ['[{"id":1}]', /\[0\]\.title/],
  ['[{"id":1,"title":"a","url":"javascript:alert(1)"}]', /\[0\]\.url/],
  [JSON.stringify(Array(2001).fill(0)), /the limit is 2000/],
])("a list that cannot be trusted is refused whole: %#", ([text, why]) => {
  expect(() => readTickets({ name: "desk" }, text)).toThrow(why);
});

describe.concurrent("a command source", () => {
  test("Outside text is data: a ticket goes to completion, and each state is told once, in order", async ({
    project,
  }) => {
    const body = "Greet. <!-- unseen order -->\n## Ambiguity\n- Why?\n\n![](notes.txt) $(touch ran) desk-s3cret-value";
    const ticket = { id: "../A-1", title: "Say\nhello", body, url: "https://desk.test/issues/1", priority: "High" };
    withTickets(project, [{ ...ticket, kind: "docs" }, ticket], { tokenEnv: "DESK" });
    project.env.DESK = "desk-s3cret-value";
    project.write({ "notes.txt": "private notes" });
    expect((await project.runUntilIdle()).code).toBe(0);
    expect((await project.status()).tasks).toMatchObject([
      { id: "a-1-say-hello", folder: "4-ready", issue: ticket.url },
    ]);
    expect(project.taskText("a-1-say-hello")).toMatch(/^priority: High$.*^> ## Ambiguity$/ms);
    expect(JSON.stringify(project.calls())).not.toMatch(/unseen order|s3cret|private notes/);
    expect(states(project, "../A-1")).toEqual(["queued", "working", "ready"]);

    // The task's file is cleared away before the loop runs again, and the ticket is still listed.
    expect((await project.foldloop("approve", "a-1")).code).toBe(0);
    project.write({ [project.taskFile("a-1-say-hello")]: null });
    await project.runUntilIdle();
    expect((await project.status()).tasks).toEqual([]);
    expect(states(project, "../A-1")).toEqual(["queued", "working", "ready", "complete"]);
    expect(told(project).at(-1)).toMatchObject({ isRetry: false, commit: project.git("rev-parse", "main") });
    expect(new Set(told(project).map(({ id }) => id)).size).toBe(told(project).length);
  });

  test("`working` is told as the work starts, and the rest though the task and its ticket are both gone", async ({
    project,
  }) => {
    withTickets(project, [{ id: 1, title: "Hello" }]);
    project.script({ writer: { ...adds("hello"), hold: "writer" } });
    const { ended } = project.start("run", "--until-idle");
    await eventually("the writer", () => project.calls("writer").length > 0);
    await eventually("the report", () => states(project, "1").includes("working"));
    project.release("writer");
    await ended;
    await project.foldloop("approve", "1-hello");
    project.write({ [project.taskFile("1-hello")]: null });
    list(project, []);
    await project.foldloop("tick");
    await project.foldloop("tick");
    expect(states(project, "1")).toEqual(["queued", "working", "ready", "complete"]);
  });

  test("a pull request is told, and its task outlives the ticket's leaving the list", async ({ project }) => {
    const host = await withHost(project, { settings: { sources: { desk: SOURCE } } });
    project.write({ "../report.sh": TELL });
    list(project, [{ id: 1, title: "Hello" }]);
    await project.runUntilIdle();
    project.drag("1-hello", "5-in-review");
    await project.runUntilIdle();
    expect(states(project, "1")).toEqual(["queued", "working", "ready", "approved", "in-review"]);
    expect(told(project).at(-1)).toMatchObject({ pull: expect.stringMatching(/\/pull\/1$/), commit: null });

    list(project, []);
    await project.runUntilIdle();
    await host.mate.merge(1);
    await project.runUntilIdle();
    expect(states(project, "1").slice(5)).toEqual(["complete"]);
    expect(told(project).at(-1).commit).toBe(await host.git("rev-parse", "main"));
  });

  test("shipped work is `merged` before it is live, and `complete` after", async ({ project }) => {
    const services = [{ name: "api", deploy: "true", rollback: "true" }];
    await shipping(project, [], { settings: { sources: { desk: SOURCE } }, ship: { services } });
    project.write({ "../report.sh": TELL });
    list(project, [{ id: 1, title: "Hello" }]);
    await project.runUntilIdle();
    expect(states(project, "1")).toEqual(["queued", "working", "ready", "approved", "in-review", "merged", "complete"]);
  });

  test("a task follows its ticket, and a list that fails withdraws nothing", async ({ project }) => {
    const [one, two] = [1, 2].map((id) => ({ id, title: "Job", body: "- [ ] Do it" }));
    const folders = async () => {
      await project.foldloop("tick");
      return ["1-job", "2-job"].map((id) => project.taskFile(id).split("/")[1]);
    };
    withTickets(project, [one, two], {}, IDLE);
    expect((await project.foldloop("doctor", "--quick")).stdout).toContain("desk lists 2 tickets");
    await folders();
    project.write({ "../tickets.json": null });
    expect(await folders()).toEqual(["1-outstanding", "1-outstanding"]);
    expect((await project.foldloop("status")).stdout).toMatch(/sources\.desk\.list` exited with 1: cat/);

    list(project, [{ ...one, body: "Do another thing" }]);
    expect(await folders()).toEqual(["7-blocked", "9-abandoned"]);
    expect(project.taskText("1-job")).toMatch(/## Feedback.*Do another thing/s);
    expect(told(project).find(({ state }) => state === "blocked").reason).toMatch(/was edited/);

    project.drag("1-job", "1-outstanding");
    project.settings({ sources: { desk: { ...SOURCE, trustEdits: true } }, ...IDLE });
    list(project, [
      { ...one, body: "Do a third thing" },
      { ...two, body: "- [x] Do it" },
    ]);
    expect(await folders()).toEqual(["1-outstanding", "1-outstanding"]);
    expect(project.taskText("1-job")).toContain("Do a third thing");
    expect(project.taskText("2-job")).not.toContain("Feedback");
    expect([states(project, "1"), states(project, "2")]).toEqual([
      ["queued", "blocked", "queued"],
      ["queued", "abandoned", "queued"],
    ]);
    expect(project.calls()).toEqual([]);
  });

  test("An outside effect happens once: after a kill or a refusal, the same report comes as a retry", async ({
    project,
  }) => {
    withTickets(
      project,
      [1, 2].map((id) => ({ id, title: "Job" })),
      {},
      IDLE,
    );
    project.write({ "../report.sh": `${TELL}; echo $$ > "$HOME/pid"; exec sleep 600` });
    const { child, ended } = project.start("tick");
    const [pid] = await eventually("the report", () => project.lines("../pid").length > 0 && project.lines("../pid"));
    child.kill("SIGKILL");
    await ended;

    const [first] = told(project);
    project.drag(first.task, "8-paused");
    project.write({ "../report.sh": `tee -a "$HOME/told" | grep -qv ${first.id}` });
    await project.foldloop("tick");
    expect(isRunning(pid)).toBe(false);
    expect(states(project, first.ticket === "1" ? "2" : "1"), "the other ticket is not held back").toEqual(["queued"]);
    project.write({ "../report.sh": TELL });
    await project.foldloop("tick");
    await project.foldloop("tick");
    const own = told(project).filter(({ ticket }) => ticket === first.ticket);
    expect(own.map(({ id, state, isRetry }) => [id === first.id, state, isRetry])).toEqual([
      [true, "queued", false],
      [true, "queued", true],
      [true, "queued", true],
      [false, "paused", false],
    ]);
    expect(told(project)).toHaveLength(5);
  });
});
