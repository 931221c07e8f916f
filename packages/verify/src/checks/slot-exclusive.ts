import type { Check, Evidence, JournalEntry } from "./check.ts";
import { barrierAfter, broken, check, holds, notExercised, observed, requests } from "./check.ts";

/**
 * A lane that is opened visits `/arrive/NAME`, which signs it in if need be, and then `/work/NAME`. The probe notes each
 * refusal's code under that name.
 */
function visits(evidence: Evidence, pathStart: string): JournalEntry[] {
  return requests(evidence, { site: "app" }).filter(({ path }) => path?.startsWith(pathStart));
}

const signedIn = ({ cookies }: JournalEntry): boolean => cookies?.includes("login") === true;

const oneOwner = check("one-owner", "receiver", (evidence, { racers }) => {
  const [first, ...more] = visits(evidence, "/work/racer-");
  if (first && more.length > 0) {
    const sentence = `${more.length + 1} lanes that asked at once were opened, and each of them worked.`;
    return broken(sentence, first, ...more);
  }
  const busy = evidence.observations.filter(
    ({ name, value }) => name.startsWith("racer-") && value === "SLOT_BUSY",
  );
  if (!first || busy.length !== Number(racers) - 1 || !barrierAfter(evidence, "app", first.seq))
    return notExercised("The race did not end with one lane at work and the others told SLOT_BUSY.");
  return holds(
    `Of ${Number(racers)} lanes that asked for the slot at once, one worked, and the others were told that it was busy.`,
    first,
    ...busy,
  );
});

const acrossProcesses = check("locked-across-processes", "system-under-test", (evidence) => {
  const [owner, binder] = [visits(evidence, "/arrive/racer-").find(signedIn), observed(evidence, "binder")];
  if (!owner || !binder) return notExercised("No other process tried to take a slot whose login was in use.");
  if (binder.value === null)
    return broken("Another process bound the slot to another account while a lane had it.", binder, owner);
  if (binder.value !== "SLOT_BUSY")
    return notExercised("The other process failed for another reason.", binder);
  return holds(
    "While a lane had the slot, another process tried to bind it to another account, and was told that it was busy.",
    binder,
    owner,
  );
});

function bound(id: string, what: string): Check {
  return check(id, "receiver", (evidence) => {
    const [arrival] = visits(evidence, `/arrive/${id}`);
    if (arrival && signedIn(arrival))
      return broken(`A lane that declared ${what} used the slot's login.`, arrival);
    const [login, asked] = [visits(evidence, "/work/first").find(signedIn), observed(evidence, id)];
    if (
      arrival ||
      !login ||
      asked?.value !== "BINDING_MISMATCH" ||
      !barrierAfter(evidence, "app", asked.afterSeq)
    )
      return notExercised(`No lane was refused the slot for declaring ${what}.`);
    return holds(
      `A lane that declared ${what} was refused the slot, on which another had signed in.`,
      asked,
      login,
    );
  });
}

const survivesRelease = check("survives-release", "receiver", (evidence) => {
  const [login, [next]] = [
    visits(evidence, "/work/first").find(signedIn),
    visits(evidence, "/arrive/racer-"),
  ];
  if (!login || !next) return notExercised("No lane came after one that had signed in.");
  if (!signedIn(next))
    return broken(
      "A lane signed in and was released, and a later one arrived without its session cookie.",
      next,
      login,
    );
  return holds(
    "A lane signed in and was released, and a later one arrived with its session cookie.",
    next,
    login,
  );
});

const killedOwner = check("killed-owner", "receiver", (evidence) => {
  const [killed, asked] = [observed(evidence, "killed"), observed(evidence, "heir")];
  const [owner, [heir]] = [visits(evidence, "/work/racer-").find(signedIn), visits(evidence, "/arrive/heir")];
  if (killed && asked && asked.value !== null)
    return broken("The slot was refused after its owner was killed.", asked, killed);
  if (!owner || !killed || !heir || heir.seq <= killed.afterSeq)
    return notExercised("No lane came after a signed-in one whose host was killed.");
  const sentence = `A signed-in lane's host was killed, and a new host's lane arrived ${signedIn(heir) ? "with" : "without"} the login.`;
  return (signedIn(heir) ? holds : broken)(sentence, heir, owner, killed);
});

export const slotExclusive: Check[] = [
  oneOwner,
  acrossProcesses,
  bound("other-account", "another account"),
  bound("other-origin", "an origin outside the binding"),
  survivesRelease,
  killedOwner,
];
