import { hash, oneLine } from "../../../system/text.ts";
import { type Entry, type Listing, type Name, nameOf, type Status, statusNamed, wordsOf } from "../source.ts";
import { bullets, type Fields, field, isFields, listOf, otherParts, textOf } from "./fields.ts";

const NEEDS = ["dependsOn", "dependencies", "blockedBy"];
const CRITERIA = ["acceptanceCriteria", "acceptance", "criteria"];
const READ = ["id", "title", "name", "description", "priority", "passes", "status", "labels", ...NEEDS, ...CRITERIA];

function storiesIn(json: unknown): unknown[] | undefined {
  const named = isFields(json) && field(json, "userStories", "stories");
  if (Array.isArray(named)) return named;
  // Any JSON may have a list under such a name. Only Ralph's says `passes`.
  const list = isFields(json) ? field(json, "features", "tasks", "items") : json;
  return Array.isArray(list) && list.some((item) => isFields(item) && "passes" in item) ? list : undefined;
}

function statusOf(story: Fields): Status {
  const passes = textOf(field(story, "passes"));
  if (/^(true|yes|1)$/i.test(passes)) return { state: "done" };
  const status = statusNamed(textOf(field(story, "status")));
  if (!passes) return status;
  if (!/^(false|no|0)$/i.test(passes)) return statusNamed(passes);
  return status.state === "done" ? { state: "open", remark: "its status says done, but it does not pass" } : status;
}

/** Undefined where the JSON is not a Ralph prd.json. */
export function readRalph(json: unknown): Listing | undefined {
  const stories = storiesIn(json);
  if (!stories) return undefined;
  const prd = isFields(json) ? json : {};
  // Each new feature is written over the same file, and counts from US-001 again.
  const feature = oneLine(textOf(field(prd, "branchName", "name")), 100);
  const within = ({ id, label }: Name): Name => ({ id: feature ? `${feature}/${id}` : id, label });

  const listing: Listing = { format: "Ralph", entries: [], skipped: [] };
  for (const [index, story] of stories.entries()) {
    const fields = isFields(story) ? story : {};
    const description = textOf(field(fields, "description"));
    const title = textOf(field(fields, "title", "name")) || description;
    const typedId = textOf(field(fields, "id"));
    const name = within(typedId ? nameOf(typedId) : { id: hash(wordsOf(title)).slice(0, 10), label: "" });
    if (!title) {
      listing.skipped.push({ what: name.label || `story ${index + 1}`, why: "it has no title", id: name.id });
      continue;
    }
    listing.entries.push({
      ...name,
      ...statusOf(fields),
      title,
      priority: textOf(field(fields, "priority")),
      labels: listOf(field(fields, "labels")),
      needs: NEEDS.flatMap((key) => listOf(field(fields, key))).map((typed) => within(nameOf(typed))),
      parts: [
        { text: description },
        { label: "Acceptance criteria", text: bullets(field(fields, ...CRITERIA), "- [ ] ") },
        ...otherParts(fields, READ),
        { label: "Part of", text: textOf(field(prd, "description")) },
      ],
    });
  }
  return { ...listing, notes: notesOn(listing.entries) };
}

function notesOn(entries: Entry[]): string[] {
  const isUnlinked =
    entries.filter(({ state }) => state === "open").length > 1 && entries.every(({ needs }) => !needs[0]);
  return isUnlinked
    ? ["No story names a dependency, so each starts from the base. Add depends_on where one needs another's code."]
    : [];
}
