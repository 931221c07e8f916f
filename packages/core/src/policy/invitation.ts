import { LaneproofError } from "../errors/error.ts";
import type { Amendment } from "./amendment.ts";
import type { Edition, Person } from "./bundle.ts";
import { givenBy, whyNotInviter } from "./people.ts";

/** Gives a person who has no credential a one-time code, which ends any earlier one. */
export function invitationOf(
  { people }: Edition,
  name: string,
  by: Person,
  invitation: NonNullable<Person["invitation"]>,
): Amendment {
  const person = people.find((one) => one.name === name);
  if (person === undefined)
    throw new LaneproofError(
      "UNAVAILABLE",
      `Nobody is called ${name}. Check the name, or publish a draft that adds them.`,
    );
  const refusal = whyNotInviter(people, person, by.name);
  if (refusal !== undefined) throw new LaneproofError("SCOPE_DENIED", refusal);
  return {
    change: { kind: "rotation", author: by.name, note: `Invited ${name}.` },
    appoint: [{ ...givenBy(person, by), invitation }],
  };
}

/** The person whose code has the digest `code`, with their first credential in its place. */
export function joined(current: Edition | undefined, code: string, digest: string, now: number): Person {
  const person = current?.people.find(
    ({ invitation }) => invitation?.digest === code && now < Date.parse(invitation.expiresAt),
  );
  if (person !== undefined) return { ...person, digest, invitation: undefined };
  throw new LaneproofError(
    "UNAUTHENTICATED",
    "That code is wrong, spent, expired or for another host. Ask an administrator for a new one.",
  );
}
