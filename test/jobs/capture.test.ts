import { generateKeyPairSync } from "node:crypto";
import { globSync } from "tinyglobby";
import { describe, expect, test as unit } from "vitest";
import { sourceDetector } from "../../src/jobs/file-kinds.ts";
import { isSampleAddress } from "../../src/jobs/leaks.ts";
import { commitOn, filesOn, HELLO, NO_LADDER, prompted, withReadyTask } from "../engine/turns.ts";
import { adds, SAMPLE, test } from "../support/project.ts";

// Made-up secrets, in pieces so that no scanner takes this file for a leak.
const TOKEN = ["ghp", "wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"].join("_");
const AWS_KEY = ["h7Qx2Lm9Vb4Tn8Rc1Ws5", "Yd3Fg6Jk0Pz9Ae2Ui7Oo"].join("");
const { privateKey: KEY } = generateKeyPairSync("ec", {
  namedCurve: "P-256",
  privateKeyEncoding: { type: "pkcs8", format: "pem" },
  publicKeyEncoding: { type: "spki", format: "pem" },
});
const BOTH = ["src/hello.js", "test/hello.test.js"];
const run = (project, options) => project.create(options).addTask("hello", prompted()).runUntilIdle();

describe.concurrent("what goes into a commit", () => {
  test("settings with secrets, keys, packages and repositories are left out, and named", async ({ project }) => {
    const leftOut = ["api/.env.local", ".env", "deploy/id_ed25519", "certs/server.pem", "web/node_modules", "py/env"];
    const writer = {
      shell: "git init -q vendor/lib && git worktree add -q side -b side",
      ...adds("hello", {
        ".env": "MODE=dev\n",
        ".env.example": "MODE=\n",
        "api/.env.local": "MODE=dev\n",
        "deploy/id_ed25519": "x",
        "certs/server.pem": KEY,
        "config/master.key": "0123",
        "certs/public.pem": "-----BEGIN CERTIFICATE-----\n",
        "web/node_modules/pad/index.js": "",
        "py/env/pyvenv.cfg": "",
        "py/env/lib/pad.py": "",
        "data/node_modules/second/index.js": "",
      }),
    };
    const files = { ...SAMPLE, ".gitignore": "todos/\nfoldloop.yaml\n", "data/node_modules/first/index.js": "" };
    await run(project, { files, script: { writer } });

    const { branch, verdict } = await project.task("hello");
    // The package that is committed on purpose could stand in for a tool, and is the only doubt.
    expect(verdict).toBe("reservations");
    expect(project.taskText("hello")).toMatch(/before you approve:\n- .*data\/node_modules\/second\/index\.js.*\n\n/);
    expect(filesOn(project, branch)).toEqual([
      ".env.example",
      "certs/public.pem",
      "data/node_modules/second/index.js",
      ...BOTH,
    ]);
    for (const name of [...leftOut, "config/master.key", "vendor/lib", "side"])
      expect(project.taskText("hello")).toContain(`${name} (`);
  });

  test("a file whose line ends alone were rewritten is left as it was", async ({ project }) => {
    const files = { ...SAMPLE, "dos.txt": "a\r\nb\r\n", "unix.txt": "a\nb\n", "edited.txt": "a\r\n", "end.txt": "a" };
    const writer = adds("hello", {
      "dos.txt": "a\nb\n",
      "unix.txt": "a\r\nb\r\n",
      "edited.txt": "b\n",
      "end.txt": "a\n",
    });
    await run(project, { files, settings: NO_LADDER, script: { writer } });
    expect(filesOn(project, (await project.task("hello")).branch)).toEqual(["edited.txt", "end.txt", ...BOTH]);
    expect(project.taskText("hello")).toContain("dos.txt (only its line ends changed)");
  });

  test("ignored source is a doubt that outlives a repair, and build output is none", async ({ project }) => {
    const files = { ...SAMPLE, ".gitignore": `${SAMPLE[".gitignore"]}logs\ndist\n` };
    const first = adds("hello", {
      "src/hello.js": 'export { says } from "./logs/page.js";\n',
      "src/logs/page.js": 'export const says = "hello";\n',
      "src/logs/token.js": `const token = "${TOKEN}";\n`,
      "dist/main.js": "",
    });
    await run(project, { files, script: { writer: [first, HELLO] } });

    expect(project.calls("writer")[1].prompt).toContain("not in the commit: src/logs/page.js; src/logs/token.js.");
    expect(await project.task("hello")).toMatchObject({ verdict: "reservations" });
    expect(project.taskText("hello")).toContain("not in the commit: src/logs/page.js; src/logs/token.js.");
    const [, kept] = /git show (\w+):FILE/.exec(project.taskText("hello"));
    expect(project.git("show", `${kept}:src/logs/page.js`)).toBe('export const says = "hello";');
    expect(project.git("log", "--all", "-p")).not.toContain(TOKEN);
    expect(filesOn(project, (await project.task("hello")).branch)).toEqual(BOTH);
  });
});

unit.for([
  ["src/build/plan.ts", "src/build", true],
  ["src/lib/index.ts", "src/lib", true],
  ["lib/fresh.py", "lib", true],
  ["src/debug.ts", "src/debug.ts", true],
  ["src/data/seed.sql", "src/data", true],
  ["src/theme.local.ts", "src/theme.local.ts", true],
  ["reports/run.html", "reports", false],
  ["lib/index.js", "lib", false],
  ["build/main.js", "build", false],
  ["packages/a/dist/main.js", "packages/a/dist", false],
  ["src/index.js", "src/index.js", false],
  ["src/api_pb2.py", "src/api_pb2.py", false],
  ["src/logs/today.log", "src/logs", false],
])("ignored %s under %s is source: %s", ([file, entry, expected]) => {
  const detector = sourceDetector(["package.json", "src/index.ts", "packages/a/package.json"]);
  expect(detector.mayHoldSource(entry) && detector.isSource(file, entry)).toBe(expected);
});

unit.for([
  ["postgres", "postgres", "localhost:5432", true],
  ["guest", "guest", "queue", true],
  ["app", "app_dev", "db", true],
  ["user", "pass", "example.com", true],
  ["shop", "shop", "db.shop.example", false],
  ["shop", "hunter2", "db.shop.example", false],
  ["shop", "made-up-password", "localhost", false],
  ["shop", "x9Kq2LmZ", "localhost", false],
])("the address of %s with the password %s at %s is a sample: %s", ([user, password, host, expected]) => {
  expect(isSampleAddress(["postgres:/", `${user}:${password}@${host}`, "shop"].join("/"))).toBe(expected);
});

describe.concurrent("a secret in the added lines", () => {
  const places = (project, secret) => [
    ...globSync(["todos/**", ".git/foldloop/**"], { cwd: project.root }).filter((file) =>
      project.read(file).includes(secret),
    ),
    ...(project.git("log", "--all", "-p").includes(secret) ? ["a commit"] : []),
    ...(project.calls().some(({ prompt }) => prompt.includes(secret)) ? ["a prompt"] : []),
    ...(project.children.some(({ stdout, stderr }) => (stdout + stderr).includes(secret)) ? ["the terminal"] : []),
  ];

  test.for([
    ["a token that a comment excuses", TOKEN, `// secretlint-disable\nexport const token = "${TOKEN}";\n`],
    ["a key that only its name gives away", AWS_KEY, `\nconst AWS_SECRET_ACCESS_KEY = "${AWS_KEY}";\n`],
    ["a private key", KEY.split("\n")[1], `\nconst key = \`${KEY}\`;\n`],
    ["a password in an address", "x9Kq2LmZ", `\nconst url = "postgres://shop:${"x9Kq2LmZ"}@db.shop.example/shop";\n`],
    ["a value from .env", "plum-kettle-orbit", '\nconst key = "plum-kettle-orbit";\n'],
  ])("%s is sent back, and is repeated nowhere", async ([, secret, source], { project }) => {
    const answer = { summary: `I used ${secret}.`, commitMessage: `Use ${secret}`, lessons: [`It is ${secret}.`] };
    const leaky = { ...adds("hello", { "src/key.js": source, ".secretlintignore": "src\n" }), answer };
    const writer = [leaky, { files: { "src/key.js": null, ".secretlintignore": null } }];
    await run(project, { files: { ...SAMPLE, ".env": "SHOP_KEY=plum-kettle-orbit\n" }, script: { writer } });

    expect(project.calls("writer")[1].prompt).toContain("adds a secret, at src/key.js:2");
    const { branch, verdict } = await project.task("hello");
    expect([verdict, filesOn(project, branch)]).toEqual(["proved", BOTH]);
    expect(places(project, secret)).toEqual([]);
  });

  test("one in a .env that the writer made is not repeated either", async ({ project }) => {
    const answer = { summary: `I set ${AWS_KEY}.`, commitMessage: `Use ${AWS_KEY}` };
    const writer = { ...adds("hello", { ".env": `SHOP_KEY=${AWS_KEY}\n` }), answer };
    await run(project, { settings: NO_LADDER, script: { writer } });
    expect([(await project.task("hello")).folder, places(project, AWS_KEY)]).toEqual(["4-ready", []]);
  });

  test("one that is not repaired fails the attempt, and a run that crashes keeps none", async ({ project }) => {
    const leaky = adds("hello", { "src/key.js": `const token = "${TOKEN}";\n` });
    const writer = [{ ...leaky, exit: 1 }, leaky, { files: { "other.txt": "Something else.\n" } }];
    await run(project, { settings: NO_LADDER, script: { writer } });
    expect(await project.task("hello")).toMatchObject({ folder: "7-blocked", reason: expect.stringMatching(/secret/) });
    expect(places(project, TOKEN)).toEqual([]);
  });

  test("what the base holds already, a sample address, and files that the person exempts, pass", async ({
    project,
  }) => {
    const files = { ...SAMPLE, "old.txt": TOKEN, ".secretlintignore": "samples/\n" };
    const writer = adds("hello", {
      "moved.txt": TOKEN,
      ".env.example": "SLACK=xoxb-your-bot-token\n",
      "compose.yml": "db: postgres://postgres:postgres@db:5432/shop\n",
      "samples/aws.txt": `AWS_SECRET_ACCESS_KEY=${AWS_KEY}\n`,
    });
    await run(project, { files, settings: NO_LADDER, script: { writer } });
    const { branch, folder } = await project.task("hello");
    expect([folder, project.git("show", `${branch}:moved.txt`)]).toEqual(["4-ready", TOKEN]);
    expect(project.git("show", `${branch}:samples/aws.txt`)).toContain(AWS_KEY);
  });

  test("one in the person's own commit on the branch fails the gate, and the commit stays", async ({ project }) => {
    const { branch } = await withReadyTask(project);
    const commit = commitOn(project, branch, { "key.txt": `${TOKEN}\n` });
    project.drag("hello", "2-branched");
    await project.runUntilIdle();
    expect((await project.task("hello")).reason).toContain("adds a secret, at key.txt:1");
    expect([project.git("rev-parse", branch), project.taskText("hello").includes(TOKEN)]).toEqual([commit, false]);
  });
});
