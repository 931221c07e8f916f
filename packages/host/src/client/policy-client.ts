import type {
  AuditEntry,
  AuditFilter,
  AuditPage,
  CodeState,
  DraftFilter,
  DraftPage,
  DraftView,
  Edition,
  Invitation,
  Joined,
  Paging,
  Pairing,
  PairingCode,
  Person,
  PolicyStatus,
  Proposal,
  VersionFilter,
  VersionPage,
  VersionView,
} from "@laneproof/core";
import { callHost, type HostClientOptions } from "./call-host.ts";

/** The calls of the HTTP API that concern policy, typed. */
export class PolicyClient {
  readonly #options: HostClientOptions;

  constructor(options: HostClientOptions) {
    this.#options = options;
  }

  status(): Promise<PolicyStatus> {
    return callHost(this.#options, "/v1/policy");
  }

  found(people: readonly Person[]): Promise<Founded> {
    return callHost(this.#options, "/v1/policy/found", { people });
  }

  edition(version: number | "current" = "current"): Promise<Edition> {
    return callHost(this.#options, `/v1/policy/versions/${version}`);
  }

  /** Every version from `from` down, or from the newest, that matches. */
  async history(from?: number, filter: VersionFilter = {}): Promise<VersionView[]> {
    const pages = await this.#pages<VersionPage>("/v1/policy/versions", {
      ...filter,
      before: from && from + 1,
    });
    return pages.flatMap(({ versions }) => versions);
  }

  /** Every draft that matches: first those that wait or are unseen, and then the others, each newest first. */
  async drafts(filter: DraftFilter = {}): Promise<DraftView[]> {
    return (await this.#pages<DraftPage>("/v1/policy/drafts", filter)).flatMap(({ drafts }) => drafts);
  }

  difference(id: string): Promise<DraftView> {
    return callHost(this.#options, `/v1/policy/drafts/${encodeURIComponent(id)}`);
  }

  draft(proposal: Proposal): Promise<DraftView> {
    return callHost(this.#options, "/v1/policy/drafts", proposal);
  }

  /** Only a rejection takes a `reason`. */
  decide(
    id: string,
    step: "approve" | "reject" | "publish",
    body: { reason?: string | undefined } = {},
  ): Promise<DraftView> {
    return callHost(this.#options, `/v1/policy/drafts/${encodeURIComponent(id)}/${step}`, body);
  }

  /** Says that the author has seen how their draft ended. */
  markSeen(id: string): Promise<DraftView> {
    return callHost(this.#options, `/v1/policy/drafts/${encodeURIComponent(id)}/seen`, {});
  }

  rotateOwn(digest: string): Promise<{ version: number }> {
    return callHost(this.#options, "/v1/policy/credential", { digest });
  }

  invitePerson(name: string): Promise<Invitation> {
    return callHost(this.#options, `/v1/people/${encodeURIComponent(name)}/invite`, {});
  }

  /** The code is all that it needs. `digest` is that of the person's new credential. */
  join(code: string, digest: string): Promise<Joined> {
    return callHost(this.#options, "/v1/people/join", { code, digest });
  }

  invite(actor: string): Promise<PairingCode> {
    return callHost(this.#options, `/v1/actors/${encodeURIComponent(actor)}/invite`, {});
  }

  /** Takes the `id` that came with a pairing code. */
  async codeState(id: string): Promise<CodeState> {
    return (await callHost<{ state: CodeState }>(this.#options, `/v1/pairings/${encodeURIComponent(id)}`))
      .state;
  }

  end(
    actor: string,
    how: "rotate" | "revoke",
  ): Promise<{ version: number; actor: string; generation: number }> {
    return callHost(this.#options, `/v1/actors/${encodeURIComponent(actor)}/${how}`, {});
  }

  /** The code is all that it needs: the client's token may be empty. */
  pair(code: string): Promise<Pairing> {
    return callHost(this.#options, "/v1/pairings", { code });
  }

  /** The latest 200 entries. `auditPage` gives the rest. */
  async audit(): Promise<readonly AuditEntry[]> {
    return (await this.auditPage()).entries;
  }

  auditPage({ since, until, ...query }: AuditFilter & Paging<number> = {}): Promise<AuditPage> {
    const [from, to] = [since, until].map((at) => (at === undefined ? at : new Date(at).toISOString()));
    return this.#get("/v1/audit", { ...query, since: from, until: to });
  }

  async #pages<Page extends { next?: unknown }>(path: string, query: object): Promise<Page[]> {
    const pages = [await this.#get<Page>(path, query)];
    for (let before; (before = pages.at(-1)?.next) !== undefined;)
      pages.push(await this.#get<Page>(path, { ...query, before }));
    return pages;
  }

  #get<Answer>(path: string, query: object): Promise<Answer> {
    const given = Object.entries(query).flatMap(([name, value]) =>
      value === undefined ? [] : [[name, String(value)]],
    );
    return callHost(this.#options, `${path}?${new URLSearchParams(given).toString()}`);
  }
}

export interface Founded {
  readonly version: number;
  /** What other hosts need for `--policy-key`. */
  readonly publicKeyFile: string;
}
