import { describe, expect, test } from "vitest";
import { inPhases, nextToStart, plan } from "../../src/engine/scheduler/plan.ts";
import { newTickLog } from "../../src/engine/scheduler/routine.ts";

const [ant, bee] = ["ant", "bee"].map((id) => ({ id, path: id, record: { key: id } }));
const routine = (name, phase, due = {}) => ({ name, phase, due: () => due });
const queue = (name, tasks, more) => ({ name, offer: () => ({ tasks, ...more }) });
const nameOf = (action) => action?.task?.id ?? action?.routine.name;

function planned(schedule, { tick, ...moment } = {}) {
  return plan(inPhases(schedule), { isOpen: true, isInHours: true, ...moment, tick: { ...newTickLog(), ...tick } });
}
const names = (...given) => planned(...given).actions.map(nameOf);
const next = (schedule, running, load) =>
  nameOf(nextToStart(planned(schedule).actions, { places: 2, running: planned(running).actions, ...load }));

describe("the plan", () => {
  test("has deploys first, then news, then tasks, and wrap-up last", () => {
    const schedule = [
      routine("report", "wrap-up"),
      queue("write", [ant]),
      routine("comments", "respond"),
      routine("push", "respond"),
      routine("poll", "listen"),
      routine("deploy", "finish"),
    ];
    expect(names(schedule)).toEqual(["deploy", "poll", "comments", "push", "ant", "report"]);
  });

  test("runs a routine once in a tick for each thing that it is due for", () => {
    const tick = { done: new Set(["move 1"]) };
    expect(names([routine("move", "work", { id: "1" })], { tick })).toEqual([]);
    expect(names([routine("move", "work", { id: "2" })], { tick })).toEqual(["move"]);
  });

  test("starts no task after an error or at the cap, and under PAUSE only those that ignore it", () => {
    const schedule = [
      routine("deploy", "finish"),
      queue("batch", [ant], { ignoresPause: true }),
      queue("write", [bee]),
    ];
    const cap = new Error("capped");
    expect(names(schedule, { tick: { error: new Error() } })).toEqual(["deploy"]);
    expect([names(schedule, { cap }), planned(schedule, { cap }).heldBy]).toEqual([["deploy"], cap]);
    expect(names(schedule, { isOpen: false })).toEqual(["deploy", "ant"]);
  });

  test("lists no wrap-up that the cap will stop", () => {
    const drafts = { name: "drafts", phase: "wrap-up", due: ({ tick }) => (tick.error ? undefined : {}) };
    expect(names([queue("write", [bee]), drafts], { cap: new Error("capped") })).toEqual([]);
  });

  test("lets a queue keep the later ones from starting anything", () => {
    expect(names([queue("batch", [], { isOnly: true }), queue("write", [bee])])).toEqual([]);
  });
});

describe("what starts", () => {
  test("a poll needs no free place, and a task does", () => {
    const full = [queue("write", [ant])];
    expect(next([routine("poll", "listen")], full, { places: 1 })).toBe("poll");
    expect(next([queue("write", [bee])], full, { places: 1 })).toBeUndefined();
  });

  test("a task that a routine has claimed waits, also while that routine does", () => {
    const comments = routine("comments", "respond", { claims: [ant] });
    expect(next([queue("write", [ant, bee])], [comments])).toBe("bee");
    expect(next([comments, queue("write", [ant, bee])], [routine("push", "respond")])).toBe("bee");
  });

  test("a push waits for the comments", () => {
    expect(next([routine("push", "respond")], [routine("comments", "respond")])).toBeUndefined();
  });

  test("the last tick's wrap-up waits for its tasks", () => {
    const given = [[routine("report", "wrap-up")], [queue("write", [ant])]];
    expect([next(...given), next(...given, { isLastTick: true })]).toEqual(["report", undefined]);
  });
});
