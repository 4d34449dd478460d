import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import type { Overview } from "../shapes.ts";
import { useAction } from "./api.ts";
import { useDraft } from "./drafts.ts";
import { clicking, Field, Fold, Refusal, Sentence, submitting } from "./parts.tsx";
import { figure, plural } from "./words.ts";

const SHORTCUTS: Record<string, string> = { n: "new-task", "/": "search" };

function takesKeys(target: EventTarget | null): boolean {
  // A dialog that has just closed may keep the focus until the next frame.
  if (!(target instanceof Element) || target.closest("dialog:not([open])")) return false;
  return target.closest("input, textarea, select, dialog") !== null;
}

function jump(event: KeyboardEvent): void {
  const id = SHORTCUTS[event.key];
  if (!id || takesKeys(event.target) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  document.getElementById(id)?.focus();
}

export function Top({ search, onSearch }: { search: string; onSearch(text: string): void }): JSX.Element {
  const [text, setText] = useDraft("", "new");
  const { run, refusal, isBusy } = useAction();
  useEffect(() => {
    document.addEventListener("keydown", jump);
    return () => document.removeEventListener("keydown", jump);
  }, []);
  const add = async (): Promise<void> => {
    if (!text.trim() || isBusy) return;
    // Emptied at once, so that the next task can be typed while this one is saved.
    setText("");
    if (!(await run({ do: "add", text }))) setText(text);
  };
  return (
    <div class="top">
      <form class="line" onSubmit={submitting(add)}>
        <Field id="new-task" label="New task" placeholder="What do you want done?" value={text} onText={setText} />
        <button type="submit" class={text ? "primary" : ""} aria-disabled={!text.trim()}>
          Add task
        </button>
      </form>
      <input
        id="search"
        type="search"
        aria-label="Search titles and text"
        placeholder="Search"
        maxLength={200}
        value={search}
        onInput={(event) => onSearch(event.currentTarget.value)}
      />
      <Refusal text={refusal} />
    </div>
  );
}

export function Halted({ overview: { halted, paused } }: { overview: Overview }): JSX.Element | null {
  const { run, refusal, isBusy } = useAction();
  if (!halted) return null;
  return (
    <div class="notice bad halted" role="alert">
      <p>
        <b>Shipping is halted.</b> <Sentence text={refusal ?? halted} />
      </p>
      {!paused && (
        <button type="button" aria-disabled={isBusy} onClick={clicking(() => run({ do: "resume" }))}>
          Resume shipping
        </button>
      )}
    </div>
  );
}

export function Problems({ problems: { total, listed } }: Pick<Overview, "problems">): JSX.Element | null {
  if (total === 0) return null;
  return (
    <Fold class="problems" label={`${plural(total, "problem")} with the board’s files`} isOpen={total <= 3}>
      <ul>
        {listed.map(({ file, message }) => (
          <li key={file + message}>
            <code>{file}</code> <Sentence text={message} />
          </li>
        ))}
        {total > listed.length && (
          <li>
            And {figure(total - listed.length)} more, which <code>foldloop status --json</code> lists.
          </li>
        )}
      </ul>
    </Fold>
  );
}
