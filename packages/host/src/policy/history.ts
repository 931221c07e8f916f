import {
  amend,
  amendmentOf,
  differenceOf,
  type Draft,
  type DraftView,
  type DsseEnvelope,
  type Edition,
  LaneproofError,
  parsePolicy,
  payloadOf,
  type VersionView,
  warningsOf,
} from "@laneproof/core";
import type { PolicyStore } from "@laneproof/store";
import type { PolicyInForce } from "./in-force.ts";

const PAGE = 50;

/** Past versions and drafts, as people read them. */
export class PolicyHistory {
  readonly #store: PolicyStore;
  readonly #inForce: PolicyInForce;

  constructor(store: PolicyStore, inForce: PolicyInForce) {
    this.#store = store;
    this.#inForce = inForce;
  }

  async edition(version: number): Promise<Edition> {
    const [edition] = (await this.#store.bundles(1, version)).map(editionIn);
    if (edition?.version === version) return edition;
    throw new LaneproofError(
      "UNAVAILABLE",
      `This host has no version ${version}. Its history lists those it has.`,
    );
  }

  /** One page, newest first. Each difference is from the version before it that this host had. */
  async versions(atMost?: number): Promise<VersionView[]> {
    const editions = (await this.#store.bundles(PAGE + 1, atMost)).map(editionIn);
    return editions.slice(0, PAGE).map((edition, at) => {
      const { version, issuedAt, change } = edition;
      return { version, issuedAt, change, difference: differenceOf(editions[at + 1], edition) };
    });
  }

  /** The digests of people's credentials that have been replaced since version `from`. */
  async replacedDigests(from: number, current: Edition): Promise<Set<string>> {
    const editions = (await this.#store.bundles(current.version - from + 1)).map(editionIn);
    const digests = new Set(editions.flatMap(({ people }) => people.flatMap(({ digest }) => digest ?? [])));
    for (const { digest } of current.people) if (digest !== undefined) digests.delete(digest);
    return digests;
  }

  async draft(id: string): Promise<Draft> {
    const draft = await this.#store.draft(id);
    if (draft !== undefined) return draft;
    throw new LaneproofError("UNAVAILABLE", "There is no such draft. List the drafts to find its id.");
  }

  async drafts(): Promise<DraftView[]> {
    return Promise.all((await this.#store.drafts(PAGE)).map((draft) => this.view(draft)));
  }

  async view(draft: Draft): Promise<DraftView> {
    const current = this.#inForce.current?.edition;
    const fresh = current?.revision === draft.revision;
    const base = fresh ? current : await this.edition(draft.revision);
    const after = amend(base, amendmentOf(draft), Date.now());
    return {
      ...draft,
      difference: differenceOf(base, after),
      warnings: warningsOf(parsePolicy(after.policy), Date.now()),
      stale: !fresh && (draft.state === "open" || draft.state === "approved"),
    };
  }
}

/** For display only: it checks no signature. The policy in force is verified, and a restored one is reviewed again. */
function editionIn(bundle: string): Edition {
  return JSON.parse(String(payloadOf(JSON.parse(bundle) as DsseEnvelope))) as Edition;
}
