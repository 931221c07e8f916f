import { randomBytes } from "node:crypto";
import {
  type Cause,
  type Form,
  headerOf,
  holdsToken,
  looksRandom,
  type ParsedRequest,
} from "@laneproof/core";
import type { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import { awakeNow } from "../runtime/awake-clock.ts";
import { alreadyGone, within } from "../runtime/deadline.ts";
import type { Input } from "./commands.ts";
import { type Control, describeControl } from "./page/describe-control.ts";
import { Routines } from "./routines.ts";
import { TypedText } from "./typed-text.ts";

/** How long after an input, or after the response to a request that it caused, new requests are attributed to it. */
const GESTURE_MS = 2000;
const MOST_READ_MS = 15_000;
/** How long a click waits for the page to say what is being clicked. A busy page leaves it unnamed. */
const DESCRIBE_MS = 500;
/** The map key for input to a frame or a worker, whose page is not known. */
const ELSEWHERE = "";

interface Gesture {
  readonly id: string;
  readonly kind: Input["kind"];
  readonly began: number;
  readonly person: boolean;
  text: string;
  until: number;
  /** Whether its target was a text field. */
  intoField?: boolean;
  control?: string;
  form?: Form;
}

/** The input that one document has had. */
interface DocumentInput {
  readonly document: string;
  since: "input" | "script";
  gesture: Gesture;
}

/** How the command door treats a noticed command: it delays it until `ready`, and calls `answered` at its reply. */
export interface Noticed {
  readonly ready?: Promise<unknown> | undefined;
  readonly answered?: () => void;
}

/**
 * Tells what caused a request. The command door sees an agent's input and the network door sees the request, and
 * only their order and the request's Referer join the two.
 */
export class Causes {
  /** How many gestures there have been. */
  count = 0;
  readonly #prefix = randomBytes(4).toString("hex");
  readonly #pages = new Map<string, DocumentInput>();
  readonly #routines = new Routines();
  readonly #typed = new TypedText();
  #browser: LaneBrowser | undefined;
  #address: Gesture | undefined;
  #latest: Gesture | undefined;

  follow(browser: LaneBrowser): void {
    this.#browser = browser;
    browser.on("destroyed", (targetId) => this.#pages.delete(targetId));
    browser.on("committed", (targetId) => {
      this.#pages.delete(targetId);
      this.#pages.delete(ELSEWHERE);
    });
  }

  get latestGesture(): string | undefined {
    return this.#latest?.id;
  }

  /** Call it before the command goes to the browser. */
  notice(targetId: string | undefined, input: Input, person = false): Noticed {
    const page = targetId !== undefined && this.#browser?.pageSessions.has(targetId) ? targetId : ELSEWHERE;
    const inDocument = this.#pages.get(page);
    const now = awakeNow();
    const live = inDocument !== undefined && now < inDocument.gesture.until ? inDocument.gesture : undefined;
    if (input.kind === "continuation") return inDocument ? this.#until(inDocument.gesture) : {};
    this.#typed.note(input);
    // Typing must not replace a click whose request is still to come.
    if (input.kind === "typing" && live && live.kind !== "typing" && live.kind !== "other" && !live.intoField)
      return {};
    // Clients run scripts to inspect the page after each click, and those must not replace the click.
    if (input.kind === "script" && !input.certain && live && live.kind !== "script" && live.kind !== "typing")
      return {};

    const gesture: Gesture = {
      id: `${this.#prefix}-${++this.count}`,
      kind: input.kind,
      began: now,
      person,
      text: `${person ? "a person " : ""}${input.verb}`,
      until: 0,
    };
    this.#latest = gesture;
    if (input.kind === "address") return this.#until((this.#address = gesture));
    const since = input.kind === "script" && input.certain ? "script" : (inDocument?.since ?? "input");
    const document = inDocument?.document ?? gesture.id;
    this.#pages.set(page, { document, since, gesture });
    if (input.kind !== "press") return this.#until(gesture);

    const verb = gesture.text;
    gesture.text = `${verb} something`;
    const ready = this.#describe(page, input.point).then((control) => {
      if (control === undefined) return;
      const [label, title] = [control.label, control.title].map((text) => quoted(this.#typed.blanked(text)));
      gesture.text = `${verb} ${label ?? "something"}${title === undefined ? "" : ` on ${title}`}`;
      gesture.control = `${document}/${control.path}`;
      gesture.form = control.form;
      gesture.intoField = control.isField && input.point !== null;
    });
    return { ...this.#until(gesture), ready };
  }

  /** Call it as the request reaches the door. The function that it returns does the costly part. */
  arriving(request: Pick<ParsedRequest, "purpose" | "headers">): (parsed: ParsedRequest) => Cause {
    const now = awakeNow();
    const inDocuments = this.#sendersOf(request).flatMap((page) => this.#pages.get(page) ?? []);
    const candidates = [
      ...inDocuments.map((one) => one.gesture),
      ...(request.purpose === "navigation" && this.#address ? [this.#address] : []),
    ];
    const gesture = candidates.filter(({ until }) => now < until).toSorted((a, b) => b.began - a.began)[0];
    const since = inDocuments.some((one) => one.since === "script")
      ? "script"
      : inDocuments.length > 0
        ? "input"
        : "nothing";
    return (parsed) => {
      if (gesture === undefined)
        return {
          by: "page",
          text: "the page, by itself",
          since,
          periodic: this.#routines.note(parsed, since, this.count),
        };
      const { id, kind, text, person, control, form } = gesture;
      return {
        by: kind === "typing" ? "typing" : "input",
        text,
        gesture: id,
        person,
        control,
        form,
        routine: this.#routines.noteInput(parsed),
      };
    };
  }

  /** The page that has sent a request, unless several may have. */
  pageOf(request: Pick<ParsedRequest, "headers">, cause: Cause): string | undefined {
    const referer = headerOf(request, "referer");
    const pages = this.#browser?.pages() ?? [];
    const acted = pages.filter(
      ({ targetId }) => cause.by !== "page" && this.#pages.get(targetId)?.gesture.id === cause.gesture,
    );
    const named = pages.filter(({ url }) => url.split("#")[0] === referer);
    const below = pages.filter(({ url }) => referer !== "" && url.startsWith(referer));
    const likeliest = [acted, named, below, pages].find(({ length }) => length > 0);
    return likeliest?.length === 1 ? likeliest[0]?.targetId : undefined;
  }

  /** A page may send more requests on a response, so the gesture that caused it is prolonged. */
  answered(cause: Cause): void {
    if (cause.by === "page") return;
    for (const { gesture } of this.#pages.values()) if (gesture.id === cause.gesture) prolong(gesture);
  }

  /** The same for a read, but only soon after the gesture: a page that polls must not prolong it for ever. */
  reading(): (() => void) | undefined {
    const gesture = this.#latest;
    if (gesture?.kind !== "press" || awakeNow() - gesture.began > GESTURE_MS) return undefined;
    return () => (awakeNow() - gesture.began < MOST_READ_MS ? prolong(gesture) : undefined);
  }

  /** A gesture lasts until `GESTURE_MS` after its command is answered. */
  #until(gesture: Gesture): Noticed {
    gesture.until = Infinity;
    return { answered: () => void (gesture.until = awakeNow() + GESTURE_MS) };
  }

  /** The pages that may have sent a request. A Referer that is only an origin does not tell its pages apart. */
  #sendersOf(request: Pick<ParsedRequest, "headers">): string[] {
    if (this.#pages.size === 0) return [];
    const referer = headerOf(request, "referer");
    const named = /^https?:\/\/[^/]+\/./.test(referer)
      ? this.#browser?.pages().filter(({ url }) => url.split("#")[0] === referer)
      : [];
    return named?.length ? [...named.map(({ targetId }) => targetId), ELSEWHERE] : [...this.#pages.keys()];
  }

  async #describe(page: string, point: { x: number; y: number } | null): Promise<Control | undefined> {
    const session = this.#browser?.dialogs.has(page) ? undefined : this.#browser?.pageSessions.get(page);
    const expression = `(${describeControl.toString()})(${JSON.stringify(point)})`;
    const asked = session
      ?.send("Runtime.evaluate", { expression, returnByValue: true, silent: true })
      .catch(alreadyGone);
    const answer = asked && (await within(DESCRIBE_MS, asked));
    const said = (answer === "late" ? undefined : answer?.result.value) as
      Partial<Control> | null | undefined;
    // The page can tamper with this value, so it is validated.
    if (typeof said?.path !== "string") return undefined;
    const text = (value: unknown): string => (typeof value === "string" ? value.slice(0, 200) : "");
    const names = (value: unknown): string[] => (Array.isArray(value) ? value.slice(0, 50).map(text) : []);
    return {
      label: text(said.label),
      title: text(said.title),
      path: text(said.path),
      isField: said.isField === true,
      form: {
        passwords: names(said.form?.passwords),
        hidden: names(said.form?.hidden),
        changed: names(said.form?.changed),
        typable: Number(said.form?.typable),
      },
    };
  }
}

function prolong(gesture: Gesture): void {
  gesture.until = Math.max(gesture.until, awakeNow() + GESTURE_MS);
}

/** Quotes a page's text on one line, without anything like a token or a URL, and with its own double quotes replaced. */
function quoted(text: string): string | undefined {
  const words = text
    .replaceAll(/["“”„‟＂]/g, "'")
    .split(/[\s\p{C}]+/u)
    .filter(Boolean);
  const line = words
    .map((word) => (looksRandom(word) || holdsToken(word) || /[?&]\w+=|:\/\//.test(word) ? "…" : word))
    .join(" ");
  return line === "" ? undefined : `"${Array.from(line).slice(0, 80).join("")}"`;
}
