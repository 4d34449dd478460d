import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { LiveState, Overview } from "../shapes.ts";
import { useAction, useBoard } from "./api.ts";
import { Refusal, Sentence } from "./parts.tsx";
import { capital, elapsed, figure, folderName } from "./words.ts";

function Clock({ since }: { since: number }): JSX.Element {
  const [, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), 1000);
    return () => clearInterval(timer);
  }, []);
  return <span class="clock">{elapsed(Date.now() - since)}</span>;
}

function stateOf(loop: LiveState["loop"] | undefined, paused: boolean): string {
  if (!loop) return "Not connected";
  if (paused) return loop.step ? "Pausing" : "Paused";
  return { working: "Working", resting: "Watching", off: "Not running" }[loop.state];
}

function Loop({ overview: { paused, notes }, isLost }: { overview: Overview; isLost: boolean }): JSX.Element {
  const { live, open } = useBoard();
  const { run, refusal, isBusy } = useAction();
  const loop = isLost ? undefined : live?.loop;
  const step = loop?.step;
  const spent = loop?.usd ? `$${loop.usd.toFixed(2)}` : loop?.tokens ? `${figure(loop.tokens)} tokens` : "";
  const wakesAt = loop?.wakesAt && new Date(loop.wakesAt).toLocaleTimeString([], { timeStyle: "short" });
  return (
    <section class="loop" aria-label="The loop">
      <header>
        <span class={`state ${paused && !step ? "paused" : (loop?.state ?? "off")}`} role="status">
          {stateOf(loop, paused)}
        </span>
        <button type="button" aria-disabled={isBusy} onClick={() => run({ do: paused ? "resume" : "pause" })}>
          {paused ? "Resume" : "Pause"}
        </button>
      </header>
      {step && (
        <div class="step">
          {live?.title && (
            <button type="button" class="link" onClick={() => open(step.task)}>
              {live.title}
            </button>
          )}
          <p>
            {capital(step.name)} · <Clock since={step.since} />
            {spent && ` · ${spent} this run`}
          </p>
          {step.action && <p class="action">{step.action}</p>}
        </div>
      )}
      {loop?.state === "off" && (
        <p>
          <code>foldloop run</code> starts the loop.
        </p>
      )}
      {loop?.state === "resting" && !paused && wakesAt && <p>The next tick is at {wakesAt}, or when a task changes.</p>}
      {loop?.note && (
        <p class="warning">
          <Sentence text={loop.note} />
        </p>
      )}
      {notes.map((note) => (
        <p key={note} class="note">
          <Sentence text={note} />
        </p>
      ))}
      <Refusal text={refusal} />
    </section>
  );
}

interface Props {
  overview: Overview;
  isLost: boolean;
  view: string;
}

export function Side({ overview, isLost, view }: Props): JSX.Element {
  const { project, needed, counts, pages } = overview;
  return (
    <aside class="side">
      <p class="brand">
        <img src="icon.svg" alt="" width={22} height={22} /> <b>foldloop</b> <span>{project}</span>
      </p>
      <nav aria-label="Views">
        <a href="#needs-you" aria-current={view === "needs-you" && "page"}>
          Needs you {needed > 0 && <span class="needed">{figure(needed)}</span>}
        </a>
        {pages.map((name) => (
          <a key={name} href={`#${name}`} aria-current={view === name && "page"}>
            {capital(name)}
          </a>
        ))}
        <a href="#folders" aria-current={view === "folders" && "page"}>
          Folders
        </a>
      </nav>
      <ol class="counts" aria-label="Tasks in each folder">
        {counts.map(({ folder, count }) => (
          <li key={folder} class={count > 0 ? "" : "none"}>
            <span class="number">{folder[0]}</span> {folderName(folder)} <span class="count">{figure(count)}</span>
          </li>
        ))}
      </ol>
      <Loop overview={overview} isLost={isLost} />
    </aside>
  );
}
