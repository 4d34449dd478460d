import fc from "fast-check";
import { expect, test } from "vitest";
import { NOT_FOUND, runBriefly } from "../../src/system/starter.ts";

const usual = { cwd: ".", env: { PATH: process.env.PATH }, more: {}, timeoutMs: 60_000 };

test("Outside text is data: words, variables and input reach the program as they are, and its output comes back whole", async () => {
  const text = fc.array(fc.constantFrom(..."a '\"\\\n\t$`;&|*~#%!(é日", "$(false)")).map((parts) => parts.join(""));
  const echo = ["sh", "-c", 'printf %s "$1$WORD"; cat >&2; exit $2', "sh"];
  const property = fc.asyncProperty(text, text, text, fc.nat(120), async (word, WORD, input, exitCode) => {
    const { stdout, ...rest } = await runBriefly([...echo, word, String(exitCode)], {
      ...usual,
      more: { WORD },
      input,
    });
    expect([stdout.toString(), rest]).toEqual([word + WORD, { exitCode, stderr: input, timedOut: false }]);
  });
  await fc.assert(property, { seed: 10, numRuns: 100 });
  expect((await runBriefly(["head", "-c", "300000", "/dev/zero"], usual)).stdout).toEqual(Buffer.alloc(300_000));
});

test("Every process ends: at its deadline; and nothing runs where its folder is missing", async () => {
  expect((await runBriefly(["sleep", "600"], { ...usual, timeoutMs: 100 })).timedOut).toBe(true);
  const { exitCode, stdout } = await runBriefly(["pwd"], { ...usual, cwd: "no such folder" });
  expect([exitCode, stdout.length]).toEqual([NOT_FOUND, 0]);
});
