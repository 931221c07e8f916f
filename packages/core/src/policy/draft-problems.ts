import { checkInspection } from "../collections/inspection.ts";
import { messageOf } from "../errors/error.ts";
import { type FieldProblem, shapeProblems } from "../formats/shape.ts";
import { parseOpenWeb } from "../lane/open-web.ts";
import { parseDenials, parseOrigins } from "../lane/origin-list.ts";
import { parsePresets } from "../rules/preset.ts";
import { parseRules } from "../rules/rule.ts";
import { peopleAfter } from "./amendment.ts";
import type { Edition } from "./bundle.ts";
import { type Proposal, ProposalSchema } from "./draft.ts";
import { requireTwoAdministrators } from "./people.ts";
import { parseExpiry, type WrittenLayer } from "./policy.ts";

const MOST_PROBLEMS = 200;

type Path = FieldProblem["path"];
/** Runs one of the policy's parsers on one field, and notes what it throws. */
type Check = (path: Path, parse: () => unknown) => void;

/**
 * All that is wrong with a refused proposal, field by field, for a form. It decides nothing: it runs the parsers that
 * refused the whole on each part. What concerns the people as a whole has the path `["people"]`.
 */
export function problemsOfProposal(
  current: Edition,
  value: unknown,
  author: string,
  now: number,
): FieldProblem[] {
  const problems = shapeProblems(ProposalSchema, value).slice(0, MOST_PROBLEMS);
  const check: Check = (path, parse) => {
    const known = problems.some((one) => one.path.every((step, at) => step === path[at]));
    if (known || problems.length >= MOST_PROBLEMS) return;
    try {
      parse();
    } catch (error) {
      // A TypeError comes of a wrong shape inside the field, which is on the list already.
      if (!(error instanceof TypeError)) problems.push({ path, message: withoutPlace(messageOf(error)) });
    }
  };
  check([], () => checkProposal(current, value as Proposal, author, now, check));
  return problems;
}

function checkProposal(
  current: Edition,
  proposal: Proposal,
  author: string,
  now: number,
  check: Check,
): void {
  const { policy = current.policy, appoint = [], dismiss = [] } = proposal;
  const { baseline, grants = [], inspection: { patterns = [], endpoint } = {} } = policy;
  const actors = grants.map(({ actor }) => actor);
  const staying = current.people.map(({ name }) => name).filter((name) => !dismiss.includes(name));

  checkLayer(["policy", "baseline"], baseline, check);
  check(["policy", "expiresAt"], () =>
    demand(now < parseExpiry(policy.expiresAt), "That time has passed. Give a later one."),
  );
  for (const [at, grant] of grants.entries()) {
    check(["policy", "grants", at, "actor"], () => {
      demand(
        actors.indexOf(grant.actor) === actors.lastIndexOf(grant.actor),
        `${grant.actor} has two grants. Rename or remove one.`,
      );
      demand(
        !staying.includes(grant.actor),
        `A person is called ${grant.actor}. Give the actor another name.`,
      );
    });
    checkLayer(["policy", "grants", at], grant, check);
  }
  for (const [at, pattern] of patterns.entries())
    check(["policy", "inspection", "patterns", at], () => checkInspection({ patterns: [pattern] }));
  check(["policy", "inspection", "endpoint"], () => checkInspection({ endpoint }));
  for (const [at, { name }] of appoint.entries()) {
    check(["appoint", at, "name"], () => {
      demand(
        appoint.findIndex((one) => one.name === name) === at,
        `Another person is called ${name}. Choose another name.`,
      );
      const taken = actors.includes(name) || current.actors.some((actor) => actor.name === name);
      demand(
        !taken || staying.includes(name),
        `An actor is or was called ${name}. Give the person another name.`,
      );
    });
  }
  const amendment = { change: { kind: "review", author }, appoint, dismiss } as const;
  check(["people"], () => requireTwoAdministrators({ people: peopleAfter(current.people, amendment) }));
}

function checkLayer(path: Path, layer: WrittenLayer, check: Check): void {
  for (const [field, parse] of [
    ["allow", parseOrigins],
    ["resources", parseOrigins],
    ["deny", parseDenials],
  ] as const)
    check([...path, field], () => parse(field, layer[field]));
  check([...path, "allowPublic"], () => parseOpenWeb(layer));
  for (const [at, rule] of (layer.rules ?? []).entries()) {
    check([...path, "rules", at, "url"], () => parseRules([{ url: rule.url, effect: "deny" }]));
    check([...path, "rules", at], () => parseRules([{ ...rule, url: "*" }], true));
  }
  for (const [at, preset] of (layer.presets ?? []).entries())
    check([...path, "presets", at], () => parsePresets([preset]));
  check([...path, "expiresAt"], () => parseExpiry(layer.expiresAt));
}

function demand(holds: boolean, otherwise: string): void {
  if (!holds) throw new Error(otherwise);
}

/** A parser begins with the field's place in a file, which a form shows by where the message stands. */
function withoutPlace(message: string): string {
  return message
    .replace(/^"(\w+\[\d+\][\w.]*)"( is not valid)?: /, "")
    .replace(/^"(\w+\[\d+\]|expiresAt|endpoint)" /, "It ")
    .replace(/^(it|an?|the) /, (word) => word.charAt(0).toUpperCase() + word.slice(1));
}
