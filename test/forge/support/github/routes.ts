// What the double answers. Each handler gets { who, body, ...parameters }, and gives a reply or [status, reply].
import { checkRoutes } from "./checks.ts";
import { mergeableState, mergeRoutes } from "./merging.ts";
import { now, Refusal, RIGHTS } from "./store.ts";

const REPO = "/repos/{owner}/{repo}";
const same = (one, other) => one.toLowerCase() === other.toLowerCase();
const user = (login) => ({ login, type: login.endsWith("[bot]") ? "Bot" : "User" });
const VERDICTS = { APPROVE: "APPROVED", REQUEST_CHANGES: "CHANGES_REQUESTED", COMMENT: "COMMENTED" };

export function routes(store) {
  const page = `${store.url}/owner/words`;
  const repository = { id: 7, name: "words", full_name: "owner/words", url: `${store.url}/api/v3/repos/owner/words` };
  const core = ({ id, title, body, author, state, updated_at }) => ({
    id,
    number: id,
    title,
    body: body || null,
    user: user(author),
    state,
    updated_at,
  });
  const asIssue = (issue) => ({
    ...core(issue),
    html_url: `${page}/issues/${issue.id}`,
    repository_url: repository.url,
    labels: issue.labels.map((name) => ({ name })),
    comments: store.comments.filter(({ on }) => on === issue.id).length,
    pull_request: issue.pull && {},
  });
  const side = (ref, sha) => ({ ref, sha, label: `owner:${ref}`, repo: repository });
  const asListedPull = ({ pull, ...issue }) => ({
    ...core(issue),
    html_url: `${page}/pull/${issue.id}`,
    node_id: `PR_${issue.id}`,
    draft: pull.draft ?? false,
    head: side(pull.branch, pull.sha),
    base: side(pull.base, pull.baseSha),
    merged_at: pull.mergedAt ?? null,
    // Before the merge it names a trial merge.
    merge_commit_sha: pull.commit ?? "f".repeat(40),
  });
  const asPull = (issue) => {
    const { pull, state } = issue;
    const mergeable = pull.isKnown && state === "open" ? store.mergedTree(pull) !== undefined : null;
    pull.isKnown = true;
    const mergeable_state = mergeableState(store, issue, mergeable);
    return { ...asListedPull(issue), merged: pull.commit !== undefined, mergeable, mergeable_state };
  };
  const said = ({ id, author, body, on }) => ({
    id,
    body,
    user: user(author),
    html_url: `${page}/issues/${on}#c${id}`,
  });
  const asComment = (comment) => ({ ...said(comment), created_at: comment.created_at });
  const asInline = ({ path, line, diff_hunk, review, ...comment }) => ({
    ...asComment(comment),
    path,
    line,
    diff_hunk,
    pull_request_review_id: review,
  });
  const asReview = (review) => ({
    ...said(review),
    state: review.state,
    submitted_at: review.state === "PENDING" ? undefined : review.created_at,
  });
  const touch = (issue, edit = {}) => Object.assign(issue, edit, { updated_at: now() });
  const edit = (issue, body) => {
    if (body.title !== undefined && body.title !== issue.title)
      issue.events.push({ event: "renamed", created_at: now(), rename: { from: issue.title, to: body.title } });
    if (body.body !== undefined && body.body !== issue.body) issue.editedAt = now();
    return touch(issue, body);
  };
  const of = (list, number) => list.filter(({ on }) => on === Number(number));
  const inState = (wanted = "open") =>
    store.issues.filter(({ state }) => wanted === "all" || state === wanted).reverse();
  const requireWrite = (who) => {
    if (RIGHTS[who] === "read") throw new Refusal(403, "Must have push access to repository");
  };

  return {
    "GET /meta": () => ({ verifiable_password_authentication: true }),
    "GET /user": ({ who }) => user(who),
    [`GET ${REPO}`]: ({ who }) => ({
      ...repository,
      permissions: { push: RIGHTS[who] !== "read" },
      allow_squash_merge: store.methods.includes("squash"),
      allow_merge_commit: store.methods.includes("merge"),
      allow_rebase_merge: store.methods.includes("rebase"),
    }),
    [`GET ${REPO}/collaborators/{username}/permission`]: ({ username }) => {
      if (!RIGHTS[username]) throw new Refusal(404, `${username} is not a user`);
      return { permission: RIGHTS[username], user: user(username) };
    },

    [`GET ${REPO}/pulls`]: ({ state, head }) =>
      inState(state)
        // A `head` with no owner is ignored.
        .filter(({ pull }) => pull && (!head?.includes(":") || head === `owner:${pull.branch}`))
        .map(asListedPull),
    [`POST ${REPO}/pulls`]: ({ who, body }) => {
      const { head: branch, base, draft } = body;
      const invalid = (message) => new Refusal(422, "Validation Failed", [{ code: "custom", message }]);
      if (!store.tip(branch) || !store.tip(base)) throw invalid("No such branch");
      if (inState().some(({ pull }) => pull?.branch === branch && pull.base === base))
        throw invalid(`A pull request already exists for owner:${branch}.`);
      const issue = store.open(who, body, { branch, base, draft });
      store.followBranches();
      return [201, asPull(issue)];
    },
    [`GET ${REPO}/pulls/{pull_number}`]: ({ pull_number }) => asPull(store.pull(pull_number)),
    [`PATCH ${REPO}/pulls/{pull_number}`]: ({ pull_number, body }) => {
      if (body.body?.length > 65_536)
        throw new Refusal(422, "Validation Failed", [{ code: "custom", message: "body is too long" }]);
      return asPull(edit(store.pull(pull_number), body));
    },
    ...mergeRoutes(store),
    [`GET ${REPO}/pulls/{pull_number}/comments`]: ({ pull_number }) => of(store.inline, pull_number).map(asInline),
    [`POST ${REPO}/pulls/{pull_number}/comments`]: ({ who, pull_number, body: { body, path, line } }) => {
      const { id: on, pull } = touch(store.pull(pull_number));
      const diff = store.git("diff", `${pull.baseSha}...${pull.sha}`, "--", path);
      const review = store.add(store.reviews, { on, author: who, body: "", state: "COMMENTED" }).id;
      const place = { path, line, diff_hunk: diff.slice(diff.indexOf("@@")), review };
      return [201, asInline(store.add(store.inline, { on, author: who, body, ...place }))];
    },
    [`PATCH ${REPO}/pulls/comments/{comment_id}`]: ({ comment_id, body }) =>
      asInline(Object.assign(store.found(store.inline, comment_id), body)),
    [`GET ${REPO}/pulls/{pull_number}/reviews`]: ({ who, pull_number }) =>
      of(store.reviews, pull_number)
        .filter(({ state, author }) => state !== "PENDING" || author === who)
        .map(asReview),
    [`POST ${REPO}/pulls/{pull_number}/reviews`]: ({ who, pull_number, body: { body, event } }) => {
      const { id: on, pull } = touch(store.pull(pull_number));
      return asReview(
        store.add(store.reviews, { on, author: who, body, sha: pull.sha, state: VERDICTS[event] ?? "PENDING" }),
      );
    },
    [`PUT ${REPO}/pulls/{pull_number}/reviews/{review_id}`]: ({ review_id, body }) =>
      asReview(Object.assign(store.found(store.reviews, review_id), body)),
    [`PUT ${REPO}/pulls/{pull_number}/reviews/{review_id}/dismissals`]: ({ review_id }) =>
      asReview(Object.assign(store.found(store.reviews, review_id), { state: "DISMISSED" })),

    [`GET ${REPO}/issues`]: ({ state, labels }) =>
      inState(state)
        .filter((issue) =>
          (labels?.split(",") ?? []).every((wanted) => issue.labels.some((name) => same(name, wanted))),
        )
        .map(asIssue),
    [`POST ${REPO}/issues`]: ({ who, body }) => [201, asIssue(store.open(who, body))],
    [`GET ${REPO}/issues/{issue_number}`]: ({ issue_number }) => asIssue(store.found(store.issues, issue_number)),
    [`PATCH ${REPO}/issues/{issue_number}`]: ({ issue_number, body }) =>
      asIssue(edit(store.found(store.issues, issue_number), body)),
    [`GET ${REPO}/issues/{issue_number}/comments`]: ({ issue_number }) =>
      of(store.comments, issue_number).map(asComment),
    [`POST ${REPO}/issues/{issue_number}/comments`]: ({ who, issue_number, body }) => {
      const on = touch(store.found(store.issues, issue_number)).id;
      return [201, asComment(store.add(store.comments, { on, author: who, ...body }))];
    },
    [`PATCH ${REPO}/issues/comments/{comment_id}`]: ({ comment_id, body }) =>
      asComment(Object.assign(store.found(store.comments, comment_id), body)),
    [`GET ${REPO}/issues/{issue_number}/timeline`]: ({ issue_number }) =>
      store.found(store.issues, issue_number).events,
    [`POST ${REPO}/issues/{issue_number}/labels`]: ({ who, issue_number, body }) => {
      requireWrite(who);
      const issue = touch(store.found(store.issues, issue_number));
      for (const name of body.labels.filter((label) => !issue.labels.includes(label))) {
        if (!store.labels.includes(name)) store.labels.push(name);
        issue.labels.push(name);
        issue.events.push({ event: "labeled", created_at: now(), label: { name } });
      }
      return asIssue(issue).labels;
    },
    [`DELETE ${REPO}/issues/{issue_number}/labels/{name}`]: ({ issue_number, name }) => {
      const issue = store.found(store.issues, issue_number);
      if (!issue.labels.some((label) => same(label, name))) throw new Refusal(404, "Label does not exist");
      return asIssue(touch(issue, { labels: issue.labels.filter((label) => !same(label, name)) })).labels;
    },
    [`POST ${REPO}/labels`]: ({ body }) => {
      store.labels.push(body.name);
      return [201, body];
    },
    [`GET ${REPO}/labels/{name}`]: ({ name }) => {
      if (!store.labels.some((label) => same(label, name))) throw new Refusal(404, "Not Found");
      return { name };
    },

    ...checkRoutes(store),
  };
}
