import {
  type AccountFinding,
  type Binding,
  LaneproofError,
  matchOrigin,
  mayBePrivate,
  type Origin,
} from "@laneproof/core";
import type { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import type { DoorRequest, PageReader } from "../http/request.ts";
import type { LanePolicy } from "../policy/lane-policy.ts";
import { onAbort, type Signal } from "../runtime/signals.ts";
import { askAccount, credentialsOf } from "./account-question.ts";
import type { HistoryRecorder } from "./history.ts";
import type { LaneLease } from "./lease.ts";

const CHECK_MS = 20_000;
const WORST_FIRST = ["other", "signed-out", "unreadable", "expected"] as const;
const RESULTS = {
  expected: "holds",
  other: "broken",
  "signed-out": "broken",
  unreadable: "unknown",
} as const;

interface AccountGuardParts {
  readonly binding: Binding | undefined;
  readonly policy: LanePolicy;
  readonly history: HistoryRecorder;
  readonly lease: LaneLease;
  readonly reader: PageReader;
}

/** Keeps a lane from acting as anybody but its binding's account. */
export class AccountGuard {
  /** Set as soon as the lane has its browser. */
  browser: LaneBrowser | undefined;
  readonly #parts: AccountGuardParts;

  #blocked = false;
  #noted = "";

  constructor(parts: AccountGuardParts) {
    this.#parts = parts;
  }

  get blocked(): boolean {
    return this.#blocked;
  }

  get hasCheck(): boolean {
    return this.#parts.binding?.check !== undefined;
  }

  /**
   * Why the effect may not leave. The result is never cached: this effect may be a sign-in that changes the account on the
   * server, and leaves the cookies as they were.
   */
  async refusal(effect: DoorRequest): Promise<LaneproofError | undefined> {
    const finding = this.hasCheck && !this.#blocked ? await this.check(effect.abandoned, effect) : "expected";
    if (this.#blocked) {
      return new LaneproofError(
        "BINDING_MISMATCH",
        "This lane was seen signed in to another account than its own, and is blocked. Nothing was sent. Do not retry or switch accounts: ask the operator to clear it.",
      );
    }
    if (finding === "expected") return undefined;
    return new LaneproofError(
      "EFFECT_DENIED",
      finding === "signed-out"
        ? 'This lane is not signed in to its account. Nothing was sent. Ask the operator to sign in with "laneproof slots login".'
        : "The account check got no usable answer, so the lane's account is unknown. Nothing was sent. Try again later, or tell the operator.",
    );
  }

  /** Runs the binding's check. Another account blocks the lane. */
  async check(abandoned: Signal, effect?: DoorRequest): Promise<AccountFinding> {
    const { history, lease } = this.#parts;
    const finding = await this.#ask(abandoned, effect).catch(() => "unreadable" as const);
    const { epoch } = lease.state;
    if (this.#noted !== `${epoch} ${finding}`)
      history.add(epoch, { kind: "checked", name: "account", result: RESULTS[finding], finding });
    this.#noted = `${epoch} ${finding}`;
    if (finding === "other") this.block();
    return finding;
  }

  block(): void {
    if (!this.#blocked) this.#parts.history.add(this.#parts.lease.state.epoch, { kind: "blocked" });
    this.#blocked = true;
  }

  /** Lifts the block, and says whether there was one. The next effect is checked like any other. */
  clear(): boolean {
    if (!this.#blocked) return false;
    this.#blocked = false;
    this.#noted = "";
    this.#parts.history.add(this.#parts.lease.state.epoch, { kind: "cleared" });
    return true;
  }

  close(): void {
    this.browser = undefined;
    this.#parts.reader.close();
  }

  async #ask(abandoned: Signal, effect: DoorRequest | undefined): Promise<AccountFinding> {
    const { binding } = this.#parts;
    if (binding?.check === undefined || this.browser === undefined) return "unreadable";
    const { url, shows } = binding.check;
    if (!this.#parts.policy.letsHostRead(url)) return "unreadable";
    const check = {
      url,
      shows,
      mayBePrivate: mayBePrivate(matchOrigin(binding.origins, url.origin as Origin)),
    };

    const over = new AbortController();
    const timer = setTimeout(() => over.abort(), CHECK_MS);
    onAbort(abandoned, () => over.abort());
    try {
      const { signal } = over;
      const everybody = await credentialsOf(this.browser, url, effect);
      const leaving = (): void => {
        const cutOff = this.#parts.lease.cutOff();
        if (cutOff) throw cutOff;
      };
      const findings = await Promise.all(
        everybody.map((one) => askAccount(this.#parts.reader, check, one, { signal, leaving })),
      );
      return WORST_FIRST.find((finding) => findings.includes(finding)) ?? "unreadable";
    } finally {
      clearTimeout(timer);
    }
  }
}
