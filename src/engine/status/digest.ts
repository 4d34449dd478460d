import { openItems } from "../../board/content.ts";
import { FOLDERS } from "../../board/folders.ts";
import type { Remark } from "../../board/pulls.ts";
import type { Problem } from "../../board/scan.ts";
import { inertLine, linkTo } from "../../board/sections.ts";
import { countByFolder, HANDED_OVER, isIn, WITH_LOOP } from "../../board/state.ts";
import type { Task } from "../../board/task.ts";
import { clip, localTime, oneLine, plural, shellWord } from "../../system/text.ts";
import type { FeatureQuestion } from "../feature.ts";
import { commandFor } from "../receipt.ts";
import type { TaskOrder } from "./order.ts";
import {
  courtOf,
  heldFromApproval,
  heldFromApproving,
  needsNoApproval,
  reportTask,
  type TaskReport,
} from "./report.ts";
import { standingOf, type View } from "./view.ts";

export interface Entry extends TaskReport {
  /** What the person can type about it. */
  commands: string[];
}

/** The board at a glance, for the terminal and for STATUS.md. */
export interface Digest {
  counts: string;
  notes: string[];
  questions: FeatureQuestion[];
  courts: { heading: string; entries: Entry[]; more: number }[];
  problems: Problem[];
}

const MAX_LISTED = { person: 50, team: 20, loop: 10 };

const REMARKS: Record<Remark["kind"], string> = {
  opinion: "an opinion",
  unfounded: "a claim that does not hold",
  untrusted: "no write access, so not acted on",
  unjudged: "not checked",
  late: "on the issue, after the work was done",
};

export function describeRemark({ kind, author, text, finding }: Remark): string {
  return [`${author} (${REMARKS[kind]}):`, text && `"${clip(text, 300)}"`, finding].filter(Boolean).join(" ");
}

function commandsFor(view: View, task: Task, { verdict, branch, remarks }: TaskReport): string[] {
  const { id, record, content } = task;
  const [question] = openItems(task.content);
  if (task.held) return [];
  if (remarks.length > 0 && !question && !isIn(task, "ready", "blocked"))
    return [commandFor("reject", id, '"what to change"'), commandFor("dismiss", id)];
  if (isIn(task, ...WITH_LOOP, "merged") || needsNoApproval(view, task)) return [];
  if (question) return [commandFor("show", id), commandFor("answer", id, `${question.number} "your answer"`)];
  if (isIn(task, "blocked") && content.manual !== undefined)
    return [commandFor("show", id), commandFor("move", id, "6")];
  if (isIn(task, "blocked")) {
    const hasWork = record?.blocked?.cause === "gate" && record.run?.strikes.some(({ work }) => work);
    return [commandFor("show", id), commandFor("move", id, "1"), ...(hasWork ? [commandFor("take", id)] : [])];
  }
  if (verdict === "unverified") return [commandFor("move", id, branch ? "2" : "1")];
  if (isIn(task, "approved") && !view.policyOf(task).delivery.isImmediate) return [];
  return [commandFor("show", id), ...approveCommand(view, task)];
}

/** Work that merges only after its prerequisites can be approved together with them. */
function approveCommand(view: View, task: Task): string[] {
  if (!heldFromApproving(view, task)) return [commandFor("approve", task.id)];
  const keys = standingOf(view, task).builtOn.map(({ key }) => key);
  const before = view.order.filter((other) => keys.includes(other.record?.key ?? "") && !isIn(other, "complete"));
  if ([...before, task].some((one) => heldFromApproval(view, one))) return [];
  const [first = task.id, ...rest] = [...before, task].map(({ id }) => id);
  return [commandFor("approve", first, rest.map(shellWord).join(" "))];
}

export function digest(view: View, planned: TaskOrder, notes: string[], questions: FeatureQuestion[] = []): Digest {
  const inFolder = countByFolder(view.tasks);
  const counts = FOLDERS.flatMap((folder) => (inFolder.has(folder) ? `${folder} ${inFolder.get(folder)}` : []));
  const inCourt = (whose: TaskReport["court"], tasks: Task[]): Task[] =>
    tasks.filter((task) => courtOf(view, task) === whose);
  const court = (heading: string, tasks: Task[], most: number): Digest["courts"][number] => ({
    heading,
    more: Math.max(0, tasks.length - most),
    entries: tasks.slice(0, most).map((task) => {
      const reported = reportTask(view, planned, task);
      return { ...reported, commands: commandsFor(view, task, reported) };
    }),
  });
  const [other] = planned.others;
  const finished = view.tasks.filter((task) => isIn(task, ...HANDED_OVER));
  const loops = [...finished, ...planned.writes, ...planned.checks, ...planned.others, ...planned.waiting.keys()];
  return {
    counts: `[${counts.join(" · ") || "no tasks"}]`,
    notes: [
      ...notes,
      ...(view.tasks.length === 0 ? ['Add one: foldloop add "what you want done"'] : []),
      ...(other
        ? [`Only \`${view.policyOf(other).command}\` works on ${plural(planned.others.length, "task")} here.`]
        : []),
    ],
    questions,
    courts: [
      court("Your court", inCourt("person", view.tasks), MAX_LISTED.person),
      court("With the team", inCourt("team", finished), MAX_LISTED.team),
      court("The loop's court", inCourt("loop", loops), MAX_LISTED.loop),
    ].filter(({ entries }) => entries.length > 0),
    problems: view.problems,
  };
}

/** "ready, proved" or "writing". */
export function describeState({ folder, stage, verdict, kept }: TaskReport): string {
  return isIn({ folder }, ...HANDED_OVER) ? `${stage}, ${kept ? "kept" : verdict}` : stage;
}

export function statusMarkdown({ counts, notes, questions, courts, problems }: Digest, at: number): string {
  const text = (outside: string): string => inertLine(oneLine(outside)).replace(/[[\]]/g, "\\$&");
  const link = (file: string, label: string): string => `[${text(label)}](${linkTo(file)})`;
  const entry = (one: Entry): string =>
    [
      `- ${link(`${one.folder}/${one.id}.md`, one.id)}: ${describeState(one)}${one.title === one.id ? "" : `. ${text(one.title)}`}`,
      ...(one.reason ? [`  - ${text(one.reason)}`] : []),
      ...(one.pull ? [`  - <${encodeURI(one.pull)}>`] : []),
      ...one.remarks.map((remark) => `  - ${text(describeRemark(remark))}`),
      ...(one.commands.length > 0
        ? [`  - ${one.commands.map((command) => `\`${oneLine(command).replaceAll("`", "")}\``).join(" or ")}`]
        : []),
    ].join("\n");
  const asked = ({ source, from, question, command }: FeatureQuestion): string =>
    `- ${text(`${source}: ${from} asks: ${question}`)}\n  - \`${oneLine(command).replaceAll("`", "")}\``;
  const blocks = [
    `# Status\n\n\`${counts}\``,
    ...notes.map(text),
    ...(questions.length > 0 ? [["## Questions for you\n", ...questions.map(asked)].join("\n")] : []),
    ...courts.map(({ heading, entries, more }) =>
      [`## ${heading}\n`, ...entries.map(entry), ...(more > 0 ? [`- and ${more} more`] : [])].join("\n"),
    ),
    ...(problems.length > 0
      ? [
          [
            "## Problems\n",
            ...problems.slice(0, 200).map(({ file, message }) => `- ${link(file, file)}: ${text(message)}`),
          ].join("\n"),
        ]
      : []),
    `Written by foldloop at ${localTime(at)}, and again at every tick. Edits here are not kept.`,
  ];
  return `${blocks.join("\n\n")}\n`;
}
