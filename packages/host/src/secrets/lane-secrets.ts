import {
  decideSecretUse,
  denialOf,
  headerOf,
  LaneproofError,
  type LaneTerms,
  matchOrigin,
  type Origin,
  originOf,
  type ParsedRequest,
  type Secret,
  type SecretUse,
} from "@laneproof/core";
import type { Device } from "@laneproof/store";
import type { Permit } from "../http/request.ts";
import { type Keeping, SecretRequest } from "./secret-request.ts";
import { missingSecret, SecretFolder, type StoredSecret } from "./secret-folder.ts";

interface LaneSecretsParts {
  readonly stateDir: string;
  readonly device: Device;
  readonly terms: LaneTerms;
}

/** What a lane's secrets make of one request. */
export interface SecretPlan {
  readonly use: SecretUse;
  /** Adds the secrets' part to the permit that the request has got. `used` is called for each secret as it leaves. */
  extend(permit: Permit, used: (secret: Secret) => void): Permit;
}

/** The secrets with which one lane may sign in. */
export class LaneSecrets {
  readonly #names: readonly string[];
  readonly #keeping: Keeping;

  /** Throws if the lane names a secret that does not exist, or that it could never use. */
  constructor({ stateDir, device, terms }: LaneSecretsParts) {
    const folder = new SecretFolder(stateDir);
    const read = (name: string): StoredSecret | undefined => folder.read(name, device);
    this.#keeping = { folder, read, basics: new Map(), echoes: new Map(), siteEchoes: new Map() };
    // In one order, so that no two lanes each wait for a turn that the other has.
    this.#names = [...new Set(terms.secrets)].toSorted();
    const taken = new Map<string, string>();
    for (const name of this.#names) {
      const { secret } = read(name) ?? {};
      if (secret === undefined) throw missingSecret(name);
      const origin = secret.origin as Origin;
      const isDenied = denialOf(terms.deny, origin) !== undefined;
      if (isDenied || matchOrigin(terms.allow, origin) === "none") {
        const fix = isDenied ? "Take it out of --deny" : `Add --allow ${origin}`;
        throw new LaneproofError(
          "INVALID",
          `The secret "${name}" is for ${secret.origin}, which this lane may not visit. ${fix}, or leave the secret out.`,
        );
      }
      const place = `${secret.origin} ${secret.placeholder}`;
      if (taken.has(place)) {
        throw new LaneproofError(
          "INVALID",
          `The door could not tell the secrets "${taken.get(place)}" and "${name}" apart at ${secret.origin}. Give the lane one of them.`,
        );
      }
      taken.set(place, name);
    }
  }

  /** Those that the operator has not removed. */
  list(): Secret[] {
    return this.#stored().map(({ secret }) => secret);
  }

  /** Nothing for a lane with no secrets. What a person types is theirs, and is not taken for a guess. */
  plan(request: ParsedRequest, byPerson: boolean): SecretPlan | undefined {
    if (this.#names.length === 0) return undefined;
    const stored = this.#stored();
    const use = decideSecretUse(
      stored.map(({ secret }) => secret),
      request,
      byPerson,
    );
    // A page's own token, such as a bearer token, stays.
    const basic = /^(basic |$)/i.test(headerOf(request, "authorization"))
      ? stored.find(({ secret }) => secret.kind === "basic" && secret.origin === originOf(request.url))
      : undefined;
    const places = "places" in use ? use.places : [];
    const involved = stored.filter(
      (one) => one === basic || places.some(({ secret }) => secret === one.secret),
    );
    const { origin, pathname } = request.url;
    // Also before the sign-in: the site may answer this request after it.
    const isConcerned =
      involved.length > 0 ||
      stored.some(({ secret }) => secret.kind === "password" && secret.origin === origin) ||
      this.#keeping.siteEchoes.has(origin) ||
      this.#keeping.echoes.has(origin + pathname);
    return {
      use,
      extend: (permit, used) =>
        isConcerned ? new SecretRequest(this.#keeping, request, use, involved).extend(permit, used) : permit,
    };
  }

  #stored(): StoredSecret[] {
    return this.#names.flatMap((name) => this.#keeping.read(name) ?? []);
  }
}
