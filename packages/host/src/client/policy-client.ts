import type {
  AuditEntry,
  DraftView,
  Edition,
  Invitation,
  Joined,
  Pairing,
  PairingCode,
  Person,
  PolicyStatus,
  Proposal,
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

  /** The newest 50 versions, or those from `from` down. */
  async history(from?: number): Promise<VersionView[]> {
    const path = `/v1/policy/versions${from === undefined ? "" : `?from=${from}`}`;
    return (await callHost<{ versions: VersionView[] }>(this.#options, path)).versions;
  }

  async drafts(): Promise<DraftView[]> {
    return (await callHost<{ drafts: DraftView[] }>(this.#options, "/v1/policy/drafts")).drafts;
  }

  difference(id: string): Promise<DraftView> {
    return callHost(this.#options, `/v1/policy/drafts/${encodeURIComponent(id)}`);
  }

  draft(proposal: Proposal): Promise<DraftView> {
    return callHost(this.#options, "/v1/policy/drafts", proposal);
  }

  decide(id: string, step: "approve" | "reject" | "publish"): Promise<DraftView> {
    return callHost(this.#options, `/v1/policy/drafts/${encodeURIComponent(id)}/${step}`, {});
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

  async audit(): Promise<AuditEntry[]> {
    return (await callHost<{ entries: AuditEntry[] }>(this.#options, "/v1/audit")).entries;
  }
}

export interface Founded {
  readonly version: number;
  /** What other hosts need for `--policy-key`. */
  readonly publicKeyFile: string;
}
