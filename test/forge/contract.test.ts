// What the loop may count on, on real Gitea and on the GitHub double alike.
import { describe, expect } from "vitest";
import { ForgeDown, ForgeRefusal } from "../../src/forge/forge.ts";
import { eventually, test } from "../support/project.ts";
import { connected } from "./support/connection.ts";
import { hasGitea, onGitea, onGitHub } from "./support/host.ts";

const HOSTS = [...(hasGitea() ? [["Gitea", onGitea]] : []), ["the GitHub double", onGitHub]];

const merged = (forge, ...args) =>
  eventually("the host to decide", async () => {
    const merging = await forge.merge(...args);
    return merging.outcome !== "later" && merging;
  });

describe.each(HOSTS)("%s", (_name, on) => {
  test("takes a change from its push, through comments and checks, to its merge", async ({ project }) => {
    const host = await on(project.create());
    // Host, kind and repository are detected, and git has no credentials but the token.
    project.git("remote", "set-url", "origin", host.cloneUrl());
    const { forge, remote } = await connected(project, {});
    const base = project.git("rev-parse", "HEAD");
    const first = project.commit("Add a", { "a.txt": "one\ntwo\n" });
    const branch = "loop/größe#1";
    expect(await remote.push(first, branch, undefined)).toBe(true);

    const wanted = { branch, base: "main", title: "Add a", body: "Why: {because} 100% ✓" };
    const pull = await forge.openPull(wanted);
    const { number } = pull;
    expect(pull).toMatchObject({ title: "Add a", body: wanted.body, author: "owner", state: "open", base: "main" });
    expect(pull).toMatchObject({ isDraft: false, head: { branch, commit: first, isFork: false } });
    expect(pull.merge).toBeUndefined();
    expect((await forge.openPull(wanted)).number).toBe(number);
    await forge.editPull(number, { title: "Add the letter a" });
    expect(await forge.openPulls()).toMatchObject([{ number, title: "Add the letter a", body: wanted.body }]);
    await forge.editPull(number, { body: `start ${"x".repeat(70_000)} <!-- end -->` });
    expect((await forge.pull(number)).body).toMatch(/^start x.*Cut to fit.*<!-- end -->$/s);
    expect(await forge.pullsFrom("loop/other")).toEqual([]);

    const said = await host.stranger.comment(number, "Nice");
    const inline = await host.mate.inline(number, "Off by one", { file: "a.txt", line: 2 });
    const review = await host.mate.review(number, "Not yet", "changes-requested");
    await host.owner.review(number, "A draft", "pending");
    await forge.comment(number, "Noted");
    const byBody = async () => Object.fromEntries((await forge.pullComments(number)).map((one) => [one.body, one]));
    const comments = await byBody();
    expect(Object.keys(comments).sort()).toEqual(["Nice", "Not yet", "Noted", "Off by one"]);
    expect(comments).toMatchObject({
      Nice: { id: said, author: "stranger", url: expect.stringContaining("http") },
      "Off by one": { id: inline, place: { file: "a.txt", line: 2, hunk: expect.stringContaining("+two") } },
      "Not yet": { id: review, author: "mate", verdict: "changes-requested" },
    });
    await host.stranger.editComment(number, said, "said");
    await host.mate.editComment(number, inline, "inline");
    await host.mate.editComment(number, review, "review");
    expect(await byBody()).toMatchObject({ said: { id: said }, inline: { id: inline }, review: { id: review } });

    expect(await forge.checks(first)).toEqual([]);
    await host.mate.setStatus(first, "unit", "pending");
    await host.mate.setStatus(first, "unit", "failure", "2 failed");
    await host.mate.setStatus(first, "lint", "error");
    await host.mate.setStatus(first, "lint", "success");
    await host.mate.setStatus(first, "build", "pending");
    expect((await forge.checks(first)).map(({ name, state, details }) => [name, state, details]).sort()).toEqual([
      ["build", "pending", ""],
      ["lint", "passed", ""],
      ["unit", "failed", "2 failed"],
    ]);

    const theirs = await host.mate.push(branch, { "b.txt": "b\n" });
    expect(await remote.push(base, branch, first)).toBe(false);
    expect(await remote.fetch(`refs/pull/${number}/head`, "pulls/1")).toBe(theirs);
    const squash = { head: theirs, method: "squash", title: "Add a and b", message: "Both." };
    expect(await merged(forge, number, { ...squash, head: first })).toEqual({ outcome: "moved" });
    await host.owner.protect("main", { approvals: 1, enforceAdmins: true });
    expect(await merged(forge, number, squash)).toEqual({ outcome: "forbidden", why: expect.stringMatching(/approv/) });
    const refused = await remote.push(first, "main", base).catch((error) => error);
    expect(refused).toBeInstanceOf(ForgeRefusal);
    expect(refused.message).toMatch(/protected branch/i);
    await host.mate.review(number, "", "approved");
    const merging = await merged(forge, number, squash);
    expect(merging).toEqual({ outcome: "merged", commit: await remote.fetch("refs/heads/main", "base") });
    expect(project.git("log", "-1", "--format=%P%n%B", merging.commit)).toMatch(`${base}\nAdd a and b\n\nBoth.`);
    expect(await forge.merge(number, squash)).toEqual(merging);
    await forge.closePull(number);

    await host.owner.deleteBranch(branch);
    expect(await remote.tip(branch)).toBeUndefined();
    expect(await forge.pullsFrom(branch)).toMatchObject([{ state: "merged", merge: { commit: merging.commit } }]);
    const again = await host.mate.openPull({ branch, files: { "c.txt": "c\n" }, draft: true });
    expect(await forge.pull(again.number)).toMatchObject({ isDraft: true, author: "mate" });
    await forge.closePull(again.number);
    expect((await forge.pullsFrom(branch)).map(({ state }) => state)).toEqual(["closed", "merged"]);
    expect(await forge.openPulls()).toEqual([]);
    expect(await forge.issue(again.number)).toBeUndefined();
    expect([await host.file("main", "b.txt"), await host.file("main", "c.txt")]).toEqual(["b\n", undefined]);
  });

  test("reads what a branch asks of a merge, with a token that may not read its protection too", async ({
    project,
  }) => {
    const host = await on(project.create());
    const base = "release/1";
    await host.mate.push(base, { "a.txt": "a\n" });
    const { number } = await host.owner.openPull({ branch: "b", base, files: { "b.txt": "b\n" } });
    await host.owner.protect(base, { approvals: 2, checks: ["ci / test"] });
    await host.owner.allowMethods("rebase");
    const { forge } = await connected(project, host.settings);
    const rules = { isProtected: true, methods: ["rebase"], requiredChecks: [{ name: "ci / test" }], hasQueue: false };
    expect(await forge.mergeRules(base)).toMatchObject({ ...rules, approvals: 2 });
    expect(await forge.mergeRules("main")).toMatchObject({ isProtected: false, approvals: 0, requiredChecks: [] });
    project.env.AS_MATE = host.tokens.mate;
    const asMate = await connected(project, { ...host.settings, tokenEnv: "AS_MATE" });
    expect(await asMate.forge.mergeRules(base)).toMatchObject(rules);

    const verdicts = async () => (await forge.verdicts(number)).map(({ author, verdict }) => `${author} ${verdict}`);
    await host.mate.review(number, "", "approved");
    const objection = await host.mate.review(number, "No", "changes-requested");
    await host.mate.review(number, "Any news?");
    expect(await verdicts()).toEqual(["mate changes-requested"]);
    await host.owner.dismiss(number, objection);
    expect(await verdicts()).toEqual(["mate dismissed"]);
    await host.mate.review(number, "", "approved");
    expect(await verdicts()).toEqual(["mate approved"]);
  });

  test("lists issues by label, knows who may write, and tells an outage from a refusal", async ({ project }) => {
    const host = await on(project.create());
    const { forge } = await connected(project, host.settings);
    const number = await host.stranger.openIssue({ title: "Broken", body: "It fails." });
    expect(await forge.issues("ready now")).toEqual([]);
    expect((await forge.issueHistory(number, "ready now")).labelledAt).toBeUndefined();

    await host.mate.label(number, "Ready now");
    await host.mate.close(await host.mate.openIssue({ title: "Closed", labels: ["Ready now"] }));
    await host.mate.openIssue({ title: "Other", labels: ["later"] });
    const issue = { number, title: "Broken", body: "It fails.", author: "stranger", isOpen: true };
    expect(await forge.issues("ready now")).toMatchObject([{ ...issue, labels: ["Ready now"] }]);
    const history = await forge.issueHistory(number, "ready now");
    expect(history.labelledAt).toBeGreaterThan(0);
    expect(history.editedAt).toBe(0);
    await host.stranger.editIssue(number, { body: "It fails badly." });
    expect((await forge.issueHistory(number, "ready now")).editedAt).toBeGreaterThanOrEqual(history.labelledAt);

    // More than a page on either host.
    const bodies = Array.from({ length: 52 }, (_, index) => `Comment ${index}`);
    for (const body of bodies) await host.mate.comment(number, body);
    expect((await forge.issueComments(number)).map(({ body }) => body)).toEqual(bodies);
    await forge.addLabel(number, "blocked/a, b");
    await forge.addLabel(number, "blocked/a, b");
    expect((await host.issue(number)).labels.sort()).toEqual(["Ready now", "blocked/a, b"]);
    expect((await forge.issueHistory(number, "blocked/a, b")).labelledAt).toBeGreaterThanOrEqual(history.labelledAt);
    expect(await forge.issues("blocked/a, b")).toMatchObject([{ number }]);
    await forge.removeLabel(number, "blocked/a, b");
    await forge.removeLabel(number, "blocked/a, b");
    await forge.closeIssue(number);
    await forge.closeIssue(number);
    expect(await forge.issue(number)).toMatchObject({ isOpen: false, labels: ["Ready now"] });
    expect(await forge.issue(999)).toBeUndefined();

    for (const login of ["owner", "mate"]) {
      project.env.AS_SOMEONE = host.tokens[login];
      const { forge } = await connected(project, { ...host.settings, tokenEnv: "AS_SOMEONE" });
      expect(await forge.self()).toBe(login);
      const rights = await Promise.all(["owner", "mate", "stranger", "nobody", "ci[bot]"].map(forge.mayWrite));
      expect(rights).toEqual([true, true, false, false, false]);
    }

    const elsewhere = await connected(project, { ...host.settings, repo: "owner/missing" });
    await expect(elsewhere.forge.issue(number)).rejects.toThrow(ForgeRefusal);
    project.env.AS_SOMEONE = "expired-token";
    const expired = await connected(project, { ...host.settings, tokenEnv: "AS_SOMEONE" });
    const refusal = await expired.forge.self().catch((error) => error);
    expect(refusal).toMatchObject({ next: "Renew the token from AS_SOMEONE." });
    expect(refusal.message).not.toContain("expired-token");

    await host.down();
    await expect(forge.openPulls()).rejects.toThrow(ForgeDown);
    const down = await (await connected(project, host.settings)).remote.tip("main").catch((error) => error);
    expect(down).toBeInstanceOf(ForgeDown);
    expect(down.message).not.toContain(host.tokens.owner);
    await host.up();
    expect(await (await connected(project, host.settings)).forge.openPulls()).toEqual([]);
  });
});
