import { createInterface } from "node:readline/promises";
import { EXIT, ExpectedError } from "../../system/errors.ts";
import { slug } from "../../system/text.ts";
import type { Vision } from "../../vision/file.ts";
import { note, paint } from "../print.ts";

export type Ask = (question: string) => Promise<string>;

/** Runs `talk` with the terminal. Ctrl-C and Ctrl-D end it with nothing written. */
export async function inTerminal<T>(talk: (ask: Ask) => Promise<T>): Promise<T> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  terminal.on("SIGINT", () => terminal.close());
  // As an iterator it keeps lines that are pasted ahead of their questions.
  const lines = terminal[Symbol.asyncIterator]();
  let isClosed = false;
  terminal.on("close", () => {
    isClosed = true;
  });
  try {
    return await talk(async (question) => {
      if (!isClosed) {
        terminal.setPrompt(`${question} `);
        terminal.prompt();
      }
      const { done, value } = await lines.next();
      if (done) throw new ExpectedError("The interview was ended.", "Nothing was written.", EXIT.wrong);
      return value.trim();
    });
  } finally {
    terminal.close();
  }
}

async function insist(
  ask: Ask,
  question: string,
  why: string,
  isGood = (answer: string): boolean => answer !== "",
): Promise<string> {
  for (;;) {
    const answer = await ask(question);
    if (isGood(answer)) return answer;
    note(`    ${paint("yellow", why, process.stderr)}`);
  }
}

export async function interview(ask: Ask): Promise<Vision["goals"]> {
  note(
    "A goal is a broad thing that you want. A scenario is one thing that must be true for it, with its own bar.\nAn empty answer ends a list.\n",
  );
  const goals: Vision["goals"] = [];
  const taken = new Set<string>();
  const idFor = (kind: string, text: string): string => {
    const stem = slug(text).split("-").slice(0, 4).join("-");
    let id = stem;
    for (let nth = 2; taken.has(kind + id); nth++) id = `${stem}-${nth}`;
    taken.add(kind + id);
    return id;
  };
  for (;;) {
    const title = await insist(
      ask,
      `Goal ${goals.length + 1}:`,
      "A vision needs a goal.",
      (answer) => answer !== "" || goals.length > 0,
    );
    if (!title) return goals;
    const scenarios: Vision["goals"][number]["scenarios"] = [];
    for (;;) {
      const description = await insist(
        ask,
        `  Scenario ${scenarios.length + 1}, what must be true:`,
        "A goal needs a scenario.",
        (answer) => answer !== "" || scenarios.length > 0,
      );
      if (!description) break;
      const rubric = await insist(
        ask,
        "    Rubric, what good looks like:",
        "It needs a rubric, which the scorer judges by.",
      );
      const typed = await insist(ask, "    Threshold, 0 to 100 [80]:", "Type a whole number from 0 to 100.", (answer) =>
        /^(100|\d{1,2})?$/.test(answer),
      );
      const test = await insist(
        ask,
        "    Test command, whose file need not exist yet:",
        "It needs a test, such as: node --test test/adds.test.js",
      );
      scenarios.push({ id: idFor("scenario", description), description, rubric, threshold: Number(typed || 80), test });
    }
    goals.push({ id: idFor("goal", title), title, scenarios });
  }
}
