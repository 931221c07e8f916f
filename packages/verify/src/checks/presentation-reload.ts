import { broken, type Check, check, holds, notExercised, observed, requests, sameJson } from "./check.ts";

interface Presented {
  readonly tabs: readonly string[];
  readonly selected: readonly string[];
  readonly collapsed: boolean;
}

/** Compares one part of what the console presented, before and after it was reloaded. */
function restored(id: string, part: keyof Presented, expected: unknown, what: string): Check {
  return check(id, "system-under-test", (evidence) => {
    const [before, after] = [observed(evidence, "before-reload"), observed(evidence, "after-reload")];
    if (!before || !after || !sameJson((before.value as Presented)[part], expected))
      return notExercised(`The console was not reloaded with ${what}.`);
    return sameJson((after.value as Presented)[part], expected)
      ? holds(`The reloaded console came back with ${what}.`, after, before)
      : broken(`The reloaded console did not come back with ${what}.`, after, before);
  });
}

const ownTabs = check("own-tabs", "system-under-test", (evidence) => {
  const after = observed(evidence, "after-reload");
  const [foreign] = requests(evidence, { path: "/Foreign" });
  if (!after || !foreign) return notExercised("The console was not reloaded while another lane had a tab.");
  const { tabs } = after.value as Presented;
  if (tabs.includes("Foreign"))
    return broken("The reloaded console showed another lane's tab.", after, foreign);
  return sameJson(tabs, ["First", "Form"])
    ? holds(
        "The reloaded console came back with its lane's two tabs, and not the other lane's.",
        after,
        foreign,
      )
    : broken(`The reloaded console showed the tabs ${JSON.stringify(tabs)}, not First and Form.`, after);
});

const formSurvives = check("form-survives", "receiver", (evidence) => {
  const [typed, closed] = [observed(evidence, "typed"), observed(evidence, "console-closed")];
  const sent = closed && requests(evidence, { path: "/sent" }).find(({ seq }) => seq > closed.afterSeq);
  if (!typed || !sent) return notExercised("The form was not sent after the console had closed.");
  const again = requests(evidence, { path: "/app/form.html" }).find(({ seq }) => seq > typed.afterSeq);
  if (again) return broken("The form's page was loaded again after it had been filled in.", again, typed);
  return new URLSearchParams(sent.query).get("note") === typed.value
    ? holds("The form kept its text while the console was reloaded and closed.", sent, typed)
    : broken("The form lost its text while the console was reloaded and closed.", sent, typed);
});

const staleRestoreDropped = check("stale-restore-dropped", "system-under-test", (evidence) => {
  const [before, stale, after] = ["before-stale", "stale-answer", "after-stale"].map((name) =>
    observed(evidence, name),
  );
  if (!before || !stale || !after) return notExercised("No restore answer was delivered late.");
  const [was, is] = [before.value as Presented, after.value as Presented];
  if (was.selected.every((title) => (stale.value as string[]).includes(title)))
    return notExercised("The late answer had not been overtaken.", stale);
  if (!was.selected.every((title) => is.tabs.includes(title)))
    return broken(
      "An overtaken restore answer took the newer, selected tab out of the console.",
      after,
      stale,
      before,
    );
  return sameJson([was.tabs, was.selected], [is.tabs, is.selected])
    ? holds("An overtaken restore answer changed neither the tabs nor the selection.", after, stale)
    : broken("The tabs or the selection changed when an overtaken restore answer came.", after, stale);
});

export const presentationReload: Check[] = [
  formSurvives,
  ownTabs,
  restored("selection-kept", "selected", ["Form"], "the tab that the person had selected"),
  restored("stays-collapsed", "collapsed", true, "its panel collapsed"),
  staleRestoreDropped,
];
