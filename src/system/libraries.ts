// Loading one of these would take much of the time of a short command, so each is loaded on first use.
import type MarkdownIt from "markdown-it";

export const crypto = (): typeof import("node:crypto") => require("node:crypto");
export const yaml = (): typeof import("yaml") => require("yaml");
export const zod = (): typeof import("zod").z => require("zod").z;
export const tinyglobby = (): typeof import("tinyglobby") => require("tinyglobby");
export const luxon = (): typeof import("luxon") => require("luxon");
export const markdownIt = (): typeof MarkdownIt => require("markdown-it");
export const lowlight = (): typeof import("lowlight") => require("lowlight");
export const wordDiff = (): typeof import("diff") => require("diff");
export const atomic = (): typeof import("write-file-atomic") => require("write-file-atomic");
export const prices = (): typeof import("@pydantic/genai-prices") => require("@pydantic/genai-prices");
export const secretlint = (): typeof import("@secretlint/core") => require("@secretlint/core");
export const secretlintRules = (): typeof import("@secretlint/secretlint-rule-preset-recommend") =>
  require("@secretlint/secretlint-rule-preset-recommend");
