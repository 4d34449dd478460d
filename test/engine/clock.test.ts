import { expect, test } from "vitest";
import { sleepMs } from "../../src/engine/scheduler/loop.ts";
import { opensAt } from "../../src/engine/scheduler/standstill.ts";

const office = { days: ["mon", "tue", "wed", "thu", "fri"], from: "09:00", to: "18:00", zone: "Europe/Berlin" };
const night = { days: ["fri"], from: "22:00", to: "6:00", zone: "UTC" };
const opens = (window, now) => {
  const at = opensAt(window, Date.parse(now));
  return at && new Date(at).toISOString();
};

test.each([
  [undefined, "2026-03-28T03:00Z", undefined],
  [office, "2026-03-27T08:00Z", undefined],
  [office, "2026-03-27T07:59Z", "2026-03-27T08:00:00.000Z"],
  // The clocks go forward that weekend.
  [office, "2026-03-27T17:00Z", "2026-03-30T07:00:00.000Z"],
  [night, "2026-03-28T05:59Z", undefined],
  [night, "2026-03-27T05:00Z", "2026-03-27T22:00:00.000Z"],
  [{ days: ["sat"], from: "00:00", to: "24:00", zone: "UTC" }, "2026-03-28T23:59Z", undefined],
])("the window %j at %s", (window, now, expected) => expect(opens(window, now)).toBe(expected));

test("the pace follows the work", () => {
  const minutes = (pace) =>
    sleepMs({ moved: false, hasWork: false, needsPerson: false, quietTicks: 0, ...pace }) / 60_000;
  expect([{ moved: true }, { hasWork: true }, { needsPerson: true }].map(minutes)).toEqual([3, 15, 120]);
  expect([0, 1, 2, 2000].map((quietTicks) => minutes({ quietTicks }))).toEqual([30, 60, 120, 120]);
});
