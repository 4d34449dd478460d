// Plays a runner of Gitea Actions over the runner's own protocol. Gitea makes the runs, statuses and logs; no step is executed.
import { eventually } from "../../support/project.ts";

/** Gives `finish(outcomes)`, which takes the next job that Gitea hands out and ends it: { [job]: { result, log } }. */
export async function startRunner(host) {
  let headers = {};
  const call = async (method, body) => {
    const reply = await fetch(`${host.url}/api/actions/runner.v1.RunnerService/${method}`, {
      method: "POST",
      headers: { "content-type": "application/json", "x-person": "1", ...headers },
      body: JSON.stringify(body),
    });
    if (!reply.ok) throw new Error(`${method}: ${await reply.text()}`);
    return reply.json();
  };
  const { token } = await host.owner.api("POST", "actions/runners/registration-token");
  const { runner } = await call("Register", { name: "tests", token, version: "0", labels: ["here"] });
  headers = { "x-runner-uuid": runner.uuid, "x-runner-token": runner.token };

  return async function finish(outcomes) {
    const { id, context } = await eventually("a job", async () => (await call("FetchTask", {})).task);
    const { result = "SUCCESS", log = "" } = outcomes[context.job] ?? {};
    const time = new Date().toISOString();
    const rows = log.split("\n").map((content) => ({ time, content }));
    await call("UpdateLog", { taskId: id, index: 0, rows, noMore: true });
    const ended = { result: `RESULT_${result}`, startedAt: time, stoppedAt: time };
    await call("UpdateTask", { state: { id, ...ended, steps: [{ id: 0, ...ended, logLength: rows.length }] } });
  };
}
