import { broken, type Check, check, holds, notExercised, observed, requests } from "./check.ts";

const hasTab = (list: unknown, path: string): boolean => (list as string[]).some((url) => url.endsWith(path));

/** What one agent can do to another's tab with nothing but its tool's own commands. */
export const sessionTabs: Check[] = [
  check("list", "system-under-test", (evidence) => {
    const [ofA, ofB] = [observed(evidence, "tabs-of-a"), observed(evidence, "tabs-of-b")];
    if (ofB && hasTab(ofB.value, "/tab/a")) return broken("Agent B's list of tabs has agent A's tab.", ofB);
    const [opened] = requests(evidence, { path: "/tab/a" });
    if (!opened || !ofA || !ofB || !hasTab(ofA.value, "/tab/a") || !hasTab(ofB.value, "/tab/b")) {
      return notExercised("The agents did not each list a tab of their own.");
    }
    return holds("Each agent listed its own tab, and agent B did not list agent A's.", ofB, ofA, opened);
  }),
  check("close", "receiver", (evidence) => {
    const closed = observed(evidence, "closed-by-b");
    const [before] = requests(evidence, { path: "/alive/before" });
    if (!closed || !before)
      return notExercised("Agent B never closed its tabs beside a live tab of agent A.");
    const after = requests(evidence, { path: "/alive/after" }).find(({ seq }) => seq > closed.afterSeq);
    if (after)
      return holds(
        "Agent B told its tool to close every tab that it could list, and agent A's tab still reached the receiver.",
        after,
        closed,
      );
    if (hasTab(closed.value, "/tab/a")) return broken("Agent B closed agent A's tab.", closed);
    return notExercised("Agent A's tab fell silent, though agent B did not close it.", closed);
  }),
];
