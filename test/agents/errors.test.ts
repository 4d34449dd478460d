// Each CLI's own list of errors, as its events give them once the model has replied and the work has begun.
import { expect } from "vitest";
import { ADAPTERS } from "../../src/agents/adapters.ts";
import { Progress } from "../../src/agents/progress.ts";
import { blameIfRepeated } from "../../src/engine/calls/cooldown.ts";
import { test } from "./support/fixture.ts";

const claude = (error, result = "API Error", status = null) => [
  [
    { type: "assistant", error },
    { type: "result", subtype: "success", is_error: true, result, api_error_status: status },
  ],
];
const claudeEnd = (subtype, terminal_reason) => [[{ type: "result", subtype, is_error: true, terminal_reason }]];
const codex = (message) => [[{ type: "turn.failed", error: { message } }]];
const gemini = (message, exitCode) => [[{ type: "result", status: "error", error: { message } }], exitCode];
const opencode = (name, data = {}) => [[{ type: "error", error: { name, data } }]];
const antigravity = (error) => [[{ event: "result", result: { status: "ERROR", error } }]];

/** What it prints, and the kind of its ending. A pattern stands for `unusable`, with that next step. */
const ERRORS = {
  claude: [
    [claude("authentication_failed"), /auth login/],
    [claude("oauth_org_not_allowed", "Use an Anthropic API key instead", 403), /administrator/],
    [claude("account_on_hold"), /lift/],
    [claude("verification_required"), /verification/],
    [claude("cloud_credential_error"), /cloud/],
    [claude("billing_error"), /credit/],
    [claude("model_not_found"), /`model`/],
    [claude("rate_limit"), "usage-limit"],
    [claude("overloaded"), "outage"],
    [claude("server_error", "The response took too long"), "outage"],
    [claude("unknown"), "outage"],
    [claude("unknown", "Proxy Authentication Required", 407), /proxy/],
    [claude("a_future_code", "No", 400), "outage"],
    [claude("a_future_code", "No", 418), "outage"],
    [claude("invalid_request", "You have reached your specified API usage limits.", 400), "usage-limit"],
    [claude("invalid_request", "Prompt is too long", 400), "failed"],
    [claude("invalid_request", "Request too large", 413), "failed"],
    [claude("invalid_request", "This request appears to violate our Usage Policy"), "failed"],
    [claude("max_output_tokens"), "failed"],
    [claudeEnd("error_max_turns", "max_turns"), "failed"],
    [claudeEnd("success", "blocking_limit"), "failed"],
    [claudeEnd("error_during_execution", "turn_setup_failed"), "outage"],
    [claudeEnd("error_of_the_future"), "outage"],
  ],
  codex: [
    [codex("You hit your spend cap set in your workspace. Increase your spend cap to continue."), /Raise/],
    [codex("Your workspace is out of credits. Add credits to continue."), /credit/],
    [codex("Quota exceeded. Check your plan and billing details."), /credit/],
    [codex("To use Codex with your ChatGPT plan, upgrade to Plus: https://chatgpt.com/explore/plus."), /plan/],
    [codex("You’ve hit your usage limit. Upgrade to Plus to continue using Codex, or try again later."), "usage-limit"],
    [codex("exceeded retry limit, last status: 429 Too Many Requests"), "usage-limit"],
    [codex("Your access token could not be refreshed. Please log out and sign in again."), /codex login/],
    [codex("Missing environment variable: `KEY`."), /codex login/],
    [codex("unexpected status 403 Forbidden: Country, region, or territory not supported"), /region/],
    [codex("unexpected status 400 Bad Request: Your organization must be verified to use the model"), /verification/],
    [codex("codex-linux-sandbox was required but not provided"), /codex sandbox/],
    [codex("sandbox error: seccomp setup error"), /codex sandbox/],
    [codex("Selected model is at capacity. Please try a different model."), "outage"],
    [codex("We’re currently experiencing high demand, which may cause temporary errors."), "outage"],
    [codex("stream disconnected before completion: the request took too long"), "outage"],
    [codex("Error while reading the server response: EOF"), "outage"],
    [codex("internal error; agent loop died unexpectedly"), "outage"],
    [codex("turn aborted. Something went wrong? Hit `/feedback` to report the issue."), "outage"],
    [codex("Fatal error: something new"), "outage"],
    [codex("Codex ran out of room in the model's context window."), "failed"],
    [codex("stream disconnected before completion: Incomplete response returned, reason: content_filter"), "failed"],
    [codex("This request has been flagged for possible cybersecurity risk."), "failed"],
    [codex("shared rollout token budget exhausted"), "failed"],
    [codex("Image poisoning"), "failed"],
  ],
  gemini: [
    [gemini("No method", 41), /log in/],
    ...[42, 44, 52, 55].map((code) => [gemini("Refused", code), /by hand/]),
    [gemini("Reached max session turns for this session.", 53), "failed"],
    [gemini("Error executing tool write_file: no space left", 54), "outage"],
    [gemini("Verify your account to continue.", 403 % 256), /verification/],
    [gemini("User location is not supported for the API use.", 400 % 256), /region/],
    [gemini("You exceeded your current quota, please check your plan and billing details.", 429 % 256), "usage-limit"],
    [gemini("The model returned an empty response with no text or thoughts.", 0), "outage"],
    [gemini("The model returned reasoning thoughts but no final response text. If your context window", 0), "outage"],
    [gemini("Model response was truncated because it exceeded the token limit.", 0), "failed"],
    [gemini("The model response was blocked due to recitation/copyright filters.", 0), "failed"],
    [gemini("Something new", 99), "outage"],
  ],
  opencode: [
    [opencode("ProviderAuthError"), /auth login/],
    [opencode("APIError", { message: "Insufficient balance", statusCode: 401 }), /credit/],
    [
      opencode("APIError", { message: "Your workspace has reached its monthly spending limit", statusCode: 401 }),
      /Raise/,
    ],
    [opencode("APIError", { message: "Conflict", statusCode: 409 }), "outage"],
    [opencode("MessageAbortedError", { message: "Aborted" }), "outage"],
    [opencode("UnknownError", { message: "Unexpected server error", ref: "1" }), "outage"],
    [opencode("FutureError"), "outage"],
    ...["ContextOverflow", "ContentFilter", "MessageOutputLength", "StructuredOutput"].map((name) => [
      opencode(`${name}Error`, { message: "The stream ended" }),
      "failed",
    ]),
  ],
  antigravity: [
    [antigravity("UNAUTHENTICATED"), /log in/],
    [antigravity("PERMISSION_DENIED"), /log in/],
    [antigravity("UNAVAILABLE"), "outage"],
    [antigravity("SOMETHING_NEW"), "outage"],
  ],
};

test.for(Object.keys(ERRORS))(
  "Only the work's own failure is a strike: the errors of %s",
  async (kind, { fixture }) => {
    const { cwd, env, home: scratch } = fixture;
    const request = { agent: { kind, name: kind }, access: "write", prompt: "", answerSchema: {}, cwd, scratch, env };
    for (const [[events, exitCode = 1], wanted] of ERRORS[kind]) {
      const progress = new Progress({ ...request, onAction() {}, onLog() {} });
      const launch = await ADAPTERS[kind].launch(request, progress);
      progress.replied();
      for (const event of events) launch.read(JSON.stringify(event), "stdout");
      const ending =
        typeof wanted === "string" ? { kind: wanted } : { kind: "unusable", next: expect.stringMatching(wanted) };
      expect.soft(launch.ending(exitCode, ""), JSON.stringify(events)).toMatchObject(ending);
      launch.close?.();
    }
  },
);

test("an unknown error that keeps ending the same work is not paid for all day", () => {
  const progress = new Progress({ agent: { kind: "codex" }, onLog() {} });
  progress.replied();
  const unknown = progress.unknownError({ title: "Codex" }, "Something new");
  const kinds = (work, ...endings) => endings.map((ending) => blameIfRepeated(work, ending).kind).join(" ");
  expect(kinds("one", unknown, unknown, unknown, unknown)).toBe("outage outage failed failed");
  expect(kinds("one", { kind: "finished" }, unknown)).toBe("finished outage");
  expect(kinds("two", unknown, ...Array(3).fill({ kind: "outage" }))).toBe("outage outage outage outage");
});
