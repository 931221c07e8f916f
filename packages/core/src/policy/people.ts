import { LaneproofError } from "../errors/error.ts";
import type { Appointment, Edition, Person } from "./bundle.ts";

/**
 * Whoever chose a person's credential, or handed out their code, may have kept it. These are all who could act as
 * `person`.
 */
function possibleHolders({ name, addedBy = [] }: Person): string[] {
  return [name, ...addedBy];
}

function commonHolder(one: Person, other: Person): string | undefined {
  return possibleHolders(one).find((name) => possibleHolders(other).includes(name));
}

/** Why another administrator's approval of `author`'s draft would not be a second person's. */
export function whyNotReviewer(
  people: readonly Person[],
  author: string,
  reviewer: string,
): string | undefined {
  const [wrote, reviews] = [author, reviewer].map((name) => people.find((one) => one.name === name));
  const holder = wrote && reviews && wrote !== reviews ? commonHolder(wrote, reviews) : undefined;
  if (wrote === undefined || holder === undefined) return undefined;
  const cause = reviews?.addedBy?.includes(author)
    ? `${author} wrote this draft and brought you in`
    : wrote.addedBy?.includes(reviewer)
      ? `You brought in ${author}, who wrote this draft`
      : `${holder} brought in both you and ${author}, who wrote this draft`;
  const others = administratorsOf(people).filter((one) => commonHolder(wrote, one) === undefined);
  const ask = others.map(({ name }) => name).join(" or ") || "a different administrator";
  return `${cause}, so you cannot approve it. Ask ${ask}.`;
}

/** With fewer, no change could ever be reviewed again. */
export function requireTwoAdministrators({ people }: Pick<Edition, "people">): void {
  const able = administratorsOf(people);
  if (able.some((one) => able.some((other) => commonHolder(one, other) === undefined))) return;
  const named = people.filter(({ roles }) => roles.includes("admin"));
  const fix =
    named.length < 2
      ? ', so name at least two. To work alone, use "laneproof policy sign"'
      : able.length < 2
        ? " who have a credential. Add the new one first, and make this change once they have theirs"
        : ', neither of whom was brought in by the other, or both by a third. Have the one who leaves add their successor first. One who stays replaces their own credential with "laneproof admin rotate"';
  throw new LaneproofError("INVALID", `Every change needs two administrators${fix}.`);
}

function administratorsOf(people: readonly Person[]): Person[] {
  return people.filter(({ roles, digest }) => roles.includes("admin") && digest !== undefined);
}

/** The person whom a draft of `author`'s makes. `kept` is who has that name already, and is not dismissed. */
export function appointed(
  appointment: Appointment,
  kept: Person | undefined,
  before: readonly Person[],
  author: Person,
): Person {
  const { name, roles, digest } = appointment;
  if (kept !== undefined && (digest === undefined || digest === kept.digest)) return { ...kept, roles };
  // Under another name, a credential is still in the same hands.
  const giver = before.find((one) => digest !== undefined && one.digest === digest) ?? author;
  return givenBy({ name, roles, digest }, giver);
}

export function givenBy(person: Person, giver: Person): Person {
  const addedBy = new Set([...(person.addedBy ?? []), ...possibleHolders(giver)]);
  addedBy.delete(person.name);
  return addedBy.size === 0 ? person : { ...person, addedBy: [...addedBy] };
}

/** Why `inviter` may not hand out `person`'s code. */
export function whyNotInviter(
  people: readonly Person[],
  person: Person,
  inviter: string,
): string | undefined {
  if (person.digest !== undefined)
    return `${person.name} has a credential already. Only they replace it, or a reviewed draft.`;
  // An administrator whom two others brought in could review neither's drafts.
  const adders = administratorsOf(people)
    .map(({ name }) => name)
    .filter((name) => person.addedBy?.includes(name));
  if (!person.roles.includes("admin") || adders.length === 0 || adders.includes(inviter)) return undefined;
  return `${adders[0]} added ${person.name}, so ${adders[0]} hands out the code.`;
}
