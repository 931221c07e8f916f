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

const formSurvives = check("form-survives", "system-under-test", (evidence) => {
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
  return sameJson([was.tabs, was.selected], [is.tabs, is.selected])
    ? holds("An overtaken restore answer changed neither the tabs nor the selection.", after, stale)
    : broken("An overtaken restore answer replaced the newer tabs or the selection.", after, stale);
});

export const presentationReload: Check[] = [
  formSurvives,
  restored("own-tabs", "tabs", ["First", "Form"], "its lane's tabs and no others"),
  restored("selection-kept", "selected", ["Form"], "the tab that the person had selected"),
  restored("stays-collapsed", "collapsed", true, "its panel collapsed"),
  staleRestoreDropped,
];
