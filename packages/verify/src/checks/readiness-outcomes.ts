import type { Check, Observation } from "./check.ts";
import {
  barrierAfter,
  broken,
  check,
  fieldsOf,
  holds,
  listOf,
  notExercised,
  observed,
  requests,
} from "./check.ts";

const PAGES = {
  login: "a sign-in form",
  challenge: "a request for a one-time code",
  "unexpected-account": "another account's page",
  "incomplete-shell": "a shell whose control never came to life",
  timeout: "a page that was redirected away from the described address",
};

/** A screenshot as an answer or the record names it. For the record's, the probe adds what it found in that file. */
interface Screenshot {
  readonly file?: string;
  readonly sha256?: string;
  readonly notKept?: string;
  readonly onDisk?: { readonly sha256: string; readonly pixel: string };
}

function screenshotOf(answer: Observation): Screenshot {
  return fieldsOf(answer).screenshot ?? {};
}

/** How many PNG files the probe found in the record's folder, just after that answer. */
function picturesAfter(answer: Observation): number {
  return listOf(fieldsOf(answer).pictures).length;
}

/** The receiver serves each case at `/inbox/OUTCOME`, and the probe notes the answer under that name. */
const outcomes: Check[] = Object.entries(PAGES).map(([id, page]) =>
  check(id, "system-under-test", (evidence) => {
    const [[served], answer] = [requests(evidence, { path: `/inbox/${id}` }), observed(evidence, id)];
    if (!served || !answer || answer.afterSeq < served.seq)
      return notExercised(`Nobody asked about ${page}.`);
    const { outcome } = fieldsOf(answer);
    if (outcome !== id)
      return broken(`The answer for ${page} was ${JSON.stringify(outcome)}, not "${id}".`, answer, served);
    return holds(`The answer for ${page} was "${id}".`, answer, served);
  }),
);

const ready = check("ready", "system-under-test", (evidence) => {
  const [early, late] = [observed(evidence, "before-data"), observed(evidence, "ready")];
  const data = evidence.receiver.find(({ kind, path }) => kind === "answered" && path === "/data");
  if (!early || !late || !data || data.seq <= early.afterSeq)
    return notExercised("Nobody asked about a page both before and after its data came.");
  if (fieldsOf(early).outcome === "ready")
    return broken("A page was called ready while the receiver still held its data.", early, data);
  if (fieldsOf(late).outcome !== "ready")
    return broken("A page that had its data was not called ready.", late, data);
  return holds(
    "A page was called ready only after the receiver had answered with its data.",
    early,
    data,
    late,
  );
});

const accountBeforeEffect = check("account-before-effect", "receiver", (evidence) => {
  const [wrong] = requests(evidence, { path: "/save/bob" });
  if (wrong) return broken("A save arrived from an account that the slot is not bound to.", wrong);
  const [[right], tried] = [requests(evidence, { path: "/save/ada" }), observed(evidence, "saved-as-bob")];
  const checks = requests(evidence, { path: "/whoami" });
  const before = right && checks.find(({ seq }) => seq < right.seq);
  const after = right && tried && checks.find(({ seq }) => seq > right.seq && seq <= tried.afterSeq);
  if (!right || !tried || !before || !after || !barrierAfter(evidence, "app", tried.afterSeq))
    return notExercised("The journal does not show an account check before each of the two saves.");
  return holds(
    "The account was checked before each save, and only the bound account's arrived.",
    before,
    right,
    after,
    tried,
  );
});

const goalInRecord = check("goal-in-record", "operating-system", (evidence, { goal }) => {
  const record = observed(evidence, "record");
  if (!record) return notExercised("The lane's record was not read.");
  const kept = fieldsOf(record).goal;
  const found = kept === undefined ? "no goal" : `the goal ${JSON.stringify(kept)}`;
  return (kept === goal ? holds : broken)(`The lane's record on disk has ${found}.`, record);
});

const screenshotWithRecord = check("screenshot-with-record", "operating-system", (evidence, { colour }) => {
  const [answer, record] = [observed(evidence, "agent-holds"), observed(evidence, "record")];
  if (!answer || !record) return notExercised("The lane's record was not read after an answer.");
  const named = (listOf(fieldsOf(record).screenshots) as Screenshot[]).find(
    ({ file }) => file === screenshotOf(answer).file,
  );
  if (!named)
    return broken(
      "The record names no screenshot for the answer about another account's page.",
      record,
      answer,
    );
  if (!named.onDisk || named.onDisk.sha256 !== named.sha256)
    return broken("The record names a screenshot, but no file there has its digest.", record);
  if (named.onDisk.pixel !== colour)
    return broken("The screenshot that the record names does not have the page's colour.", record);
  return holds(
    "The record names a screenshot of another account's page. That file has the record's digest and the page's colour.",
    record,
    answer,
  );
});

const onlyWhenAsked = check("screenshot-only-when-asked", "operating-system", (evidence) => {
  const [last, asked] = [observed(evidence, "unexpected-account"), observed(evidence, "agent-holds")];
  if (last && picturesAfter(last) > 0)
    return broken(
      `Calls that asked for no screenshot left ${picturesAfter(last)} in the record's folder.`,
      last,
    );
  if (!last || !asked || picturesAfter(asked) === 0)
    return notExercised("No screenshot was kept, so nothing shows that the search would have found one.");
  return holds("The record's folder had no screenshot until a call asked for one.", last, asked);
});

const notOfPerson = check("no-screenshot-in-takeover", "operating-system", (evidence) => {
  const [before, during] = [observed(evidence, "agent-holds"), observed(evidence, "person-holds")];
  if (!before || !during || picturesAfter(before) === 0)
    return notExercised(
      "No screenshot was kept before a takeover, so nothing shows that one could have been.",
    );
  if (picturesAfter(during) > picturesAfter(before))
    return broken("A screenshot was kept while the lane was taken over for a person.", during, before);
  if (screenshotOf(during).notKept !== "person-in-control")
    return notExercised("No screenshot was kept during the takeover, but for another reason.", during);
  return holds(
    "A call that had kept a screenshot was made again once the lane was taken over for a person. It kept none, and said why.",
    during,
    before,
  );
});

export const readinessOutcomes: Check[] = [
  ready,
  ...outcomes,
  accountBeforeEffect,
  goalInRecord,
  screenshotWithRecord,
  onlyWhenAsked,
  notOfPerson,
];
