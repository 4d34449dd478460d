import path from "node:path";
import type { Task } from "../board/task.ts";
import { addTask, requireFits } from "../engine/actions/add.ts";
import { pickTask } from "../engine/actions/task.ts";
import { inheritedKeys } from "../engine/split/parents.ts";
import { look } from "../engine/status/view.ts";
import { ExpectedError } from "../system/errors.ts";
import { asText } from "../system/files.ts";
import { keepHistory } from "./engine.ts";
import { say } from "./print.ts";
import { openProject } from "./project.ts";

interface Options {
  body?: string;
  priority?: string;
  kind?: string;
  after?: string[];
  dependsOn?: string;
  partOf?: string;
}

async function readBody(): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of process.stdin) {
    chunks.push(chunk);
    bytes += chunk.length;
    requireFits(bytes);
  }
  const text = asText(Buffer.concat(chunks));
  if (text !== undefined) return text;
  throw new ExpectedError("The body is not UTF-8 text.", "Convert it, or put it in the task's evidence folder.");
}

export default async function add(words: string[], options: Options): Promise<void> {
  const { after = [], dependsOn, partOf, priority, kind } = options;
  const project = await openProject();
  const body = options.body === "-" ? await readBody() : options.body;
  const view = after.length > 0 || partOf ? await look(project) : undefined;
  const named = (names: string[]): Task[] => (view ? names.map((name) => pickTask(view, name.trim())) : []);
  // An id may hold a comma itself.
  const namesIn = (list: string): string[] =>
    view?.tasks.some(({ id }) => id === list) ? [list] : list.split(",").filter((name) => name.trim());
  const waits = named(after.flatMap(namesIn)).map(({ id }) => id);
  const [parent] = named(partOf ? [partOf] : []);
  const all = [...waits, ...(dependsOn ? [dependsOn] : [])];
  const inherited = inheritedKeys(project);
  const file = addTask(project.place, words.join(" "), { priority, kind, body, parent, inherited, after: all });
  const relative = path.relative(process.cwd(), file);
  say(relative.startsWith("..") ? file : relative);
  await keepHistory(project);
}
