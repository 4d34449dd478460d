import { z } from "zod";
import { ask, listOf, said } from "../engine/calls/answers.ts";

const plannedTask = z.object({
  title: said,
  what: z.string().trim().default(""),
  scenarios: listOf(z.coerce.string().trim().normalize()).default([]),
  after: listOf(z.string().trim()).default([]),
});

export const PLAN = {
  schema: z.object({
    phases: z.array(z.object({ title: z.string().trim().default(""), tasks: z.array(plannedTask) })),
  }),
  request: ask({
    phases: [
      {
        title: "what the phase achieves",
        tasks: [
          {
            title: "short, and unlike any other task's",
            what: "what must be true afterwards, and which test shows it",
            scenarios: ["the ids of the scenarios that it advances"],
            after: ["the titles of earlier tasks that it cannot be done without"],
          },
        ],
      },
    ],
  }),
};
export type Plan = z.output<typeof PLAN.schema>;

export const SCORE = {
  schema: z.object({
    score: z.number().min(0).max(100),
    reasons: z.string().trim().default(""),
    bugs: listOf(z.string()).default([]),
  }),
  request: ask(
    { score: 0, reasons: "what earned the score, and what would raise it", bugs: ["file: what goes wrong, and when"] },
    "End your reply with this JSON object. `score` is from 0 to 100, and with no bugs `bugs` is an empty list.",
  ),
};

// Missing fields are allowed here, since `checkVision` names them in better words.
const drafted = z.object({
  id: said,
  description: z.string().default(""),
  rubric: z.string().default(""),
  threshold: z.number().optional(),
  test: z.string().default(""),
});

export const DRAFT = {
  schema: z.object({
    goals: z.array(z.object({ id: said, title: z.string().default(""), scenarios: z.array(drafted) })),
  }),
  request: ask({
    goals: [
      {
        id: "short-name",
        title: "a broad thing that is wanted",
        scenarios: [
          {
            id: "short-name",
            description: "one thing that must be true",
            rubric: "what good looks like",
            threshold: 80,
            test: "a shell command",
          },
        ],
      },
    ],
  }),
};
