import { z } from "zod";
import { count, httpUrl, milliseconds, oneOrMore, remoteName, text, variableName } from "./values.ts";
import { FORGES } from "./vocabulary.ts";

export const forge = z.strictObject({
  kind: z.enum(FORGES).optional().describe("Default: detected from the remote."),
  url: httpUrl.optional().describe("The host's address. Default: the remote's."),
  repo: text
    .regex(/^[\w.-]+\/[\w.-]+$/, "expected owner/name")
    .optional()
    .describe("owner/name. Default: the remote's."),
  remote: remoteName.default("origin").describe("The git remote to fetch from and push to."),
  tokenEnv: variableName.optional().describe("The variable that holds the token."),
  label: text.optional().describe("Open issues with this label become tasks. Default: none do."),
  bots: oneOrMore.default([]).describe("Logins without write access whose comments may cause rework."),
  followFor: milliseconds.prefault("14d").describe("How long after its merge a pull request's comments are read."),
  reworks: count(0).default(3).describe("Reworks of one pull request for failed CI or conflicts."),
  reviewsPerTick: count(0).default(2).describe("Draft reviews of teammates' pull requests in one tick; 0 for none."),
  poll: milliseconds.prefault("5m").describe("The longest that `run` sleeps before it asks the forge again."),
});
