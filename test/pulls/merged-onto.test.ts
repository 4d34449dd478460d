import { expect } from "vitest";
import { mergedOnto } from "../../src/pulls/merged-onto.ts";
import { findRepository } from "../../src/system/repository.ts";
import { test } from "../support/project.ts";

test("the base before a merge is found for each method, also where the branch had taken the base in", async ({
  project,
}) => {
  project.create();
  const repository = await findRepository(project.root);
  const from = project.git("rev-parse", "HEAD");
  const taken = project.commit("Taken in", { "taken.txt": "" });
  const before = project.commit("Moved on", { "later.txt": "" });
  project.git("checkout", "-q", "--detach", from);
  const own = ["one", "two"].map((name) => project.commit(`Add ${name}`, { [name]: "" }));
  project.git("merge", "-q", "--no-edit", taken);
  const head = project.git("rev-parse", "HEAD");
  const onto = (...commands) => {
    project.git("checkout", "-q", "--detach", before);
    for (const command of commands) project.git(...command);
    return mergedOnto(repository, project.git("rev-parse", "HEAD"), head, from);
  };
  expect(await onto(["merge", "--squash", head], ["commit", "-m", "Add two"])).toBe(before);
  expect(await onto(["merge", "--no-edit", head])).toBe(before);
  expect(await onto(["cherry-pick", ...own])).toBe(before);
  expect(await onto(["cherry-pick", ...own], ["commit", "--amend", "-m", "Reworded by the host"])).toBe(before);
  expect(await mergedOnto(repository, own[1], own[1], from)).toBe(from);
});
