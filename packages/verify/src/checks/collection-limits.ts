import type { Check, Evidence, Finding } from "./check.ts";
import { broken, check, fieldsOf, holds, listOf, notExercised, observed } from "./check.ts";
import { allOf, callNamed, refused, tabLoads } from "./saved-session-calls.ts";

/** The kind with which a URL is refused, by where it has its mark. */
const AUTHENTICATION = [
  ["path", "at /oauth2/authorize", "authentication-path"],
  ["query", "with access_token in its query", "authentication-parameter"],
  ["fragment", "with id_token in its fragment", "authentication-parameter"],
] as const;

function ofHost(id: string, judge: Check["judge"]): Check {
  return check(id, "system-under-test", judge);
}

/** A refusal whose code has several causes counts only if its message names this one. */
function refusedFor(evidence: Evidence, name: string, what: string, code: string, cause: string): Finding {
  const finding = refused(evidence, name, what, code);
  return finding.result !== "holds" || callNamed(evidence, name)?.message.includes(cause)
    ? finding
    : notExercised(`${what} was refused, but its message does not say "${cause}".`, ...finding.cited);
}

function fileUnchanged(evidence: Evidence, name: string): Finding {
  const file = observed(evidence, `${name}-file`);
  if (!file) return notExercised("The collection file was not compared.");
  return fieldsOf(file).changed === false
    ? holds("The collection file is unchanged.", file)
    : broken("A call that should change nothing changed the collection file.", file);
}

/** The allowed twin of the refused restores. */
function restoredInTime(evidence: Evidence): Finding {
  const call = callNamed(evidence, "plan-in-time");
  const [load] = tabLoads(call?.requests ?? []);
  return call?.outcome === "done" && load
    ? holds("A plan that was used in time loaded its tab.", load, call.answer)
    : notExercised("Not even a plan that was used in time loaded its tab.");
}

/** The allowed twin of the saves that go past a limit. `fits` gets the number of tabs of each stored collection. */
function savedAtTheLimits(evidence: Evidence, fits: (sizes: number[]) => boolean): Finding {
  const [call, file] = [callNamed(evidence, "at-the-limits"), observed(evidence, "tabs-in-each-collection")];
  return call?.outcome === "done" && file && fits(listOf(file.value).map(Number))
    ? holds("A save at the limits is in the file.", call.answer, file)
    : notExercised("The file does not show a save that just reached the limit.");
}

function inspection(how: string, when: string, status: number, cause: string): Check {
  const id = `inspection-${how}`;
  return ofHost(id, (evidence) => {
    const calls = ["restore", "save"].flatMap((operation) => {
      const name = `${id}-${operation}`;
      const asked = callNamed(evidence, name)?.requests.find(({ site }) => site === "inspector");
      const answer = evidence.receiver.find(
        (entry) => entry.kind === "answered" && entry.request === asked?.seq && entry.status === status,
      );
      return asked && answer
        ? [
            refusedFor(evidence, name, `A ${operation} while ${when}`, "INSPECTION_FAILED", cause),
            holds("It was asked.", answer),
          ]
        : [notExercised(`The inspector did not answer ${status} during the ${operation}.`)];
    });
    return allOf(
      `While ${when}, a restore and a save were refused with INSPECTION_FAILED. No tab was loaded, and the file is unchanged.`,
      ...calls,
      fileUnchanged(evidence, id),
      restoredInTime(evidence),
    );
  });
}

function spoiled(name: string, how: string, cause: string): Check {
  return ofHost(`${name}-file`, (evidence) =>
    allOf(
      `While ${how}, a list and a save were refused with STORE_FAILED, and the file was left as it was.`,
      ...["save", "list"].map((operation) =>
        refusedFor(evidence, `${name}-${operation}`, `A ${operation} while ${how}`, "STORE_FAILED", cause),
      ),
      fileUnchanged(evidence, name),
    ),
  );
}

export const collectionLimits: Check[] = [
  ofHost("most-collections", (evidence, parameters) => {
    const most = Number(parameters.collections);
    return allOf(
      `Collection number ${most} was saved, and one more was refused with LIMIT. The file holds ${most}.`,
      refused(evidence, "too-many-collections", `A save of collection number ${most + 1}`, "LIMIT"),
      savedAtTheLimits(evidence, (sizes) => sizes.length === most),
    );
  }),
  ofHost("most-tabs", (evidence, parameters) => {
    const most = Number(parameters.tabs);
    return allOf(
      `A save of ${most + 1} open tabs was refused with INVALID, and a second save, of ${most} of them, is in the file.`,
      refusedFor(evidence, "too-many-tabs", `A save of ${most + 1} open tabs`, "INVALID", String(most)),
      savedAtTheLimits(evidence, (sizes) => Math.max(...sizes) === most),
    );
  }),
  ofHost("plan-expires", (evidence, parameters) => {
    const ms = Number(parameters.planMs);
    return allOf(
      `By the host's clock, a plan loaded its tab when ${ms - 1} ms old. One that was ${ms} ms old was refused with UNAVAILABLE, and loaded none.`,
      refused(
        evidence,
        "plan-late",
        `The use of a plan that was ${ms} ms old by the host's clock`,
        "UNAVAILABLE",
      ),
      restoredInTime(evidence),
    );
  }),
  ofHost("plan-cancelled", (evidence) =>
    allOf(
      "A cancelled plan was refused with UNAVAILABLE, and loaded no tab. One that was made with it and not cancelled loaded its tab.",
      refused(evidence, "plan-cancelled", "The use of a cancelled plan", "UNAVAILABLE"),
      restoredInTime(evidence),
    ),
  ),
  inspection("unavailable", "the inspector answered 503", 503, "is unavailable"),
  inspection("partial", "the inspector left one verdict out", 200, "a verdict on every text"),
  ofHost("authentication-urls", (evidence) =>
    allOf(
      `Saves of a tab ${AUTHENTICATION.map(([, tab]) => tab).join(", then ")}, were each refused as an authentication URL. The file is unchanged.`,
      ...AUTHENTICATION.map(([place, tab, kind]) =>
        refusedFor(evidence, `authentication-${place}`, `A save of a tab ${tab}`, "INVALID", kind),
      ),
      fileUnchanged(evidence, "authentication"),
    ),
  ),
  spoiled("corrupt", "one bit of the file's authentication tag was wrong", "is damaged"),
  spoiled("hard-linked", "the file had a second hard link", "another hard link"),
  ofHost("after-rotation", (evidence) => {
    const rotated = observed(evidence, "rotated");
    const { old, own, listed, inFile } = fieldsOf(rotated);
    if (!rotated || !listOf(inFile).includes(old))
      return notExercised("The collection from before the rotation is not in the file.");
    if (listOf(listed).includes(old))
      return broken("After a rotation, the actor's list has a collection from before it.", rotated);
    if (!listOf(listed).includes(own))
      return notExercised(
        "The actor's list lacks even the collection that it saved after the rotation.",
        rotated,
      );
    const plan = refused(
      evidence,
      "plan-after-rotation",
      "A plan for a collection from before the rotation",
      "UNAVAILABLE",
    );
    return allOf(
      "After a rotation, the actor's list has its new collection and not the old one, which is still in the file. A plan for the old one was refused with UNAVAILABLE.",
      { ...plan, cited: [...plan.cited, rotated] },
    );
  }),
];
