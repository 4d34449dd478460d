// A fresh repository on real Gitea or on the GitHub double, as `origin` of a project that has been created.
//
//   describe.runIf(hasGitea())(...)
//   const host = await onGitea(project.create());
//   project.settings({ forge: { ...host.settings, label: "validated" } });
//   await host.mate.comment(1, "This breaks on an empty list.");     // see person.ts
import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { inject } from "vitest";
import { available } from "../../support/needs.ts";
import { eventually } from "../../support/project.ts";
import { GITEA } from "./gitea.ts";
import { Person } from "./person.ts";

export const hasGitea = () => available("Gitea", fs.existsSync(GITEA), "sh test/tools/forge/install.sh");
export const onGitea = (project) => open("gitea", project);
export const onGitHub = (project) => open("github", project);

async function order(action, details) {
  const reply = await fetch(inject("forges"), { method: "POST", body: JSON.stringify({ action, ...details }) });
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}

async function open(kind, project) {
  const host = new Host(kind, project, await order("open", { kind }));
  if (kind === "gitea") {
    await host.owner.api("POST", "/user/repos", { name: host.repo.split("/")[1], default_branch: "main" });
    await host.owner.api("PUT", "collaborators/mate", { permission: "write" });
  }
  project.git("remote", "add", "origin", host.cloneUrl("owner"));
  await promisify(execFile)("git", ["-c", "http.extraHeader=x-person: 1", "push", "-qu", "origin", "main"], {
    cwd: project.root,
    env: project.env,
  });
  // Until Gitea has worked through the first push it calls the repository empty.
  await host.owner.patiently(404, "GET", "pulls");
  project.env[host.settings.tokenEnv] = host.tokens.owner;
  return host;
}

function asPull(pull) {
  return {
    number: pull.number,
    title: pull.title,
    body: pull.body ?? "",
    author: pull.user?.login,
    state: pull.merged_at ? "merged" : pull.state,
    branch: pull.head.label.replace(/^.*:/, ""),
    head: pull.head.sha,
    base: pull.base.ref,
    mergeCommit: pull.merged_at ? pull.merge_commit_sha : undefined,
  };
}

export class Host {
  #cloneIsFree = Promise.resolve();

  constructor(kind, project, { url, tokens }) {
    Object.assign(this, { kind, project, url, tokens });
    this.repo = kind === "gitea" ? `owner/words-${randomBytes(4).toString("hex")}` : "owner/words";
    /** The value for `forge:` in foldloop.yaml. */
    this.settings = { kind, url, repo: this.repo, tokenEnv: kind === "gitea" ? "GITEA_TOKEN" : "GH_ENTERPRISE_TOKEN" };
    /** foldloop acts as `owner`. `mate` may write, and `stranger` may not. */
    this.owner = new Person(this, "owner");
    this.mate = new Person(this, "mate");
    this.stranger = new Person(this, "stranger");
  }

  cloneUrl(login) {
    return `${this.url.replace("//", login ? `//${login}:${this.tokens[login]}@` : "//")}/${this.repo}.git`;
  }

  /** Runs `act(git, folder)` in a scratch clone, one caller at a time. */
  inClone(login, act) {
    const folder = path.join(this.project.home, "host-clone");
    const settings = [`remote.origin.url=${this.cloneUrl(login)}`, "http.extraHeader=x-person: 1"];
    const identity = [`user.name=${login}`, `user.email=${login}@example.test`];
    const flags = [...settings, ...identity].flatMap((setting) => ["-c", setting]);
    const git = async (...args) => {
      const { stdout } = await promisify(execFile)("git", [...flags, ...args], { cwd: folder, env: this.project.env });
      return args[0] === "show" ? stdout : stdout.trim();
    };
    const done = this.#cloneIsFree.then(async () => {
      if (fs.mkdirSync(folder, { recursive: true })) await git("init", "-q");
      return act(git, folder);
    });
    this.#cloneIsFree = done.catch(() => {});
    return done;
  }

  async #all(route) {
    const found = [];
    for (let page = 1; ; page++) {
      const size = this.kind === "gitea" ? "limit" : "per_page";
      const items = await this.owner.api("GET", `${route}${route.includes("?") ? "&" : "?"}${size}=50&page=${page}`);
      const fresh = items.filter((item) => !found.some(({ id }) => id === item.id));
      if (fresh.length === 0) return found;
      found.push(...fresh);
    }
  }

  /** In any state, oldest first: { number, title, body, author, state, branch, head, base, mergeCommit }. */
  async pulls() {
    return (await this.#all("pulls?state=all")).map(asPull).sort((one, other) => one.number - other.number);
  }

  async pull(number) {
    return asPull(await this.owner.api("GET", `pulls/${number}`));
  }

  /** Also for a pull request's conversation. */
  async issue(number) {
    const { title, body, state, labels } = await this.owner.api("GET", `issues/${number}`);
    const comments = (await this.#all(`issues/${number}/comments`)).map(({ user, body }) => ({
      author: user?.login,
      body,
    }));
    return { number, title, body: body ?? "", state, labels: labels.map(({ name }) => name), comments };
  }

  async #refs() {
    const lines = (await this.inClone("owner", (git) => git("ls-remote", "origin"))).split("\n");
    return new Map(lines.map((line) => line.split("\t").reverse()));
  }

  async tip(branch) {
    return (await this.#refs()).get(`refs/heads/${branch}`);
  }

  /** Runs git in a clone that has just fetched every branch under its own name: `host.git("log", "main")`. */
  git(...args) {
    return this.inClone("owner", async (git) => {
      await git("fetch", "-qu", "--prune", "origin", "+refs/heads/*:refs/heads/*");
      return git(...args);
    });
  }

  /** Undefined where the branch or the file is not there. */
  file(branch, file) {
    return this.git("show", `refs/heads/${branch}:${file}`).catch((error) => {
      if (!/does not exist|invalid object name|but not in/.test(error.stderr)) throw error;
    });
  }

  /** Waits until every open pull request has caught up with the pushes to its branch. */
  async settled() {
    if (this.kind !== "gitea") return;
    await eventually("Gitea to work through a push", async () => {
      const open = await this.#all("pulls?state=open");
      const refs = open.length > 0 ? await this.#refs() : undefined;
      return open.every(({ number, head }) => {
        const tip = refs.get(`refs/heads/${head.label}`);
        return !tip || (tip === head.sha && tip === refs.get(`refs/pull/${number}/head`));
      });
    });
  }

  /** foldloop and the project's git lose every connection. The people here go on. */
  down() {
    return order("setDown", { url: this.url, isDown: true });
  }

  up() {
    return order("setDown", { url: this.url, isDown: false });
  }

  /**
   * The next `times` requests whose "METHOD /path" fits the pattern `match` get { status, headers, body }, or `hang`,
   * or with `loseReply` are carried out and never answered. The first `skip` of them pass.
   */
  fail(fault) {
    return order("fail", { url: this.url, fault });
  }

  /** What foldloop and the project's git asked since the last call: { line, status, authorization }. */
  requests() {
    return order("requests", { url: this.url });
  }

  /** For the double alone: see `tune` in github/double.ts. */
  tune(change) {
    return order("tune", { url: this.url, change });
  }
}
