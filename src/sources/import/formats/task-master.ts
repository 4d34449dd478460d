import { isMapping } from "../../../settings/source.ts";
import {
  type EntryDependency,
  type EntryName,
  nameOf,
  type ParsedSource,
  statusNamed,
  type TextPart,
} from "../source.ts";
import { bullets, type Fields, field, listOf, otherParts, textOf } from "./fields.ts";

const READ = ["id", "title", "description", "status", "priority", "dependencies", "subtasks"];
/** Task Master's notes to itself, which would only mislead an agent. */
const BOOKKEEPING = ["parentId", "parentTaskId", "complexity", "recommendedSubtasks", "expansionPrompt"];

/** A file from before there were tags has the tasks that Task Master later files under `master`. */
function tagsIn(json: Fields): [string, unknown][] {
  if (Array.isArray(json.tasks)) return [["master", json.tasks]];
  return Object.entries(json).flatMap(([tag, value]) =>
    isMapping(value) && "tasks" in value ? [[tag, value.tasks] as [string, unknown]] : [],
  );
}

function subtasksOf(task: Fields): Fields[] {
  return [task.subtasks ?? []].flat().map((subtask) => (isMapping(subtask) ? subtask : { title: subtask }));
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

function partsOf(task: Fields): TextPart[] {
  return [
    { text: textOf(task.description) },
    ...otherParts(task, [...READ, ...BOOKKEEPING]),
    { label: "Subtasks", text: subtasksOf(task).map(step).join("\n") },
  ];
}

/** What the open subtasks need from outside their task. A bare number means a sibling, if there is one. */
function needsOfSubtasks(task: Fields): string[] {
  const subtasks = subtasksOf(task);
  const siblings = new Set(subtasks.map(({ id }) => textOf(id)));
  return subtasks
    .filter(({ status }) => statusNamed(textOf(status)).state === "open")
    .flatMap(({ dependencies }) => listOf(dependencies))
    .filter((typed) => !siblings.has(typed));
}

function readTag(parsed: ParsedSource, tag: string, tasks: unknown[], showsTag: boolean): void {
  const named = (typed: string): EntryName => {
    const { id, label } = nameOf(typed);
    return { id: `${tag}/${id}`, label: showsTag ? `${tag}/${label}` : label };
  };
  const all = tasks.map((task) => (isMapping(task) ? task : {}));
  // Subtasks are steps of their task, so what waits for one waits for the task.
  const owners = new Map<string, string>();
  for (const task of all) {
    const own = textOf(task.id);
    for (const { id } of subtasksOf(task))
      owners.set(named(`${own}.${textOf(id).split(".").at(-1)}`).id, named(own).id);
  }
  const need = (typed: string, isInferred: boolean): EntryDependency => {
    const name = named(typed);
    const owner = owners.get(name.id);
    return { ...name, id: owner ?? name.id, isInferred: isInferred || owner !== undefined };
  };
  for (const [index, task] of all.entries()) {
    const name = named(textOf(task.id));
    const title = textOf(field(task, "title", "description"));
    if (!textOf(task.id)) parsed.skipped.push({ what: `item ${index + 1} of ${tag}`, why: "it has no id" });
    else if (!title) parsed.skipped.push({ what: name.label, why: "it has no title", id: name.id });
    else
      parsed.entries.push({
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

/** Returns undefined if the JSON is not a Task Master tasks.json. */
export function readTaskMaster(json: unknown): ParsedSource | undefined {
  const tags = isMapping(json) ? tagsIn(json) : [];
  // An editor's tasks.json has `tasks` too, but they have no ids.
  const isTaskList = (tasks: unknown): boolean =>
    Array.isArray(tasks) && (tasks.length === 0 || tasks.some((task) => isMapping(task) && "id" in task));
  if (!tags.some(([, tasks]) => isTaskList(tasks))) return undefined;
  const parsed: ParsedSource = { format: "Task Master", entries: [], skipped: [] };
  for (const [tag, tasks] of tags) {
    if (Array.isArray(tasks)) readTag(parsed, tag, tasks, tags.length > 1);
    else parsed.skipped.push({ what: `tag ${tag}`, why: "its `tasks` is not a list" });
  }
  return parsed;
}
