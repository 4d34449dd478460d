import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Card, Column } from "../shapes.ts";
import { address, useBoard, useFetched } from "./api.ts";
import { Pager, Refusal, Sentence } from "./parts.tsx";
import { capital, FOLDERS, figure, folderName, isHandedOver, plural } from "./words.ts";

const NAMES = Object.keys(FOLDERS);

interface Moving {
  onMove(card: Card, to: string): void;
  /** A move that the server has not answered yet, which on a huge board takes a moment. */
  pending: { id: string; to: string } | undefined;
  /** The card in the person's hand. Only the page's own drags count, never data dropped from elsewhere. */
  dragged: { current: Card | undefined };
}

function Tile({ card, onMove, dragged, pending }: Moving & { card: Card }): JSX.Element {
  const { id, title, folder, stage, verdict, note } = card;
  const { open, live } = useBoard();
  const working = live?.loop.step?.task === id ? live.loop.step.name : undefined;
  const step = pending?.id === id && pending.to !== folder ? `Moving to ${folderName(pending.to)}…` : working;
  const hasVerdict = isHandedOver(folder) || (folder === "6-complete" && verdict !== "unverified");
  return (
    <li
      draggable
      onDragStart={(event) => {
        dragged.current = card;
        event.dataTransfer?.setData("text/plain", id);
      }}
      onDragEnd={() => {
        dragged.current = undefined;
      }}
    >
      <button
        type="button"
        class="tile"
        data-task={id}
        aria-haspopup="dialog"
        aria-describedby="how-to-move"
        onClick={() => open(id)}
        onKeyDown={({ key, ctrlKey, metaKey, altKey, repeat }) => {
          const to = NAMES.find((name) => name[0] === key);
          if (to && !(ctrlKey || metaKey || altKey || repeat)) onMove(card, to);
        }}
      >
        <span class="title">{title}</span>
        {hasVerdict && <span class={`badge ${verdict}`}>{capital(verdict)}</span>}
        {stage === "changes-requested" && !step && <span class="badge">Rework</span>}
        {step ? (
          <span class="note busy">{capital(step)}</span>
        ) : (
          note && (
            <span class="note">
              <Sentence text={note} />
            </span>
          )
        )}
      </button>
    </li>
  );
}

function Folder({
  column,
  isSearch,
  onTurn,
  ...moving
}: Moving & { column: Column; isSearch: boolean; onTurn(from: number): void }): JSX.Element {
  const { folder, items, total } = column;
  const [isOver, setOver] = useState(false);
  const hover = (event: DragEvent): void => {
    const card = moving.dragged.current;
    if (!card || card.folder === folder) return;
    event.preventDefault();
    setOver(true);
  };
  return (
    <section
      class={isOver ? "folder over" : "folder"}
      aria-label={folderName(folder)}
      onDragEnter={hover}
      onDragOver={hover}
      onDragLeave={() => setOver(false)}
      onDrop={(event) => {
        event.preventDefault();
        setOver(false);
        if (moving.dragged.current) moving.onMove(moving.dragged.current, folder);
      }}
    >
      <h2>
        <kbd>{folder[0]}</kbd> {folderName(folder)} <span class="count">{figure(total)}</span>
      </h2>
      {total === 0 ? (
        <p class="purpose">{isSearch ? "No match." : FOLDERS[folder]?.purpose}</p>
      ) : (
        <ul key={column.from}>
          {items.map((card) => (
            <Tile key={card.id} card={card} {...moving} />
          ))}
        </ul>
      )}
      <Pager page={column} of={folderName(folder)} onTurn={onTurn} />
    </section>
  );
}

export function Folders({ search }: { search: string }): JSX.Element {
  const { version, act, announce } = useBoard();
  const [turned, setTurned] = useState({ search, from: NAMES.map(() => 0) });
  const from = turned.search === search ? turned.from : NAMES.map(() => 0);
  const { data, error } = useFetched<Column[]>(address("folders", { search, from: from.join() }), version);
  const [pending, setPending] = useState<Moving["pending"]>();
  const dragged = useRef<Card | undefined>(undefined);

  // A card that changes folder is a new element, and the focus goes with it.
  const focused = document.activeElement instanceof HTMLElement ? document.activeElement.dataset.task : undefined;
  useLayoutEffect(() => {
    if (focused === undefined || document.activeElement !== document.body) return;
    document.querySelector<HTMLElement>(`[data-task="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  });

  const onMove = async ({ id, key, folder }: Card, to: string): Promise<void> => {
    if (folder === to) return;
    setPending({ id, to });
    const outcome = await act({ do: "move", id, key, from: folder, to });
    setPending(undefined);
    if (!outcome.good) announce(outcome);
  };
  const total = data?.reduce((all, column) => all + column.total, 0) ?? 0;
  return (
    <div class="folders">
      <h1 class="unseen">Folders</h1>
      <p class="hint">
        <span role="status">{search && data && `${plural(total, "task")} found. `}</span>
        <span id="how-to-move">Drag a task to move it, or focus it and press its new folder’s number.</span>
      </p>
      {!data && <Refusal text={error} />}
      <div class="grid">
        {data?.map((column, nth) => (
          <Folder
            key={column.folder}
            column={column}
            isSearch={search !== ""}
            dragged={dragged}
            pending={pending}
            onMove={onMove}
            onTurn={(to) => setTurned({ search, from: from.with(nth, to) })}
          />
        ))}
      </div>
    </div>
  );
}
