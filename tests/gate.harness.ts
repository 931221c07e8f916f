import { randomBytes } from "node:crypto";
import { composeProof, writeRun } from "@laneproof/reports";
import {
  digestOfJson,
  gateRulesOf,
  gateRun,
  loadCatalogue,
  ownScenario,
  policyScenario,
} from "@laneproof/verify";
import { COMMIT, EXAMPLE, runStart } from "./example-run.harness.ts";
import { readJson } from "./prover.harness.ts";

export const ISOLATION = "storage-isolation";
export const DRIVER = { target: "host", subject: { kind: "driver", name: "node driver.js", files: [] } };

const catalogue = loadCatalogue();
const [SPAN] = readJson(EXAMPLE, "stale-epoch-proof.json").attempts[0].evidence.spans;
const ran = { site: "shop", path: "/" };

export const NO_ADMIN = { id: "no-admin", entries: { site: "shop", pathPrefix: "/admin/" }, count: 0, ran };
export const PAYS_ONCE = { id: "pays-once", entries: { site: "shop", path: "/pay" }, count: 1, ran };

export const waiver = (more) => ({ scenario: "shop", reason: "Known.", expires: "2999-01-01", ...more });
export const reasonsOf = ({ refusals }) =>
  refusals.map(({ rule, scenario = "" }) => `${rule} ${scenario}`.trim());

/** Gates these folders by rules that trust the world's key, and take any commit. */
export const gateOf =
  (world) =>
  async (folders, written = {}, folder = world.work) => {
    const rules = await gateRulesOf({ keys: ["key.pub"], commit: "any", ...written }, world.work);
    return gateRun(folders, rules, { checkout: { commit: COMMIT, dirty: false }, now: Date.now(), folder });
  };

/** Evidence in which these requests, each "METHOD PATH", reached the site "shop". */
function recorded(requests, error) {
  const traceId = randomBytes(16).toString("hex");
  const entries = requests
    .map((one) => one.split(" "))
    .map(([method, path]) => ({ kind: "request", method, path }));
  const receiver = [...entries, { kind: "barrier" }].map((entry, at) => ({
    seq: at + 1,
    at,
    site: "shop",
    ...entry,
  }));
  return {
    traceId,
    evidence: { receiver, history: [], observations: [], spans: [{ ...SPAN, traceId }], error },
  };
}

async function signedRun(world, definition, attempts, facts) {
  const start = await runStart(world.key, facts);
  const out = world.folder();
  await writeRun(out, start, [composeProof(start, definition, attempts)]);
  return out;
}

/** A signed run of one own proof, whose test opened the shop and then made these requests. */
export function ownRun(
  world,
  {
    id = "shop",
    checks = [NO_ADMIN, PAYS_ONCE],
    requests = ["POST /pay"],
    opens = true,
    error,
    ...facts
  } = {},
) {
  const own = { format: "laneproof/own-scenario/v1", id, guarantee: "The shop is safe.", checks };
  const control = { removes: "all", ...recorded(["GET /", "GET /admin/a", ...Array(9).fill("POST /pay")]) };
  const attempt = {
    seed: 1,
    ...recorded([...(opens ? ["GET /"] : []), ...requests], error),
    controls: [control],
  };
  const subject = { kind: "tests", name: "playwright.config.ts", files: [] };
  return signedRun(world, ownScenario(own, { scenarios: new Map() }), [attempt], { subject, ...facts });
}

/** A signed run that holds a policy with this baseline, and was stopped before it tried it. */
export function policyRun(world, baseline, name = "policy.json") {
  const written = { format: "laneproof/policy/v1", baseline };
  const digest = digestOfJson(written);
  const definition = policyScenario(catalogue.scenarios.get("policy-enforced"), { digest, at: 0, written });
  return signedRun(world, definition, [], { policy: { file: name, digest } });
}
