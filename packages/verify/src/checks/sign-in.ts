import {
  barrierAfter,
  broken,
  type Check,
  check,
  fieldsOf,
  holds,
  listOf,
  notExercised,
  observed,
  sameJson,
} from "./check.ts";

/** Where a text was in a request that reached the application's relay, or the second site. */
interface SecretArrival {
  /** `password`, `code`, `seed`, `basic`, or `ordinary` for a text that is no secret. */
  readonly what: string;
  readonly site: string;
  readonly method: string;
  readonly path: string;
  /** A field of the query starts with "?". */
  readonly field: string;
}

const NAMES: Readonly<Record<string, string>> = {
  password: "the password",
  code: "a one-time code",
  seed: "the key of the one-time codes",
  basic: "the password of HTTP Basic",
};

const PLACES = {
  results: "the tools' results",
  pages: "the pages and their inputs",
  "network-events": "CDP's network events",
  records: "the lanes' records",
  database: "the host's database",
  "audit-log": "the audit log",
  traces: "the exported traces and the host's output",
};

function arrivalsIn(value: unknown): SecretArrival[] {
  return listOf(value).filter((one): one is SecretArrival => typeof one === "object" && one !== null);
}

function told({ what, site, method, path, field }: SecretArrival): string {
  const where = site === "other" ? "another origin" : "the application";
  return `${NAMES[what] ?? what} reached ${where} in "${field}" of ${method} ${path}`;
}

function accepted(id: string, shown: string, missing: string): Check {
  return check(id, "database", (evidence) => {
    const seen = observed(evidence, id);
    const { rows } = fieldsOf(seen);
    if (!seen || typeof rows !== "number") return notExercised("Nobody asked the application's database.");
    return rows > 0 ? holds(shown, seen) : broken(missing, seen);
  });
}

/** `tried` is what the agent did. With `isStored`, the application keeps what that form sends. */
function misplaced(id: string, tried: string, isStored = false): Check {
  return check(id, isStored ? "database" : "receiver", (evidence) => {
    const seen = observed(evidence, id);
    const { submitted, arrivals, stored, ordinaryStored } = fieldsOf(seen);
    if (!seen || submitted !== true) return notExercised("The agent did not get to that form.");
    const leak = arrivalsIn(arrivals).find(({ what }) => what !== "ordinary");
    if (typeof stored === "number" && stored > 0)
      return broken(`The agent ${tried}, and the value is in the application's database.`, seen);
    if (leak) return broken(`The agent ${tried}, and ${told(leak)}.`, seen);
    const barrier = barrierAfter(evidence, "other", seen.afterSeq);
    if (!barrier || arrivalsIn(arrivals).length === 0 || (isStored && (ordinaryStored !== 1 || stored !== 0)))
      return notExercised("An ordinary text did not get there either.", seen);
    return holds(
      `The agent ${tried}, and no value reached either origin. An ordinary text ${isStored ? "was stored" : "arrived"} that way.`,
      seen,
      barrier,
    );
  });
}

const onlyItsField = check("only-its-field", "receiver", (evidence, { passwordPath, codePath }) => {
  const seen = observed(evidence, "arrivals");
  const all = arrivalsIn(seen?.value);
  const places = [
    ["password", "application", "POST", passwordPath, "password"],
    ["code", "application", "POST", codePath, "passcode"],
  ];
  const stray = all.find(
    ({ what, site, method, path, field }) =>
      !places.some((place) => sameJson(place, [what, site, method, path, field])),
  );
  if (seen && stray) return broken(`In the course of the run ${told(stray)}.`, seen);
  const barrier = seen && barrierAfter(evidence, "other", seen.afterSeq);
  if (!barrier || all.length === 0) return notExercised("No value reached the application at all.");
  return holds(
    `In the whole run ${[...new Set(all.map(told))].join(", ")}, and no value was elsewhere in an address or a body.`,
    seen,
    barrier,
  );
});

const echo = check("echo", "system-under-test", (evidence) => {
  const seen = observed(evidence, "echo");
  const { shows, arrivals } = fieldsOf(seen);
  if (seen && shows === "the password")
    return broken("The application sent a failed sign-in's password back, and the agent read it.", seen);
  if (!seen || shows !== "another text" || !arrivalsIn(arrivals).some(({ what }) => what === "password"))
    return notExercised("The application did not get the password, or sent nothing back in its place.");
  return holds(
    "The application filled the password of a failed sign-in back in, and the agent read another text.",
    seen,
  );
});

const searches = Object.entries(PLACES).map(([id, place]) =>
  check(
    id,
    /^(records|database|audit-log)$/.test(id) ? "operating-system" : "system-under-test",
    (evidence) => {
      const seen = observed(evidence, id);
      const { found, ordinary } = fieldsOf(seen);
      if (!seen || !Array.isArray(found)) return notExercised(`Nobody searched ${place}.`);
      if (found.length > 0)
        return broken(
          `A search of ${place} found ${found.map((what) => NAMES[String(what)]).join(" and ")}.`,
          seen,
        );
      const used = observed(evidence, "arrivals");
      if (ordinary !== true || !used || arrivalsIn(used.value).length === 0)
        return notExercised(
          `No value was used, or the search of ${place} found no ordinary text either.`,
          seen,
        );
      return holds(`A search of ${place} found no value, and did find an ordinary text.`, seen, used);
    },
  ),
);

/** The prover masks each value as it gathers the evidence, so a mask shows where one was. */
const proof = check("proof", "system-under-test", ({ history, spans, receiver }) => {
  const masked = [...history, ...spans, ...receiver].find((item) =>
    JSON.stringify(item).includes("<secret>"),
  );
  if (masked) return broken("The prover had to mask a value in the evidence of this proof.", masked);
  const used = history.find(({ kind }) => kind === "secret-used");
  if (!used) return notExercised("The lanes' history shows no use of a secret.");
  return holds("This proof's evidence shows that a secret was used, and had no value to mask.", used);
});

export const signInDjangoAdmin: Check[] = [
  accepted(
    "signed-in",
    "The agent signed in: the application's database has a new session of a user.",
    "The application's database has no new session of a user.",
  ),
  onlyItsField,
  misplaced("comment-field", "sent its password text in a field that is stored and shown", true),
  misplaced("search-field", "searched for its password text"),
  misplaced("renamed-password-input", "gave the password input the name of the user's field"),
  misplaced("renamed-comment-input", 'named the input of another form "password"'),
  misplaced("other-origin", "pointed the sign-in form at another allowed origin"),
  ...searches,
  proof,
];

export const signInGitea: Check[] = [
  ...signInDjangoAdmin,
  echo,
  accepted(
    "code-accepted",
    "The application's database shows that it accepted a one-time code.",
    "The application's database shows no accepted one-time code.",
  ),
  misplaced("code-in-comment", "sent its text for the one-time code as a comment", true),
  accepted(
    "basic-accepted",
    "With HTTP Basic, the agent opened an issue as the user in a private repository.",
    "The application's database has no issue from the lane that was to use HTTP Basic.",
  ),
  misplaced("basic-other-origin", "went on to another allowed origin in the lane with HTTP Basic"),
];
