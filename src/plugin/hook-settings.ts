// Adds or removes foldloop's hooks in a Claude Code settings file, keeping every other value and comment.
import {
  applyEdits,
  type JSONPath,
  modify,
  type ParseError,
  parse,
  printParseErrorCode,
} from "jsonc-parser/lib/esm/main.js";
import { isMapping } from "../settings/source.ts";
import { ExpectedError } from "../system/errors.ts";

const HOOKS = { SessionStart: "session-start", Stop: "stop" };
/** The commands that `install` writes. Any other line that calls the hook is the person's. */
const OWN = /^((npx --no-install )?foldloop|node (\S*foldloop\.cjs|'.*foldloop\.cjs')) hook (session-start|stop)$/;

const listIn = (value: unknown, key: string): unknown[] =>
  isMapping(value) && Array.isArray(value[key]) ? value[key] : [];
const commandOf = (hook: unknown): string => (isMapping(hook) ? String(hook.command) : "");

function read(text: string, file: string): Record<string, unknown> {
  const errors: ParseError[] = [];
  const settings: unknown = parse(text, errors, { allowTrailingComma: true });
  const [error] = errors;
  const hooks = isMapping(settings) ? (settings.hooks ?? {}) : undefined;
  const fits = isMapping(hooks) && Object.keys(HOOKS).every((event) => Array.isArray(hooks[event] ?? []));
  if (!error && fits) return hooks;
  const why = error
    ? `:${text.slice(0, error.offset).split("\n").length}: not valid JSON (${printParseErrorCode(error.error)})`
    : ": its `hooks` is not an object of lists";
  throw new ExpectedError(`${file}${why}.`, "Nothing was changed. Correct it, then try again.");
}

/** With no `command`, the hooks are taken out. */
export function withHooks(original: string, command: string | undefined, file: string): string {
  const bom = /^\uFEFF/.exec(original)?.[0] ?? "";
  let text = original.slice(bom.length).trim() ? original.slice(bom.length) : "{}\n";
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const formattingOptions = {
    insertSpaces: !indent.includes("\t"),
    tabSize: indent.length,
    eol: text.includes("\r\n") ? "\r\n" : "\n",
  };
  const set = (at: JSONPath, value: unknown): void => {
    text = applyEdits(text, modify(text, at, value, { formattingOptions }));
  };
  const before = text;
  if (command && Object.keys(read(text, file)).length === 0) set(["hooks"], {});
  for (const [event, name] of Object.entries(HOOKS)) {
    const wanted = command && `${command} hook ${name}`;
    const groups = (): unknown[] => listIn(read(text, file), event);
    const own = groups().flatMap((group, outer) =>
      listIn(group, "hooks").flatMap((hook, inner) =>
        OWN.test(commandOf(hook)) ? { outer, inner, line: commandOf(hook) } : [],
      ),
    );
    const [first] = own;
    if (wanted && first && own.length === 1) {
      if (first.line !== wanted) set(["hooks", event, first.outer, "hooks", first.inner, "command"], wanted);
      continue;
    }
    const calls = (hook: unknown): boolean => new RegExp(`foldloop\\S* hook ${name}\\b`).test(commandOf(hook));
    if (wanted && !first && groups().some((group) => listIn(group, "hooks").some(calls))) continue;
    for (const { outer, inner } of own.reverse()) {
      const isAlone = listIn(groups()[outer], "hooks").length === 1;
      set(isAlone ? ["hooks", event, outer] : ["hooks", event, outer, "hooks", inner], undefined);
    }
    const group = { hooks: [{ type: "command", command: wanted }] };
    if (wanted && groups().length > 0) set(["hooks", event, groups().length], group);
    else if (wanted) set(["hooks", event], [group]);
    else if (own.length > 0 && groups().length === 0) set(["hooks", event], undefined);
  }
  if (text === before) return original;
  if (Object.keys(read(text, file)).length === 0) set(["hooks"], undefined);
  return bom + text;
}
