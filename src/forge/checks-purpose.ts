// What a check is for. No host says so, so it is read from the names that people and services give their checks.
import type { CiCheck } from "./checks.ts";

/** How much a pass says about the code, from least to most. */
export const WEIGHT = { nothing: 0, lint: 1, build: 2, tests: 3 } as const;

/** `prTitle`, `pr-title` and `PR_title` are all `pr title`. */
function wordsOf(text: string): string {
  const spaced = text.replace(/([a-z]{2})([A-Z][a-z])/g, "$1 $2").toLowerCase();
  return spaced
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .replace(/\bpull requests?\b/g, "pr")
    .replace("continuous integration", "ci");
}

/** Gitea and several services give one check different names on a push and on a pull request. */
export function withoutEvent(name: string): string {
  const isOfService = /^(ci|continuous-integration|buildkite)\//.test(name);
  const event = isOfService
    ? /\/(push|branch|pr(-merge|-head)?)(?=\/|$)/
    : / (\((push|pull_request)\)|- (Branch|Pull Request))$/;
  return name.replace(event, "");
}

const anyOf = (...patterns: string[]): RegExp => new RegExp(`\\b(${patterns.join("|")})\\b`);

const SUBJECT = "(titles?|labels?|milestones?|descriptions?|assignees?|approvals?|change ?logs?|changesets?)";
const VERB = "(check(s|er)?|require[sd]?|enforcer?|validat(e|ion|or)|verify|lint(er)?|ensure|has|missing)";
/** Names that can only mean a rule about the pull request. */
const RULE = anyOf(
  "(easy ?)?cla( ?(assistant|bot))?|dco|sign(ed)? ?off|contributor licen[sc]e",
  "semantic (pr|commits?)|conventional (pr|commits?|titles?)|commit ?lint|commit (messages?|msg)|git ?lint",
  `pr (${SUBJECT}|body|name|size|template|checklist|lint|metadata)|lint pr|pr ?lint|branch nam(e|ing)|linked issues?`,
  `${VERB} (for )?(a |the )?${SUBJECT}|${SUBJECT} ${VERB}`,
  "wip|work in progress|do not merge|task list|release notes?|news (entry|fragment)|towncrier",
  "pull ?approve|policy bot|mergeable|merge freeze|code ?owners? (approval|review)|required reviews?",
);
/** These name a rule only where nothing else in the name speaks of code. */
const MAYBE_RULE = anyOf(SUBJECT, "label+er|triage|jira|semantic|reviewers?");
/** "The pull request needs a label", or "No milestone is set on this PR". */
const COMPLAINT = anyOf(
  `pr( \\w+){0,5} ${SUBJECT}|${SUBJECT}( \\w+){0,4} (of|on|for|to) (the|this|your) pr`,
  "sign(ed)? (the |our )?cla|signed off by|conventional commits?",
);
const TESTS = anyOf(
  "(py|unit|vi|c|doc|nex)?test(s|ing|suite)?|r?specs?|unit|e2e|integration|jest|mocha|phpunit|cypress|playwright|tox|nox",
);
const LINT = anyOf(
  "\\w*lint(er|ing|s)?|format(ting)?|fmt|prettier|biome|ruff|clippy|mypy|type ?check|types|tsc|style|spell(ing|check)?|pre commit",
);
const BUILD = anyOf("ci|builds?|compile|pipeline|default");
const CI_SERVICE = anyOf(
  "jenkins|buildkite|woodpecker|circle ?ci|travis|drone|team ?city|app ?veyor|azure pipelines|cirrus|semaphore|bitrise",
  "code ?build|concourse|bamboo|buildbot|tekton|zuul|gitlab|garnix|hydra|xcode cloud",
);
/** Previews, releases, scanners and review bots. */
const NOT_CI = anyOf(
  "deploy(s|ment|ments)?|previews?|publish|release|pages|docs|documentation|read ?the ?docs|storybook|chromatic|percy",
  "vercel|netlify|cloudflare|render|railway|amplify|surge|mintlify|gitbook",
  "codecov|coveralls|sonar\\w*|codacy|code ?climate|deep ?source|code ?factor|code ?ql|code scanning|semgrep",
  "security|snyk|socket|git ?guardian|gitleaks|fossa|licen[sc]e|dependency review|dependabot|renovate",
  "code ?rabbit\\w*|copilot|bugbot|review|danger|mergify|kodiak\\w*|auto ?(merge|assign)|assign|greetings?|welcome|stale|notify|comment",
);
/** Jobs that choose which others run. */
const SETUP =
  /^((detect|check|filter|get|find|what) (for )?)?((\w+ )?(changes|changed)( files| paths)?|paths?( filter)?|filter|set ?up|prepare|matrix|pre job|skip\w*( \w+)*)$/;
/** Jobs that sum up the others, and that pass when those were skipped. */
const SUMMARY = anyOf(
  "all ?(green|good|checks|jobs|tests|required)|required checks|ci (ok|success|passed|status|complete)|gate(keeper)?|summary|results?|conclusion",
);

/** The job's own name comes first, since a workflow called "Tests" may also hold a job that checks the title. */
function namesOf({ name, workflow, app }: CiCheck): string[] {
  return [workflow?.job ?? withoutEvent(name), workflow?.name ?? app ?? ""].map((text) => wordsOf(text).trim());
}

function namesRule(words: string): boolean {
  if (TESTS.test(words)) return false;
  return RULE.test(words) || (MAYBE_RULE.test(words) && !/\b(builds?|compile|deploy|type ?check)\b/.test(words));
}

/** Whether it judges the pull request and not its code: the title, labels, description, sign-off or changelog. */
export function isPullRule(check: CiCheck): boolean {
  const [own = "", around = ""] = namesOf(check);
  // "lint" in a workflow called "PR title" lints the title.
  const isCode = TESTS.test(own) || /\bbuild\b/.test(own) || (LINT.test(own) && !(own === "lint" && RULE.test(around)));
  return namesRule(own) || (namesRule(around) && !isCode);
}

/** Whether a failure is about the pull request, by the step that failed or by what the check says of it. */
export function failsOnPullRule(check: CiCheck, step = "", log = ""): boolean {
  const ofStep = wordsOf(step);
  if (TESTS.test(ofStep)) return false;
  if (RULE.test(ofStep)) return true;
  // A test's failure may quote any code.
  if (weightOf(check) === WEIGHT.tests) return false;
  const errors = log.match(/^(##\[error\]|::error).*/gm) ?? [];
  return [...check.details.split("\n"), ...errors].some((line) => COMPLAINT.test(wordsOf(line)));
}

export function isSummary(check: CiCheck): boolean {
  return check.workflow !== undefined && SUMMARY.test(namesOf(check)[0] ?? "");
}

/** Undefined for an outside service whose name says nothing. Any other job of Actions counts as a build. */
export function weightOf(check: CiCheck): number | undefined {
  const names = namesOf(check);
  const [own = ""] = names;
  if (isPullRule(check) || (SETUP.test(own) && !/^(tests?|build|lint) /.test(own))) return WEIGHT.nothing;
  if (isSummary(check)) return WEIGHT.lint;
  for (const [index, words] of names.entries()) {
    // A preview service names the site after itself, and a site may be called anything.
    if (!check.workflow && /^(vercel|netlify|codecov|coverage|security)\b/.test(words)) return WEIGHT.nothing;
    if (TESTS.test(words)) return WEIGHT.tests;
    // A service names a check after its pipeline, and "Build and deploy" builds.
    const isBuild =
      (!check.workflow && CI_SERVICE.test(words)) || /\bbuild (and )?(deploy|publish|release)\b/.test(words);
    if (NOT_CI.test(words) && !isBuild) return WEIGHT.nothing;
    if (LINT.test(words) && !/\bbuild\b/.test(words)) return WEIGHT.lint;
    // "build" in a workflow called "Tests" runs them, and in one called "Docs" it does not.
    if ((isBuild || BUILD.test(words)) && (index > 0 || !names[1])) return WEIGHT.build;
  }
  return check.workflow || BUILD.test(own) ? WEIGHT.build : undefined;
}
