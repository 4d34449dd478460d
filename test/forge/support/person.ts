// What people do on a host. Each call returns once the host shows its effect.
import fs from "node:fs";
import path from "node:path";
import { eventually } from "../../support/project.ts";

export class Person {
  constructor(host, login) {
    this.host = host;
    this.login = login;
    this.isGitea = host.kind === "gitea";
  }

  /** A call to the host's own API. A route without a leading slash is under the repository. */
  async api(method, route, body) {
    const { url, repo, tokens } = this.host;
    const address = `${url}/api/${this.isGitea ? "v1" : "v3"}${route.startsWith("/") ? "" : `/repos/${repo}/`}${route}`;
    const reply = await fetch(address.replace(/\/$/, ""), {
      method,
      headers: { authorization: `token ${tokens[this.login]}`, "content-type": "application/json", "x-person": "1" },
      body: body && JSON.stringify(body),
    });
    const text = await reply.text();
    if (!reply.ok)
      throw Object.assign(new Error(`${method} ${route}: ${reply.status} ${text}`), { status: reply.status });
    return text ? JSON.parse(text) : {};
  }

  /** For a call that Gitea turns away with `status` while it works through a push. */
  async patiently(status, ...call) {
    let tries = 0;
    return eventually(call[1], () =>
      this.api(...call).catch((error) => {
        if (error.status !== status || ++tries > 400) throw error;
      }),
    );
  }

  /** Commits `files` (a null removes one) on a branch, which starts at `from` if it is new. Gives the commit. */
  async push(branch, files, { message = `Change ${Object.keys(files).join(", ")}`, from = "main" } = {}) {
    const { host, login } = this;
    const commit = await host.inClone(login, async (git, folder) => {
      await git("fetch", "-q", "origin", (await git("ls-remote", "origin", `refs/heads/${branch}`)) ? branch : from);
      await git("checkout", "-qf", "--detach", "FETCH_HEAD");
      for (const [file, content] of Object.entries(files)) {
        const target = path.join(folder, file);
        fs.mkdirSync(path.dirname(target), { recursive: true });
        if (content === null) fs.rmSync(target);
        else fs.writeFileSync(target, content);
      }
      await git("add", "-Af");
      await git("commit", "-q", "--allow-empty", "-m", message);
      await git("push", "-q", "origin", `HEAD:refs/heads/${branch}`);
      return git("rev-parse", "HEAD");
    });
    await host.settled();
    return commit;
  }

  deleteBranch(branch) {
    return this.host.inClone(this.login, (git) => git("push", "-q", "origin", `:refs/heads/${branch}`));
  }

  /** With `files`, they are pushed first. `stranger` may not push, so `mate` does that for them. */
  async openPull({ branch, files, base = "main", title = `Merge ${branch}`, body = "", draft = false }) {
    if (files) await (this.login === "stranger" ? this.host.mate : this).push(branch, files, { from: base });
    const wanted = this.isGitea ? { title: draft ? `WIP: ${title}` : title } : { title, draft };
    const { number } = await this.patiently(404, "POST", "pulls", { head: branch, base, body, ...wanted });
    return this.host.pull(number);
  }

  /** Gives the base's new commit. */
  async merge(number, method = "squash") {
    await this.host.settled();
    if (this.isGitea) await this.patiently(405, "POST", `pulls/${number}/merge`, { Do: method });
    else await this.api("PUT", `pulls/${number}/merge`, { merge_method: method });
    return eventually("the merge", async () => (await this.host.pull(number)).mergeCommit);
  }

  /** An issue or a pull request. */
  async close(number) {
    await this.api("PATCH", `issues/${number}`, { state: "closed" });
  }

  async reopen(number) {
    await this.api("PATCH", `issues/${number}`, { state: "open" });
  }

  /** In the conversation of an issue or a pull request. Like `inline` and `review`, it gives the id as `Comment` has it. */
  async comment(number, body) {
    return `conversation-${(await this.api("POST", `issues/${number}/comments`, { body })).id}`;
  }

  async inline(number, body, { file, line = 1 }) {
    await this.host.settled();
    const { head } = await this.host.pull(number);
    if (!this.isGitea) {
      const wanted = { body, commit_id: head, path: file, line };
      return `inline-${(await this.api("POST", `pulls/${number}/comments`, wanted)).id}`;
    }
    const comments = [{ body, path: file, new_position: line }];
    const review = await this.api("POST", `pulls/${number}/reviews`, { event: "COMMENT", commit_id: head, comments });
    return `inline-${(await this.api("GET", `pulls/${number}/reviews/${review.id}/comments`))[0].id}`;
  }

  /** `verdict`: comment, approved, changes-requested or pending. No host lets authors judge their own. */
  async review(number, body, verdict = "comment") {
    const event = {
      comment: "COMMENT",
      approved: this.isGitea ? "APPROVED" : "APPROVE",
      "changes-requested": "REQUEST_CHANGES",
    }[verdict];
    return `review-${(await this.api("POST", `pulls/${number}/reviews`, { body, event })).id}`;
  }

  async editComment(number, id, body) {
    const [stream, serial] = id.split("-");
    if (stream === "review" && !this.isGitea)
      return void (await this.api("PUT", `pulls/${number}/reviews/${serial}`, { body }));
    const events = stream === "review" ? await this.api("GET", `issues/${number}/timeline`) : [];
    const target = events.find((event) => event.type === "review" && event.review_id === Number(serial))?.id ?? serial;
    await this.api("PATCH", `${stream === "inline" && !this.isGitea ? "pulls" : "issues"}/comments/${target}`, {
      body,
    });
  }

  /** `state`: pending, success, failure or error. */
  async setStatus(commit, name, state, description = "") {
    await this.api("POST", `statuses/${commit}`, { context: name, state, description });
  }

  async dismiss(number, id) {
    const route = `pulls/${number}/reviews/${id.replace("review-", "")}/dismissals`;
    await this.api(this.isGitea ? "POST" : "PUT", route, { message: "No longer applies." });
  }

  /** From now on the branch takes no push, and has these rules. For `owner`. The double knows more: see github/merging.ts. */
  async protect(branch, rules = { approvals: 1 }) {
    if (!this.isGitea) return this.host.tune({ protect: { branch, ...rules } });
    await this.api("POST", "branch_protections", {
      rule_name: branch,
      required_approvals: rules.approvals,
      enable_status_check: rules.checks !== undefined,
      status_check_contexts: rules.checks,
      block_on_outdated_branch: rules.strict,
    });
  }

  /** The only merge methods that the repository allows from now on. For `owner`. */
  async allowMethods(...methods) {
    if (!this.isGitea) return this.host.tune({ methods });
    await this.api("PATCH", "", {
      has_pull_requests: true,
      allow_squash_merge: methods.includes("squash"),
      allow_merge_commits: methods.includes("merge"),
      allow_rebase: methods.includes("rebase"),
      allow_rebase_explicit: methods.includes("rebase-merge"),
      allow_fast_forward_only_merge: methods.includes("fast-forward-only"),
    });
  }

  /** Gives its number. `owner` adds the labels, as `stranger` may not. */
  async openIssue({ title, body = "", labels = [] }) {
    const { number } = await this.api("POST", "issues", { title, body });
    for (const label of labels) await this.host.owner.label(number, label);
    return number;
  }

  /** `edit` has a title, a body or both. */
  async editIssue(number, edit) {
    await this.api("PATCH", `issues/${number}`, edit);
  }

  async label(number, name) {
    if (this.isGitea && !(await this.labelId(name))) await this.api("POST", "labels", { name, color: "#00aa00" });
    await this.api("POST", `issues/${number}/labels`, { labels: [name] });
  }

  async unlabel(number, name) {
    const label = this.isGitea ? await this.labelId(name) : encodeURIComponent(name);
    await this.api("DELETE", `issues/${number}/labels/${label}`);
  }

  async labelId(name) {
    return (await this.api("GET", "labels?limit=50")).find((label) => label.name === name)?.id;
  }
}
