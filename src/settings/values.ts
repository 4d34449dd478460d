// The kinds of value that settings hold.
import ms, { type StringValue } from "ms";
import { z } from "zod";

export const text = z.string().trim().min(1);
// YAML reads a bare `true` as a boolean, and it is a fine shell line.
export const shellLine = z.union([text, z.boolean().transform(String)], { error: "expected a shell command" });
export const oneOrMore = z.union([text.transform((one) => [one]), z.array(text)], {
  error: "expected a name or a list of them",
});
export const count = (least: number) => z.int().min(least);

const DURATION_HINT = "expected a duration with its unit, such as 90s, 30m or 2h";
export const milliseconds = z
  .string({ error: DURATION_HINT })
  .regex(/^\d+(\.\d+)? ?(ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?)$/, DURATION_HINT)
  .transform((value) => ms(value as StringValue))
  .refine((value) => value > 0, "expected more than zero");

export const projectPath = text.refine(
  (value) => !value.startsWith("/") && !value.split("/").includes(".."),
  "expected a path inside the project",
);
export const projectPaths = z.union([projectPath.transform((one) => [one]), z.array(projectPath)], {
  error: "expected a path inside the project, or a list of them",
});

export const remoteName = text.regex(/^[^-]/, "expected the name of a git remote");
export const variableName = text.regex(/^[A-Za-z_]\w*$/, "expected the name of an environment variable");

export const httpUrl = z.url({
  protocol: /^https?$/,
  error: "expected an address that starts with http:// or https://",
});
