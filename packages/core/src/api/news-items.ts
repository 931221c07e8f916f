import { type Static, Type } from "typebox";
import { isInDoubt } from "../ledger/effect.ts";
import type { Effect } from "../schemas/effect.ts";

export const NewsSchema = Type.Object({
  kind: Type.String({
    description:
      "held, in-flight, in-doubt, settled, refused, failed, downloading, downloaded, granted, denied, declined, withdrawn, revoked or more. Other kinds may be added.",
  }),
  text: Type.String({
    description: "What happened, and what to do. A page or a server chose the quoted words.",
  }),
  count: Type.Optional(Type.Integer({ description: "How many it stands for, if more than one." })),
  effect: Type.Optional(Type.String({ description: "The effect's id, or the first one's." })),
  code: Type.Optional(Type.String({ description: "A refusal's error code." })),
  error: Type.Optional(Type.String({ description: "Chromium's name for the failure of a read." })),
  refusal: Type.Optional(Type.String({ description: 'The id to give to "request_permission".' })),
  file: Type.Optional(Type.String({ description: "A download's path on the host." })),
});
export type News = Static<typeof NewsSchema>;

export const WaitingSchema = Type.Object({
  effect: Type.String(),
  blocksPage: Type.Boolean({ description: "It is a navigation, so its page answers nothing meanwhile." }),
  text: Type.String(),
});
export type Waiting = Static<typeof WaitingSchema>;

/** Something that the lane did not let happen. */
export interface Refused {
  /** Refusals with the same key are told as one. */
  readonly key: string;
  /** Like `POST "https://shop.example/cart"`. */
  readonly what: string;
  readonly code: string;
  readonly message: string;
  /** Whether the holder's own input led to it. Those are told before what a page does by itself. */
  readonly own: boolean;
  readonly effect?: string | undefined;
  readonly grantable?: string | undefined;
}

/** Why a read got no answer, or only part of one. */
export interface ReadFailure {
  /** Chromium's name for it, like `ERR_CONNECTION_REFUSED`. */
  readonly error: string;
  readonly message: string;
  /** Whether the message also says that a change before the read was sent. */
  readonly followsChange: boolean;
}

/** A read that the lane allowed, and that failed on the network or at its server. */
export interface FailedRead extends ReadFailure, Pick<Refused, "what" | "own"> {
  readonly origin: string;
}

/** How far a download has got. A refused one is a `Refused`. */
export type DownloadState =
  | { readonly state: "begun" | "failed"; readonly name: string }
  | { readonly state: "landed"; readonly path: string; readonly bytes: number };

export type EffectNewsKind = "held" | "in-flight" | "in-doubt" | "settled";

const MOST_URL_CHARACTERS = 160;
const MOST_MESSAGE_CHARACTERS = 600;

export function newsKindOf(effect: Effect): EffectNewsKind {
  if (effect.state === "held" || effect.state === "in-flight") return effect.state;
  return isInDoubt(effect) ? "in-doubt" : "settled";
}

/** `url` must be masked already. It is quoted, because a page chose it. */
export function requestInWords(method: string, url: string): string {
  const verb = method === "MESSAGE" ? "a WebSocket message to" : clipped(method, 20);
  return `${verb} ${JSON.stringify(clipped(url, MOST_URL_CHARACTERS))}`;
}

/** `count` effects of one action that have fared alike, by the first. `awaited`: the lane may yet learn its outcome. */
export function effectNews(effect: Effect, count = 1, awaited = false): News {
  const { id, method, url, cause } = effect;
  const kind = newsKindOf(effect);
  const others = count > 1 ? `, and ${count - 1} more like it` : "";
  const what = `${requestInWords(method, url)} (${[id, cause ?? []].flat().join(", ")}${others})`;
  return { kind, text: fateOf(effect, kind, what, awaited), effect: id, ...(count > 1 && { count }) };
}

function fateOf(effect: Effect, kind: EffectNewsKind, what: string, awaited: boolean): string {
  const wait = `call "effects" with {"wait":true,"effect":"${effect.id}"}`;
  switch (kind) {
    case "held":
      return `Held: ${what} waits for a person to approve it. Nothing has been sent. Do not repeat it. If your task needs it, do not reload or leave its page, which would cancel it: ${wait} until it is settled.`;
    case "in-flight":
      return `In flight: ${what} was sent, and the server has not answered yet. Do not repeat it or leave its page, even if your call timed out: ${wait}.`;
    case "in-doubt":
      return `In doubt: ${what} was sent${effect.status === undefined ? "" : ` and answered with ${effect.status}`}, and may have been applied. ${reasonOf(effect)}Do not repeat it: ${awaited ? `the lane may yet learn its outcome, so ${wait}` : "look at the site to see what happened, and ask a person to reconcile it"}.`;
    case "settled":
      return `Settled: ${what} ${endOf(effect)}`;
  }
}

function endOf(effect: Effect): string {
  const { state, status, decisions = [] } = effect;
  const approved = decisions.some(({ decision }) => decision === "approve") ? "approved and " : "";
  switch (state) {
    case "answered":
      return `was ${approved}sent${status === undefined ? "" : `, and the server answered ${status}`}. Do not repeat it: look at the page for the result.`;
    case "applied":
      return "was applied, as a check on the site has shown. Do not repeat it.";
    case "not-applied":
      return "was not applied, as a check on the site has shown. You may do it again.";
    case "unknown":
      return `was ${approved}sent, and got no clear answer. ${reasonOf(effect)}Look at the page.`;
    default:
      return `was ${state === "denied" ? "denied" : "not sent"}. ${reasonOf(effect)}`.trim();
  }
}

function reasonOf({ reason }: Effect): string {
  return reason ? `${clipped(reason, MOST_MESSAGE_CHARACTERS).replace(/\.?$/, ".")} ` : "";
}

export function refusalNews({ what, code, message, effect, grantable }: Refused, count: number): News {
  const times = count > 1 ? `, and ${count - 1} more like it` : "";
  const ask =
    grantable === undefined
      ? ""
      : ` If your task needs it, call "request_permission" with {"refusal":"${grantable}","reason":"…"}.`;
  return {
    kind: "refused",
    text: `Refused (${code}): ${what}${times}. ${clipped(message, MOST_MESSAGE_CHARACTERS)}${ask}`,
    code,
    ...(count > 1 && { count }),
    ...(effect !== undefined && { effect }),
    ...(grantable !== undefined && { refusal: grantable }),
  };
}

export function failureNews({ what, error, message }: FailedRead, count: number): News {
  const times = count > 1 ? `, and ${count - 1} more like it` : "";
  return {
    kind: "failed",
    text: `Failed (${error}): ${what}${times}. ${clipped(message, MOST_MESSAGE_CHARACTERS)}`,
    code: "UPSTREAM_FAILED",
    error,
    ...(count > 1 && { count }),
  };
}

export function downloadNews(download: DownloadState): News {
  if (download.state === "landed") {
    const { path, bytes } = download;
    return { kind: "downloaded", text: `Downloaded: ${JSON.stringify(path)} (${bytes} bytes).`, file: path };
  }
  const name = JSON.stringify(download.name);
  return download.state === "begun"
    ? {
        kind: "downloading",
        text: `Downloading: ${name}. Do not start it again: a later result says where it is.`,
      }
    : { kind: "settled", text: `The download of ${name} failed or was cancelled. No file was kept.` };
}

/** On one line, and cut between characters. */
function clipped(text: string, most: number): string {
  const characters = Array.from(text.slice(0, 2 * most + 2).replaceAll(/[\s\p{Cc}\p{Cf}]+/gu, " "));
  return characters.length > most ? `${characters.slice(0, most).join("")}…` : characters.join("");
}
