// One scenario in `vision status --json`. It imports nothing, since the web board's page uses it too.

export interface ScenarioReport {
  id: string;
  goal: string;
  description: string;
  met: boolean;
  testPassed: boolean;
  score: number | null;
  threshold: number;
  /** Why it is not met. */
  reason: string | null;
  bugs: string[];
  /** Its tasks that are not finished. */
  tasks: string[];
  commits: { commit: string; task: string; title: string }[];
  /** Oldest first. `lapsed`: it was for another wording of the scenario. `revision`: it led to one. */
  history: {
    commit: string;
    at: string;
    testPassed: boolean;
    score: number | null;
    threshold: number;
    reasons: string;
    bugs: string[];
    revision: boolean;
    lapsed: boolean;
  }[];
}
