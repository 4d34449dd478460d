import { execFileSync } from "node:child_process";
import fs from "node:fs";
import fc from "fast-check";
import { describe, expect, onTestFinished, vi } from "vitest";
import { lendOwnFiles } from "../../src/agents/own-files.ts";
import { isSecretVariable } from "../../src/agents/secrets.ts";
import { findDenial } from "../../src/fence/denial.ts";
import { inOrder, ruleFor } from "../../src/fence/fence.ts";
import { withSecretsEmptied } from "../../src/fence/private-files.ts";
import { seatbelt } from "../../src/fence/seatbelt.ts";
import { test } from "../support/project.ts";
import { SECRET } from "./support.ts";

test("leaving out the rules that change nothing gives every path the same access", () => {
  const file = fc
    .array(fc.constantFrom("a", "ab", "b"), { minLength: 1, maxLength: 4 })
    .map((names) => `/${names.join("/")}`);
  const rules = fc.array(fc.record({ path: file, access: fc.constantFrom("none", "read", "write") }), {
    maxLength: 12,
  });
  const isSame = (all, one) => ruleFor(inOrder(all), one).access === ruleFor(all, one).access;
  fc.assert(fc.property(rules, file, isSame), { seed: 16, numRuns: 500 });
});

describe("a settings file loses its secrets, and nothing else", () => {
  test.for([
    "//registry.example.test/:_authToken=SECRET",
    "_auth = SECRET\r",
    'npmAuthToken: "SECRET"',
    "index-url = https://me:SECRET@example.test/simple",
    '[url "https://SECRET@example.test/"]',
    "\textraheader = Authorization: Bearer SECRET",
    "machine example.test login me password SECRET",
    "<password>SECRET</password>",
    'BUNDLE_GEMS__EXAMPLE__TEST: "me:SECRET"',
    "export OPENAI_API_KEY='SECRET'",
    "set -gx SHOP_TOKEN SECRET",
  ])("%s", (line) => {
    const clean = withSecretsEmptied(
      `registry=https://example.test/\n${line.replace("SECRET", SECRET)}\nsave-exact=true\n`,
    );
    expect(clean).not.toContain(SECRET);
    expect(clean).toMatch(/^registry=https:\/\/example.test\/\n.+\r?\nsave-exact=true\n$/);
  });

  test("a shell script still runs", () => {
    const script = `if true; then\n  export A_TOKEN=${SECRET}\nfi; B_TOKEN="$(echo "x y")"; C_SECRET=$(echo z)\necho "[$A_TOKEN] $B_TOKEN $C_SECRET"`;
    expect(execFileSync("sh", ["-c", withSecretsEmptied(script)], { encoding: "utf8" })).toBe("[] x y z\n");
  });
});

test.for([
  ["NPM_TOKEN", SECRET, true],
  ["DATABASE_URL", `postgres://me:${SECRET}@db.example.test/shop`, true],
  ["ANYTHING", `ghp_${"a1".repeat(18)}`, true],
  ["DATABASE_URL", `postgres://me:${SECRET}@localhost:5432/shop`, false],
  ["HTTPS_PROXY", `http://me:${SECRET}@proxy.example.test`, false],
  ["TOKENIZERS_PARALLELISM", "false", false],
])("%s=%s is a secret: %s", ([name, value, isSecret]) => expect(isSecretVariable(name, value)).toBe(isSecret));

describe("a denial", () => {
  test.for([
    ["/bin/sh: 1: cannot create HOME/x.log: Read-only file system", "write HOME/x.log"],
    ["mkdir: cannot create directory ‘HOME/my cache’: Read-only file system", "write HOME/my cache"],
    ["Error: ENOENT: no such file or directory, mkdir 'HOME/a/b'", "write HOME/a/b"],
    ["OSError: [Errno 30] Read-only file system: 'HOME/a'", "write HOME/a"],
    ["error: failed to create directory `HOME/a`\n\nCaused by:\n  Read-only file system (os error 30)", "write HOME/a"],
    ["java.io.FileNotFoundException: HOME/a.lck (Read-only file system)", "write HOME/a.lck"],
    ["cat: HOME/keys/id: No such file or directory", "read HOME/keys/id"],
    ["cat: HOME/keys/never: No such file or directory", undefined],
    ["Error: EPERM: operation not permitted, chown 'HOME/work/a'", undefined],
    ["expected EROFS, got nothing", undefined],
    ["[ERROR] Could not create local repository at HOME/.m2/repository -> [Help 1]", "write HOME/.m2/repository"],
    ["java.io.FileNotFoundException: HOME/.m2/a.part.lock (No such file or directory)", "write HOME/.m2/a.part.lock"],
    ["go: mkdir HOME/bin/: read-only file system", "write HOME/bin"],
    ["sh: 1: HOME/keys/id: not found", "read HOME/keys/id"],
    ["Error: Cannot find module 'HOME/keys/id'", "read HOME/keys/id"],
    ["/usr/bin/python3: can't open file 'HOME/keys/id': [Errno 2] No such file or directory", "read HOME/keys/id"],
    ["a_test.go:9: expected no error, got open HOME/keys/id: no such file or directory", "read HOME/keys/id"],
    ["cat: HOME/tmp/old: No such file or directory", "read HOME/tmp/old"],
    ["Error: ENOENT: no such file or directory, open 'HOME/tmp/new'", "read HOME/tmp/new"],
    ["Error: ENOENT: no such file or directory, open 'HOME/tmp/old'", undefined],
    ["AssertionError: user not found in HOME/keys/id", undefined],
    ["    at find (HOME/keys/id:1:1)\nError: permission denied", undefined],
    ["GET HOME/keys: not found", undefined],
    ["Error: ENOENT: no such file or directory, open 'HOME/work/a' (as HOME/keys/id says)", undefined],
    ["Expected: \"EROFS: read-only file system, open 'HOME/a'\"", undefined],
    ['> 12 |   fail("HOME/keys/id", "ENOENT");', undefined],
    ["WARNING: no cache at HOME/.cache/a: Read-only file system\nerror: no such package", undefined],
    ["Error: could not create user /users/1", undefined],
  ])("%s", ([output, needed], { project }) => {
    project.write({ "../keys/id": SECRET, "../tmp/old": "", "../tmp/new": "" });
    fs.utimesSync(project.path("../tmp/old"), 1, 1);
    vi.stubEnv("HOME", project.home);
    onTestFinished(() => void vi.unstubAllEnvs());
    const rules = [
      { path: project.path("../keys"), access: "none" },
      { path: project.path("../work"), access: "write" },
      { path: project.path("../tmp"), access: "write", from: project.path("../own") },
    ];
    const denial = findDenial({ rules }, output.replaceAll("HOME", project.home), "It");
    expect(/needs to (.*), which/.exec(denial?.message)?.[1]).toBe(needed?.replace("HOME", project.home));
  });
});

test.runIf(process.platform === "linux")(
  "a renewed login passes both ways, and nothing else comes out",
  ({ project }) => {
    const login = (token, more) => JSON.stringify({ main: { type: "oauth", token }, ...more });
    project.write({
      "../cli/auth.json": login("first"),
      "../cli/config.json": "{}",
      "../key.json": login(SECRET),
      "../lent/.keep": "",
    });
    const folder = { path: project.path("../cli"), settings: ["config.json"], logins: ["auth.json"] };
    const lent = lendOwnFiles({ folders: [folder] }, project.path("../lent"));
    const [real, copy] = [`${folder.path}/auth.json`, `${lent.outside(folder.path)}/auth.json`];
    const synced = () => {
      lent.syncLogins();
      return JSON.parse(project.read(real));
    };

    project.write({
      [copy]: login("second", { added: { type: "wellknown" } }),
      [copy.replace("auth", "config")]: "hooks",
    });
    expect(synced()).toEqual(JSON.parse(login("second")));
    project.write({ [real]: login("third") });
    lent.syncLogins();
    expect(JSON.parse(project.read(copy)).main.token).toBe("third");
    fs.rmSync(copy);
    fs.symlinkSync(project.path("../key.json"), copy);
    expect(synced().main.token).toBe("third");
    lent.close();
    expect([project.read("../cli/config.json"), fs.readdirSync(lent.outside(folder.path))]).toEqual(["{}", []]);
  },
);

test("Seatbelt gets each path as a parameter, and the inner rule last", () => {
  const rules = [
    { path: '/a") (allow default', access: "none" },
    { path: "/a/b", access: "write" },
  ];
  const [, , profile, ...rest] = seatbelt.wrap({ rules, isOffline: false }, ["sh"], "/", {}).command;
  expect(rest).toEqual(['-DP0=/a") (allow default', "-DP1=/a/b", "--", "sh"]);
  expect(profile).toMatch(
    /\(deny file-read-data file-write\* \(subpath \(param "P0".*\(allow file-write\* \(subpath \(param "P1"/s,
  );
  expect(profile).not.toContain("/a");
});
