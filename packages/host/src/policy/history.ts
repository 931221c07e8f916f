import { setImmediate as nextTurn } from "node:timers/promises";
import {
  type AuditEntry,
  differenceOf,
  type Draft,
  type DraftOutcome,
  type DsseEnvelope,
  type Edition,
  LaneproofError,
  matchesVersion,
  draftOutcome,
  type Paging,
  payloadOf,
  type VersionFilter,
  type VersionPage,
  type VersionView,
} from "@laneproof/core";
import type { AuditLog, PolicyStore } from "@laneproof/store";

const PAGE = 50;
/** A search stops after this many versions, and says where to go on. */
const MOST_SEARCHED = 1000;
const ENTRIES_AT_ONCE = 1000;

/** Past versions, and who made them, as people read them. */
export class PolicyHistory {
  readonly #store: PolicyStore;
  readonly #audit: AuditLog;
  #endings: Promise<Map<unknown, AuditEntry>> | undefined;

  constructor(store: PolicyStore, audit: AuditLog) {
    this.#store = store;
    this.#audit = audit;
  }

  async edition(version: number): Promise<Edition> {
    const [edition] = (await this.#store.bundles(1, version)).map(editionIn);
    if (edition?.version === version) return edition;
    throw new LaneproofError(
      "UNAVAILABLE",
      `This host has no version ${version}. Its history lists those it has.`,
    );
  }

  /** The first version after a revision that was more than a rotation. */
  async revisionAfter(revision: number): Promise<Edition | undefined> {
    for (let version = revision; ;) {
      const bundle = await this.#store.bundleAfter(version);
      const edition = bundle === undefined ? undefined : editionIn(bundle);
      if (edition?.revision !== revision) return edition;
      ({ version } = edition);
    }
  }

  /** Newest first. Each difference is from the version before it that this host had. */
  async page({ before, limit = PAGE, ...filter }: VersionFilter & Paging<number>): Promise<VersionPage> {
    const versions: VersionView[] = [];
    let searched = 0;
    for await (const view of this.#viewsBefore(before)) {
      const matches = matchesVersion(view, filter);
      if ((matches && versions.length === limit) || ++searched > MOST_SEARCHED)
        return { versions, next: view.version + 1 };
      if (matches) versions.push(view);
    }
    return { versions };
  }

  async publisherOf(edition: Edition): Promise<string | undefined> {
    const [stored] = await this.#store.drafts.published(edition.version, edition.version);
    return this.#publisherOf(edition, stored?.draft);
  }

  /** An earlier release kept when a draft ended, and who published it, only in the audit log. */
  async outcomeOf(draft: Draft): Promise<DraftOutcome | undefined> {
    const outcome = draftOutcome(draft);
    if (outcome === undefined || outcome.at !== undefined) return outcome;
    // A damaged log says so on its own page, and must not hide the drafts.
    this.#endings ??= this.#readEndings().catch(() => new Map());
    const entry = (await this.#endings).get(draft.id);
    return { ...outcome, at: entry?.at, by: outcome.by ?? entry?.by.replace("person:", "") };
  }

  /** The digests of people's credentials that have been replaced since version `from`. */
  async replacedDigests(from: number, current: Edition): Promise<Set<string>> {
    const editions = (await this.#store.bundles(current.version - from + 1)).map(editionIn);
    const digests = new Set(editions.flatMap(({ people }) => people.flatMap(({ digest }) => digest ?? [])));
    for (const { digest } of current.people) if (digest !== undefined) digests.delete(digest);
    return digests;
  }

  async *#viewsBefore(before: number | undefined): AsyncGenerator<VersionView> {
    for (let atMost = before === undefined ? undefined : before - 1; ;) {
      const editions = (await this.#store.bundles(PAGE + 1, atMost)).map(editionIn);
      const published = await this.#store.drafts.published(
        editions.at(-1)?.version ?? 0,
        editions[0]?.version ?? 0,
      );
      for (const [at, edition] of editions.slice(0, PAGE).entries()) {
        const { version, issuedAt, change } = edition;
        const draft = published.find((one) => draftOutcome(one.draft)?.version === version)?.draft;
        const difference = differenceOf(editions[at + 1], edition);
        yield {
          version,
          issuedAt,
          change,
          difference,
          draft: draft?.id,
          publisher: await this.#publisherOf(edition, draft),
        };
      }
      atMost = editions[PAGE]?.version;
      if (atMost === undefined) return;
      // SQLite answers without yielding, so each batch leaves a turn for everything else.
      await nextTurn();
    }
  }

  async #publisherOf({ change }: Edition, draft: Draft | undefined): Promise<string | undefined> {
    if (change.kind === "founding") return "operator";
    return change.kind === "review" ? draft && (await this.outcomeOf(draft))?.by : change.author;
  }

  /** By draft, the last attempt to reject or publish it. */
  async #readEndings(): Promise<Map<unknown, AuditEntry>> {
    const endings = new Map<unknown, AuditEntry>();
    let before: number | undefined;
    do {
      const { entries, next } = await this.#audit.search({ kind: "policy.", before, limit: ENTRIES_AT_ONCE });
      for (const entry of entries.toReversed()) {
        const ends = entry.kind === "policy.published" || entry.kind === "policy.rejected";
        if (ends && !endings.has(entry.details?.draft)) endings.set(entry.details?.draft, entry);
      }
      before = next;
    } while (before !== undefined);
    return endings;
  }
}

/** For display only: it checks no signature. The policy in force is verified, and a restored one is reviewed again. */
function editionIn(bundle: string): Edition {
  return JSON.parse(String(payloadOf(JSON.parse(bundle) as DsseEnvelope))) as Edition;
}
