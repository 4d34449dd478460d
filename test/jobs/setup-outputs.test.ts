import { expect } from "vitest";
import { mergeReads } from "../../src/jobs/setup-inputs.ts";
import { removeOthers } from "../../src/jobs/setup-outputs.ts";
import { test } from "../support/project.ts";

test.for([
  ["deploy-1", [false, true, true]],
  ["ladder-1", [false, false, false]],
])("only a deploy keeps its state files, and no job keeps a build: %s", ([name, kept], { project }) => {
  const files = ["out/app.js", "out/server.pid", "terraform.tfstate"];
  project.write(Object.fromEntries(files.map((file) => [`slot/tree/words/${file}`, ""])));
  const slot = { name, dir: project.path("slot"), worktree: { path: project.path("slot/tree/words") } };
  removeOthers(slot, ["out", "terraform.tfstate"], []);
  expect(files.map((file) => project.exists(`slot/tree/words/${file}`))).toEqual(kept);
});

test.for([
  ["npm ci", [], false],
  ["npm ci", ["husky install"], false],
  ["npm ci", ["node tools/client.js"], true],
  ["pip install -e .", [], false],
  ["pip install -r ./requirements.txt", [], false],
  ["pip install '.[dev]'", [], true],
])("where reads are not recorded, `%s` with the hooks %j may read every file: %s", ([line, hooks, isAll]) => {
  const seen = { files: [], folders: [], copies: [], isAll: true };
  expect(mergeReads(seen, undefined, false, line, hooks).isAll).toBe(isAll);
});
