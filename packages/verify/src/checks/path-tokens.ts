import { broken, type Check, check, fieldsOf, holds, notExercised, observed, requests } from "./check.ts";

const PLACES = {
  answers: "what the host answered and printed",
  records: "the lanes' records",
  database: "the database",
  "audit-log": "the audit log",
};

/** Four paths with a token, and one without. */
const SENT = 5;

export const pathTokens: Check[] = Object.entries(PLACES).map(([id, place]) =>
  check(id, id === "answers" ? "system-under-test" : "operating-system", (evidence) => {
    const seen = observed(evidence, id);
    const { tokens, ordinaryPath } = fieldsOf(seen);
    const posts = requests(evidence, { method: "POST" });
    if (!seen || typeof tokens !== "number") return notExercised(`Nobody searched ${place}.`);
    if (tokens > 0) return broken(`A token from a URL's path is in ${place}.`, seen);
    if (posts.length < SENT || ordinaryPath !== true)
      return notExercised(`The requests did not all arrive, or left no trace in ${place}.`, seen);
    return holds(
      `The tokens reached their server, and none is in ${place}. An ordinary path is there.`,
      ...posts,
      seen,
    );
  }),
);
