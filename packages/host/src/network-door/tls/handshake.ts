import { X509Certificate } from "node:crypto";
import { isIP, type Socket } from "node:net";
import { connect, type DetailedPeerCertificate, type SecureContext, type TLSSocket } from "node:tls";
import { coversName, hostOf, LaneproofError } from "@laneproof/core";
import { setAwakeTimeout } from "../../runtime/awake-clock.ts";
import { ignore, onAbort, type Signal } from "../../runtime/signals.ts";
import { clientCertificateProblem, isCertificateAlert, tlsProblem } from "./failures.ts";

/** Beyond twice the handshake's own time, how long a server may take to turn down a client certificate. */
const REFUSAL_MS = 250;

/** What a server showed. `problem` is Node's code for what OpenSSL found wrong with the chain. */
export interface Shown {
  readonly certificate: DetailedPeerCertificate;
  readonly problem: string | undefined;
}

/** What a lane remembers of one server's handshakes. */
export interface Resumption {
  /** Only ever of a connection whose certificate was accepted. */
  session?: Buffer | undefined;
  /** It has asked for a client certificate, and went on with what it got. */
  admitted?: boolean;
}

export interface Handshake {
  readonly url: URL;
  readonly protocols: string[];
  readonly context: SecureContext;
  readonly hasClientCertificate: boolean;
  readonly memory: Resumption;
  readonly signal: Signal;
  /** The code of what is wrong with a certificate, if anything is. */
  judge(shown: Shown): string | undefined;
  /** Is given a socket that is about to be destroyed for its certificate. */
  readonly inspect?: ((refused: TLSSocket) => void) | undefined;
}

export type Shaken =
  | { readonly kind: "secured"; readonly socket: TLSSocket }
  | ({ readonly kind: "refused"; readonly problem: string } & Shown);

/** Gives out the socket only if `judge` accepts the server, and destroys it otherwise. */
export function shakeHands(plain: Socket, handshake: Handshake): Promise<Shaken> {
  const { url, memory, signal } = handshake;
  const [host, began, { session }] = [hostOf(url), performance.now(), memory];
  let verified: DetailedPeerCertificate | undefined;
  const socket = connect({
    socket: plain,
    host,
    servername: isIP(host) === 0 ? host.replace(/\.$/, "") : "",
    ALPNProtocols: handshake.protocols,
    secureContext: handshake.context,
    session,
    // Node would destroy the socket before its certificate could be read. `judge` decides, and checks the name too.
    rejectUnauthorized: false,
    checkServerIdentity: (_host, certificate) => void (verified = certificate as DetailedPeerCertificate),
  });

  return new Promise((resolve, reject) => {
    let [asked, open, renegotiating] = [false, false, false];
    let readAtRenegotiation: number | undefined;
    let waiting: NodeJS.Timeout | undefined;
    // A client has shared signature algorithms only once it has been asked for a certificate.
    const noteAsking = (): void => void (asked ||= !socket.destroyed && socket.getSharedSigalgs().length > 0);
    const succeed = (): void => {
      clearTimeout(waiting);
      if (open || socket.destroyed) return;
      open = true;
      memory.admitted = true;
      resolve({ kind: "secured", socket });
    };
    const fail = (error: NodeJS.ErrnoException): void => {
      clearTimeout(waiting);
      const { code = "" } = error;
      const isTls = code.startsWith("ERR_SSL_");
      const turnedDown = asked && (isCertificateAlert(code) || ((!open || renegotiating) && !isTls));
      // The connection's later users get this same error, and so these words.
      if (turnedDown) error.message = clientCertificateProblem(url, handshake.hasClientCertificate);
      else if (isTls) error.message = tlsProblem(code);
      if (turnedDown || !open) Object.assign(memory, { session: undefined, admitted: false });
      if (!turnedDown) return reject(error);
      const message = `${url.origin} was not reached: ${error.message}. Nothing was sent.`;
      reject(new LaneproofError("UPSTREAM_FAILED", message, { cause: error }));
    };
    /** What is wrong with the server, after the first handshake and after each renegotiation. */
    const objection = (): Shaken | undefined => {
      if (socket.isSessionReused() && (session !== undefined || open)) return undefined;
      const certificate = verified ?? socket.getPeerCertificate(true);
      verified = undefined;
      const shown = {
        certificate,
        problem: socket.authorized ? undefined : String(socket.authorizationError),
      };
      const problem = handshake.judge(shown);
      return problem === undefined ? undefined : { kind: "refused", certificate, problem };
    };

    socket.on("error", ignore).on("error", fail);
    socket.once("close", () => open || fail(hungUp()));
    socket.once("end", () => {
      // A server that resumes the session in a renegotiation cannot ask, and hangs up for want of the certificate.
      if (socket.bytesRead === readAtRenegotiation) [asked, renegotiating] = [true, true];
      // Not by `destroy`, whose error would come after the other listeners have heard of the end.
      if (renegotiating) socket.emit("error", hungUp());
    });
    onAbort(signal, () => {
      reject(signal.reason);
      socket.destroy();
    });
    // The one event that comes between a server's request for a certificate and its alert, under TLS 1.2.
    socket.on("keylog", () => {
      renegotiating = open && socket.getProtocol() === "TLSv1.2";
      noteAsking();
    });
    socket.on("secureConnect", () => {
      if (socket.destroyed) return;
      renegotiating = false;
      if (open) readAtRenegotiation = socket.bytesRead;
      const refused = objection();
      if (refused) {
        memory.session = undefined;
        if (!open) handshake.inspect?.(socket);
        resolve(refused);
        socket.destroy(
          open ? new Error("the server changed to a certificate that is not trusted") : undefined,
        );
        return;
      }
      if (open) return;
      noteAsking();
      socket.on("session", (next: Buffer) => void (memory.session = next));
      if (!asked || memory.admitted || socket.getProtocol() !== "TLSv1.3") return succeed();
      // Under TLS 1.3 a server judges the client after the client's handshake has ended. A request that was written
      // meanwhile would be in doubt. A session ticket shows that the server went on, but not all send one.
      // That event comes from within OpenSSL's read, where a write would be stuck.
      socket.once("session", () => setImmediate(succeed));
      waiting = setAwakeTimeout(succeed, 2 * (performance.now() - began) + REFUSAL_MS);
    });
  });
}

function hungUp(): Error {
  return Object.assign(new Error("the server closed the connection"), { code: "ECONNRESET" });
}

/** Unlike Node, Chromium ignores the common name. Node writes a name that has a comma as JSON, with that comma escaped. */
export function isFor({ raw, subjectaltname = "" }: DetailedPeerCertificate, url: URL): boolean {
  const host = hostOf(url);
  if (isIP(host) !== 0) return new X509Certificate(raw).checkIP(host) !== undefined;
  const names = subjectaltname.split(", ").filter((name) => name.startsWith("DNS:"));
  return coversName(
    names.map((name) => name.slice("DNS:".length)),
    host,
  );
}
