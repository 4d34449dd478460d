import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { recordsWhere } from "../../src/board/identity.ts";
import { newRecord, peekRecord, saveRecord } from "../../src/board/record.ts";
import { hasClockMoved } from "../../src/system/files.ts";
import { test } from "../support/project.ts";

test("an unchanged record is read once, and every save, edit or deletion is seen at once", async ({ project }) => {
  const record = newRecord("hello", "1-outstanding");
  const [peek, file] = [() => peekRecord(project.home, record.key), `${project.home}/tasks/${record.key}.json`];
  for (let roleFailures = 0; roleFailures < 10; roleFailures++) {
    saveRecord(project.home, { ...record, roleFailures });
    expect(peek().roleFailures).toBe(roleFailures);
  }
  while (!hasClockMoved(fs.statSync(file).ctimeMs)) await sleep(10);
  expect(peek()).toBe(peek());
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace('"roleFailures": 9', '"roleFailures": 1'));
  expect(peek().roleFailures).toBe(1);
  fs.rmSync(file);
  expect(peek()).toBeUndefined();
});

test("a time with no fraction of a second is trusted only after two seconds", () => {
  expect([hasClockMoved(5000, 6500), hasClockMoved(5000, 7001)]).toEqual([false, true]);
  expect([hasClockMoved(5000.5, 5010), hasClockMoved(5000.5, 5030)]).toEqual([false, true]);
});

test("a search of the records sees this process's saves, and confirms each match", async ({ project }) => {
  const [one, other] = ["one", "other"].map((id) => newRecord(id, "1-outstanding"));
  const fileOf = ({ key }) => `${project.home}/tasks/${key}.json`;
  const named = (name) => recordsWhere(project.home, ({ id }) => id === name).map(({ key }) => key);
  for (const record of [one, other]) saveRecord(project.home, record);
  while (!hasClockMoved(fs.statSync(fileOf(other)).ctimeMs)) await sleep(10);
  expect(named("one")).toEqual([one.key]);
  saveRecord(project.home, { ...other, id: "renamed" });
  expect(named("renamed")).toEqual([other.key]);
  fs.writeFileSync(fileOf(one), JSON.stringify({ ...one, id: "edited" }));
  expect(named("one")).toEqual([]);
});
