import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, vi } from "vitest";
import { makeCommit } from "../../src/system/commits.ts";
import { findBase, listBranches, listWithBase } from "../../src/system/refs.ts";
import { findRepository } from "../../src/system/repository.ts";
import { test } from "../support/project.ts";

test("a short listing gives the base that the whole one gives", async ({ project }) => {
  project.create().git("switch", "-q", "--detach");
  const repository = await findRepository(project.root);
  const names = ["main", "master", "develop", "release", "loop/a"];
  const maybe = fc.option(fc.constantFrom(...names), { nil: undefined, freq: 2 });
  const property = fc.asyncProperty(fc.subarray(names), maybe, maybe, async (present, named, remoteDefault) => {
    for (const name of names) project.git("update-ref", "-d", `refs/heads/${name}`);
    for (const name of present) project.git("branch", name);
    project.git("update-ref", "--no-deref", "-d", "refs/remotes/origin/HEAD");
    if (remoteDefault) {
      project.git("update-ref", `refs/remotes/origin/${remoteDefault}`, "HEAD");
      project.git("symbolic-ref", "refs/remotes/origin/HEAD", `refs/remotes/origin/${remoteDefault}`);
    }
    const baseIn = (branches) => findBase(repository, branches, named).catch(({ message }) => message);
    const few = await listWithBase(repository, named, ["loop/a"]);
    expect(await baseIn(few)).toEqual(await baseIn(await listBranches(repository)));
    expect(few.has("loop/a")).toBe(present.includes("loop/a"));
  });
  await fc.assert(property, { seed: 21, numRuns: 40 });
});

test("each listing has the branches' trees as they are now, whoever made their commits", async ({ project }) => {
  const repository = await findRepository(project.create().root);
  const expectTrue = async () => {
    const listed = [...(await listBranches(repository)).values()].map(({ name, tree }) => `${name} ${tree}`);
    expect(listed.join("\n")).toBe(project.git("for-each-ref", "--format=%(refname:short) %(tree)", "refs/heads"));
  };
  await expectTrue();
  const tree = project.git("rev-parse", "HEAD:src");
  project.git("branch", "ours", await makeCommit(repository, { tree, parents: [], message: "Ours" }));
  await expectTrue();
  project.commit("Theirs", { "new.txt": "" });
  await expectTrue();
  await expectTrue();
});

test("a listing that was kept gives way to each change of a branch or a checkout", async ({ project }) => {
  const repository = await findRepository(project.create().root);
  const other = `${project.root}-other`;
  const format = "--format=%(refname:lstrip=2) %(objectname) %(worktreepath).";
  const changes = [
    () => project.git("branch", "loop/a"),
    () => project.git("branch", "loop/b"),
    () => project.git("branch", "loop/c/d"),
    () => project.commit("More", { "new.txt": "" }),
    () => project.git("branch", "-f", "loop/c/d"),
    () => project.git("switch", "-q", "loop/a"),
    () => project.git("worktree", "add", "-q", other, "loop/b"),
    () => project.git("-C", other, "switch", "-q", "loop/c/d"),
    () => project.git("worktree", "move", other, `${other}-moved`),
    () => project.git("worktree", "remove", `${other}-moved`),
    () => project.git("pack-refs", "--all"),
    () => project.git("branch", "-D", "loop/b"),
  ];
  const wait = (ms) => vi.setSystemTime(Date.now() + ms);
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 60_000 });
  onTestFinished(() => void vi.useRealTimers());
  const expectTrue = async () => {
    const listed = [...(await listBranches(repository)).values()];
    expect(listed.map(({ name, commit, checkout = "" }) => `${name} ${commit} ${checkout}.`).join("\n")).toBe(
      project.git("for-each-ref", format, "refs/heads"),
    );
  };
  for (const change of changes) {
    expect(await listBranches(repository)).toBe(await listBranches(repository));
    // The file system's clock must move, whatever the mocked one says.
    await sleep(30);
    change();
    await expectTrue();
  }

  project.git("branch", "loop/e");
  await expectTrue();
  project.write({ ".git/refs/heads/loop/e": `${project.git("rev-parse", "main")}\n` });
  wait(2000);
  await expectTrue();
});
