import { LaneproofError } from "../errors/error.ts";
import type { Edition, Person } from "./bundle.ts";
import { appointed } from "./people.ts";
import type { Policy } from "./policy.ts";

/** What a new version changes. All else carries over. */
export interface Amendment {
  readonly change: Edition["change"];
  readonly policy?: Policy;
  /** People to add, or to replace by name. */
  readonly appoint?: readonly Person[];
  readonly dismiss?: readonly string[];
  /** Actors whose generation rises. */
  readonly rotate?: readonly string[];
}

/** The next version. An actor that loses its grant loses its generation too, so a later grant revives no credential. */
export function amend(current: Edition | undefined, amendment: Amendment, now: number): Edition {
  const { change, rotate = [] } = amendment;
  const policy = amendment.policy ?? current?.policy;
  if (policy === undefined) throw new LaneproofError("INVALID", "The first version needs a policy.");
  const had = actorsOf(current?.policy);
  const has = actorsOf(policy);
  const stranger = rotate.find((name) => !had.includes(name));
  if (stranger !== undefined) throw noGrant(stranger);

  const generations = new Map(current?.actors.map(({ name, generation }) => [name, generation]));
  for (const name of has) generations.set(name, generations.get(name) ?? 1);
  for (const name of had)
    if (rotate.includes(name) || !has.includes(name)) generations.set(name, (generations.get(name) ?? 1) + 1);
  const people = peopleAfter(current?.people ?? [], amendment);
  const both = people.find(({ name }) => generations.has(name));
  if (both !== undefined)
    throw new LaneproofError("INVALID", `${both.name} names both a person and an actor. Rename one of them.`);

  const version = (current?.version ?? 0) + 1;
  return {
    version,
    revision: change.kind === "rotation" && current !== undefined ? current.revision : version,
    issuedAt: new Date(now).toISOString(),
    change,
    policy,
    people,
    actors: [...generations].map(([name, generation]) => ({ name, generation })),
  };
}

/** Takes an actor's grant away. Giving it back is a change like any other, which needs a review. */
export function revocation(current: Edition, actor: string, author: string): Amendment {
  if (!actorsOf(current.policy).includes(actor)) throw noGrant(actor);
  return {
    change: { kind: "revocation", author, note: `Revoked ${actor}.` },
    policy: { ...current.policy, grants: current.policy.grants?.filter((grant) => grant.actor !== actor) },
  };
}

export function noGrant(actor: string): LaneproofError {
  return new LaneproofError(
    "UNAVAILABLE",
    `The policy has no grant for ${actor}. Check the name, or publish a grant first.`,
  );
}

function actorsOf(policy: Policy | undefined): string[] {
  return policy?.grants?.map(({ actor }) => actor) ?? [];
}

export function peopleAfter(before: readonly Person[], amendment: Amendment): Person[] {
  const people = proposedPeople(before, amendment);
  const digests = people.flatMap(({ digest }) => digest ?? []);
  if (new Set(digests).size === digests.length) return people;
  throw new LaneproofError("INVALID", "Two people would share a credential. Make one for each.");
}

/** What an amendment asks for. It can be shown even where a rotation has made it impossible to publish. */
export function proposedContent(base: Edition, amendment: Amendment): Pick<Edition, "policy" | "people"> {
  return { policy: amendment.policy ?? base.policy, people: proposedPeople(base.people, amendment) };
}

function proposedPeople(
  before: readonly Person[],
  { change, appoint = [], dismiss = [] }: Amendment,
): Person[] {
  const stranger = dismiss.find((name) => !before.some((person) => person.name === name));
  if (stranger !== undefined)
    throw new LaneproofError("INVALID", `Nobody is called ${stranger}. Check the name.`);
  const author = change.kind === "review" ? before.find(({ name }) => name === change.author) : undefined;
  const people = new Map(before.filter(({ name }) => !dismiss.includes(name)).map((one) => [one.name, one]));
  for (const one of appoint)
    people.set(one.name, author ? appointed(one, people.get(one.name), before, author) : one);
  return [...people.values()];
}
