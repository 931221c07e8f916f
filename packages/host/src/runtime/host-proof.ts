import { createHmac, randomBytes } from "node:crypto";
import { Agent, type AgentOptions } from "node:http";
import { connect, type Socket } from "node:net";
import { callbackify } from "node:util";
import { LaneproofError } from "@laneproof/core";
import { digestOf } from "./token.ts";

export const PROOF_PATH = "/host-proof";
export const PROOF_HEADER = "laneproof-proof";
/** The length of the digest prefix that lets the host find the credential. It is far too short to guess the rest from. */
export const HINT_CHARACTERS = 16;
const PROOF_MS = 30_000;
const MOST_HEAD_BYTES = 4096;

/** The port is in it, so that a program on one port cannot relay the challenge to a host on another. */
export function proofOf(digest: string, nonce: string, port: number): string {
  return createHmac("sha256", digest).update(`laneproof/host-proof/v1 ${port} ${nonce}`).digest("hex");
}

/**
 * Connections to a loopback port, on each of which the host has first shown that it knows the digest of `secret`.
 * Any user of the machine can take the port of a host that has died.
 */
export function provenConnections(port: number, secret: string, options: AgentOptions): Agent {
  const agent = new Agent(options);
  const connectTo = callbackify(() => provenConnection(port, secret));
  agent.createConnection = (_options, done) => {
    if (done) connectTo(done);
    return undefined;
  };
  return agent;
}

export async function provenConnection(port: number, secret: string): Promise<Socket> {
  const digest = digestOf(secret);
  const nonce = randomBytes(16).toString("hex");
  // Never "localhost": a host listens on IPv4 only, and leaves the same port of ::1 to anybody.
  const socket = connect({ host: "127.0.0.1", port, noDelay: true });
  const timer = setTimeout(() => socket.destroy(new Error("It did not answer.")), PROOF_MS).unref();
  const query = `hint=${digest.slice(0, HINT_CHARACTERS)}&nonce=${nonce}`;
  socket.write(`GET ${PROOF_PATH}?${query} HTTP/1.1\r\nhost: 127.0.0.1:${port}\r\n\r\n`);
  const head = await headOf(socket).finally(() => clearTimeout(timer));
  if (head.includes(`\r\n${PROOF_HEADER}: ${proofOf(digest, nonce, port)}\r\n`)) return socket;
  socket.destroy();
  if (head.startsWith("HTTP/1.1 5")) throw new Error("It failed.");
  throw new LaneproofError(
    "UNAUTHENTICATED",
    `The program on port ${port} does not know this credential or code, so that was not sent. Check that it is the right host, and of this release. If it is, ask an administrator for a new one.`,
  );
}

function headOf(socket: Socket): Promise<string> {
  return new Promise((resolve, reject) => {
    let head = "";
    const read = (): void => {
      head += (socket.read() as Buffer | null)?.toString("latin1") ?? "";
      if (!head.includes("\r\n\r\n") && head.length < MOST_HEAD_BYTES) return;
      socket.off("readable", read);
      resolve(head);
    };
    socket.on("readable", read).on("error", reject);
    socket.once("close", () => reject(new Error("It closed the connection.")));
  });
}
