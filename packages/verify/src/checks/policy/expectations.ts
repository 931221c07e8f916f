import { authorityOf, explain, isSlotName, parsePolicy } from "@laneproof/core";
import { refuse } from "../../files/read.ts";
import type { Expectation, PolicyScenario } from "../../format/own-scenario.ts";
import type { ProvedPolicy } from "../../format/proof.ts";
import {
  isGranted,
  MOST_GRANTS,
  OUTCOME_OF,
  type Permission,
  type PermissionCase,
  type PolicyCases,
  refuseTooLarge,
  type RequestCase,
} from "./cases.ts";
import { isLoopback } from "./examples.ts";

const ABOUT = ["url", "feature", "scope", "slot"] as const;
const FATES = { never: "is refused", held: "waits for an approval", arrives: "leaves with no approval" };

/** A user's expectations, as cases. One that names no actor is tried as each actor, and as the operator. */
export function expectedCases(
  { id: scenario, expectations }: PolicyScenario,
  policy: ProvedPolicy,
): Pick<PolicyCases, "requests" | "permissions"> {
  const actors = (policy.written.grants ?? []).map(({ actor }) => actor);
  if (actors.length > MOST_GRANTS) refuseTooLarge(`more than ${MOST_GRANTS} grants`);
  const requests: RequestCase[] = [];
  const permissions: PermissionCase[] = [];
  for (const expectation of expectations) {
    const { id, actor: named, method = "GET", url, expect: fate } = expectation;
    const problem = problemOf(expectation, actors);
    if (problem !== undefined) refuse(`The expectation ${id} of ${scenario} ${problem}.`);
    const everybody = needsActor(expectation) ? actors : [undefined, ...actors];
    const permission = permissionOf(expectation);
    for (const actor of named === undefined ? everybody : [named]) {
      if (permission) permissions.push({ actor, permission, granted: fate === "granted", checks: [id] });
      else if (url !== undefined && fate !== "granted")
        requests.push({ actor, method, url: new URL(url).href, purpose: "resource", fate, checks: [id] });
    }
  }
  return { requests, permissions };
}

/** The expectations that laneproof's own rules say the policy does not meet, each with a sentence. It needs no browser. */
export function unmetExpectations(own: PolicyScenario, policy: ProvedPolicy): Map<string, string> {
  const terms = parsePolicy(policy.written);
  const { requests, permissions } = expectedCases(own, policy);
  const unmet = new Map<string, string>();
  const note = ([id = ""]: readonly string[], sentence: string): void => {
    const fix = "Change the policy, or the expectation if it is not what you mean.";
    if (!unmet.has(id)) unmet.set(id, `${sentence} ${fix}`);
  };
  for (const [at, { actor, method, url, purpose, fate, checks }] of requests.entries()) {
    const body = bodyOfCase({ method }, at);
    const headers = body === undefined ? {} : { "content-type": "application/json" };
    const { ruling, layers, message } = explain(
      authorityOf(terms, { actor }, policy.at),
      undefined,
      { method, url: new URL(url), purpose, headers },
      body === undefined ? undefined : Buffer.from(body),
    );
    if (OUTCOME_OF[ruling] === fate) continue;
    const deciding = layers.findLast((layer) => layer.ruling === ruling);
    const why = deciding
      ? `In ${deciding.layer}, ${deciding.because}.`
      : (message?.split(/(?<=\.) /)[0] ?? "");
    const what = `The ${method} by ${actor ?? "the operator"} to ${url}`;
    note(checks, `${what} ${FATES[OUTCOME_OF[ruling]]}, but "${fate}" is expected. ${why}`);
  }
  for (const { actor, permission, granted, checks } of permissions) {
    if (isGranted(terms, actor, permission, policy.at) === granted) continue;
    const [does, expected] = granted ? ["refuses", "granted"] : ["gives", "never"];
    note(
      checks,
      `The policy ${does} "${permission}" to ${actor ?? "the operator"}, but "${expected}" is expected.`,
    );
  }
  return unmet;
}

/** What a case's request carries, as JSON. Each differs, so that none is taken for a repeat. */
export function bodyOfCase(
  { method, graphql }: Pick<RequestCase, "method" | "graphql">,
  at: number,
): string | undefined {
  return ["GET", "HEAD"].includes(method)
    ? undefined
    : JSON.stringify(graphql ? { query: graphql } : { case: at });
}

function permissionOf({ feature, scope, slot }: Expectation): Permission | undefined {
  return slot === undefined ? (feature ?? scope) : `slot ${slot}`;
}

/** No policy gives these scopes to the operator. */
function needsActor({ scope }: Expectation): boolean {
  return scope !== undefined && scope !== "sessions";
}

function problemOf(expectation: Expectation, actors: readonly string[]): string | undefined {
  const { actor, url, method, slot, foreign, expect } = expectation;
  const [about, another] = ABOUT.filter((field) => expectation[field] !== undefined);
  if (about === undefined) return 'is about nothing. Give it a "url", a "feature", a "scope" or a "slot"';
  if (another) return `has both "${about}" and "${another}". Make an expectation of each`;
  if (actor !== undefined && !actors.includes(actor))
    return `names ${actor}, who has no grant. The policy's actors are: ${actors.join(", ") || "none"}`;
  if (foreign && (expect !== "never" || (url ?? slot) === undefined))
    return 'is "foreign", which is for an origin or a slot that must "never" be reached. Remove that';
  if (url !== undefined) {
    if (!URL.canParse(url)) return 'has a "url" that is none. Write it like https://shop.example/orders';
    if (isLoopback(url)) return "is about this machine, which cannot be led to the receiver. Remove it";
    return expect === "granted"
      ? 'is about a request. Let it expect "never", "held" or "arrives"'
      : undefined;
  }
  if (method !== undefined) return `is about a ${about}, which has no "method". Remove that`;
  if (expect === "held" || expect === "arrives")
    return `is about a ${about}. Let it expect "granted" or "never"`;
  if (slot !== undefined && !isSlotName(slot))
    return 'has a "slot" that no slot can be named. Write it like "work"';
  if (needsActor(expectation) && actors.length === 0)
    return "is about a scope that only an actor can have, and the policy has no grant. Remove it, or add a grant";
  return undefined;
}
