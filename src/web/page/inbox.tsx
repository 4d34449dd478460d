import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Detail, Overview, Page } from "../shapes.ts";
import { address, useBoard, useFetched } from "./api.ts";
import { hasDraft, useSteady } from "./drafts.ts";
import { Pager, Refusal } from "./parts.tsx";
import { TaskCard } from "./task.tsx";
import { isWithLoop, plural } from "./words.ts";

function Empty({ overview }: { overview: Overview }): JSX.Element {
  const { live } = useBoard();
  const queued = overview.counts.reduce((all, one) => all + (isWithLoop(one.folder) ? one.count : 0), 0);
  const next = (): JSX.Element | string => {
    if (queued === 0) return "Say what you want done in the box above. One line is enough.";
    if (overview.paused) return `The loop is paused, with ${plural(queued, "task")} in its queue.`;
    if (live?.loop.state === "off")
      return (
        <>
          <code>foldloop run</code> starts on the {plural(queued, "task")} in the queue.
        </>
      );
    return `The loop has ${plural(queued, "task")} in its queue. Questions and finished work will arrive here.`;
  };
  return (
    <div class="empty">
      <img src="icon.svg" alt="" width={40} height={40} />
      <h2>{overview.counts.every(({ count }) => count === 0) ? "No tasks yet" : "Nothing needs you"}</h2>
      <p>{next()}</p>
    </div>
  );
}

function Cards({ tasks, overview }: { tasks: Detail[]; overview: Overview }): JSX.Element {
  const shown = useSteady(tasks, ({ id }) => id, hasDraft);
  if (shown.length === 0) return <Empty overview={overview} />;
  return (
    <>
      {shown.map(({ key, item, isGone }) => (
        <TaskCard key={key} task={item} isGone={isGone} />
      ))}
    </>
  );
}

/** What needs the person. */
export function Inbox({ overview }: { overview: Overview }): JSX.Element {
  const [from, setFrom] = useState(0);
  const { data, error } = useFetched<Page<Detail>>(address("needed", { from }), useBoard().version);
  const turn = (to: number): void => {
    setFrom(to);
    window.scrollTo(0, 0);
  };
  return (
    <div class="inbox">
      <h1 class="unseen">Needs you</h1>
      {data ? <Cards key={data.from} tasks={data.items} overview={overview} /> : <Refusal text={error} />}
      {data && <Pager page={data} of="what needs you" onTurn={turn} />}
    </div>
  );
}
