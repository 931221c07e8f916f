import {
  admitOrigins,
  admitProviders,
  type Effect,
  type Epoch,
  formatOriginPattern,
  type Handoff,
  type LaneOverview,
  LaneproofError,
  type LanePages,
  type OriginPattern,
  refusalToReload,
  type ReloadReason,
  staleEpoch,
  type Unsaved,
} from "@laneproof/core";
import { showsPassword } from "../browser/contexts/frames.ts";
import type { TargetInfo } from "../browser/target-watch.ts";
import type { Noticed } from "../causes/causes.ts";
import type { Input } from "../causes/commands.ts";
import { alreadyGone } from "../runtime/deadline.ts";
import { digestOf, newToken } from "../runtime/token.ts";
import type { Trace } from "../runtime/tracing.ts";
import { refusedPages } from "./admitted-pages.ts";
import { BrowserPrompts } from "./browser-prompts.ts";
import type { HandedOn } from "./handoff.ts";
import { PageStates } from "./page-states.ts";
import type { LaneParts } from "./parts.ts";
import type { TakeoverSession } from "./takeover.ts";
import { settlePages, unsavedIn } from "./unsaved.ts";

const MOST_MESSAGE = 1000;

interface Change {
  readonly epoch: Epoch;
  readonly pages: NonNullable<Handoff["pages"]>;
}

interface HandBack extends Change {
  readonly clearPasswords?: boolean;
  /** If it is given, the pages are reloaded against the person's wish for these reasons only. */
  readonly reloadFor?: readonly ReloadReason[];
}

/** The result of a takeover or hand-back. It has no token: a person acts through the console, and the operator fetches the agent's. */
export interface ChangedHands {
  readonly holder: string;
  readonly epoch: Epoch;
  readonly pages: Change["pages"];
  readonly pending: Effect[];
}

/** A person's control of a lane: the takeover, their console's input, and the hand-back. */
export class HumanControl {
  readonly states: PageStates;
  readonly #parts: LaneParts;
  readonly #handOn: (handoff: Handoff, trace: Trace) => Promise<HandedOn>;

  constructor(parts: LaneParts, handOn: (handoff: Handoff, trace: Trace) => Promise<HandedOn>) {
    this.#parts = parts;
    this.#handOn = handOn;
    this.states = new PageStates(parts.browser, parts.gate.failures);
  }

  /** The takeover under way, as a console shows it. */
  get overview(): LaneOverview["takeover"] {
    const { takeover, kept } = this.#parts;
    const { current } = takeover;
    const admitted = current?.admitted.map(formatOriginPattern) ?? [];
    return current && { from: current.from, kept: kept.mayActForAnother(), admitted, reason: current.reason };
  }

  get prompts(): TakeoverSession["prompts"] | undefined {
    return this.#parts.takeover.current?.prompts;
  }

  /** What a console's list of pages says of one, besides its title and address. */
  marksOf(
    targetId: string,
    { openerId, canAccessOpener }: Pick<TargetInfo, "openerId" | "canAccessOpener">,
  ): Pick<LanePages["pages"][number], "opener" | "popup" | "dialog"> {
    const dialog = this.#parts.browser.dialogs.get(targetId)?.message.slice(0, MOST_MESSAGE);
    return { opener: openerId, popup: canAccessOpener || undefined, dialog };
  }

  unsaved(): Promise<Unsaved> {
    return unsavedIn(this.#parts, this.states);
  }

  /** Gives the lane to a person. Their console presents the `key` in order to act. */
  async takeOver(
    { epoch, pages, admit }: Change & { admit: OriginPattern[] },
    trace: Trace,
  ): Promise<ChangedHands & { key: string }> {
    const { lease, takeover, presentation, reservation } = this.#parts;
    if (pages === "keep" && epoch === lease.state.epoch) await settlePages(this.#parts, this.states);
    const { state } = lease;
    const before = takeover.current;
    const holder = before?.holder ?? this.#nameForPerson();
    const from = before?.from ?? ("holder" in state ? state.holder : "");
    const providers = reservation.binding?.identityProviders ?? [];
    const admitted = admitProviders(admitOrigins(before?.admitted ?? [], admit), providers, pages);
    const key = newToken();
    const loadRefused = refusedPages(this.#parts, admitted);

    const handing = this.#handOn({ epoch, to: holder, pages }, trace);
    // A handoff raises the epoch at once or not at all, and the pages that it reloads already need the admitted origins.
    const prompts =
      lease.state.epoch === state.epoch ? undefined : new BrowserPrompts(this.#parts, this.states);
    if (prompts) {
      const reason = presentation.humanRequest?.reason ?? before?.reason;
      const person = { holder, from, keyDigest: digestOf(key), admitted: [], reason, prompts };
      takeover.begin({ epoch: lease.state.epoch, ...person });
      this.#add(lease.state.epoch, admitted);
      presentation.humanRequest = undefined;
    }
    const handed = await handing;
    prompts?.followPages();
    if (handed.pages === "keep") await loadRefused();
    return { ...withoutToken(handed), key };
  }

  /** Lets the person visit more origins, until the takeover ends, and loads the pages that were refused for them. */
  async admit(epoch: Epoch, origins: readonly OriginPattern[]): Promise<void> {
    const loadRefused = refusedPages(this.#parts, origins);
    this.#add(epoch, origins);
    await loadRefused();
  }

  async handBack({ epoch, pages, clearPasswords, reloadFor }: HandBack, trace: Trace): Promise<ChangedHands> {
    const { from } = this.#sessionOf(epoch);
    if (pages === "keep") await settlePages(this.#parts, this.states);
    if (pages === "keep" && clearPasswords) await showsPassword(this.#parts.browser, { clear: true });
    const refusal =
      pages === "keep" && reloadFor && refusalToReload((await this.unsaved()).reloadReasons, reloadFor);
    if (refusal) throw refusal;
    return withoutToken(await this.#handOn({ epoch, to: from, pages }, trace));
  }

  /** Whether the person who has one of these keys may act in the lane now. */
  isHeldBy(keyDigests: ReadonlySet<string>): boolean {
    const { takeover, lease } = this.#parts;
    return keyDigests.has(takeover.current?.keyDigest ?? "") && lease.refusal() === undefined;
  }

  /** A person's lease lasts while their console is open. If it runs out, the lane is shut: it does not go back. */
  keepLease(): void {
    const { lease, terms } = this.#parts;
    const { state } = lease;
    if (state.kind === "held" && state.expiresAt - lease.now() < terms.ttlMs * 0.75)
      lease.renew({ epoch: state.epoch, by: "operator" }).catch(alreadyGone);
  }

  /** Call it before the person's input goes to a page, so that the requests which follow are attributed to them. */
  noticeInput(pageId: string, input: Input): Noticed {
    return this.#parts.causes.notice(pageId, input, true);
  }

  #add(epoch: Epoch, origins: readonly OriginPattern[]): void {
    const { admitted } = this.#sessionOf(epoch);
    for (const pattern of admitOrigins(admitted, origins).slice(admitted.length)) {
      admitted.push(pattern);
      this.#parts.history.add(epoch, { kind: "admitted", origin: formatOriginPattern(pattern) });
    }
  }

  #sessionOf(epoch: Epoch): TakeoverSession {
    const { lease, takeover } = this.#parts;
    if (epoch !== lease.state.epoch) throw staleEpoch(epoch, lease.state.epoch);
    if (takeover.current) return takeover.current;
    throw new LaneproofError("INVALID", "No person has this lane. Take it over first.");
  }

  /** Passes and grants go by the holder's name, so the person must not share a name with any agent. */
  #nameForPerson(): string {
    const { history, takeover, policy } = this.#parts;
    const agents = history.events.flatMap((event) =>
      event.kind === "acquired" && !takeover.epochs.has(event.epoch) ? [event.holder] : [],
    );
    let name = "person";
    for (let count = 2; agents.includes(name) || policy.signed?.grants.has(name); count++)
      name = `person ${count}`;
    return name;
  }
}

function withoutToken({ lease: { holder, epoch }, pages, pending }: HandedOn): ChangedHands {
  return { holder, epoch, pages, pending };
}
