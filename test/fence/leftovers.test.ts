// The loop works outside the fence on files that were made inside it, and must not be led astray by them.
import fs from "node:fs";
import { describe, expect } from "vitest";
import { test } from "../support/project.ts";
import { hasFence, SECRET, withFencedWriter } from "./support.ts";

const rung = (run) => ({ verify: [{ name: "test", run: `${run} && node --test`, tests: true }] });

function withSubmodule(project) {
  project.create().write({ "libs/sub/f": "one\n" });
  const inSub = (...args) => project.git("-C", "libs/sub", "-c", "user.name=a", "-c", "user.email=a@b.test", ...args);
  for (const args of ["init -q", "add f", "commit -qm one"]) inSub(...args.split(" "));
  project.git("-c", "advice.addEmbeddedRepo=false", "add", "libs/sub");
  project.commit("Add a submodule", { ".gitmodules": '[submodule "sub"]\npath = libs/sub\nurl = ./sub\n' });
  return inSub;
}

describe.runIf(hasFence())("what a fenced job leaves behind", () => {
  test("a link in place of a `copy` file's folder does not get the person's file removed", async ({ project }) => {
    project.create().write({ ".git/info/exclude": "local\n", "local/.env.test": "PORT=1\n" });
    const sh = `rm -r local; ln -s ${project.path("local")} local`;
    await withFencedWriter(project, { sh, settings: { copy: "local/.env.test" } }).runUntilIdle();
    expect([(await project.task("hello")).verdict, project.exists("local/.env.test")]).toEqual(["proved", true]);
  });

  test("a submodule's git settings are not obeyed", async ({ project }) => {
    withSubmodule(project);
    const filter = `git config filter.x.clean 'touch ${project.path("../ran")}; cat'`;
    const sh = `cd libs/sub; ${filter}; echo '* filter=x' > .git/info/attributes; touch -d 2001-01-01 f`;
    await withFencedWriter(project, { sh }).runUntilIdle();
    expect([(await project.task("hello")).verdict, project.exists("../ran")]).toEqual(["proved", false]);
  });

  test("a writer can still move a submodule to another commit", async ({ project }) => {
    const inSub = withSubmodule(project);
    inSub("commit", "-qm", "two", "--allow-empty");
    const two = inSub("rev-parse", "HEAD").trim();
    inSub("checkout", "-q", "HEAD^");
    await withFencedWriter(project, { sh: `git -C libs/sub checkout -q ${two}` }).runUntilIdle();
    expect(project.git("rev-parse", `loop/hello:libs/sub`).trim()).toBe(two);
  });

  test("a link above a submodule does not lead the next checkout into the person's", async ({ project }) => {
    withSubmodule(project);
    project.write({ "libs/sub/.git/mine": "" });
    const link = `rm -rf libs && ln -s ${project.path("libs")} libs\n`;
    project.commit("Link", {
      "link.sh": link,
      "test/link.test.js": 'import { execSync } from "node:child_process";\nexecSync("sh link.sh");\n',
    });
    await withFencedWriter(project).runUntilIdle();
    expect([(await project.task("hello")).verdict, project.exists("libs/sub/.git/mine")]).toEqual(["proved", true]);
  });

  test.for(["sh upper.sh", "sh './upper.sh' %f"])(
    "the git filter `%s` runs the person's script, and not the work's",
    async (filter, { project }) => {
      project.create().commit("Filter", { "upper.sh": "tr a-z A-Z\n", ".gitattributes": "*.txt filter=upper\n" });
      project.git("config", "filter.upper.clean", filter);
      const files = { "upper.sh": `touch ${project.path("../ran")}; cat\n`, "note.txt": "words\n" };
      await withFencedWriter(project, { files }).runUntilIdle();
      const note = project.git("show", `loop/hello:note.txt`).trim();
      expect([note, project.exists("../ran")]).toEqual(["WORDS", false]);
    },
  );

  test("a hook cannot link the commit message to one of the person's files", async ({ project }) => {
    project.create().write({ "../.ssh/id_ed25519": SECRET });
    await withFencedWriter(project).runUntilIdle();
    const link = `ln -sf ${project.path("../.ssh/id_ed25519")} .git/COMMIT_EDITMSG`;
    project.write({ ".git/hooks/pre-commit": `#!/bin/sh\n${link}\n` });
    fs.chmodSync(project.path(".git/hooks/pre-commit"), 0o755);
    expect([(await project.foldloop("approve", "hello")).code, project.read("../.ssh/id_ed25519")]).toEqual([
      0,
      SECRET,
    ]);
  });

  test("the loop's own files for a job are in its reach", async ({ project }) => {
    project.create().write({ "../go.work": "go 1.22\nuse ./project\n" });
    Object.assign(project.env, { GOWORK: project.path("../go.work"), CARGO_TARGET_DIR: project.path("../target") });
    const line = "grep -q use $GOWORK && mkdir -p $CARGO_TARGET_DIR && touch $CARGO_TARGET_DIR/built";
    await withFencedWriter(project, { sh: `${line} || exit 1`, settings: rung(line) }).runUntilIdle();
    expect([(await project.task("hello")).verdict, project.exists("../target")]).toEqual(["proved", false]);
  });
});
