import type { FeatureReport } from "../../collab/report.ts";
import { oneLine } from "../../system/text.ts";
import { paint } from "../print.ts";

const STYLES = { signed: "green", void: "yellow", refused: "red", waiting: "dim" } as const;

export function featureLines({ feature, state, seats, requests, check, problems }: FeatureReport): string {
  const width = Math.max(...seats.map(({ name }) => name.length));
  return [
    `${paint("bold", oneLine(feature))}  ${paint(state === "delivered" ? "green" : "cyan", state)}`,
    ...seats.map(
      ({ seat: role, name, signOff, objection }) =>
        `  ${role.padEnd(9)}  ${oneLine(name).padEnd(width)}  ${paint(STYLES[signOff], signOff)}${signOff === "refused" ? `: ${oneLine(objection ?? "")}` : ""}`,
    ),
    ...(check ? [`  ${paint("red", "✗")} ${oneLine(check)}`] : []),
    ...(requests.length > 0 ? ["  Open requests"] : []),
    ...requests.map(
      ({ from, to, ref, message }) =>
        `    ${oneLine(`${from} -> ${to.join(", ")}${ref && `, ${ref}`}: ${message}`, 400)}`,
    ),
    ...problems.map((problem) => `  ${paint("yellow", "!")} ${oneLine(problem)}`),
  ].join("\n");
}
