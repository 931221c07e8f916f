import { LaneproofError } from "@laneproof/core";
import {
  asParams,
  type Call,
  type CommandDecision,
  list,
  ownContext,
  type Rewrites,
  text,
} from "../session/call.ts";

/**
 * Permissions that stay inside a context, in both of CDP's spellings. The others open the clipboard, cameras,
 * screens, fonts or devices of the host.
 */
const CONTAINED_PERMISSIONS: ReadonlySet<unknown> = new Set([
  "geolocation",
  "notifications",
  "push",
  "backgroundSync",
  "background-sync",
  "durableStorage",
  "persistent-storage",
  "storageAccess",
  "storage-access",
  "topLevelStorageAccess",
  "top-level-storage-access",
  "sensors",
  "accelerometer",
  "gyroscope",
  "magnetometer",
  "ambient-light-sensor",
  "paymentHandler",
  "payment-handler",
  // The network door still decides where a request may go.
  "localNetworkAccess",
  "local-network-access",
  "localNetwork",
  "local-network",
  "loopbackNetwork",
  "loopback-network",
]);

/** A command that names no context would act on the browser's default context, which may not be the lane's. */
export const CONTEXT_REWRITES: Rewrites = {
  "Target.getBrowserContexts": ({ seat: { browser } }) => ({
    result: {
      browserContextIds: [...browser.contextIds].filter((id) => id !== browser.mainContextId),
      defaultBrowserContextId: browser.mainContextId,
    },
  }),

  // Whatever proxy or network access the client asks for, the context gets the lane's.
  "Target.createBrowserContext": async ({ params, connection, seat }) => {
    const browserContextId = await seat.browser.addContext();
    if (params.disposeOnDetach === true) connection.temporaryContexts.add(browserContextId);
    return { result: { browserContextId } };
  },

  "Target.disposeBrowserContext": async (call) => {
    text(call.params, "browserContextId");
    const contextId = ownContext(call);
    if (contextId === call.seat.browser.mainContextId) {
      throw new LaneproofError(
        "SCOPE_DENIED",
        "The lane's default context ends with the lane. Release the lane instead.",
      );
    }
    call.connection.temporaryContexts.delete(contextId);
    call.connection.downloadCopies.delete(contextId);
    await call.seat.browser.removeContext(contextId);
    return { result: {} };
  },

  "Browser.resetPermissions": inContext,
  "Browser.grantPermissions": (call) => {
    list(call.params, "permissions").forEach(requireContained);
    return inContext(call);
  },
  "Browser.setPermission": (call) => {
    if (call.params.setting !== "denied") requireContained(asParams(call.params.permission).name);
    return inContext(call);
  },

  // The browser sees only the network door's certificate, and the door always checks the server's.
  // Playwright's `ignoreHTTPSErrors` sends this for each page, and cannot open one if it fails.
  "Security.setIgnoreCertificateErrors": ({ session }) => {
    if (session.target) return { result: {} };
    throw new LaneproofError(
      "SCOPE_DENIED",
      "A lane cannot switch certificate checks off. The operator can give --ca or --accept-cert.",
    );
  },
};

export function inContext(call: Call): CommandDecision {
  return { forward: { ...call.params, ...call.seat.browser.scope(ownContext(call)) }, on: "browser" };
}

function requireContained(permission: unknown): void {
  if (CONTAINED_PERMISSIONS.has(permission)) return;
  throw new LaneproofError(
    "SCOPE_DENIED",
    "That permission opens the host's clipboard or devices, so a lane cannot be granted it.",
  );
}
