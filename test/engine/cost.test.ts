import fs from "node:fs";
import { describe, expect } from "vitest";
import { test } from "../support/project.ts";
import { HELLO, NO_LADDER, prompted, roles } from "./turns.ts";

describe.concurrent("doing less for each task gives the same results", () => {
  test("a task starts few processes, and lists every branch at most four times", async ({ project }) => {
    project.create({ settings: { verify: [{ name: "check", run: "true" }], limits: { ready: 10 } } });
    const gitCalls = async (...ids) => {
      project.script({ writer: { shell: 'echo "$FOLDLOOP_TASK" > "$FOLDLOOP_TASK.txt"' } });
      for (const id of ids) project.addTask(id);
      project.env.GIT_TRACE = project.path(`../${ids[0]}.trace`);
      await project.runUntilIdle();
      return project.lines(`../${ids[0]}.trace`).filter((line) => line.includes("built-in: git "));
    };
    await gitCalls("first");
    const [few, more] = [await gitCalls("a", "b"), await gitCalls("c", "d", "e", "f")];
    const forEach = (matches) => (more.filter(matches).length - few.filter(matches).length) / 2;
    expect((await project.task("f")).folder).toBe("4-ready");
    expect(forEach(() => true)).toBeGreaterThan(20);
    expect(forEach(() => true)).toBeLessThanOrEqual(33);
    expect(forEach((line) => /for-each-ref .* refs\/heads( |$)/.test(line))).toBeLessThanOrEqual(4);
  });

  test("each job sees the branches and tags as they are then, and nothing that the last left in .git", async ({
    project,
  }) => {
    project.create({ settings: NO_LADDER }).addTask("hello");
    project.git("branch", "deep/down/old");
    fs.mkdirSync(project.path("../outside"));
    project.write({ "../outside/kept": "" });
    const theirs = `git -C '${project.root}'`;
    const look = (name) => `(git for-each-ref --format='%(refname)'; ls .git .git/info/) > '${project.home}/${name}'`;
    const plant = `git branch mine && mkdir .git/hooks && rm -r .git/info && ln -s '${project.home}/outside' .git/info`;
    project.script({
      expander: { shell: `${plant} && ${theirs} branch deep/down/new && sleep 0.1` },
      writer: {
        ...HELLO,
        shell: `${look("writer")} && ${theirs} pack-refs --all && ${theirs} branch -D deep/down/old`,
      },
      reviewer: { shell: look("reviewer") },
    });
    await project.runUntilIdle();
    expect(project.read("../writer")).toContain("refs/heads/deep/down/new\nrefs/heads/deep/down/old\n");
    expect(project.read("../writer")).not.toMatch(/mine|hooks|kept/);
    expect(project.read("../reviewer")).toContain("refs/heads/deep/down/new\nrefs/heads/main\n");
    expect(fs.readdirSync(project.path("../outside"))).toEqual(["kept"]);
  });

  test.for([
    ["adds a file", "touch src/note.txt", true],
    ["adds an ignored file", "mkdir -p node_modules/x && touch node_modules/x/index.js", true],
    ["edits a file", "echo >> src/words.js", true],
    ["deletes a file", "rm src/words.js", true],
    ["touches a file and makes an empty folder", "touch src/words.js && mkdir empty", false],
  ])("a reviewer that %s", async ([, shell, isRefused], { project }) => {
    project.create({ settings: NO_LADDER, script: { writer: HELLO, reviewer: [{ shell }, {}] } });
    project.commit("Ignore packages", { ".gitignore": `${project.read(".gitignore")}node_modules/\n` });
    await project.addTask("hello", prompted()).runUntilIdle();
    expect(roles(project)).toEqual(["writer", "reviewer", ...(isRefused ? ["reviewer"] : [])]);
  });
});
