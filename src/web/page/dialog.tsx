import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Detail } from "../shapes.ts";
import { address, useAction, useBoard, useFetched } from "./api.ts";
import { Refusal, submitting } from "./parts.tsx";
import { TaskCard } from "./task.tsx";
import { FOLDERS, folderName } from "./words.ts";

/** The way to move a task where there is nothing to drag with. */
function Move({ task: { id, key, folder } }: { task: Detail }): JSX.Element {
  const [chosen, setChosen] = useState<string>();
  const { run, refusal, isBusy } = useAction();
  const to = chosen ?? folder;
  const move = async (): Promise<void> => {
    if (to !== folder && (await run({ do: "move", id, key, from: folder, to }))) setChosen(undefined);
  };
  return (
    <form class="line" onSubmit={submitting(move)}>
      <select aria-label="Folder" value={to} onChange={(event) => setChosen(event.currentTarget.value)}>
        {Object.keys(FOLDERS).map((name) => (
          <option key={name} value={name}>
            {name[0]} {folderName(name)}
          </option>
        ))}
      </select>
      <button type="submit" aria-disabled={isBusy || to === folder}>
        Move
      </button>
      <Refusal text={refusal} />
    </form>
  );
}

export function TaskDialog({
  id,
  onClose,
  children,
}: {
  id: string;
  onClose(): void;
  children: JSX.Element;
}): JSX.Element {
  const { data, error } = useFetched<Detail>(address("task", { id }), useBoard().version);
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = (): void => dialog.current?.close();
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: the click is on the backdrop, and Escape does the same
    <dialog
      ref={dialog}
      aria-label={data?.title ?? id}
      onClose={onClose}
      onClick={({ target }) => target === dialog.current && close()}
    >
      <div class="sheet">
        <div class="bar">
          {data && <Move task={data} />}
          <button type="button" class="quiet close" onClick={close}>
            Close
          </button>
        </div>
        <Refusal text={error} />
        {data && <TaskCard task={data} isWhole />}
      </div>
      {children}
    </dialog>
  );
}
