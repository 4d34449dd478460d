import type { DateTime } from "luxon";
import type { Window } from "../../settings/schema.ts";
import { DAYS } from "../../settings/vocabulary.ts";
import { luxon } from "../../system/libraries.ts";

function at(day: DateTime, time: string): DateTime {
  const [hour, minute] = time.split(":").map(Number);
  return hour === 24 ? day.plus({ days: 1 }).startOf("day") : day.set({ hour, minute, second: 0, millisecond: 0 });
}

/** When the work window next opens, or undefined while it is open. An overnight window belongs to the day it opens on. */
export function opensAt(window: Window | undefined, now: number): number | undefined {
  if (!window) return undefined;
  const today = luxon().DateTime.fromMillis(now, { zone: window.zone });
  const isOvernight = window.to.padStart(5, "0") <= window.from.padStart(5, "0");
  for (let days = -1; ; days++) {
    const day = today.plus({ days });
    if (!window.days.some((name) => name === DAYS[day.weekday - 1])) continue;
    const from = at(day, window.from).toMillis();
    const to = at(isOvernight ? day.plus({ days: 1 }) : day, window.to).toMillis();
    if (now < to) return now >= from ? undefined : from;
  }
}
