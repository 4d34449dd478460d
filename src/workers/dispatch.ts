export { runSpecAt } from "../app/visit.ts";
export { runLadder } from "../ladder/job/kind.ts";
export { runAgentJob } from "./run-job.ts";
