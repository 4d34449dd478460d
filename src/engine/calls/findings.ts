import { z } from "zod";
import { ask, said } from "./answers.ts";

const SEVERITIES = ["blocker", "mechanical", "judgement"] as const;

const severity = z.preprocess(
  (value) => String(value).toLowerCase().replace("judgment", "judgement"),
  z.enum(SEVERITIES),
);

export const FINDINGS = {
  schema: z.object({
    findings: z.array(z.object({ severity, file: z.string().default(""), message: said })),
    cleared: z.array(z.coerce.number()).default([]),
  }),
  request: ask(
    {
      findings: [
        { severity: SEVERITIES.join(" | "), file: "path/from/the/root", message: "what is wrong, and why it matters" },
      ],
    },
    "End your reply with this JSON object. With nothing to report, `findings` is an empty list.",
  ),
};

export type ReviewFinding = z.output<typeof FINDINGS.schema>["findings"][number];

export function describeFinding({ file, message }: ReviewFinding): string {
  return file ? `${file}: ${message}` : message;
}
