import {
  decideEgress,
  type EgressDecision,
  type EgressTerms,
  type OriginPattern,
  originOf,
  type Outgoing,
  type Refusal,
} from "@laneproof/core";

/** The least change to the declaration that would have let a refused request pass. */
export function needsOf(terms: EgressTerms, request: Outgoing): Pick<Refusal, "needs"> {
  const passes = (change: Partial<EgressTerms>): boolean =>
    decideEgress({ ...terms, ...change }, request).kind !== "refused";
  const only = onlyItsOrigin(request);
  if (passes({})) return {};
  if (passes({ resources: only })) return { needs: "resources" };
  if (passes({ effects: "allow" })) return { needs: "effects" };
  return passes({ allow: only, effects: "allow" }) ? { needs: "allow" } : {};
}

/** What a refused request would have been, had its origin and effects been allowed. */
export function hadItPassed(
  terms: EgressTerms,
  request: Outgoing,
  body: Uint8Array | undefined,
): EgressDecision {
  return decideEgress({ ...terms, allow: onlyItsOrigin(request), effects: "allow" }, request, body);
}

function onlyItsOrigin({ url }: Outgoing): OriginPattern[] {
  const origin = originOf(url);
  if (origin === undefined) return [];
  const { protocol, hostname, port } = new URL(origin);
  return [{ protocol: protocol as OriginPattern["protocol"], host: hostname, port, wildcard: false }];
}
