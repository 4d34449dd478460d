// Cuts the operations that the GitHub double serves out of GitHub's OpenAPI description.
//
//   npm pack @octokit/openapi@24 && tar xzf octokit-openapi-24.*.tgz
//   node scripts/github-openapi.mjs package
import fs from "node:fs";
import path from "node:path";

const REPO = "/repos/{owner}/{repo}";
const OPERATIONS = {
  "/meta": "get",
  "/user": "get",
  [REPO]: "get",
  [`${REPO}/collaborators/{username}/permission`]: "get",
  [`${REPO}/pulls`]: "get post",
  [`${REPO}/pulls/{pull_number}`]: "get patch",
  [`${REPO}/pulls/{pull_number}/merge`]: "put",
  [`${REPO}/pulls/{pull_number}/update-branch`]: "put",
  [`${REPO}/pulls/{pull_number}/comments`]: "get post",
  [`${REPO}/pulls/comments/{comment_id}`]: "patch",
  [`${REPO}/pulls/{pull_number}/reviews`]: "get post",
  [`${REPO}/pulls/{pull_number}/reviews/{review_id}`]: "put",
  [`${REPO}/issues`]: "get post",
  [`${REPO}/issues/{issue_number}`]: "get patch",
  [`${REPO}/issues/{issue_number}/comments`]: "get post",
  [`${REPO}/issues/comments/{comment_id}`]: "patch",
  [`${REPO}/issues/{issue_number}/timeline`]: "get",
  [`${REPO}/issues/{issue_number}/labels`]: "post",
  [`${REPO}/issues/{issue_number}/labels/{name}`]: "delete",
  [`${REPO}/labels`]: "post",
  [`${REPO}/labels/{name}`]: "get",
  [`${REPO}/statuses/{sha}`]: "post",
  [`${REPO}/commits/{ref}/statuses`]: "get",
  [`${REPO}/commits/{ref}/check-runs`]: "get",
  [`${REPO}/check-runs`]: "post",
  [`${REPO}/check-runs/{check_run_id}/annotations`]: "get",
  [`${REPO}/commits/{ref}/check-suites`]: "get",
  [`${REPO}/commits/{commit_sha}/pulls`]: "get",
  [`${REPO}/actions/workflows`]: "get",
  [`${REPO}/actions/runs`]: "get",
  [`${REPO}/actions/runs/{run_id}/jobs`]: "get",
  [`${REPO}/actions/jobs/{job_id}`]: "get",
  [`${REPO}/actions/jobs/{job_id}/logs`]: "get",
  [`${REPO}/branches/{branch}`]: "get",
  [`${REPO}/branches/{branch}/protection`]: "get",
  [`${REPO}/rules/branches/{branch}`]: "get",
  [`${REPO}/pulls/{pull_number}/reviews/{review_id}/dismissals`]: "put",
};
const PROSE = /^(description|summary|title|examples?|externalDocs|tags|headers|operationId|discriminator|x-.*)$/;

const source = process.argv[2];
const whole = JSON.parse(fs.readFileSync(path.join(source, "generated/api.github.com.json"), "utf8"));
const components = {};

/** A copy without prose, which also collects what it refers to. A field of a reply may have one of those names. */
function cut(value, areFields = false) {
  if (Array.isArray(value)) return value.map((item) => cut(item));
  if (typeof value !== "object" || value === null) return value;
  const [, , kind, name] = typeof value.$ref === "string" ? value.$ref.split("/") : [];
  if (name && !components[kind]?.[name]) {
    components[kind] = { ...components[kind], [name]: {} };
    const copy = cut(whole.components[kind][name]);
    components[kind][name] = copy;
  }
  const kept = Object.entries(value).filter(([key]) => areFields || !PROSE.test(key));
  return Object.fromEntries(kept.map(([key, inner]) => [key, cut(inner, !areFields && key === "properties")]));
}

const paths = Object.entries(OPERATIONS).map(([route, methods]) => [
  route,
  Object.fromEntries(methods.split(" ").map((method) => [method, cut(whole.paths[route][method])])),
]);
const { name, version } = JSON.parse(fs.readFileSync(path.join(source, "package.json"), "utf8"));
const folder = new URL("../test/forge/fixtures/", import.meta.url);
const subset = { source: `${name} ${version}`, paths: Object.fromEntries(paths), components };
fs.mkdirSync(folder, { recursive: true });
fs.writeFileSync(new URL("github-openapi.json", folder), `${JSON.stringify(subset)}\n`);
fs.copyFileSync(path.join(source, "LICENSE"), new URL("github-openapi.LICENSE", folder));
