import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { parseContent } from "../../src/board/content.ts";
import { recallContents, saveContents } from "../../src/board/content-index.ts";
import { listTasks, TRUSTED_AGE_MS } from "../../src/board/listing.ts";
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

test("the index gives back all that each file says, though files that are alike share most of it", ({ project }) => {
  const keys = "priority: high\nkind: bug\nsubsystem: cart\npart_of: b\nmanual: Sign it\nstatus: paused";
  const body = "## Ambiguity\n- Why?\n## Apply Prompt\nGo.\n## Feedback\nAgain.\n";
  const texts = {
    a: `---\ntitle: One\ndepends_on: [b, c]\nloop_added: 2026-03-01T09:00:00Z\n${keys}\n---\n${body}`,
    b: `---\ntitle: Two\ndepends_on: c\nloop_added: 2026-03-02T09:00:00Z\n${keys}\n---\n${body}`,
    c: "Say three.\n",
  };
  for (const [id, text] of Object.entries(texts)) project.addTask(id, text);
  const contents = Object.values(texts).map(parseContent);
  const first = listTasks(project.path("todos"));
  const entries = first.entries.map((entry, at) => ({ ...entry, content: contents[at] }));
  saveContents(project.path("index"), { ...first, entries, at: Infinity });

  const second = listTasks(project.path("todos"));
  recallContents(project.path("index"), second);
  expect(second.entries.map(({ content }) => ({ ...content, text: content?.text, source: undefined }))).toEqual(
    contents,
  );
});

test("with its caches, `status` loads no library", async ({ project }) => {
  project.create().addTask("a", "---\npriority: high\n---\nSay one.\n");
  await sleep(TRUSTED_AGE_MS);
  await project.status();
  const compiled = project.path("../.cache/foldloop/compiled");
  fs.unlinkSync(compiled);
  await project.status();
  expect(fs.readdirSync(compiled)).toEqual([expect.stringMatching(/-quick-status$/)]);
});

test("a large board, for which V8's flags are changed, reads the same with its caches as without", async ({
  project,
}) => {
  project.create().addTask("broken", "---\ntags: [a\n---\n");
  for (let n = 1; n <= 1100; n++) project.addTask(`t${n}`, `---\ntitle: Task ${n}\ndepends_on: t${n - 1}\n---\n`);
  await sleep(TRUSTED_AGE_MS);
  const cold = await project.status();
  expect(cold.tasks.find(({ id }) => id === "t1100")).toMatchObject({
    title: "Task 1100",
    reason: "It waits for t1099 (1-outstanding).",
  });
  expect(cold.problems).toEqual([
    { file: "1-outstanding/broken.md", message: expect.stringMatching(/not valid YAML, near line \d/) },
    { file: "1-outstanding/t1.md", message: expect.stringMatching(/t0, which is missing/) },
  ]);
  expect(await project.status()).toEqual(cold);
});
