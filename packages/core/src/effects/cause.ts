import type { ParsedRequest } from "../request/parse.ts";
import { saysChange, saysCommit, saysRead, wordsOf } from "../request/vocabulary.ts";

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
      /** The names of the hidden inputs in that element's form. */
      readonly hidden?: readonly string[] | undefined;
      /** Whether a page of this lane has sent the like of it just by loading, or keeps sending it. */
      readonly routine: boolean;
    }
  | {
      readonly by: "page";
      /** What has been done in the page since it loaded: nothing, some input, or a script that may have set a timer. */
      readonly since: "nothing" | "input" | "script";
      /** Whether the page keeps sending the like of it while nobody does anything. */
      readonly periodic: boolean;
    }
);

/** How long a doubt about a request blocks its action. */
export type Blocking = "never" | "briefly" | "until-settled";

const SIGN_IN = /^(wp|user|do)?((log|sign)(in|on|out)|authenticate|sso|saml|acs)(php|aspx|html|json)?$/;
const SESSION = /^(sessions?|token|auth)$/;

export function blockingOf(request: ParsedRequest, cause: Cause): Blocking {
  if (readsByItsName(request) || signsInOrOut(request)) return "never";
  const { method, purpose, action, graphql } = request;
  const names = [...action.names, ...(graphql.kind === "effect" ? graphql.operations : [])];
  const weighty =
    method === "DELETE" || purpose === "navigation" || purpose === "frame" || names.some(saysCommit);
  if (cause.by !== "page")
    return !weighty && (cause.by === "typing" || cause.routine) ? "never" : "until-settled";
  if (cause.periodic) return "never";
  if (weighty || cause.since === "script") return "until-settled";
  return cause.since === "nothing" ? "never" : "briefly";
}

function readsByItsName({ method, mark, action, graphql }: ParsedRequest): boolean {
  if (mark?.kind === "search") return true;
  if (method !== "POST" && method !== "GET") return false;
  if (graphql.kind === "read") return true;
  const { names } = action;
  return (
    graphql.operations.length === 0 &&
    names.some(saysRead) &&
    names.every((name) => saysRead(name) || !saysChange(name))
  );
}

/** Doing either twice does no harm, and a doubt about it would lock everybody out. */
function signsInOrOut({ mark, action, body }: ParsedRequest): boolean {
  if (mark?.kind === "sign-out") return true;
  const hasPassword = body.fields.filter(({ key }) => /passw|pwd/i.test(key)).length === 1;
  return action.names.every((name) => {
    const joined = wordsOf(name).join("");
    return SIGN_IN.test(joined) || (hasPassword && SESSION.test(joined));
  });
}
