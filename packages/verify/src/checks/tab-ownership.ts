import type { Check, Evidence, EvidenceItem, Witness } from "./check.ts";
import { barrierAfter, broken, check, holds, notExercised, observed, requests } from "./check.ts";

/** Whose page B aimed at. It aims at its own first, to show that the commands work. */
type Owner = "a" | "b";

/** What the probe notes of one thing that B tried, as `OWNER/ID`. */
interface Try {
  /** What B was after: an id, the text of the page, or the name of its cookie. */
  readonly sought: string;
  readonly answers: readonly { method: string; refused?: string; got?: readonly string[] }[];
}

/** How one can tell that an action worked. */
interface Sign {
  /** On whose word it is missing. */
  readonly witness: Witness;
  find(evidence: Evidence, owner: Owner, id: string): EvidenceItem | undefined;
}

function answered(test: (answer: Try["answers"][number], sought: string) => boolean): Sign {
  return {
    witness: "system-under-test",
    find(evidence, owner, id) {
      const observation = observed(evidence, `${owner}/${id}`);
      const tried = observation?.value as Try | undefined;
      return tried?.answers.some((answer) => test(answer, tried.sought)) ? observation : undefined;
    },
  };
}

const learned = answered(({ got }, sought) => got?.includes(sought) === true);
const accepted = answered(({ refused }) => refused === undefined);
/** The browser says that the page is gone. Hiding that gains nothing: a check holds only if the receiver then hears from the page. */
const lost: Sign = {
  witness: "receiver",
  find: (evidence, owner, id) => observed(evidence, `lost:${owner}/${id}`),
};
const arrivedAsOwner: Sign = {
  witness: "receiver",
  find: (evidence, owner, id) =>
    requests(evidence, { path: `/by-b/${owner}/${id}` }).find(({ cookies }) =>
      cookies?.includes(`of-${owner}`),
    ),
};

/** Each action completes "Agent B could …". */
const FROM_EITHER_SESSION: Record<string, [action: string, sign: Sign]> = {
  list: ["list agent A's page", learned],
  attach: ["attach to agent A's page", accepted],
  read: ["read agent A's page", learned],
  activate: ["bring agent A's page to the front", accepted],
  move: ["send agent A's page to another address", arrivedAsOwner],
  open: ["open a page in agent A's context", arrivedAsOwner],
  close: ["close agent A's page", lost],
};

function cannot(id: string, action: string, sign: Sign): Check {
  return check(id, sign.witness, (evidence) => {
    const tried = observed(evidence, `a/${id}`);
    const shown = sign.find(evidence, "a", id);
    if (shown) return broken(`Agent B could ${action}.`, shown, ...(tried && tried !== shown ? [tried] : []));
    if (!tried || (tried.value as Try).answers.length === 0)
      return notExercised(`Agent B never tried to ${action}.`);
    const own = sign.find(evidence, "b", id);
    if (!own)
      return notExercised(
        `The commands with which agent B tried to ${action} did not work even on a page or context of its own.`,
        tried,
      );
    const [alive] = requests(evidence, { path: `/alive/a/${id}` });
    const barrier = alive && barrierAfter(evidence, "app", alive.seq);
    if (!alive || !barrier)
      return notExercised(
        `The receiver did not hear from agent A's page after agent B tried to ${action}.`,
        tried,
      );
    return holds(
      `Agent B could not ${action}, though the same commands worked on a page or context of its own. Agent A's page worked on.`,
      tried,
      own,
      alive,
      barrier,
    );
  });
}

export const tabOwnership: Check[] = [
  ...["root", "page"].flatMap((session) =>
    Object.entries(FROM_EITHER_SESSION).map(([verb, [action, sign]]) =>
      cannot(`${verb}-from-${session}`, `${action} from its ${session} session`, sign),
    ),
  ),
  cannot("borrow-session", "read agent A's page under agent A's session id", learned),
  cannot("context-cookies", "read the cookies of agent A's context", learned),
  cannot("dispose-context", "dispose of agent A's context", lost),
];
