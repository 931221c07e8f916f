import { LaneproofError } from "@laneproof/core";
import { followFrames } from "../browser/contexts/page-frames.ts";
import { type CdpEvent, type CdpSession, NO_BUFFERS } from "../browser/pipe.ts";
import type { TargetInfo } from "../browser/target-watch.ts";
import type { DoorRequest, Permit } from "../http/request.ts";
import type { Gate } from "../network-door/gate.ts";
import { alreadyGone } from "../runtime/deadline.ts";
import { chooseFiles } from "./file-choosers.ts";
import type { PageStates } from "./page-states.ts";
import type { LaneParts } from "./parts.ts";
import { RepeatedForms } from "./repeated-forms.ts";
import { SitePasswords } from "./site-passwords.ts";
import { WorkerForms } from "./worker-forms.ts";

/**
 * For one takeover, asks the person what a browser's own windows would: whether to send a form again, for a site's password,
 * and for a file. It leaves nothing in the browser.
 */
export class BrowserPrompts {
  readonly #parts: LaneParts;
  readonly #states: PageStates;
  readonly #forms: RepeatedForms;
  readonly #passwords: SitePasswords;
  readonly #workerForms = new Map<string, WorkerForms>();
  #own: Promise<CdpSession | undefined> | undefined;
  #ended = false;

  constructor(parts: LaneParts, states: PageStates) {
    this.#parts = parts;
    this.#states = states;
    this.#forms = new RepeatedForms(parts, states);
    this.#passwords = new SitePasswords(states);
    parts.browser.on("page-event", this.#heard).on("created", this.#follow);
    states.on("expired", this.#offerToResend);
  }

  /** Call it once the handoff has dealt with the pages. */
  followPages(): void {
    if (this.#ended) return;
    const { browser } = this.#parts;
    this.#own = browser.chromium.pipe.browserSession().catch(alreadyGone);
    for (const page of browser.pages()) this.#follow(page);
  }

  async admit(request: DoorRequest, gate: Gate): Promise<Permit> {
    if (this.#ended) return gate.admit(request);
    await this.#passwords.answered(request);
    await this.#forms.confirm(request);
    if (this.#ended) throw handedOn();
    return this.#passwords.extend(request, await gate.admit(request));
  }

  async workerFormAt(pageId: string, steps: number): Promise<string | undefined> {
    return this.#workerForms.get(pageId)?.repeatedBy(steps);
  }

  agreeToResend(pageId: string): void {
    this.#forms.agree(pageId);
  }

  end(): void {
    if (this.#ended) return;
    this.#ended = true;
    this.#parts.browser.off("page-event", this.#heard).off("created", this.#follow);
    this.#states.off("expired", this.#offerToResend);
    this.#states.withdraw(({ kind }) => kind !== "dialog");
    void this.#own?.then((own) => own?.detach());
  }

  readonly #heard = (pageId: string, event: CdpEvent): void => this.#forms.hear(pageId, event);

  /** The reload stops at the door, which asks. */
  readonly #offerToResend = (pageId: string): void =>
    void this.#parts.browser.pageSessions.get(pageId)?.send("Page.reload").catch(alreadyGone);

  readonly #follow = ({ type, targetId: pageId }: TargetInfo): void => {
    if (type !== "page") return;
    const follow = async (own: CdpSession | undefined): Promise<void> => {
      const page = await own?.attach(pageId);
      if (page === undefined) return;
      const workerForms = new WorkerForms(pageId, page);
      this.#workerForms.set(pageId, workerForms);
      await followFrames(this.#parts.browser.chromium.pipe, page, prepare, (session, event) => {
        if (session === page) workerForms.hear(event);
        // The page's other events come by the lane's own session.
        if (session !== page || event.method === "Network.requestWillBeSent") this.#heard(pageId, event);
        if (event.method === "Page.fileChooserOpened" && !this.#ended)
          chooseFiles(this.#parts, this.#states, { pageId, session }, event.params).catch(alreadyGone);
      });
    };
    this.#own?.then(follow).catch(alreadyGone);
  };
}

function prepare(session: CdpSession): Promise<unknown> {
  return Promise.all([
    session.send("Page.enable"),
    session.send("Network.enable", NO_BUFFERS),
    session.send("Page.setInterceptFileChooserDialog", { enabled: true }),
  ]);
}

/** A request that waited for the person must not leave in the next holder's name. */
function handedOn(): LaneproofError {
  return new LaneproofError(
    "STALE_EPOCH",
    "The lane changed hands while this request waited. Nothing was sent.",
  );
}
