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
import { alreadyGone, within } from "../runtime/deadline.ts";
import type { Input } from "./commands.ts";
import { type Control, describeControl } from "./page/describe-control.ts";
import { Routines } from "./routines.ts";
import { TypedText } from "./typed-text.ts";

/** How long after an input, or after the answer to a request that it caused, a new request still counts as its. */
const GESTURE_MS = 2000;
const MOST_READ_MS = 15_000;
/** How long a click waits for the page to say what is being clicked. A busy page leaves it unnamed. */
const DESCRIBE_MS = 500;
/** The key of whatever is done in a frame or a worker, whose page is not known. */
const ELSEWHERE = "";

interface Gesture {
  readonly id: string;
  readonly kind: Input["kind"];
  readonly began: number;
  readonly person: boolean;
  text: string;
  until: number;
  /** It went to something that one types in. */
  intoField?: boolean;
  control?: string;
  form?: Form;
}

/** What has been done in one document. */
interface Handling {
  readonly document: string;
  since: "input" | "script";
  gesture: Gesture;
}

/** What the command door does with a command that was noticed: hold it until `ready`, and tell of its answer. */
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
  readonly #pages = new Map<string, Handling>();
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
    const handling = this.#pages.get(page);
    const now = performance.now();
    const live = handling !== undefined && now < handling.gesture.until ? handling.gesture : undefined;
    if (input.kind === "continuation") return handling ? this.#until(handling.gesture) : {};
    this.#typed.note(input);
    // Typing sends nothing that counts, so it must not hide a click whose request is still to come.
    if (input.kind === "typing" && live && live.kind !== "typing" && live.kind !== "other" && !live.intoField)
      return {};
    // A client looks at the page after each click, and that must not hide the click.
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
    const since = input.kind === "script" && input.certain ? "script" : (handling?.since ?? "input");
    const document = handling?.document ?? gesture.id;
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

  /** Call it as the request reaches the door. What it gives is cheap until it is asked. */
  arriving(request: Pick<ParsedRequest, "purpose" | "headers">): (parsed: ParsedRequest) => Cause {
    const now = performance.now();
    const handlings = this.#sendersOf(request).flatMap((page) => this.#pages.get(page) ?? []);
    const candidates = [
      ...handlings.map((one) => one.gesture),
      ...(request.purpose === "navigation" && this.#address ? [this.#address] : []),
    ];
    const gesture = candidates.filter(({ until }) => now < until).toSorted((a, b) => b.began - a.began)[0];
    const since = handlings.some((one) => one.since === "script")
      ? "script"
      : handlings.length > 0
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

  /** A page may act on an answer, so the gesture that asked for it goes on. */
  answered(cause: Cause): void {
    if (cause.by === "page") return;
    for (const { gesture } of this.#pages.values()) if (gesture.id === cause.gesture) prolong(gesture);
  }

  /** The same for a read, but only one that a gesture made at once: a page that polls must not keep it going. */
  reading(): (() => void) | undefined {
    const gesture = this.#latest;
    if (gesture?.kind !== "press" || performance.now() - gesture.began > GESTURE_MS) return undefined;
    return () => (performance.now() - gesture.began < MOST_READ_MS ? prolong(gesture) : undefined);
  }

  /** A gesture lasts while its command is unanswered, and then for a moment. */
  #until(gesture: Gesture): Noticed {
    gesture.until = Infinity;
    return { answered: () => void (gesture.until = performance.now() + GESTURE_MS) };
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
    // The page has had a hand in this value.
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
        typable: Number(said.form?.typable),
      },
    };
  }
}

function prolong(gesture: Gesture): void {
  gesture.until = Math.max(gesture.until, performance.now() + GESTURE_MS);
}

/** A page's words on one line, without what may be a token or an address, and unable to close their own quotes. */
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
