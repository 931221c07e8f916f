import { type Static, Type } from "typebox";
import { LaneproofError } from "../errors/error.ts";
import { parseShape } from "../formats/shape.ts";
import { NameSchema } from "../schemas/declaration.ts";
import type { Readiness } from "../schemas/readiness.ts";
import { showsName } from "./account.ts";

const closed = { additionalProperties: false };
const Text = Type.String({ minLength: 1, maxLength: 2000 });
const Selector = Type.String({ minLength: 1, maxLength: 2000, description: "A CSS selector." });
const Selectors = Type.Array(Selector, { maxItems: 50 });

export const ReadySchema = Type.Object(
  {
    page: Type.Optional(Type.String({ description: "The page's target id. Default: the newest page." })),
    url: Type.Optional(Text),
    title: Type.Optional(Text),
    text: Type.Optional(Text),
    visible: Type.Optional(Selectors),
    enabled: Type.Optional(Selectors),
    account: Type.Optional(Type.Object({ selector: Selector, name: Type.Optional(NameSchema) }, closed)),
    checkAccount: Type.Optional(
      Type.Boolean({ description: "Whether to run the binding's account check too." }),
    ),
    login: Type.Optional(Selector),
    challenge: Type.Optional(Selector),
    screenshot: Type.Optional(
      Type.Boolean({
        description: "Whether to keep a screenshot of the answer's page with the lane's record.",
      }),
    ),
    timeoutMs: Type.Optional(Type.Integer({ minimum: 1, maximum: 100_000 })),
  },
  closed,
);

/** The state to wait for. */
export type ReadyState = Static<typeof ReadySchema>;

/** The page's state at one poll. It holds page text, so it never leaves the host. */
export interface PageObservation {
  readonly url: string;
  readonly status: number;
  readonly document: "loading" | "interactive" | "complete";
  readonly title: boolean;
  readonly text: boolean;
  readonly visible: readonly boolean[];
  readonly enabled: readonly boolean[];
  /** The text of the account's element. Empty while there is none. */
  readonly account: string;
  readonly login: boolean;
  readonly challenge: boolean;
}

export interface ReadyJudgement {
  /** What to answer if the page stays as it is. */
  readonly outcome: Readiness["outcome"];
  /** False if waiting may still change the answer. */
  readonly settled: boolean;
  readonly unmet: string[];
}

/** `account` is the lane's, which a state that names none expects. */
export function parseReadyState(value: unknown, account: string | undefined): ReadyState {
  const state = parseShape(ReadySchema, value, "The state to wait for");
  if (state.url !== undefined && !/^https?:\/\//i.test(URL.parse(state.url.replace(/\*$/, ""))?.href ?? ""))
    throw new LaneproofError("INVALID", '"url" is not valid: write it like https://shop.example/orders/*.');
  if (state.account === undefined) return state;
  const name = state.account.name ?? account;
  if (name !== undefined) return { ...state, account: { ...state.account, name } };
  throw new LaneproofError("INVALID", '"account.name" is missing, and the lane declares no account. Add it.');
}

export function judgeReadiness(state: ReadyState, seen: PageObservation): ReadyJudgement {
  const arrival = failing({
    url: state.url === undefined ? /^https?:/.test(seen.url) : urlMatches(state.url, seen.url),
    status: seen.status < 400,
    document: seen.document !== "loading",
  });
  const content = [
    ...failing({ title: seen.title, text: seen.text }),
    ...seen.visible.flatMap((met, at) => (met ? [] : [`visible[${at}]`])),
    ...seen.enabled.flatMap((met, at) => (met ? [] : [`enabled[${at}]`])),
  ];
  const expected = state.account?.name === undefined || showsName(seen.account, state.account.name);
  const unmet = [...arrival, ...content, ...failing({ account: expected })];
  const answer = (outcome: Readiness["outcome"], settled: boolean): ReadyJudgement => ({
    outcome,
    settled,
    unmet,
  });

  // A password field or a captcha can be part of the very page that was described. An address alone cannot tell.
  const described = [state.text, state.visible?.[0], state.enabled?.[0], state.account].some(Boolean);
  if (unmet.length === 0 && described) return answer("ready", true);
  if (seen.challenge) return answer("challenge", seen.document !== "loading");
  if (seen.login) return answer("login", seen.document !== "loading");
  if (unmet.length === 0) return answer("ready", true);
  if (arrival.length > 0) return answer("timeout", false);
  // While the rest is still missing, the account's element may hold a placeholder.
  if (!expected && seen.account !== "") return answer("unexpected-account", content.length === 0);
  return answer("incomplete-shell", false);
}

function failing(conditions: Readonly<Record<string, boolean>>): string[] {
  return Object.keys(conditions).filter((name) => !conditions[name]);
}

/** A final `*` stands for any rest of the address, on the same origin. A query or fragment counts only if given. */
function urlMatches(wanted: string, actual: string): boolean {
  const [want, got] = [new URL(wanted.replace(/\*$/, "")), URL.parse(actual)];
  if (got?.origin !== want.origin) return false;
  if (wanted.endsWith("*")) return got.href.startsWith(want.href);
  return (
    got.pathname === want.pathname &&
    ["", got.search].includes(want.search) &&
    ["", got.hash].includes(want.hash)
  );
}
