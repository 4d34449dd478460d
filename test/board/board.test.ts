import fs from "node:fs";
import { describe, expect } from "vitest";
import { readAttachments } from "../../src/board/attachments.ts";
import { readBoard } from "../../src/board/board.ts";
import { readDependencies } from "../../src/board/dependencies.ts";
import { editFile } from "../../src/board/edit.ts";
import { setKeys } from "../../src/board/frontmatter.ts";
import { test } from "../support/project.ts";

const placeOf = (project) => ({ dir: project.path("todos"), stateDir: project.path("state") });
const read = (project) => readBoard(placeOf(project));
const after = (...ids) => `---\ndepends_on: ${JSON.stringify(ids)}\n---\nText.\n`;

describe("reading the board", () => {
  test("droppings are passed over, and conflict copies are named but not run", ({ project }) => {
    const droppings = [".a.md.swp", "a.md~", "#a.md#", ".#a.md", "~$a.md", ".DS_Store", "README.md", "bug.png"];
    const copies = [
      "a.sync-conflict-20260101-101010-ABCDEFG.md",
      "a (Sam's conflicted copy 2026-01-01).md",
      "a (conflict 2026-01-01).md",
    ];
    for (const name of ["a.md", "Fix merge conflict (login).md", ...droppings, ...copies])
      project.write({ [`todos/1-outstanding/${name}`]: "Text." });
    const { tasks, problems } = read(project);
    expect(tasks.map(({ id }) => id)).toEqual(["Fix merge conflict (login)", "a"]);
    expect(problems.map(({ file }) => file.split("/")[1]).sort()).toEqual(copies.sort());
  });

  test("what cannot be read is named with its cause, and files in 9 are never opened", ({ project }) => {
    project.addTask("latin", Buffer.from("caf\xe9", "latin1")).addTask("wide", Buffer.from("\uFEFFText", "utf16le"));
    project
      .addTask("huge", "x".repeat(1024 * 1024 + 1))
      .addTask("fine")
      .addTask("dropped", "---\n[", "9-abandoned");
    project.write({ "todos/4-ready/.away.md.icloud": "" });
    const { tasks, problems } = read(project);
    expect(tasks.map(({ id }) => id)).toEqual(["fine", "dropped"]);
    expect(problems.map(({ file, message }) => `${file} ${message}`)).toEqual([
      expect.stringMatching(/huge.md .*over 1 MB/),
      expect.stringMatching(/latin.md .*not UTF-8/),
      expect.stringMatching(/wide.md .*not UTF-8/),
      expect.stringMatching(/4-ready\/away.md .*sync service/),
    ]);
  });

  test("one id in two folders holds both", ({ project }) => {
    const { tasks, problems } = read(project.addTask("twin").addTask("twin", "Other.", "8-paused"));
    expect(tasks.map(({ held }) => held)).toEqual(
      Array(2).fill(expect.stringContaining("1-outstanding/twin.md and 8-paused/twin.md")),
    );
    expect(problems).toHaveLength(2);
  });

  test("dependencies are ordered, and cycles and missing or abandoned prerequisites are faults", ({ project }) => {
    project
      .addTask("a", after("[[todos/1-outstanding/B|the second]]"))
      .addTask("b", after("c.md, d"))
      .addTask("c")
      .addTask("d");
    project
      .addTask("self", after("self"))
      .addTask("lost", after("nothing"))
      .addTask("sad", after("old"))
      .addTask("old", "x", "9-abandoned");
    const { order, faults } = readDependencies(read(project));
    expect(order.map(({ id }) => id).slice(0, 4)).toEqual(["c", "d", "b", "a"]);
    expect(Object.fromEntries([...faults].map(([{ id }, fault]) => [id, fault]))).toEqual({
      self: expect.stringMatching(/cycle: self → self/),
      lost: expect.stringMatching(/nothing, which is missing/),
      sad: expect.stringMatching(/old, which was abandoned/),
    });
  });
});

test("a prerequisite that is named twice counts once", ({ project }) => {
  project
    .addTask("a", after("b", "c", "B.md"))
    .addTask("b")
    .addTask("c");
  const { prerequisites } = readDependencies(read(project));
  expect([...prerequisites.values()].flat().map(({ id }) => id)).toEqual(["b", "c"]);
});

describe("The person's bytes are safe", () => {
  const setStatus = (document) => setKeys(document, { status: "ready" });

  test("a save in the middle of an edit is kept", ({ project }) => {
    const file = project.addTask("a", "One.\n").path("todos/1-outstanding/a.md");
    let saves = 0;
    editFile(file, (document) => {
      if (saves++ === 0) fs.appendFileSync(file, "Two.\n");
      return setStatus(document);
    });
    expect(project.taskText("a")).toBe("---\nstatus: ready\n---\nOne.\nTwo.\n");
  });

  test("a drag in the middle of an edit leaves no twin", ({ project }) => {
    const file = project.addTask("a", "One.\n").path("todos/1-outstanding/a.md");
    const wasThere = editFile(file, (document) => {
      project.drag("a", "8-paused");
      return setStatus(document);
    });
    expect([wasThere, project.taskFile("a"), fs.readdirSync(project.path("todos/1-outstanding"))]).toEqual([
      false,
      "todos/8-paused/a.md",
      [],
    ]);
  });
});

test("Outside text is data: embeds are found by name in the vault, and never outside it or in a hidden file", ({
  project,
}) => {
  const brief =
    "![[bug.png|300]] ![[Design#Colours]] ![shot](my%20shot.png) ![[../../.env]] ![x](../../../secret.txt)\n```\n![[example.png]]\n```\n![x](a%00.png)";
  project.addTask("a", brief).write({
    ".obsidian/app.json": "{}",
    "assets/bug.png": "png",
    "assets/my shot.png": "png",
    "assets/inner.png": "png",
    "notes/Design.md": "Use teal. ![[inner.png]]",
    "todos/evidence/a/trace.log": "boom",
    ".env": "SECRET=1",
    "../secret.txt": "secret",
  });
  project.editTask("a", () => `${brief} ![[${"修".repeat(90)}.png]]`);
  const { files, missing } = readAttachments(placeOf(project), read(project).tasks[0], project.root);
  expect(files.map(({ name, text }) => [name, text])).toEqual([
    ["trace.log", "boom"],
    ["bug.png", undefined],
    ["Design.md", "Use teal. ![[inner.png]]"],
    ["inner.png", undefined],
    ["my shot.png", undefined],
  ]);
  expect(missing).toEqual([
    expect.stringContaining(".env"),
    expect.stringContaining("secret.txt"),
    expect.stringContaining("修"),
  ]);
});
