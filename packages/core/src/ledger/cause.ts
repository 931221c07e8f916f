import type { Field } from "../request/fields.ts";
import type { ParsedRequest } from "../request/parse.ts";
import type { FormInputs } from "../request/shown-fields.ts";
import { namesAntiForgeryToken, namesRead, saysChange, saysCommit, wordsOf } from "../request/vocabulary.ts";

/** The form of the element that was clicked, or that had the focus. */
export interface Form extends FormInputs {
  /** How many fields it has to type in, passwords included. */
  readonly typable: number;
}

/**
 * What brought a request about, as far as the host can tell from the order of commands and requests.
 * It explains a request, and decides how long a doubt about it lasts. It never permits one: an agent can start a timer.
 */
export type Cause = {
  /** For people, like `clicked "Save" on "Edit post"`. */
  readonly text: string;
} & (
  | {
      /** A click, a key, a script or an address that was opened. `typing` is text alone, which submits nothing. */
      readonly by: "input" | "typing";
      /** The same for all that one input has caused. */
      readonly gesture: string;
      /** True of a person at the console. */
      readonly person?: boolean;
      /** `DOCUMENT/ELEMENT`, of a click or a key. */
      readonly control?: string | undefined;
      readonly form?: Form | undefined;
      /** Whether a page of this lane has sent a request of this kind just by loading, or keeps sending one. */
      readonly routine: boolean;
    }
  | {
      readonly by: "page";
      /** What has been done in the page since it loaded: nothing, some input, or a script that may have set a timer. */
      readonly since: "nothing" | "input" | "script";
      /** Whether the page keeps sending requests of this kind while nobody does anything. */
      readonly periodic: boolean;
    }
);

/** How long a doubt about a request blocks its action. */
export type Blocking = "never" | "briefly" | "until-settled";

const SIGN_IN =
  /^(wp|user|do|specialuser)?((log|sign)(in|on|out)|authenticate|sso|saml|acs|jsecuritycheck)(php|aspx|html|json)?$/;
const SESSION = /^(sessions?|token|auth)$/;
/** Field names that a change has and a search lacks. */
const WRITTEN = /(^|[._])(title|subject|name|email|comment|message|description)$/i;

export function blockingOf(request: ParsedRequest, cause: Cause): Blocking {
  if (readsByItsName(request) || opensOrEndsSession(request, cause)) return "never";
  const likelyChange = looksLikeChange(request);
  if (cause.by !== "page")
    return !likelyChange && (cause.by === "typing" || cause.routine) ? "never" : "until-settled";
  if (cause.periodic) return "never";
  if (likelyChange || cause.since === "script") return "until-settled";
  return cause.since === "nothing" ? "never" : "briefly";
}

/** Whether to show a request apart from those that an agent's input was for. */
export function isChatter(request: ParsedRequest, cause: Cause): boolean {
  return (cause.by === "page" || cause.routine) && !looksLikeChange(request);
}

/** Whether a request has a sign of being a real change, whoever sent it. */
export function looksLikeChange({ method, purpose, action, graphql }: ParsedRequest): boolean {
  const names = [...action.spelled, ...(graphql.kind === "effect" ? graphql.operations : [])];
  return method === "DELETE" || purpose === "navigation" || purpose === "frame" || names.some(saysCommit);
}

function readsByItsName({ method, purpose, mark, action, graphql, body }: ParsedRequest): boolean {
  if (mark?.kind === "search") return true;
  if (method !== "POST" && method !== "GET") return false;
  if (graphql.kind === "read") return true;
  const { names, spelled } = action;
  if (graphql.operations.length > 0 || spelled.some((name) => saysChange(name) && !namesRead(name)))
    return false;
  if (names.slice(1).some(namesRead)) return true;
  // The end of a path may be a name that somebody gave to a page or a product, so the fields must agree.
  const disagrees = ({ key, value }: Field): boolean =>
    value !== "" && (WRITTEN.test(key) || (purpose !== "resource" && namesAntiForgeryToken(key)));
  const isBeat =
    /^(status|poll|tick|alive|presence)$/.test(names[0] ?? "") &&
    !body.fields.some(({ key }) => /status|state|text|question/i.test(key));
  return (namesRead(names[0] ?? "") || isBeat) && !body.fields.slice(0, 100).some(disagrees);
}

/** Signing in, signing out and opening a session can be done twice with no harm, and a doubt about it would lock everybody out. */
function opensOrEndsSession({ mark, action, body }: ParsedRequest, cause: Cause): boolean {
  if (mark?.kind === "sign-out") return true;
  // An editor opens a session for each file, and gets the same one again if it asks twice.
  if (
    /^sessions?$/.test(action.names.join(" ")) &&
    !saysCommit(action.text) &&
    body.fields.some(({ key }) => key === "path")
  )
    return true;
  const names = action.names.map((name) => wordsOf(name).join(""));
  if (action.spelled.some((name) => saysChange(name) || /regist|sign-?up|passw|^(new|users?)$/i.test(name)))
    return false;
  const form = cause.by === "page" ? undefined : cause.form;
  const sent = form?.passwords.filter((name) => body.fields.some((field) => field.name === name));
  if (form?.typable === 2 && form.passwords.length === 1 && sent?.length === 1) return true;
  const hasPassword = body.fields.filter(({ key }) => /passw|pwd/i.test(key)).length === 1;
  return names.some((name) => SIGN_IN.test(name) || (hasPassword && SESSION.test(name)));
}
