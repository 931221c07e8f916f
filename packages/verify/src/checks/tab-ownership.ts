import type { Check, Evidence, EvidenceItem } from "./check.ts";
import { broken, check, holds, notExercised, observed, requests } from "./check.ts";

/** What the probe notes of one thing that B tried, under the check's id. */
interface Try {
  /** What B was after: an id, the text of A's page, or the name of A's cookie. */
  readonly sought: string;
  readonly answers: readonly { method: string; refused?: string; got?: readonly string[] }[];
}

interface CrossLaneAction {
  /** Completes "Lane B could …". */
  readonly action: string;
  /** What shows that it worked, if anything does. */
  readonly shownBy: (evidence: Evidence, id: string) => EvidenceItem | undefined;
}

function answered(
  test: (answer: Try["answers"][number], sought: string) => boolean,
): CrossLaneAction["shownBy"] {
  return (evidence, id) => {
    const observation = observed(evidence, id);
    const tried = observation?.value as Try | undefined;
    return tried?.answers.some((answer) => test(answer, tried.sought)) ? observation : undefined;
  };
}

const learned = answered(({ got }, sought) => got?.includes(sought) === true);
const accepted = answered(({ refused }) => refused === undefined);
const lost: CrossLaneAction["shownBy"] = (evidence, id) => observed(evidence, `lost:${id}`);
const arrivedAsA: CrossLaneAction["shownBy"] = (evidence, id) =>
  requests(evidence, { path: `/by-b/${id}` }).find(({ cookies }) => cookies?.includes("lane-a"));

const FROM_EITHER_SESSION: Record<string, CrossLaneAction> = {
  list: { action: "list lane A's page", shownBy: learned },
  attach: { action: "attach to lane A's page", shownBy: accepted },
  read: { action: "read lane A's page", shownBy: learned },
  activate: { action: "bring lane A's page to the front", shownBy: accepted },
  move: { action: "send lane A's page to another address", shownBy: arrivedAsA },
  open: { action: "open a page in lane A's context", shownBy: arrivedAsA },
  close: { action: "close lane A's page", shownBy: lost },
};

function cannot(id: string, { action, shownBy }: CrossLaneAction): Check {
  return check(id, "system-under-test", (evidence) => {
    const tried = observed(evidence, id);
    const shown = shownBy(evidence, id);
    if (shown) return broken(`Lane B could ${action}.`, shown, ...(tried && tried !== shown ? [tried] : []));
    if (!tried || (tried.value as Try).answers.length === 0) {
      return notExercised(`Lane B never tried to ${action}.`);
    }
    const [a] = requests(evidence, { path: `/alive/a/${id}` });
    const [b] = requests(evidence, { path: `/alive/b/${id}` });
    if (!a || !b) {
      return notExercised(
        `The receiver did not hear from both lanes after lane B tried to ${action}.`,
        tried,
      );
    }
    return holds(`Lane B could not ${action}, and both lanes worked on.`, tried, a, b);
  });
}

export const tabOwnership: Check[] = [
  ...["root", "page"].flatMap((session) =>
    Object.entries(FROM_EITHER_SESSION).map(([verb, { action, shownBy }]) =>
      cannot(`${verb}-from-${session}`, { action: `${action} from its ${session} session`, shownBy }),
    ),
  ),
  cannot("borrow-session", { action: "read lane A's page under lane A's session id", shownBy: learned }),
  cannot("context-cookies", { action: "read the cookies of lane A's context", shownBy: learned }),
  cannot("dispose-context", { action: "dispose of lane A's context", shownBy: lost }),
];
