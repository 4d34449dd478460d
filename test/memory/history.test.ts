import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { describe, expect, vi } from "vitest";
import { MAX_FILE_BYTES } from "../../src/memory/history/files.ts";
import { restoreAll, restoreTask } from "../../src/memory/history/restore.ts";
import { snapshotBoard } from "../../src/memory/history/snapshot.ts";
import { HISTORY_REF } from "../../src/memory/history/store.ts";
import { addLessons } from "../../src/memory/state.ts";
import { findRepository } from "../../src/system/repository.ts";
import { test as base, NOON, section } from "./board.ts";

const test = base.extend({
  history: async ({ project, repository, board: { dir } }, use) => {
    const paths = ({ recovered }) => recovered.map(({ path }) => path).sort();
    await use({
      snapshot: () => snapshotBoard(repository, dir),
      count: () => Number(project.git("rev-list", "--count", HISTORY_REF)),
      files: () => project.git("ls-tree", "-r", "--name-only", HISTORY_REF).split("\n"),
      restore: async (id) => paths(await (id ? restoreTask(repository, dir, id) : restoreAll(repository, dir))),
      wipe: () => project.git("clean", "-xfdq", "todos"),
    });
  },
});

describe("a snapshot", () => {
  test("is taken only when more than Last run changed, and without git otherwise", async ({
    project,
    board,
    history,
  }) => {
    project.addTask("a");
    board.tick();
    await history.snapshot();
    project.git("pack-refs", "--all");
    board.tick({ at: NOON + 1000, outcome: "still idle" });
    project.write({ "todos/STATUS.md": "New.", "todos/PAUSE": "x" });
    vi.stubEnv("PATH", "");
    await history.snapshot().then(history.snapshot).finally(vi.unstubAllEnvs);
    expect(history.count()).toBe(1);
    project.addTask("a", "Say howdy.\n");
    await Promise.all([history.snapshot(), history.snapshot()]);
    expect(history.count()).toBe(2);
    expect(project.git("show", `${HISTORY_REF}:STATE.md`)).toContain("still idle");
    addLessons(board, ["Use bash."]);
    await history.snapshot();
    expect(history.count()).toBe(3);
  });

  test("sees an edit that keeps a file's size and date, once it trusts its index", async ({ project, history }) => {
    const file = project.addTask("a", "One.\n").path(project.taskFile("a"));
    fs.utimesSync(file, 1, 1);
    const later = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 60_000);
    await history.snapshot();
    fs.writeFileSync(file, "Two.\n");
    fs.utimesSync(file, 1, 1);
    await history.snapshot().finally(() => later.mockRestore());
    expect(project.git("show", `${HISTORY_REF}:1-outstanding/a.md`)).toBe("Two.");
  });

  test("leaves out droppings, links and big files, and a FIFO does not stop it", async ({ project, history }) => {
    const kept = ["9-abandoned/old.md", "attachments/shot.png", "evidence/a/log.txt"];
    const dropped = [".DS_Store", ".git/config", "PAUSE.md", "STATUS.md", "8-paused/.a.md.swp", "8-paused/a.md~"];
    project.write(Object.fromEntries([...kept, ...dropped].map((file) => [`todos/${file}`, file])));
    project.write({ "todos/evidence/a/film.mp4": Buffer.alloc(MAX_FILE_BYTES + 1, "x") });
    execFileSync("mkfifo", [project.path("todos/9-abandoned/pipe.md")]);
    fs.symlinkSync("loop.md", project.path("todos/9-abandoned/loop.md"));
    fs.symlinkSync(project.root, project.path("todos/evidence/a/project"));
    await history.snapshot();
    expect(history.files()).toEqual(kept);
    expect((await project.foldloop("history")).stderr).toContain("evidence/a/film.mp4");
  });

  test("keeps the last good version of a file that is empty or evicted", async ({ project, history }) => {
    project.addTask("a", "A.\n").addTask("b", "B.\n");
    await history.snapshot();
    project.addTask("a", "").write({ [project.taskFile("b")]: null, "todos/1-outstanding/.b.md.icloud": "x" });
    await history.snapshot();
    expect(history.count()).toBe(1);
    expect(await history.restore()).toEqual([]);
    expect(await history.restore("b")).toEqual([]);
    await history.restore("a");
    expect(project.taskText("a")).toBe("A.\n");
  });

  test("goes on after its index is damaged, its ref is deleted or a kill left a lock", async ({ project, history }) => {
    project.addTask("a");
    await history.snapshot();
    project.write({ ".git/foldloop/history-index.json": "{" });
    await history.snapshot();
    expect(history.count()).toBe(1);
    project.git("update-ref", "-d", HISTORY_REF);
    project.write({ [`.git/${HISTORY_REF}.lock`]: "" });
    fs.utimesSync(project.path(`.git/${HISTORY_REF}.lock`), 1, 1);
    await history.snapshot();
    expect(history.files()).toEqual(["1-outstanding/a.md"]);
  });

  test("of a board at the top of the project takes only the board", async ({ project, repository, history }) => {
    project.write({ "8-paused/a.md": "A." });
    await snapshotBoard(repository, project.root);
    expect(history.files()).toEqual(["8-paused/a.md"]);
  });
});

test.for([
  ["inside", "todos", "sha1"],
  ["outside", "../vault/board", "sha256"],
])("a board %s the repository returns byte for byte, and the checkout is untouched", async (row, { project }) => {
  const [, folder, format] = row;
  project.env.GIT_DEFAULT_HASH = format;
  project.create().commit("Convert", { ".gitattributes": "* text eol=crlf ident\n" });
  project.git("config", "core.autocrlf", "true");
  const files = {
    [`${folder}/8-paused/a "b"\\\n é😀.md`]: Buffer.from("\uFEFFMixed\r\nendings\n$Id$"),
    [`${folder}/evidence/a/shot.ignored`]: Buffer.from([0, 255, 13, 10, 200]),
  };
  project.write({ ...files, [`${folder}/.gitignore`]: "*\n" });
  project.git("init", "-q", folder);
  const checkout = () => [".git/HEAD", ".git/index", ".git/config", ".git/refs/heads/main"].map((f) => project.read(f));
  const before = checkout();
  const repository = await findRepository(project.root);
  await snapshotBoard(repository, project.path(folder));
  project.write({ [folder]: null });
  await restoreAll(repository, project.path(folder));
  for (const [file, bytes] of Object.entries(files)) expect(fs.readFileSync(project.path(file))).toEqual(bytes);
  expect(checkout()).toEqual(before);
  project.git("fsck", "--strict");
});

describe("restore", () => {
  test("undoes a wipe after ticks, new tasks and a second wipe, and only once", async ({ project, board, history }) => {
    project.addTask("a", "A.\n", "8-paused").addTask("same", "Old.\n");
    project.write({ "todos/evidence/a/log.txt": "Log.", "todos/RULES.md": "# Rules\n- Old rule.\n" });
    addLessons(board, ["Old lesson."]);
    board.tick();
    board.editState((text) => `${text}\n## Mine\nOne.\n\nTwo.\n`);
    await history.snapshot();
    history.wipe();
    // No snapshot sees the board empty, and a task of an old name is there again.
    project.addTask("b", "B.\n").addTask("same", "New.\n", "7-blocked").write({ "todos/RULES.md": "- New rule.\n" });
    addLessons(board, ["Middle lesson."]);
    await history.snapshot();
    history.wipe();
    await history.snapshot();
    project.addTask("c", "C.\n");
    addLessons(board, ["New lesson."]);
    board.tick({ at: NOON + 1000 });
    await history.snapshot();

    await history.restore();
    expect(["a", "b", "c", "same"].map((id) => project.taskText(id))).toEqual(["A.\n", "B.\n", "C.\n", "New.\n"]);
    expect(project.read("todos/evidence/a/log.txt")).toBe("Log.");
    expect(project.read("todos/RULES.md")).toMatch(/New rule.*Old rule/s);
    expect(section(board.state(), "Lessons").join()).toMatch(/^[^,]*Old[^,]*,[^,]*Middle[^,]*,[^,]*New[^,]*$/);
    expect(section(board.state(), "Last run")).toEqual(["2026-03-02T12:00:01Z · idle"]);
    expect(board.state()).toContain("## Mine\nOne.\n\nTwo.\n");

    project.write({ [project.taskFile("a")]: null });
    board.editState((text) => text.replace(/.*Old lesson.*\n/, ""));
    await history.snapshot();
    expect(await history.restore()).toEqual([]);
  });

  test("brings back a fresh deletion, and a settled one only by name", async ({ project, history }) => {
    project.addTask("a", "A.\n").addTask("b", "First.\n").addTask("c", "C.\n");
    project.write({ "todos/evidence/b/log.txt": "Log.", "todos/my shot.png": "Shot.", "todos/other.png": "Other." });
    await history.snapshot();
    project.addTask("b", "See ![](my%20shot.png).\n").drag("b", "8-paused");
    await history.snapshot();
    for (const file of ["8-paused/b.md", "evidence", "my shot.png", "other.png"])
      project.write({ [`todos/${file}`]: null });
    await history.snapshot();
    project.write({ [project.taskFile("a")]: null });
    expect(await history.restore("b")).toEqual(["8-paused/b.md", "evidence/b/log.txt", "my shot.png"]);
    expect(project.taskText("b")).toContain("See");
    expect(await history.restore()).toEqual(["1-outstanding/a.md"]);
    await expect(history.restore("never")).rejects.toThrow(/No snapshot has/);
  });

  test("doubles no task that was moved or renamed", async ({ project, history }) => {
    const keyed = (text) => `---\nloop_id: a-123456\n---\n${text}\n`;
    project.addTask("a", keyed("A.")).addTask("b", "B.\n").addTask("c", "C.\n");
    await history.snapshot();
    project.addTask("a", keyed("Edited.")).drag("a", "9-abandoned", "renamed");
    project.addTask("b", "Edited.\n").drag("b", "4-ready");
    project.drag("c", "8-paused", "d");
    for (const id of ["a", "b", "c", undefined]) expect(await history.restore(id)).toEqual([]);
    expect(history.files()).toEqual(["4-ready/b.md", "8-paused/d.md", "9-abandoned/renamed.md"]);
  });

  test("names a file that it cannot write, does the rest, and tries again next time", async ({ project, history }) => {
    project.addTask("a", "A.\n", "8-paused").addTask("b", "B.\n");
    await history.snapshot();
    history.wipe();
    project.write({ "todos/8-paused": "A file is in the way." });
    expect(await project.foldloop("restore")).toMatchObject({
      code: 2,
      stdout: "Restored 1-outstanding/b.md\n",
      stderr: expect.stringContaining("8-paused/a.md could not be restored"),
    });
    project.write({ "todos/8-paused": null });
    expect(await history.restore()).toEqual(["8-paused/a.md"]);
  });
});

test("`history` says what was added, moved, edited and removed, and follows a rename", async ({ project, history }) => {
  expect((await project.foldloop("history")).stdout).toContain("no snapshots yet");
  project.addTask("a", "A.\n").addTask("b", "B.\n").addTask("c", "C.\n");
  await history.snapshot();
  project.addTask("b", "Edited.\n").write({ [project.taskFile("c")]: null });
  project.drag("a", "8-paused", "z");
  await history.snapshot();
  const [all, one, json, unknown] = await Promise.all(
    [[], ["z"], ["--json", "--limit", "1"], ["never"]].map((args) => project.foldloop("history", ...args)),
  );
  expect(all.stdout).toMatch(/removed 1-outstanding\/c.md\s+edited {2}1-outstanding\/b.md\s+moved.*added/s);
  expect(one.stdout.match(/^ .*/gm)).toEqual([
    "  moved   1-outstanding/a.md → 8-paused/z.md",
    "  added   1-outstanding/a.md",
  ]);
  expect(JSON.parse(json.stdout).snapshots).toMatchObject([{ wiped: false, changes: { length: 3 } }]);
  expect(unknown.code).toBe(2);
});
