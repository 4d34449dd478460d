// Jira Cloud issues as foldloop's tasks. Run it with `list` or `report`; foldloop's docs/trackers.md explains both.
//
//   JIRA_URL        the site, such as https://acme.atlassian.net
//   JIRA_EMAIL      the account that the token belongs to
//   JIRA_API_TOKEN  an API token with no scopes
//   JIRA_JQL        the issues that become tasks (default: labels = foldloop AND statusCategory != Done)
//   JIRA_DONE       the status of a complete issue (default: Done)
//
// A ticket's id is the issue's key, so an issue that is moved to another project becomes a new task.
import { json } from "node:stream/consumers";

const { JIRA_URL = "", JIRA_EMAIL, JIRA_API_TOKEN, JIRA_JQL, JIRA_DONE } = process.env;
const site = JIRA_URL.replace(/\/$/, "");

/** With the exit code 75, foldloop takes a failure for an outage. */
function fail(message, isOutage = false) {
  console.error(message);
  process.exit(isOutage ? 75 : 1);
}

async function call(path, body) {
  const login = Buffer.from(`${JIRA_EMAIL}:${JIRA_API_TOKEN}`).toString("base64");
  const reply = await fetch(`${site}/rest/api/3${path}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Basic ${login}`, Accept: "application/json", "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  }).catch((error) => fail(`Jira cannot be reached: ${error.cause?.message ?? error.message}`, true));
  const text = await reply.text();
  if (reply.ok) return text && JSON.parse(text);
  // An issue that is deleted, or hidden from this account, cannot be told.
  if (reply.status === 404 && path.startsWith("/issue/")) process.exit(0);
  fail(
    `Jira answered ${reply.status}: ${text.slice(0, 300)}`,
    [409, 429].includes(reply.status) || reply.status >= 500,
  );
}

const MARKS = {
  code: (text) => `\`${text}\``,
  strike: (text) => `~~${text}~~`,
  link: (text, { href }) => (href === text ? text : `${text} (${href})`),
};

/** Turns Atlassian Document Format into markdown that keeps its words, links, lists and code. */
function textOf({ type, text, attrs = {}, marks = [], content = [] }) {
  const parts = content.map(textOf);
  const inner = parts.join("");
  const items = (bullet) =>
    `${parts.map((part, nth) => `${bullet(nth)} ${part.trim().replace(/\n+/g, "\n   ")}`).join("\n")}\n\n`;
  if (type === "text") return marks.reduce((marked, mark) => MARKS[mark.type]?.(marked, mark.attrs) ?? marked, text);
  if (type === "hardBreak") return "\n";
  if (type === "date") return new Date(Number(attrs.timestamp)).toJSON()?.slice(0, 10) ?? "";
  if (type === "media") return "(An attachment is left out here.)\n\n";
  if (type === "codeBlock") return `\`\`\`\n${inner}\n\`\`\`\n\n`;
  if (type === "orderedList") return items((nth) => `${(attrs.order ?? 1) + nth}.`);
  if (type.endsWith("List")) return items(() => "-");
  if (type === "tableRow") return `${parts.map((cell) => cell.trim()).join(" | ")}\n`;
  if (type === "table") return `${inner}\n`;
  if (type === "paragraph" || type === "heading") return `${inner}\n\n`;
  return (attrs.title ? `${attrs.title}\n\n` : "") + (inner || (attrs.text ?? attrs.url ?? attrs.shortName ?? ""));
}

async function list() {
  const jql = JIRA_JQL || "labels = foldloop AND statusCategory != Done ORDER BY created ASC";
  const fields = ["summary", "description", "priority"];
  const tickets = [];
  let nextPageToken;
  do {
    const page = await call("/search/jql", { jql, fields, maxResults: 100, nextPageToken });
    for (const {
      key,
      fields: { summary, description, priority },
    } of page.issues) {
      const body = description ? textOf(description).trim() : "";
      tickets.push({ id: key, title: summary, body, url: `${site}/browse/${key}`, priority: priority?.name });
    }
    nextPageToken = page.nextPageToken;
  } while (nextPageToken);
  console.log(JSON.stringify(tickets));
}

async function hasComment(issue, mark, startAt = 0) {
  const { comments } = await call(`${issue}/comment?startAt=${startAt}`);
  if (comments.some(({ body }) => textOf(body).includes(mark))) return true;
  return comments.length > 0 && hasComment(issue, mark, startAt + comments.length);
}

async function close(issue) {
  const done = JIRA_DONE || "Done";
  if ((await call(`${issue}?fields=status`)).fields.status.statusCategory.key === "done") return;
  const { transitions } = await call(`${issue}/transitions`);
  const transition = transitions.find(({ to }) => to.name.toLowerCase() === done.toLowerCase());
  if (!transition) fail(`No transition leads to "${done}". Close the issue by hand, or set JIRA_DONE.`);
  await call(`${issue}/transitions`, { transition: { id: transition.id } });
}

async function report({ id, isRetry, ticket, state, message, reason, pull }) {
  if (state === "queued") return;
  const issue = `/issue/${encodeURIComponent(ticket)}`;
  const mark = `foldloop report ${id}`;
  const content = [message, reason, pull, mark]
    .filter(Boolean)
    .map((text) => ({ type: "paragraph", content: [{ type: "text", text }] }));
  if (!(isRetry && (await hasComment(issue, mark))))
    await call(`${issue}/comment`, { body: { type: "doc", version: 1, content } });
  if (state === "complete") await close(issue);
}

if (!site || !JIRA_EMAIL || !JIRA_API_TOKEN) fail("Set JIRA_URL, JIRA_EMAIL and JIRA_API_TOKEN.");
// Jira can be searched anonymously, so with a wrong token every issue could seem to have gone.
await call("/myself");
if (process.argv[2] === "list") await list();
else if (process.argv[2] === "report") await report(await json(process.stdin));
else fail("Run this with `list` or `report`.");
