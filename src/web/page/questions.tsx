import type { JSX } from "preact";
import type { Detail, QuestionCard } from "../shapes.ts";
import { useAction } from "./api.ts";
import { hasDraft, useDraft, useSteady } from "./drafts.ts";
import { clicking, Field, nodes, Refusal, submitting } from "./parts.tsx";

function Asked({
  id,
  taskKey,
  item,
  field,
  isGone,
}: {
  id: string;
  taskKey: string;
  item: QuestionCard;
  field: string;
  isGone: boolean;
}): JSX.Element {
  const { number, stamp, question, details, options } = item;
  const [draft, setDraft] = useDraft(id, field);
  const { run, refusal, isBusy } = useAction();
  const answer = async (text: string): Promise<void> => {
    if (text.trim() && (await run({ do: "answer", id, key: taskKey, number, stamp, text }))) setDraft("");
  };
  return (
    <form class="question" onSubmit={submitting(() => answer(draft))}>
      <fieldset>
        <legend class="prose">{nodes(question)}</legend>
        {details.map((line, nth) => (
          <p key={nth} class="prose soft">
            {nodes(line)}
          </p>
        ))}
        {options.length > 0 && !isGone && (
          <div class="options">
            {options.map((option, nth) => (
              <button key={nth} type="button" aria-disabled={isBusy} onClick={clicking(() => answer(option.answer))}>
                {nodes(option.label)}
              </button>
            ))}
          </div>
        )}
        <div class="line">
          <Field
            label={`Your answer to question ${number}`}
            placeholder={options.length > 0 ? "Or in your own words" : "Your answer"}
            value={draft}
            onText={setDraft}
          />
          {isGone ? (
            <button type="button" onClick={() => setDraft("")}>
              Discard
            </button>
          ) : (
            <button type="submit" class={draft ? "primary" : ""} aria-disabled={isBusy || !draft.trim()}>
              Answer
            </button>
          )}
        </div>
        {isGone && !isBusy && (
          <p class="notice">This question was changed or answered elsewhere. Your words are kept.</p>
        )}
        <Refusal text={refusal} />
      </fieldset>
    </form>
  );
}

export function Questions({ task: { id, key: taskKey, questions } }: { task: Detail }): JSX.Element {
  // The same words may be asked twice, and a question's number changes when one above it is deleted.
  const keyFor = (one: QuestionCard): string =>
    `${one.stamp}-${questions.filter(({ stamp }) => stamp === one.stamp).indexOf(one)}`;
  const shown = useSteady(questions, keyFor, (key) => hasDraft(id, key));
  return (
    <>
      {shown.map(({ key, item, isGone }) => (
        <Asked key={key} id={id} taskKey={taskKey} field={key} item={item} isGone={isGone} />
      ))}
    </>
  );
}
