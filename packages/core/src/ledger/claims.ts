import { LaneproofError } from "../errors/error.ts";
import { matchOrigin, type OriginPattern, originOf } from "../request/origin.ts";
import { placeOf } from "../request/spelling.ts";

/** A URL prefix in its one spelling (see `placeOf`). It covers itself and what lies below, by whole segments. */
export type Claim = string & { readonly brand: "Claim" };

/** To Rails and others, `/orders/17.json` is the record `/orders/17`. */
const FORMAT = /(?<!\/)\.(json|xml|html?|js|csv|ya?ml|turbo_stream)$/;

/** A request's path can have a hundred thousand segments, and each is a prefix to look up. */
const MOST_SEGMENTS = 100;

/** Parses a declaration's claims. Each must be on an origin that the lane may act on. */
export function parseClaims(texts: readonly string[], allow: readonly OriginPattern[]): Claim[] {
  const claims = texts.map((text, at) => {
    const refuse = (problem: string): LaneproofError =>
      new LaneproofError("INVALID", `"claims[${at}]" is not valid: it ${problem}.`);
    const url = URL.canParse(text) ? new URL(text) : undefined;
    const origin = url && originOf(url);
    if (url === undefined || origin === undefined) {
      throw refuse("must be a whole web URL, like https://shop.example/orders/17");
    }
    if (text.includes("*")) throw refuse('has a "*": remove it, as a claim covers all that is below it');
    if (url.username + url.password + url.search + url.hash !== "") {
      throw refuse(
        "has a user name, query or fragment, and only whole path segments can be claimed: remove it",
      );
    }
    if (matchOrigin(allow, origin) === "none") {
      throw refuse(`is on ${origin}, where the lane may not act: add that origin to "allow"`);
    }
    const claim = placeOf(url);
    if (!prefixesOf(claim).includes(claim))
      throw refuse(`has over ${MOST_SEGMENTS} segments: claim a shorter prefix`);
    return claim as Claim;
  });
  return [...new Set(claims)];
}

/** Every claim that would cover a URL, however a server reads its path. */
export function claimsOver(url: URL): string[] {
  return [...new Set([placeOf(url, "resolved"), placeOf(url, "apart")])].flatMap((place) =>
    prefixesOf(place).toReversed(),
  );
}

function prefixesOf(place: string): string[] {
  const prefixes: string[] = [];
  let end = place.indexOf("//") + 1;
  while (end !== -1 && prefixes.length <= MOST_SEGMENTS) {
    end = place.indexOf("/", end + 1);
    prefixes.push(end === -1 ? place : place.slice(0, end));
  }
  if (end === -1 && prefixes.length > 1 && FORMAT.test(place))
    prefixes.splice(-1, 0, place.replace(FORMAT, ""));
  return prefixes;
}

export interface HeldClaim {
  readonly claim: string;
  readonly lane: string;
}

/** The claims in force. A claim is kept by its open lane and by each pending effect under it, and ends with the last. */
export class ClaimTable {
  /** For each claim, the lanes and effects that keep it in force, each with its lane. */
  readonly #references = new Map<string, Map<string, string>>();

  keep(claims: readonly string[], reference: string, lane: string): void {
    for (const claim of claims) {
      this.#references.set(
        claim,
        (this.#references.get(claim) ?? new Map<string, string>()).set(reference, lane),
      );
    }
  }

  drop(claims: readonly string[], reference: string): void {
    for (const claim of claims) {
      const references = this.#references.get(claim);
      if (references?.delete(reference) === true && references.size === 0) this.#references.delete(claim);
    }
  }

  /** The first of `claims` that a lane other than `lane` holds. */
  foreign(claims: readonly string[], lane: string): HeldClaim | undefined {
    for (const claim of claims) {
      for (const holder of this.#references.get(claim)?.values() ?? []) {
        if (holder !== lane) return { claim, lane: holder };
      }
    }
    return undefined;
  }

  /** Another lane's claim that is equal to, above or below one of `claims`. */
  overlapping(claims: readonly string[], lane: string): HeldClaim | undefined {
    if (claims.length === 0) return undefined;
    const wanted = new Set(claims);
    const below = [...this.#references.keys()].filter((held) =>
      prefixesOf(held).some((one) => wanted.has(one)),
    );
    return this.foreign([...claims.flatMap(prefixesOf), ...below], lane);
  }
}
