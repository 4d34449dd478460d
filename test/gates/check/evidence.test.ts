import fs from "node:fs";
import { describe, expect, vi } from "vitest";
import { readAttachments } from "../../../src/board/attachments.ts";
import { parseContent } from "../../../src/board/content.ts";
import { loopEvidence, replaceEvidence, taskEvidence } from "../../../src/board/evidence.ts";
import { test } from "../../support/project.ts";

const taskNamed = (id, record) => ({
  id,
  path: `/board/1-outstanding/${id}.md`,
  record: { key: "k", id, formerIds: [], ...record },
});
const TASK = taskNamed("late");
const shot = (text) => ({ label: "1-after", claim: "It works", commit: "abc", png: Buffer.from(text) });
const listing = (project, id = "late") => fs.readdirSync(project.path(`evidence/${id}`));
const inputs = (project, task = TASK, brief = "") =>
  readAttachments(
    { dir: project.root, stateDir: project.path("state") },
    { ...task, content: parseContent(`Text. ${brief}`) },
    project.root,
  ).files.map(({ name }) => name);

describe("The person's bytes are safe: evidence", () => {
  test("a file is the loop's only with the prefix and the manifest's hash, and all else is input", ({ project }) => {
    project.write({ "evidence/late/loop-bug.png": "theirs" });
    const [name] = replaceEvidence(project.root, TASK, [shot("one")]);
    expect([...loopEvidence(project.root, "late")]).toEqual([
      [name, expect.objectContaining({ claim: "It works", commit: "abc" })],
    ]);
    expect(inputs(project, TASK, `![[${name}]]`)).toEqual(["loop-bug.png"]);

    project.write({ [`evidence/late/${name}`]: "drawn on" });
    expect(loopEvidence(project.root, "late").size).toBe(0);
    const [again] = replaceEvidence(project.root, TASK, [shot("one")]);
    expect(project.read(`evidence/late/${again}`)).toBe("one");
    expect(project.read(`evidence/late/${name}`)).toBe("drawn on");
    expect(inputs(project)).toEqual([name, "loop-bug.png"]);
  });

  test("a manifest that is not the loop's, or was edited, is left as it is and vouches for nothing", ({ project }) => {
    const [name] = replaceEvidence(project.root, TASK, [shot("one")]);
    const edited = project.read("evidence/late/loop-manifest.json").replace("It works", "It flies");
    project.write({ "evidence/late/loop-manifest.json": edited });
    const [next] = replaceEvidence(project.root, TASK, [shot("two")]);
    expect(project.read("evidence/late/loop-manifest.json")).toBe(edited);
    expect([...loopEvidence(project.root, "late").keys()]).toEqual([next]);
    expect(inputs(project)).toEqual([name, "loop-manifest.json"]);
  });

  test("old pictures go, also under a former id, but not those of another task with that id", ({ project }) => {
    const [others] = replaceEvidence(project.root, taskNamed("late", { key: "earlier" }), [shot("other")]);
    const [old] = replaceEvidence(project.root, TASK, [shot("one")]);
    const renamed = taskNamed("overdue", { formerIds: ["late"] });
    expect(taskEvidence(project.root, renamed).has(old)).toBe(true);
    const [name] = replaceEvidence(project.root, renamed, [shot("two")]);
    expect(listing(project)).toEqual([others, "loop-manifest.json"]);
    expect(listing(project, "overdue")).toEqual([name, "loop-manifest.json"]);
  });

  test("The disk is the state: at no instant of a replacement does a loop's file pass for input", ({ project }) => {
    replaceEvidence(project.root, TASK, [shot("old")]);
    const seen = [];
    for (const call of ["writeFileSync", "renameSync", "linkSync", "rmSync"]) {
      const real = fs[call];
      vi.spyOn(fs, call).mockImplementation((...args) => {
        real(...args);
        seen.push(...inputs(project), call);
      });
    }
    replaceEvidence(project.root, TASK, [shot("new")]);
    vi.restoreAllMocks();
    expect(new Set(seen)).toEqual(new Set(["writeFileSync", "renameSync", "linkSync", "rmSync"]));
  });
});
