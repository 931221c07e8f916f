import { randomUUID } from "node:crypto";
import { LaneproofError } from "@laneproof/core";
import type { ProxyAccess } from "../../http/request.ts";
import { alreadyGone, within } from "../../runtime/deadline.ts";
import type { CdpSession } from "../pipe.ts";

/** A reserved domain that never resolves. The network door answers its requests itself, and does not record them. */
export const BARRIER_DOMAIN = "barrier.laneproof.invalid";

const CHECK_MS = 30_000;

/**
 * Verifies that a page's context is behind its network door, and does the proxy authentication: Chromium accepts credentials only in
 * answer to a 407 challenge, and then caches them for the context. The page does not navigate. Detach `session` afterwards.
 */
export async function authenticateAtDoor(session: CdpSession, door: ProxyAccess): Promise<void> {
  const { username, password } = door;
  let challenged = false;
  let admitted = false;
  session.onEvent = ({ method, params }) => {
    if (method === "Fetch.authRequired") {
      const { source, origin } = params.authChallenge;
      const ours = !challenged && source === "Proxy" && origin === door.proxyServer;
      challenged ||= ours;
      const authChallengeResponse = ours
        ? { response: "ProvideCredentials" as const, username, password }
        : { response: "CancelAuth" as const };
      session
        .send("Fetch.continueWithAuth", { requestId: params.requestId, authChallengeResponse })
        .catch(alreadyGone);
    }
    if (method !== "Fetch.requestPaused") return;
    const { requestId, responseStatusCode, responseErrorReason } = params;
    if (responseStatusCode === undefined && responseErrorReason === undefined) {
      session.send("Fetch.continueRequest", { requestId, interceptResponse: true }).catch(alreadyGone);
      return;
    }
    admitted = challenged && responseStatusCode === 403;
    // An aborted navigation leaves neither a document nor an entry in the history.
    session.send("Fetch.failRequest", { requestId, errorReason: "Aborted" }).catch(alreadyGone);
  };
  await session.send("Fetch.enable", { handleAuthRequests: true });
  await within(CHECK_MS, session.send("Page.navigate", { url: `http://${randomUUID()}.${BARRIER_DOMAIN}/` }));
  if (admitted) return;
  throw new LaneproofError(
    "BROWSER_FAILED",
    "The browser's requests do not reach the lane's network door, so the lane was not opened. Look at chrome://policy for a policy that sets a proxy or blocks addresses, or set LANEPROOF_BROWSER to a browser that it does not manage.",
  );
}
