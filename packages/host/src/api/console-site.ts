import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";
import { LaneproofError, parseShape } from "@laneproof/core";
import type { FastifyInstance } from "fastify";
import { Type } from "typebox";
import { WebSocketServer } from "ws";
import { ConsoleSocket, type MayRead } from "../console-server/console-socket.ts";
import { LIMITS } from "../runtime/limits.ts";
import { refuseCrossOrigin } from "./caller.ts";
import { LINK_PATH } from "./console-routes.ts";
import type { HostServices } from "./route.ts";
import { refuseUpgrade } from "./upgrade.ts";

const SOCKET_PATH = "/console/socket";
const ASK_MS = 30_000;
const SignInSchema = Type.Object({ code: Type.String({ maxLength: 100 }) }, { additionalProperties: false });

const FILES = {
  "": ["index.html", "text/html"],
  "console.js": ["console.js", "text/javascript"],
  "console.css": ["console.css", "text/css"],
  "icon.svg": ["icon.svg", "image/svg+xml"],
} as const;

const HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
};

type UpgradeHandler = (request: IncomingMessage, socket: Duplex, head: Buffer) => void;

/**
 * Serves the console's files, its sign-in and its socket. Other WebSockets go to `otherwise`.
 * A session travels as a bearer token. A cookie would be sent for other pages too, and to every port of 127.0.0.1.
 */
export function serveConsole(
  app: FastifyInstance,
  services: HostServices,
  parseBody: (text: unknown) => unknown,
  otherwise: UpgradeHandler,
): void {
  const { signIns } = services.consoles;
  const consoles = new Set<ConsoleSocket>();
  const server = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    maxPayload: LIMITS.consoleMessageBytes,
  });

  app.addHook("onRequest", ({ raw, routeOptions: { url = "" } }, _reply, done) => {
    // A session may not ask for a sign-in link, or it could renew itself for ever.
    const acceptsSession = url.startsWith("/v1/") && url !== LINK_PATH;
    const authorization = acceptsSession ? signIns.authorizationOf(bearerOf(raw)) : undefined;
    if (authorization !== undefined) raw.headers.authorization = authorization;
    done();
  });
  for (const path of ["/", "/console"]) app.get(path, (_request, reply) => reply.redirect("/console/"));
  for (const [path, [file, type]] of Object.entries(FILES)) {
    app.get(`/console/${path}`, async (_request, reply) => {
      const bytes = await readFile(new URL(file, builtConsole()));
      return reply.headers(HEADERS).type(`${type}; charset=utf-8`).send(bytes);
    });
  }
  app.post("/console/sign-in", ({ body }) =>
    signIns.redeem(parseShape(SignInSchema, parseBody(body), "The body").code),
  );
  app.post("/console/sign-out", ({ raw }) => {
    const session = bearerOf(raw);
    signIns.signOut(session);
    for (const one of consoles) if (one.session === session) one.signOut();
    return {};
  });

  app.server.on("upgrade", (request: IncomingMessage, socket: Duplex, head: Buffer) => {
    if (request.url !== SOCKET_PATH || isCrossOrigin(request)) return otherwise(request, socket, head);
    // Anybody can open a socket, so at the limit one that has not signed in is closed first.
    const stranger = [...consoles].find(({ session }) => session === undefined);
    if (consoles.size >= LIMITS.consoles && stranger && consoles.delete(stranger)) stranger.close();
    if (consoles.size >= LIMITS.consoles) {
      socket.on("error", () => socket.destroy());
      const message = `A host has at most ${LIMITS.consoles} consoles open. Close one first.`;
      return refuseUpgrade(socket, new LaneproofError("LIMIT", message));
    }
    server.handleUpgrade(request, socket, head, (client) => {
      const opened = new ConsoleSocket(client, services, askApi((app.server.address() as AddressInfo).port));
      consoles.add(opened);
      client.on("close", () => consoles.delete(opened));
    });
  });
  app.addHook("preClose", (done) => {
    for (const one of consoles) one.close();
    done();
  });
}

function askApi(port: number): MayRead {
  return (session, path) =>
    fetch(`http://127.0.0.1:${port}${path}`, {
      headers: { authorization: `Bearer ${session}` },
      signal: AbortSignal.timeout(ASK_MS),
    })
      .then(async (response) => {
        await response.arrayBuffer();
        if (response.ok) return "yes" as const;
        return response.status < 500 && response.status !== 429 ? "no" : "unknown";
      })
      .catch(() => "unknown");
}

function bearerOf({ headers }: IncomingMessage): string {
  return headers.authorization?.replace(/^Bearer +/i, "") ?? "";
}

function isCrossOrigin(request: IncomingMessage): boolean {
  try {
    refuseCrossOrigin(request);
    return false;
  } catch {
    return true;
  }
}

/** Beside the host in the installed package, and in its own workspace in a checkout. */
function builtConsole(): URL {
  const folder = ["../../console/", "../../../console/dist/"]
    .map((path) => new URL(path, import.meta.url))
    .find((url) => existsSync(new URL("index.html", url)));
  if (folder) return folder;
  throw new LaneproofError("UNAVAILABLE", 'The console has not been built. Run "npm run build".');
}
