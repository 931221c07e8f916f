import { LaneproofError } from "@laneproof/core";
import { isHttpUrl, isWebUrl } from "../../http/web-url.ts";
import { type Call, type CommandDecision, type Rewrites, text } from "../session/call.ts";

/** The network door checks origins. These refuse the URL schemes that would never reach it. */
export const URL_REWRITES: Rewrites = {
  "Page.navigate": navigate,
  "Network.loadNetworkResource": ({ params }) => ({
    forward: { ...params, url: httpUrl(text(params, "url")) },
    on: "target",
  }),
};

/** Navigating a new page that still waits for another client crashes its renderer (Chromium 156). */
function navigate({ params, session, seat }: Call): CommandDecision | Promise<CommandDecision> {
  const decision: CommandDecision = {
    forward: { ...params, url: webUrl(text(params, "url")) },
    on: "target",
  };
  const paused =
    session.resume === undefined ? seat.browser.paused.get(session.target?.targetId ?? "") : undefined;
  return paused?.then(() => decision) ?? decision;
}

/** The URL, normalized so that Chromium cannot parse it differently. */
export function webUrl(address: string): string {
  if (!URL.canParse(address))
    throw new LaneproofError("INVALID", "Cannot navigate to invalid URL. Give a whole one, with https://.");
  if (isWebUrl(address)) return new URL(address).href;
  throw notWeb();
}

export function httpUrl(address: string): string {
  if (isHttpUrl(address)) return new URL(address).href;
  throw notWeb();
}

function notWeb(): LaneproofError {
  return new LaneproofError(
    "ORIGIN_DENIED",
    "A lane shows web pages only. It cannot open file:, chrome:, devtools: or other such addresses.",
  );
}
