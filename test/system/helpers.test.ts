import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { openCache } from "../../src/system/cache.ts";
import { createQueue } from "../../src/system/queue.ts";
import { retry } from "../../src/system/retry.ts";
import { hash } from "../../src/system/text.ts";

test("a queue starts calls in order, never more than its width, and goes on after a failure", async () => {
  const queue = createQueue(2);
  const started: number[] = [];
  let [running, most] = [0, 0];
  const run = async (nth: number): Promise<number> => {
    started.push(nth);
    most = Math.max(most, ++running);
    await nextTurn();
    running--;
    if (nth < 2) throw new Error("failed");
    return nth;
  };
  const results = await Promise.all([0, 1, 2, 3, 4].map((nth) => queue(() => run(nth)).catch(() => "failed")));
  expect({ results, started, most }).toEqual({
    results: ["failed", "failed", 2, 3, 4],
    started: [0, 1, 2, 3, 4],
    most: 2,
  });
});

describe("retry", () => {
  const count = async (previous = 0): Promise<number> => previous + 1;

  test("tries twice by default, and stops at a result that will do", async () => {
    expect(await retry(count, { ifResult: () => true })).toBe(2);
    expect(await retry(count, { tries: 9, ifResult: (result) => result < 3 })).toBe(3);
  });

  test("throws the last error, or the first that calls for no further try", async () => {
    let calls = 0;
    const fail = (): Promise<never> => Promise.reject(new Error(`call ${++calls}`));
    await expect(retry(fail, { tries: 3, ifError: () => true })).rejects.toThrow("call 3");
    await expect(retry(fail, { tries: 3, ifError: () => false })).rejects.toThrow("call 4");
  });
});

describe("the disk cache", () => {
  function newFolder(): string {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), "foldloop-cache-"));
    onTestFinished(() => fs.rmSync(folder, { recursive: true }));
    return folder;
  }

  test("takes a damaged, swapped or expired entry for a missing one", () => {
    const folder = newFolder();
    const cache = openCache(folder, { maxAgeMs: 3_600_000 });
    const keys = ["whole", "damaged", "swapped", "expired"];
    const fileOf = (key: string): string => path.join(folder, hash(key));
    for (const key of keys) cache.write(key, key);
    fs.appendFileSync(fileOf("damaged"), " ");
    fs.copyFileSync(fileOf("whole"), fileOf("swapped"));
    fs.utimesSync(fileOf("expired"), new Date(), new Date(0));
    expect(keys.map((key) => cache.read(key))).toEqual(["whole", undefined, undefined, undefined]);
  });

  test("drops the entry that was used longest ago, once in fifty writes", () => {
    const folder = newFolder();
    const earlier = openCache(folder, {});
    for (const key of ["used", "unused"]) {
      earlier.write(key, key);
      fs.utimesSync(path.join(folder, hash(key)), new Date(0), new Date(0));
    }
    const cache = openCache(folder, { maxEntries: 2 });
    cache.read("used");
    for (let writes = 2; writes < 50; writes++) openCache(folder, { maxEntries: 2 }).write("new", "new");
    expect(fs.readdirSync(folder)).toHaveLength(3);
    cache.write("new", "new");
    expect(["used", "unused", "new"].map((key) => cache.read(key))).toEqual(["used", undefined, "new"]);
  });
});
