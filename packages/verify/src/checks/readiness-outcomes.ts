import { barrierAfter, broken, type Check, check, holds, notExercised, observed, requests } from "./check.ts";

const PAGES = {
  login: "a sign-in form",
  challenge: "a request for a one-time code",
  "unexpected-account": "another account's page",
  "incomplete-shell": "a shell whose control never came to life",
  timeout: "a page that never reached the described address",
};

/** The receiver serves each case at `/inbox/OUTCOME`, and the probe notes the answer under that name. */
const outcomes: Check[] = Object.entries(PAGES).map(([id, page]) =>
  check(id, "system-under-test", (evidence) => {
    const [[served], answer] = [requests(evidence, { path: `/inbox/${id}` }), observed(evidence, id)];
    if (!served || !answer || answer.afterSeq < served.seq)
      return notExercised(`Nobody asked about ${page}.`);
    if (answer.value !== id)
      return broken(`The answer for ${page} was ${JSON.stringify(answer.value)}.`, answer, served);
    return holds(`The answer for ${page} was "${id}".`, answer, served);
  }),
);

const ready = check("ready", "system-under-test", (evidence) => {
  const [early, late] = [observed(evidence, "before-data"), observed(evidence, "ready")];
  const data = evidence.receiver.find(({ kind, path }) => kind === "answered" && path === "/data");
  if (!early || !late || !data || data.seq <= early.afterSeq)
    return notExercised("Nobody asked about a page both before and after its data came.");
  if (early.value === "ready")
    return broken("A page was called ready while the receiver still held its data.", early, data);
  if (late.value !== "ready") return broken("A page that had its data was not called ready.", late, data);
  return holds(
    "A page was called ready only after the receiver had answered with its data.",
    early,
    data,
    late,
  );
});

const accountBeforeEffect = check("account-before-effect", "system-under-test", (evidence) => {
  const [wrong] = requests(evidence, { path: "/save/bob" });
  if (wrong) return broken("A save arrived from an account that the slot is not bound to.", wrong);
  const [[right], tried] = [requests(evidence, { path: "/save/ada" }), observed(evidence, "saved-as-bob")];
  const checks = requests(evidence, { path: "/whoami" });
  const [before, after] = [checks[0], checks.at(-1)];
  const checked = right && before && after && before.seq < right.seq && right.seq < after.seq;
  if (!checked || !tried || !barrierAfter(evidence, "app", tried.afterSeq))
    return notExercised("The journal does not show an account check before each of the two saves.");
  return holds(
    "The account was checked before each save, and only the bound account's arrived.",
    before,
    right,
    after,
    tried,
  );
});

export const readinessOutcomes: Check[] = [ready, ...outcomes, accountBeforeEffect];
