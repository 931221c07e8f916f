import {
  ABOUT_SECRET,
  canBeMasked,
  type Echo,
  echoOf,
  filledBody,
  isDistinctive,
  LaneproofError,
  type ParsedRequest,
  type Place,
  type Secret,
  type SecretUse,
  seemsFailed,
  type SignInAnswer,
} from "@laneproof/core";
import { type HeaderLines, recordOf } from "../http/headers.ts";
import type { Permit, Rewrite, ServerAnswer } from "../http/request.ts";
import { askingPlainly, masked } from "./masked-answer.ts";
import { oneTimeCode } from "./one-time-code.ts";
import { runSecretCommand } from "./secret-command.ts";
import type { SecretFolder, StoredSecret } from "./secret-folder.ts";
import { beginTry, noteTry, requireTriesLeft, type TryResult } from "./tries.ts";

const MOST_TEXT_JUDGED = 512 * 1024;
const MOST_MASKED_ADDRESSES = 100;
const MOST_MASKED_VALUES = 20;

interface Basic {
  readonly header: string;
  readonly echoes: readonly Echo[];
  /** Whether the server's last answer was not a 401, so that requests need not take turns. */
  accepted: boolean;
}

/** What one lane keeps between its requests. */
export interface Keeping {
  readonly folder: SecretFolder;
  read(name: string): StoredSecret | undefined;
  /** By revision, so that a command does not run for every request. */
  readonly basics: Map<string, Promise<Basic>>;
  /** The addresses of sign-ins, and those to which they have redirected, where a site shows what went wrong. */
  readonly echoes: Map<string, readonly Echo[]>;
  /** By origin. A site may keep what was typed in the session, and show it on any page. */
  readonly siteEchoes: Map<string, readonly Echo[]>;
}

/** One request that carries secrets, or whose answer may. The values are fetched only when it is about to leave. */
export class SecretRequest {
  readonly #keeping: Keeping;
  readonly #request: ParsedRequest;
  readonly #places: readonly Place[];
  readonly #fills: boolean;
  readonly #stored: readonly StoredSecret[];
  readonly #tries = new Map<Secret, (result: TryResult) => void>();
  #over = false;

  constructor(keeping: Keeping, request: ParsedRequest, use: SecretUse, stored: readonly StoredSecret[]) {
    this.#keeping = keeping;
    this.#request = request;
    this.#places = "places" in use ? use.places : [];
    this.#fills = use.kind === "sign-in";
    this.#stored = stored;
  }

  extend(permit: Permit, used: (secret: Secret) => void): Permit {
    const sent = this.#stored.filter(({ secret }) => this.#fills || secret.kind === "basic");
    return {
      ...permit,
      rewrite: () => this.#rewrite(),
      leaving: () => {
        for (const { secret, revision } of sent) {
          if (this.#keeping.read(secret.name)?.revision === revision) continue;
          const message = `The secret "${secret.name}" was removed or replaced while this request waited. Nothing was sent.`;
          throw new LaneproofError("SCOPE_DENIED", message, ABOUT_SECRET);
        }
        permit.leaving();
        for (const { secret } of sent) used(secret);
      },
      ended: (outcome) => {
        this.#over = true;
        if (outcome.kind !== "answered") {
          for (const [{ kind }, end] of this.#tries)
            end(outcome.kind === "lost" && kind !== "basic" ? "failed" : "unused");
        }
        return permit.ended(outcome);
      },
      delivered: (delivery) => {
        // A try that is still open had an answer that did not get to its end.
        if (delivery !== "whole") for (const end of this.#tries.values()) end("failed");
        permit.delivered?.(delivery);
      },
    };
  }

  async #rewrite(): Promise<Rewrite> {
    const { url, bytes = Buffer.alloc(0) } = this.#request;
    const basic = await this.#basic();
    for (const { secret } of this.#places) await this.#beginTry(secret);
    const fillings = await this.#fillings();
    const body = fillings.length > 0 ? filledBody(bytes, fillings) : undefined;
    const { echoes, siteEchoes } = this.#keeping;
    // Before it leaves, since the site has the value even if its answer is lost.
    for (const { secret, value } of fillings) {
      if (!canBeMasked(value, secret.user)) continue;
      const echo = echoOf(value);
      this.#maskAlso(url.href, [echo]);
      if (isDistinctive(value)) addEchoes(siteEchoes, url.origin, [echo]);
    }
    const ofPath = (): readonly Echo[] => echoes.get(url.origin + url.pathname) ?? [];
    const all = (): Echo[] => [
      ...new Set([...ofPath(), ...(siteEchoes.get(url.origin) ?? []), ...(basic?.echoes ?? [])]),
    ];
    const own: HeaderLines = [
      ...(body ? [["Content-Length", String(body.length)] as const] : []),
      ...(basic ? [["Authorization", basic.header] as const] : []),
    ];
    return {
      body,
      headers: (lines) => [
        ...askingPlainly(lines).filter(
          ([name]) => !own.some(([replaced]) => replaced.toLowerCase() === name.toLowerCase()),
        ),
        ...own,
      ],
      answer: (answer) => {
        if (basic) this.#judgeBasic(basic, answer);
        let text = "";
        const shown = masked(answer, all, (more, last) => {
          if (this.#places.length > 0 && text.length < MOST_TEXT_JUDGED) text += more;
          if (last) this.#judge({ status: answer.status, location: undefined, text });
        });
        const location = recordOf(shown.headers).location?.toString();
        if (location !== undefined && ofPath().length > 0) this.#maskAlso(location, ofPath());
        if (answer.status >= 300) this.#judge({ status: answer.status, location, text });
        // Chromium would wait at a prompt that nobody sees, for a password that the door would replace.
        return basic?.accepted === false
          ? { ...shown, headers: shown.headers.filter(([name]) => name.toLowerCase() !== "www-authenticate") }
          : shown;
      },
    };
  }

  /** The codes come last, so that a slow command does not let one run out. */
  async #fillings(): Promise<(Place & { value: string })[]> {
    const read: (Place & { value: string; fromCommand: boolean })[] = [];
    for (const stored of this.#fills ? this.#stored : []) {
      const place = this.#places.find(({ secret }) => secret === stored.secret);
      if (place)
        read.push({ ...place, value: await valueOf(stored), fromCommand: "command" in stored.source });
    }
    return Promise.all(
      read.map(async (one) =>
        one.secret.kind === "totp" ? { ...one, value: await oneTimeCode(one.value, one.fromCommand) } : one,
      ),
    );
  }

  async #basic(): Promise<Basic | undefined> {
    const { basics, folder } = this.#keeping;
    const stored = this.#stored.find(({ secret }) => secret.kind === "basic");
    if (stored === undefined) return undefined;
    requireTriesLeft(folder, stored.secret);
    const making = basics.get(stored.revision) ?? basicOf(stored);
    basics.set(stored.revision, making);
    making.catch(() => basics.delete(stored.revision));
    const basic = await making;
    if (!basic.accepted) await this.#beginTry(stored.secret);
    return basic;
  }

  async #beginTry(secret: Secret): Promise<void> {
    const end = await beginTry(this.#keeping.folder, secret);
    this.#tries.set(secret, end);
    if (!this.#over) return;
    end("unused");
    throw new Error("the request ended while it waited for its turn");
  }

  /** A page that needs no password proves nothing of it, so no answer clears the count. */
  #judgeBasic(basic: Basic, { status, headers }: ServerAnswer): void {
    const { folder, basics } = this.#keeping;
    basic.accepted = status !== 401 || !/\bbasic\b/i.test(String(recordOf(headers)["www-authenticate"]));
    for (const { secret, revision } of this.#stored.filter((one) => one.secret.kind === "basic")) {
      if (!basic.accepted) {
        noteTry(folder, secret, "failed");
        basics.delete(revision);
      }
      this.#tries.get(secret)?.("unused");
    }
  }

  #judge(answer: SignInAnswer): void {
    for (const { secret, field } of this.#places) {
      const failed = seemsFailed(secret.kind, this.#request.url, field.name, answer);
      // An agent's own sign-in to another account must not clear the count.
      this.#tries.get(secret)?.(failed ? "failed" : this.#fills ? "succeeded" : "unused");
    }
  }

  #maskAlso(location: string, echoes: readonly Echo[]): void {
    const { echoes: kept } = this.#keeping;
    const next = URL.parse(location, this.#request.url.href);
    if (next === null) return;
    addEchoes(kept, next.origin + next.pathname, echoes);
    const [oldest = ""] = kept.keys();
    if (kept.size > MOST_MASKED_ADDRESSES) kept.delete(oldest);
  }
}

function addEchoes(kept: Map<string, readonly Echo[]>, place: string, more: readonly Echo[]): void {
  const older = (kept.get(place) ?? []).filter(({ value }) => !more.some((one) => one.value === value));
  kept.delete(place);
  kept.set(place, [...older, ...more].slice(-MOST_MASKED_VALUES));
}

async function valueOf({ secret, source }: StoredSecret): Promise<string> {
  return "value" in source ? source.value : runSecretCommand(secret.name, source);
}

async function basicOf(stored: StoredSecret): Promise<Basic> {
  const { user } = stored.secret;
  const value = await valueOf(stored);
  const token = Buffer.from(`${user}:${value}`).toString("base64");
  const texts = [token.replace(/=+$/, ""), canBeMasked(value, user) ? value : `${user}:${value}`];
  return { header: `Basic ${token}`, echoes: texts.map(echoOf), accepted: false };
}
