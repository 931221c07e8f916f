import { LaneproofError, outsideTheLane, ownsCookie } from "@laneproof/core";
import { deleteCookies } from "../../browser/contexts/cookies.ts";
import {
  asParams,
  type Call,
  type CommandDecision,
  list,
  ownContext,
  type Params,
  type Rewrite,
  type Rewrites,
  text,
  Undeclared,
} from "../session/call.ts";
import { inContext } from "./contexts.ts";

/** A lane's cookies are those that its origins' pages would be given. `CookieScreen` takes the others out of answers. */
export const COOKIE_REWRITES: Rewrites = {
  "Storage.getCookies": (call) => inContext(exporting(call)),
  "Network.getCookies": (call) => onTarget(exporting(call)),
  "Network.getAllCookies": (call) => onTarget(exporting(call)),

  "Storage.setCookies": (call) => inContext(withOwnCookies(call)),
  "Network.setCookies": (call) => onTarget(withOwnCookies(call)),
  "Network.setCookie": ofOwnCookie,
  "Network.deleteCookies": ofOwnCookie,
  "Page.deleteCookie": ofOwnCookie,

  "Storage.clearCookies": clearOwnCookies,
  "Network.clearBrowserCookies": (call) =>
    call.session.target ? clearOwnCookies({ ...call, params: {} }) : onTarget(call),
};

function onTarget({ params }: Call): CommandDecision {
  return { forward: params, on: "target" };
}

function exporting(call: Call): Call {
  if (call.seat.mayExportCookies()) return call;
  throw new Undeclared(
    "exportCookies",
    "This lane does not give out cookie values. Its pages still send their cookies.",
  );
}

function ofOwnCookie(call: Call): ReturnType<Rewrite> {
  const foreign = foreignDomain(call, call.params);
  if (foreign === undefined) return onTarget(call);
  throw outsideTheLane(foreign);
}

/** A saved state often has a few cookies of other sites among its own. Those are left out, and the record says so. */
function withOwnCookies(call: Call): Call {
  const cookies = list(call.params, "cookies").map(asParams);
  const foreign = cookies.map((cookie) => foreignDomain(call, cookie));
  const own = cookies.filter((_cookie, at) => foreign[at] === undefined);
  const first = foreign.find((domain) => domain !== undefined);
  if (first === undefined) return call;
  const { code, message } = outsideTheLane(first);
  call.seat.refused({ door: "command", code, subject: call.method, message });
  return { ...call, params: { ...call.params, cookies: own } };
}

async function clearOwnCookies(call: Call): Promise<CommandDecision> {
  const { browser, origins } = call.seat;
  await deleteCookies(
    browser,
    ownContext(call),
    (cookie) => call.seat.refusal() === undefined && ownsCookie(origins.data(), cookie),
  );
  return { result: {} };
}

/** The cookie's domain, if it is outside the lane's origins. Chromium takes `domain` over `url` when both are given. */
function foreignDomain({ seat }: Call, cookie: Params): string | undefined {
  const given = (name: string): string => (cookie[name] === undefined ? "" : text(cookie, name));
  const domain = given("domain") || (URL.canParse(given("url")) ? new URL(given("url")).hostname : "");
  if (domain === "") throw new LaneproofError("INVALID", 'A cookie needs a "domain" or a whole "url".');
  const partitionKey =
    cookie.partitionKey === undefined
      ? undefined
      : { topLevelSite: text(asParams(cookie.partitionKey), "topLevelSite") };
  if (ownsCookie(seat.origins.data(), { domain, partitionKey })) return undefined;
  // It is untrusted text that goes into the record.
  return /^[\w.-]{1,253}$/.test(domain) && partitionKey === undefined ? domain : "that site";
}
