import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { TRUSTED_AGE_MS } from "../../src/board/listing.ts";
import { withReadyTask } from "../engine/turns.ts";
import { test } from "../support/project.ts";

test("The folder wins over the caches: an edit that keeps a file's size and date is seen, and saved to history", async ({
  project,
}) => {
  await withReadyTask(project);
  project
    .addTask("plain", "Say one.\n", "8-paused")
    .addTask("asks", "---\ndepends_on: plain\n---\n## Ambiguity\n- Why?\n", "7-blocked");
  await project.foldloop("tick");
  const file = project.path(project.taskFile("plain"));
  fs.utimesSync(file, 1e9, 1e9);
  await sleep(TRUSTED_AGE_MS);
  const fresh = await project.status();
  await project.foldloop("tick");
  const [own] = fs.readdirSync(project.path("../.cache/foldloop")).filter((name) => name.startsWith("words"));
  const index = `../.cache/foldloop/${own}/board.json`;
  expect([project.read(index), await project.status()]).toEqual([expect.stringContaining("Say one"), fresh]);
  expect((await project.foldloop("show", "plain")).stdout).toContain("Say one.");

  project.editTask("plain", (text) => text.replace("one", "two"));
  fs.utimesSync(file, 1e9, 1e9);
  await sleep(TRUSTED_AGE_MS);
  expect((await project.task("plain")).title).toBe("Say two");
  await project.foldloop("tick");
  expect(project.git("show", "refs/foldloop/history:8-paused/plain.md")).toContain("Say two");
  project.write({ [index]: project.read(index).slice(0, 50), "foldloop.local.yaml": "tasks: elsewhere\n" });
  expect((await project.status()).tasks).toEqual([]);
});
