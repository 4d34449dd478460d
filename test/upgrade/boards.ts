// The boards that record.ts has a release work on, and that stages.test.ts finishes with today's build.
// A task's `stop` reads the release's record, in format 1. The release is killed as soon as it has stored such a one.
import { finding, NO_LADDER, prompted, SWAP } from "../engine/turns.ts";
import { answering, FIRST, ORDERS, PAGE_ONE_ONLY, RIGHT, SECOND } from "../gates/check/orders.ts";
import { adds, SAMPLE } from "../support/project.ts";
import { builds, planned, scenario, visionOf } from "../vision/support.ts";

const PLAIN = "Say hello.\n";
const ASKS = { answer: { questions: [{ question: "How loud?", options: ["Soft"] }] } };
const PROBED = { ...adds("hello"), answer: { probe: "test -e src/hello.js" } };
const hasOutput = ({ progress }) => progress?.delivery;
const isMeasured = ({ progress }) => progress?.measured;

const shipping = (stop, ship = {}) => ({
  hasForge: true,
  settings: () => ({
    ...NO_LADDER,
    delivery: "ship",
    ship: {
      ci: "none",
      auto: ["unproved"],
      services: [{ name: "api", deploy: 'echo api >> "$HOME/deploys"' }],
      ...ship,
    },
  }),
  tasks: { hello: { writer: PROBED, stop } },
});

export const BOARDS = {
  writing: {
    settings: ({ scriptedAgent }) => ({
      agents: { one: scriptedAgent, two: scriptedAgent },
      roles: { default: "one", reviewer: ["one", "two"] },
      limits: { ready: 20 },
    }),
    tasks: {
      new: { text: PLAIN, stop: () => true },
      expanding: { text: PLAIN, expander: { hold: "expanding" } },
      expanded: { text: PLAIN, stop: ({ pending }) => pending.some(({ fill }) => fill) },
      prompted: { stop: () => true },
      writing: { writer: { hold: "writing" } },
      written: { stop: hasOutput },
      verifying: { stop: ({ progress }) => progress?.work },
      repairing: { writer: SWAP, stop: isMeasured },
      "asked-for-test": {
        writer: [{ files: { "src/more.js": "export {};\n" } }, { files: { "src/more.js": "export {};\n\n" } }],
        stop: ({ progress }) => progress?.askedForTest,
      },
      "half-reviewed": { stop: ({ progress }) => progress?.reviews.length === 1 },
      doubted: {
        reviewer: [finding("judgement", "A long name."), finding("blocker")],
        stop: ({ progress }) => progress?.reviews.length === 2,
      },
      "handing-over": { stop: ({ ruling }) => ruling },
      rejected: { command: ["reject", "Say it twice."] },
    },
  },
  waiting: {
    settings: () => ({ limits: { ready: 20, attempts: 1, repairs: 0 } }),
    tasks: {
      ready: { reviewer: finding("judgement", "A long name.") },
      broke: { writer: SWAP },
      refused: { reviewer: finding("blocker") },
      stuck: { reviewer: { exit: 1 } },
      asking: { writer: { ...adds("asking"), ...ASKS } },
      manual: { text: prompted("manual: Turn the key.") },
      paused: { stop: isMeasured, command: ["move", "8"] },
      abandoned: { command: ["move", "9"] },
    },
  },
  checking: {
    files: ORDERS,
    settings: () => ({ ...NO_LADDER, app: { start: "node server.js" } }),
    script: { checker: answering(FIRST + SECOND) },
    tasks: {
      branched: { writer: RIGHT, stop: ({ folder, pending }) => folder === "2-branched" && pending.length === 0 },
      specified: { writer: RIGHT, stop: ({ progress }) => progress?.spec },
      refuted: { writer: PAGE_ONE_ONLY, stop: ({ progress }) => progress?.checked },
      shown: { writer: RIGHT },
    },
  },
  pulls: {
    hasForge: true,
    settings: () => NO_LADDER,
    tasks: {
      "in-review": { command: ["approve"] },
      closed: { command: ["approve"], closes: 2 },
      approved: { command: ["move", "5"] },
    },
  },
  merged: shipping(({ rollout, pending }) => rollout?.stage === "merged" && pending.length === 0),
  deploying: shipping(({ rollout }) => rollout?.stage === "deploying"),
  "live-verifying": shipping(({ rollout }) => rollout?.stage === "live-verifying"),
  ejected: shipping(({ ejections, pending }) => ejections && pending.length === 0, {
    integration: { run: "test ! -e src/hello.js || test -e src/mend.js" },
  }),
  vision: {
    files: { ...SAMPLE, "vision.json": visionOf(scenario("hello")) },
    settings: () => NO_LADDER,
    script: { planner: planned([builds("hello")]) },
    run: ["vision", "run"],
    tasks: { "build-hello": { text: null, writer: adds("hello"), stop: ({ progress }) => progress?.reviews.length } },
  },
};
