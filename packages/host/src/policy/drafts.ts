import {
  amendmentOf,
  differenceOf,
  type Draft,
  type DraftFilter,
  type DraftOutcome,
  type DraftPage,
  type DraftView,
  type Edition,
  isWaiting,
  LaneproofError,
  overtakenBy,
  type Paging,
  parsePolicy,
  type PolicyStatus,
  proposedContent,
  statusOf,
  warningsOf,
  whyNotReviewer,
} from "@laneproof/core";
import type { DraftReader, DraftStore, StoredDraft } from "@laneproof/store";
import type { PolicyHistory } from "./history.ts";
import type { PolicyInForce } from "./in-force.ts";

const PAGE = 50;

/** The drafts, as one person reads them. */
export class Drafts {
  readonly #store: DraftStore;
  readonly #inForce: PolicyInForce;
  readonly #history: PolicyHistory;

  constructor(store: DraftStore, inForce: PolicyInForce, history: PolicyHistory) {
    this.#store = store;
    this.#inForce = inForce;
    this.#history = history;
  }

  async find(id: string): Promise<StoredDraft> {
    const stored = await this.#store.find(id);
    if (stored !== undefined) return stored;
    throw new LaneproofError("UNAVAILABLE", "There is no such draft. List the drafts to find its id.");
  }

  async view(id: string, name: string): Promise<DraftView> {
    return this.#viewOf(await this.find(id), this.#reader(name));
  }

  /** The first page begins with all that still concern the reader, whatever the limit, so that none can be hidden. */
  async page(
    name: string,
    { before, limit = PAGE, ...filter }: DraftFilter & Paging<string>,
  ): Promise<DraftPage> {
    const reader = this.#reader(name);
    const last = before === undefined ? undefined : (await this.find(before)).draft;
    const current = last ? [] : await this.#store.current(reader, filter);
    const earlier = await this.#store.earlier(reader, filter, limit + 1, last);
    // A draft that ends between the two queries is in both.
    const listed = new Map([...current, ...earlier.slice(0, limit)].map((one) => [one.draft.id, one]));
    const drafts: DraftView[] = [];
    for (const stored of listed.values()) drafts.push(await this.#viewOf(stored, reader));
    return { drafts, next: earlier.length > limit ? earlier[limit - 1]?.draft.id : undefined };
  }

  /** What an administrator has to do, or to learn. Their own draft waits for somebody else until it is approved. */
  async countsFor(name: string): Promise<PolicyStatus["drafts"]> {
    const all = await this.#store.tally(this.#reader(name));
    const people = this.#inForce.current?.edition.people ?? [];
    const mayApprove = (author: string): boolean =>
      author !== name && whyNotReviewer(people, author, name) === undefined;
    return {
      waiting: all.filter(
        ({ status, author }) => status === "approved" || (status === "open" && mayApprove(author)),
      ).length,
      unseen: all.filter(({ status }) => status === "rejected" || status === "overtaken").length,
    };
  }

  async markSeen(id: string, name: string): Promise<void> {
    const { author, status } = await this.view(id, name);
    if (author !== name)
      throw new LaneproofError(
        "SCOPE_DENIED",
        `That draft is ${author}'s, so only they can mark it as seen.`,
      );
    if (isWaiting(status))
      throw new LaneproofError("INVALID", `${id} still waits, so there is no outcome to see.`);
    await this.#inForce.serially(() => this.#store.markSeen(id));
  }

  #reader(name: string): DraftReader {
    return { name, revision: this.#inForce.current?.edition.revision ?? 0 };
  }

  async #viewOf({ draft, seen }: StoredDraft, reader: DraftReader): Promise<DraftView> {
    const status = statusOf(draft, reader.revision);
    const base = await this.#baseOf(draft);
    const after = proposedContent(base, amendmentOf(draft));
    return {
      ...draft,
      status,
      outcome: await this.#outcomeOf(draft, status === "overtaken"),
      unseen: !seen && !isWaiting(status) && draft.author === reader.name,
      difference: differenceOf(base, after),
      warnings: warningsOf(parsePolicy(after.policy), Date.now()),
      stale: status === "overtaken",
    };
  }

  async #baseOf({ revision }: Draft): Promise<Edition> {
    const current = this.#inForce.current?.edition;
    return current?.revision === revision ? current : this.#history.edition(revision);
  }

  async #outcomeOf(draft: Draft, overtaken: boolean): Promise<DraftOutcome | undefined> {
    if (!overtaken) return this.#history.outcomeOf(draft);
    const edition = await this.#history.revisionAfter(draft.revision);
    return edition && overtakenBy(edition, await this.#history.publisherOf(edition));
  }
}
