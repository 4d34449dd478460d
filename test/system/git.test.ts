import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { readBlobs } from "../../src/system/blobs.ts";
import { makeCommit } from "../../src/system/commits.ts";
import { git, tryGit, withLockedRef } from "../../src/system/git.ts";
import { findRepository, type Repository } from "../../src/system/repository.ts";

const root = fs.mkdtempSync(path.join(os.tmpdir(), "foldloop-git-"));
let repository: Repository;
beforeAll(async () => {
  await git(root, ["init", "-q"]);
  repository = await findRepository(root);
});
afterAll(() => fs.rmSync(root, { recursive: true }));

test("Outside text is data: words, variables and input reach git as they are, and its output comes back whole", async () => {
  const text = fc.array(fc.constantFrom(..."a '\"\\\n\t$`;&|*~#%!(é日", "$(false)")).map((parts) => parts.join(""));
  const echo = ["-c", 'alias.echo=!f() { printf %s "$1$WORD"; cat >&2; exit $2; }; f', "echo"];
  const property = fc.asyncProperty(text, text, text, fc.nat(120), async (word, WORD, input, exitCode) => {
    const { stdout, ...rest } = await tryGit(root, [...echo, word, String(exitCode)], { env: { WORD }, input });
    expect([stdout.toString(), rest]).toEqual([word + WORD, { exitCode, stderr: input, timedOut: false }]);
  });
  await fc.assert(property, { seed: 10, numRuns: 30 });
  const input = Buffer.alloc(3_000_000, Buffer.from([0, 255, 195]));
  const [blob] = await readBlobs(repository, [await git(root, ["hash-object", "-w", "--stdin"], { input })]);
  expect(blob?.equals(input)).toBe(true);
});

test("Every process ends: git at its deadline; and nothing runs where its folder is missing", async () => {
  expect((await tryGit(root, ["-c", "alias.wait=!sleep 600", "wait"], { timeoutMs: 100 })).timedOut).toBe(true);
  await expect(git(path.join(root, "gone"), ["status"])).rejects.toThrow("there is no such folder");
});

test("a locked ref moves only from the commit that was seen, and only if the work under the lock succeeds", async () => {
  const tree = await git(root, ["mktree"]);
  const from = await makeCommit(repository, { tree, parents: [], message: "from" });
  const to = await makeCommit(repository, { tree, parents: [from], message: "to" });
  const ref = "refs/heads/locked";
  await git(root, ["update-ref", ref, from]);
  const takeLock = async (): Promise<void> => void (await git(root, ["update-ref", ref, to]));
  await expect(withLockedRef(root, ref, from, to, takeLock)).rejects.toThrow("Another git process holds");
  expect(await withLockedRef(root, ref, to, from, async () => {})).toBe(false);
  expect(await withLockedRef(root, ref, from, to, async () => {})).toBe(true);
  expect(await git(root, ["rev-parse", ref])).toBe(to);
});
