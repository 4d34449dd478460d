import { type Listing, type Name, type Need, nameOf, type Part, statusNamed } from "../source.ts";
import { bullets, type Fields, field, isFields, listOf, otherParts, textOf } from "./fields.ts";

const READ = ["id", "title", "description", "status", "priority", "dependencies", "subtasks"];
/** Task Master's notes to itself, which would only mislead an agent. */
const BOOKKEEPING = ["parentId", "parentTaskId", "complexity", "recommendedSubtasks", "expansionPrompt"];

/** A file from before there were tags has the tasks that Task Master later files under `master`. */
function tagsIn(json: Fields): [string, unknown][] {
  if (Array.isArray(json.tasks)) return [["master", json.tasks]];
  return Object.entries(json).flatMap(([tag, value]) =>
    isFields(value) && "tasks" in value ? [[tag, value.tasks] as [string, unknown]] : [],
  );
}

function subtasksOf(task: Fields): Fields[] {
  return [task.subtasks ?? []].flat().map((subtask) => (isFields(subtask) ? subtask : { title: subtask }));
}

function step(subtask: Fields): string {
  const { state, remark } = statusNamed(textOf(subtask.status));
  const after = listOf(subtask.dependencies);
  const asides = [after.length > 0 && `after ${after.join(", ")}`, state !== "open" && remark && `leave it: ${remark}`];
  const lines = [
    [textOf(subtask.id), textOf(subtask.title), ...asides.map((aside) => aside && `(${aside})`)]
      .filter(Boolean)
      .join(" "),
    textOf(subtask.description),
    ...otherParts(subtask, [...READ, ...BOOKKEEPING]).map(({ label, text }) => `${label}: ${text}`),
  ];
  return bullets(lines.filter(Boolean).join("\n"), state === "done" ? "- [x] " : "- [ ] ");
}

function partsOf(task: Fields): Part[] {
  return [
    { text: textOf(task.description) },
    ...otherParts(task, [...READ, ...BOOKKEEPING]),
    { label: "Subtasks", text: subtasksOf(task).map(step).join("\n") },
  ];
}

/** What its open subtasks wait for. There a bare number is a sibling, if there is one of that number. */
function needsOfSubtasks(task: Fields): string[] {
  const subtasks = subtasksOf(task);
  const siblings = new Set(subtasks.map(({ id }) => textOf(id)));
  return subtasks
    .filter(({ status }) => statusNamed(textOf(status)).state === "open")
    .flatMap(({ dependencies }) => listOf(dependencies))
    .filter((typed) => !siblings.has(typed));
}

function readTag(listing: Listing, tag: string, tasks: unknown[], showsTag: boolean): void {
  const named = (typed: string): Name => {
    const { id, label } = nameOf(typed);
    return { id: `${tag}/${id}`, label: showsTag ? `${tag}/${label}` : label };
  };
  const all = tasks.map((task) => (isFields(task) ? task : {}));
  // Subtasks are steps of their task, so what waits for one waits for the task.
  const owners = new Map<string, string>();
  for (const task of all) {
    const own = textOf(task.id);
    for (const { id } of subtasksOf(task))
      owners.set(named(`${own}.${textOf(id).split(".").at(-1)}`).id, named(own).id);
  }
  const need = (typed: string, isInferred: boolean): Need => {
    const name = named(typed);
    const owner = owners.get(name.id);
    return { ...name, id: owner ?? name.id, isInferred: isInferred || owner !== undefined };
  };
  for (const [index, task] of all.entries()) {
    const name = named(textOf(task.id));
    const title = textOf(field(task, "title", "description"));
    if (!textOf(task.id)) listing.skipped.push({ what: `item ${index + 1} of ${tag}`, why: "it has no id" });
    else if (!title) listing.skipped.push({ what: name.label, why: "it has no title", id: name.id });
    else
      listing.entries.push({
        ...name,
        ...statusNamed(textOf(task.status)),
        title,
        priority: textOf(task.priority),
        labels: tag === "master" ? [] : [tag],
        parts: partsOf(task),
        needs: [
          ...listOf(task.dependencies).map((typed) => need(typed, false)),
          ...needsOfSubtasks(task).map((typed) => need(typed, true)),
        ].filter(({ id, isInferred }) => !isInferred || id !== name.id),
      });
  }
}

/** Undefined where the JSON is not a Task Master tasks.json. */
export function readTaskMaster(json: unknown): Listing | undefined {
  const tags = isFields(json) ? tagsIn(json) : [];
  // An editor's tasks.json has `tasks` too, but they have no ids.
  const isOurs = (tasks: unknown): boolean =>
    Array.isArray(tasks) && (tasks.length === 0 || tasks.some((task) => isFields(task) && "id" in task));
  if (!tags.some(([, tasks]) => isOurs(tasks))) return undefined;
  const listing: Listing = { format: "Task Master", entries: [], skipped: [] };
  for (const [tag, tasks] of tags) {
    if (Array.isArray(tasks)) readTag(listing, tag, tasks, tags.length > 1);
    else listing.skipped.push({ what: `tag ${tag}`, why: "its `tasks` is not a list" });
  }
  return listing;
}
