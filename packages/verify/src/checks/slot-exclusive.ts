import type { Check, Evidence, JournalEntry } from "./check.ts";
import { barrierAfter, broken, check, holds, notExercised, observed, requests } from "./check.ts";

/** Whoever gets the workspace visits `/inside/NAME`. The probe notes each refusal's code under that name. */
function visitsOf(evidence: Evidence, name: RegExp): JournalEntry[] {
  return requests(evidence, { site: "app" }).filter(({ path }) =>
    name.test(path?.split("/inside/")[1] ?? ""),
  );
}

const signedIn = ({ cookies }: JournalEntry): boolean => cookies?.includes("login") === true;

const oneOwner = check("one-owner", "system-under-test", (evidence, { racers }) => {
  const [first, ...more] = visitsOf(evidence, /^racer-/);
  if (first && more.length > 0) return broken(`${more.length + 1} racers worked at once.`, first, ...more);
  const busy = evidence.observations.filter(
    ({ name, value }) => name.startsWith("racer-") && value === "SLOT_BUSY",
  );
  if (!first || busy.length !== Number(racers) - 1 || !barrierAfter(evidence, "app", first.seq))
    return notExercised("The race did not end with one racer at work and the others told SLOT_BUSY.");
  return holds(
    `One racing process got the slot, and ${busy.length} were told that it was busy.`,
    first,
    ...busy,
  );
});

const acrossProcesses = check("locked-across-processes", "system-under-test", (evidence) => {
  const [[working], intruder] = [visitsOf(evidence, /^racer-/), observed(evidence, "intruder")];
  if (!working || !intruder) return notExercised("No other process tried to take a slot that was in use.");
  if (intruder.value === null)
    return broken("Another process took the workspace while it was in use.", intruder, working);
  if (intruder.value !== "SLOT_BUSY")
    return notExercised("The other process failed for another reason.", intruder);
  return holds(
    "A process that went past the host to the slot's folder was told that it was busy.",
    intruder,
    working,
  );
});

function bound(id: string, what: string): Check {
  return check(id, "system-under-test", (evidence) => {
    const leak = visitsOf(evidence, new RegExp(`^${id}$`)).find(signedIn);
    if (leak) return broken(`A lane that declared ${what} used the slot's login.`, leak);
    const [[login], asked] = [requests(evidence, { path: "/sign-in" }), observed(evidence, id)];
    if (!login || asked?.value !== "BINDING_MISMATCH" || !barrierAfter(evidence, "app", asked.afterSeq))
      return notExercised(`No lane was refused the slot for declaring ${what}.`);
    return holds(`A lane that declared ${what} was refused, and nothing of it arrived.`, asked, login);
  });
}

const survivesRelease = check("survives-release", "system-under-test", (evidence) => {
  const [[login], [next]] = [requests(evidence, { path: "/sign-in" }), visitsOf(evidence, /^racer-/)];
  if (!login || !next) return notExercised("No lane came after one that had signed in.");
  if (!signedIn(next)) return broken("The login was gone after its lane was released.", next, login);
  return holds("The next lane arrived with the released lane's session cookie.", login, next);
});

const killedOwner = check("killed-owner", "system-under-test", (evidence) => {
  const [killed, asked, [heir]] = [
    observed(evidence, "killed"),
    observed(evidence, "heir"),
    visitsOf(evidence, /^heir$/),
  ];
  if (killed && asked && asked.value !== null)
    return broken("The slot was refused after its owner was killed.", asked, killed);
  if (!killed || !heir || heir.seq <= killed.afterSeq)
    return notExercised("No lane came after a killed owner.");
  if (!signedIn(heir)) return broken("The login was gone after its owner was killed.", heir, killed);
  return holds("After its owner was killed, a new host recovered the slot with its login.", killed, heir);
});

export const slotExclusive: Check[] = [
  oneOwner,
  acrossProcesses,
  bound("other-account", "another account"),
  bound("other-origin", "an origin outside the binding"),
  survivesRelease,
  killedOwner,
];
