import os from "node:os";
import { describe, expect } from "vitest";
import { eventually, isRunning, test } from "../../support/project.ts";
import { hasBrowser, withOrders } from "./orders.ts";

test("try serves a task's branch until it is interrupted, and leaves the checkout alone", async ({ project }) => {
  withOrders(project, {}).settings({ verify: [] });
  expect((await project.foldloop("try", "late")).stderr).toContain("do not say how to start the app");
  project.settings({ app: { start: "node server.js" } });
  expect(await project.foldloop("try", "late")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no branch"),
  });
  project.settings({ verify: [] });
  await project.runUntilIdle();

  project.settings({ app: { start: "echo no database; exit 4" } });
  expect(await project.foldloop("try", "late")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/exited with 4.\nno database/),
  });

  project.settings({ app: { start: "node server.js" } });
  const trying = project.start("try", "late");
  const [url] = await eventually("the URL", () => trying.stdout.match(/^http:\S+(?=\n)/));
  expect(await (await fetch(`${url}?page=2`)).text()).toContain("Order 7 is late");
  trying.child.kill("SIGINT");
  expect((await trying.ended).code).toBe(0);
  expect(project.lines("../app-pids").map(isRunning)).toEqual([false]);
  expect(project.git("status", "--porcelain")).toBe("");
});

test("doctor names a missing browser and a missing spec file", async ({ project }) => {
  withOrders(project, {}, { app: { browser: "no-such-browser" }, spec: ["package.json", "PLAN.md"] });
  const { code, stdout } = await project.foldloop("doctor", "--quick");
  expect(code).toBe(2);
  expect(stdout).toMatch(/✗ browser .*no-such-browser/);
  expect(stdout.match(/^! spec.*/gm)).toEqual([expect.stringContaining("PLAN.md")]);
});

describe.runIf(hasBrowser)("doctor", () => {
  test("starts the app and signs in with a script", async ({ project }) => {
    const script = `export default async function ({ page, url }) {
      await page.goto(url + "/login");
      await page.getByRole("button").click();
    }`;
    withOrders(
      project,
      {},
      { files: { "login.js": script }, app: { signIn: { script: "login.js", selector: "#me" } } },
    );
    expect(await project.foldloop("doctor")).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/✓ app .*signing in works/),
    });
    project.settings({ verify: [], app: { start: "exit 3" } });
    expect(await project.foldloop("doctor")).toMatchObject({
      code: 2,
      stdout: expect.stringMatching(/✗ app .*exited with 3/),
    });
  });

  test.runIf(
    Object.values(os.networkInterfaces())
      .flat()
      .some(({ address }) => address === "::1"),
  )(
    "finds an app on IPv6 alone, and signs in with a state that was saved from another address",
    async ({ project }) => {
      const state = JSON.stringify({ cookies: [{ name: "session", value: "fresh", domain: "localhost", path: "/" }] });
      const app = { start: "BIND=::1 node server.js", signIn: { state: "state.json", selector: "#me" } };
      withOrders(project, {}, { files: { "state.json": state }, app });
      expect((await project.foldloop("doctor")).stdout).toMatch(/✓ app .*signing in works/);
    },
  );
});
