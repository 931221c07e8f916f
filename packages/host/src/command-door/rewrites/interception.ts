import { LaneproofError, originIn, outsideTheLane } from "@laneproof/core";
import { leavingNoData, neverADocument, REFUSAL_HOST, refusalPageFor } from "../../http/confinement.ts";
import type { HeaderLines } from "../../http/headers.ts";
import { isHttpUrl } from "../../http/web-url.ts";
import {
  asParams,
  type Call,
  type CommandDecision,
  list,
  type Params,
  type Rewrites,
  text,
} from "../session/call.ts";
import type { PausedRequest } from "../session/paused-requests.ts";
import { httpUrl } from "./urls.ts";

/**
 * A response that a client fabricates never passes the network door, yet the browser trusts it. For an origin that the lane
 * may not visit it may be a script or data, but not a document, and it may set no cookie.
 */
export const INTERCEPTION_REWRITES: Rewrites = {
  "Fetch.continueRequest": (call) => {
    const { params } = call;
    if (params.url === undefined) return { forward: params, on: "target" };
    const url = httpUrl(text(params, "url"));
    const paused = pausedRequest(call);
    // The page would show the new URL's response as a document of the original origin.
    const foreign = paused.isDocument ? foreignOrigin(call, paused) : undefined;
    if (foreign !== undefined) return refusalPage(call, foreign);
    paused.origins.add(originIn(url) ?? "");
    return { forward: { ...params, url }, on: "target" };
  },
  "Fetch.fulfillRequest": answering,
  "Fetch.continueResponse": (call) =>
    Object.keys(call.params).length > 1 ? answering(call) : { forward: call.params, on: "target" },

  "Page.setBypassCSP": async ({ params, seat: { browser, origins } }) => {
    // A sandboxed refusal page that is still loading would lose its CSP sandbox.
    const loading = origins.sandboxUsed ? [...browser.pageSessions.values()] : [];
    if (params.enabled !== false)
      await (origins.sandboxEnded ??= Promise.allSettled(
        loading.map((page) => page.send("Page.stopLoading")),
      ));
    return { forward: params, on: "target" };
  },
};

function answering(call: Call): CommandDecision {
  const headers = headersOf(call.params);
  const base = "https://relative.invalid/";
  for (const [name, value] of headers)
    if (/^\s*location\s*$/i.test(name) && URL.canParse(value, base)) httpUrl(new URL(value, base).href);

  const paused = pausedRequest(call);
  const foreign = foreignOrigin(call, paused);
  if (foreign === undefined) return { forward: call.params, on: "target" };
  if (paused.isDocument) return refusalPage(call, foreign);
  const { requestId, responseCode, body } = call.params;
  const responseHeaders = neverADocument(leavingNoData(headers)).map(([name, value]) => ({ name, value }));
  // `responsePhrase` is dropped, because Chromium copies it unescaped into the raw headers.
  return { forward: { requestId, responseCode, responseHeaders, body }, on: "target" };
}

/** A redirect and not an error, because Playwright's `storageState` fulfils a request for each origin that a page has tried to show. */
function refusalPage({ method, params, seat }: Call, origin: string): CommandDecision {
  const { code, message } = outsideTheLane(originIn(origin));
  seat.refused({ door: "command", code, subject: method, message });
  const responseHeaders = [{ name: "location", value: refusalPageFor(originIn(origin)) }];
  return {
    method: "Fetch.fulfillRequest",
    forward: { requestId: params.requestId, responseCode: 303, responseHeaders, body: "" },
    on: "target",
  };
}

function pausedRequest({ params, connection }: Call): PausedRequest {
  const paused = connection.pausedRequests.get(text(params, "requestId"));
  if (paused) return paused;
  throw new LaneproofError("INVALID", "Invalid InterceptionId.");
}

function foreignOrigin({ seat }: Call, { origins }: PausedRequest): string | undefined {
  return [...origins].find(
    (origin) =>
      isHttpUrl(origin) && new URL(origin).hostname !== REFUSAL_HOST && !seat.origins.ownsData(origin),
  );
}

function headersOf(params: Params): HeaderLines {
  const packed = params.binaryResponseHeaders === undefined ? "" : text(params, "binaryResponseHeaders");
  const lines = Buffer.from(packed, "base64")
    .toString()
    .split(/[\0\n]/);
  return [
    ...lines.flatMap((line): HeaderLines => {
      const colon = line.indexOf(":");
      return colon < 0 ? [] : [[line.slice(0, colon).trim(), line.slice(colon + 1).trim()]];
    }),
    ...list(params, "responseHeaders").map(
      (header) => [text(asParams(header), "name"), text(asParams(header), "value")] as const,
    ),
  ];
}
