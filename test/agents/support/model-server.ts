// A scripted model on loopback that speaks Anthropic's, OpenAI's and Google's APIs. It is the only stand-in: the CLIs are real.
// A turn is { say }, { tool, input }, { status, body, headers } or { hang: true }. The last turn repeats.
// For OpenAI and Google, a turn's `usage` overrides fields of the reply's.
import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";

export const TOKENS_PER_REPLY = 1050;
const [INPUT, OUTPUT] = [1000, 50];

const named = (events) => events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");

const APIS = {
  anthropic: {
    path: /^\/v1\/messages(\?|$)/,
    tools: (body) => body.tools?.map((tool) => tool.name) ?? [],
    reply({ say, tool, input }, id, { model }) {
      const usage = { input_tokens: INPUT, output_tokens: OUTPUT };
      const block = tool ? { type: "tool_use", id: `toolu_${id}`, name: tool, input: {} } : { type: "text", text: "" };
      const delta = tool
        ? { type: "input_json_delta", partial_json: JSON.stringify(input) }
        : { type: "text_delta", text: say };
      return named([
        {
          type: "message_start",
          message: { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage },
        },
        { type: "content_block_start", index: 0, content_block: block },
        { type: "content_block_delta", index: 0, delta },
        { type: "content_block_stop", index: 0 },
        { type: "message_delta", delta: { stop_reason: tool ? "tool_use" : "end_turn" }, usage },
        { type: "message_stop" },
      ]);
    },
  },
  openai: {
    path: /^\/v1\/responses$/,
    tools: (body) => body.tools?.map((tool) => tool.name ?? tool.type) ?? [],
    reply({ say, tool, input, usage: more }, id) {
      const call = { call_id: `call_${id}`, name: tool };
      let item = { type: "message", id: `msg_${id}`, role: "assistant", content: [{ type: "output_text", text: say }] };
      if (typeof input === "string") item = { type: "custom_tool_call", ...call, input };
      else if (tool) item = { type: "function_call", ...call, arguments: JSON.stringify(input) };
      const usage = { input_tokens: INPUT, output_tokens: OUTPUT, total_tokens: TOKENS_PER_REPLY, ...more };
      return named([
        { type: "response.created", response: { id: `resp_${id}` } },
        { type: "response.output_item.done", item },
        { type: "response.completed", response: { id: `resp_${id}`, usage } },
      ]);
    },
  },
  google: {
    path: /:streamGenerateContent/,
    tools: (body) => body.tools?.flatMap((group) => group.functionDeclarations ?? []).map((tool) => tool.name) ?? [],
    reply({ say, tool, input, usage }) {
      const parts = [tool ? { functionCall: { name: tool, args: input } } : { text: say }];
      const usageMetadata = {
        promptTokenCount: INPUT,
        candidatesTokenCount: OUTPUT,
        totalTokenCount: TOKENS_PER_REPLY,
        ...usage,
      };
      const candidates = [{ content: { role: "model", parts }, finishReason: "STOP" }];
      return `data: ${JSON.stringify({ candidates, usageMetadata })}\n\n`;
    },
  },
};

export class ModelServer {
  /** { tools, text, body, headers } for each request for a reply. */
  requests = [];
  turns = [];
  server = http.createServer((request, response) => this.serve(request, response).catch(() => response.destroy()));

  async start() {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${this.server.address().port}`;
    return this;
  }

  /** A turn may be a function of the request. */
  play(...turns) {
    this.turns = turns.flat();
  }

  /** All that the model was shown, as JSON text. */
  get seen() {
    return this.requests.map(({ text }) => text).join("\n");
  }

  async serve(request, response) {
    const api = Object.values(APIS).find(({ path }) => path.test(request.url));
    if (!api) return response.writeHead(404).end();
    const body = await json(request);
    const seen = { tools: api.tools(body), text: JSON.stringify(body), body, headers: request.headers };
    this.requests.push(seen);
    const next = this.turns.length > 1 ? this.turns.shift() : this.turns[0];
    const turn = typeof next === "function" ? next(seen) : next;
    if (turn.hang) return undefined;
    if (turn.status) {
      const headers = { "content-type": "application/json", ...turn.headers };
      return response.writeHead(turn.status, headers).end(JSON.stringify(turn.body));
    }
    const reply = api.reply(turn, this.requests.length, body);
    return response.writeHead(200, { "content-type": "text/event-stream" }).end(reply);
  }

  stop() {
    this.server.close();
    this.server.closeAllConnections();
  }
}
