import { LaneproofError } from "@laneproof/core";
import { isHttpUrl, isWebUrl } from "../../lane/web-url.ts";
import { asParams, type Call, list, type Rewrites, type Ruling, text } from "../call.ts";

/** Origins are the network door's business. These keep out the addresses that would never reach it. */
export const URL_REWRITES: Rewrites = {
  "Page.navigate": navigate,
  "Network.loadNetworkResource": ({ params }) => ({
    forward: { ...params, url: httpUrl(text(params, "url")) },
    on: "target",
  }),
  "Fetch.continueRequest": ({ params }) => ({
    forward: params.url === undefined ? params : { ...params, url: httpUrl(text(params, "url")) },
    on: "target",
  }),
  "Fetch.fulfillRequest": redirectingToWebOnly,
  "Fetch.continueResponse": redirectingToWebOnly,
};

/** Navigating a new page that still waits for another client crashes its renderer (Chromium 156). */
function navigate({ params, session, seat }: Call): Ruling | Promise<Ruling> {
  const ruling: Ruling = { forward: { ...params, url: webUrl(text(params, "url")) }, on: "target" };
  const paused =
    session.resume === undefined ? seat.browser.paused.get(session.target?.targetId ?? "") : undefined;
  return paused?.then(() => ruling) ?? ruling;
}

/** The address in its normal spelling, so that Chromium cannot read it another way than this did. */
export function webUrl(address: string): string {
  if (!URL.canParse(address))
    throw new LaneproofError("INVALID", "Cannot navigate to invalid URL. Give a whole one, with https://.");
  if (isWebUrl(address)) return new URL(address).href;
  throw notWeb();
}

function httpUrl(address: string): string {
  if (isHttpUrl(address)) return new URL(address).href;
  throw notWeb();
}

function redirectingToWebOnly({ params }: Call): Ruling {
  const packed = params.binaryResponseHeaders === undefined ? "" : text(params, "binaryResponseHeaders");
  const lines = [
    ...Buffer.from(packed, "base64")
      .toString()
      .split(/[\0\n]/),
    ...list(params, "responseHeaders").map(
      (header) => `${text(asParams(header), "name")}: ${text(asParams(header), "value")}`,
    ),
  ];
  const base = "https://relative.invalid/";
  for (const line of lines) {
    const location = /^\s*location\s*:(.*)$/is.exec(line)?.[1];
    if (location !== undefined && URL.canParse(location, base)) httpUrl(new URL(location, base).href);
  }
  return { forward: params, on: "target" };
}

function notWeb(): LaneproofError {
  return new LaneproofError(
    "ORIGIN_DENIED",
    "A lane shows web pages only. It cannot open file:, chrome:, devtools: or other such addresses.",
  );
}
