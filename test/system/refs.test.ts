import fc from "fast-check";
import { expect } from "vitest";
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
