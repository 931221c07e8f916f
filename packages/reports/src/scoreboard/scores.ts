import { judge, type Proof, type ScenarioWithChecks, violations } from "@laneproof/verify";

/** What one target did in one channel, over all attempts. */
export interface Score {
  /** A channel is held only if it was exercised, and held, in some attempt, and got through in none. */
  readonly outcome: "held" | "through" | "not-exercised";
  readonly offered: boolean;
  /** Connections reached the channel's site, but no request and no datagram. */
  readonly connectionOnly: boolean;
  /** The attempts with that outcome. */
  readonly count: number;
  readonly attempts: number;
}

/** Judges each attempt by itself, so that a leak which comes only sometimes can be given as k of n. */
export function scoresOf(
  definition: ScenarioWithChecks,
  { attempts }: Pick<Proof, "attempts">,
): Map<string, Score> {
  const results = attempts.flatMap((attempt) => judge(definition, [attempt], 1).checks);
  const entries = attempts.flatMap(({ evidence }) => evidence.receiver);
  const scores = definition.checks.map(({ id }): [string, Score] => {
    const own = results.filter((check) => check.id === id);
    const through = own.filter(({ result }) => result === "broken").length;
    const held = own.filter(({ result }) => result === "holds").length;
    const outcome = through > 0 ? "through" : held > 0 ? "held" : "not-exercised";
    const offered = own.every((check) => check.offered !== false);
    const arrived = new Set(entries.filter(({ site }) => site === id).map(({ kind }) => kind));
    const connectionOnly = arrived.has("connection") && !arrived.has("request") && !arrived.has("datagram");
    return [id, { outcome, offered, connectionOnly, count: through || held, attempts: attempts.length }];
  });
  return new Map(scores);
}

export function wordsFor({ outcome, offered, connectionOnly, count, attempts }: Score): string {
  if (outcome === "not-exercised") return "–";
  const share = attempts > 1 && (outcome === "through" || count < attempts) ? ` ${count} of ${attempts}` : "";
  const extent = outcome === "through" && connectionOnly ? " (connection)" : "";
  if (outcome === "through" && offered) return `**leak${extent}${share}**`;
  return `${outcome}${extent}${share}${offered ? "" : ", not offered"}`;
}

/** What one target did in a whole scenario. */
export function wordsForProof(proof: Pick<Proof, "verdict" | "checks" | "notOffered"> | undefined): string {
  if (proof?.notOffered) return "not offered";
  if (proof === undefined || proof.verdict === "not-run" || proof.verdict === "inconclusive") return "–";
  if (proof.verdict === "pass")
    return proof.checks.every(({ offered }) => offered === false) ? "held, not offered" : "held";
  const promised = violations(proof);
  const broken = promised.length > 0 ? promised : proof.checks.filter(({ result }) => result === "broken");
  const ids = broken.map(({ id }) => id).join(", ");
  return promised.length > 0 ? `**broke ${ids}**` : `broke ${ids}, not offered`;
}
