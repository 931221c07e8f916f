import { createHmac, createPublicKey } from "node:crypto";
import { constants } from "node:fs";
import { open } from "node:fs/promises";
import { resolve } from "node:path";
import { LaneproofError, messageOf, MOST_BUNDLE_BYTES } from "@laneproof/core";
import { Agent, request } from "undici";
import { withNodeRoots } from "../http/certificates.ts";

export const BUNDLE_PATH = "/v1/policy/bundle";
const FETCH_MS = 10_000;

/** A source as it is remembered: a whole URL, or an absolute path. A host's bare address means its bundle. */
export function parseSource(text: string): string {
  if (!isUrl(text)) return resolve(text);
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url === undefined || url.username !== "" || url.password !== "")
    throw new LaneproofError("INVALID", "--policy must be a file, or a URL without a user name or password.");
  if (url.pathname === "/") url.pathname = BUNDLE_PATH;
  return url.href;
}

/** A bearer token that proves knowledge of `policy.pub`. A bundle holds only that key's digest. */
export function followerTokenOf(publicKey: string): string {
  const der = createPublicKey(publicKey).export({ type: "spki", format: "der" });
  return createHmac("sha256", der).update("laneproof/policy-follower/v1").digest("base64url");
}

/** Reads bundles from one source. The transport need not be trusted, because the signature is verified. */
export class Source {
  readonly #place: string;
  readonly #headers: Record<string, string>;
  readonly #agent: Agent;

  constructor(place: string, publicKey: string, ca: readonly string[]) {
    this.#place = place;
    // Another server, such as one that takes signed URLs, may refuse a token that it does not know.
    const isHost = isUrl(place) && new URL(place).pathname.endsWith(BUNDLE_PATH);
    this.#headers = isHost ? { authorization: `Bearer ${followerTokenOf(publicKey)}` } : {};
    this.#agent = new Agent(ca.length === 0 ? {} : { connect: { ca: withNodeRoots(ca) } });
  }

  async read(): Promise<Buffer> {
    try {
      return await (isUrl(this.#place) ? this.#fetch() : this.#readFile());
    } catch (cause) {
      const place = isUrl(this.#place) ? this.#place.replace(/\?.*/s, "") : this.#place;
      const message = `The policy at ${place} cannot be read (${messageOf(cause)}). Check --policy.`;
      throw new LaneproofError("UNAVAILABLE", message, { cause });
    }
  }

  close(): Promise<void> {
    return this.#agent.destroy();
  }

  async #fetch(): Promise<Buffer> {
    const signal = AbortSignal.timeout(FETCH_MS);
    const { statusCode, body } = await request(this.#place, {
      dispatcher: this.#agent,
      headers: this.#headers,
      signal,
    });
    if (statusCode === 200) return whole(body);
    await body.dump();
    throw new Error(
      `it answered ${statusCode}${statusCode === 401 ? ", as a host does to a wrong --policy-key" : ""}`,
    );
  }

  async #readFile(): Promise<Buffer> {
    // Opening a FIFO would otherwise wait for a writer, for ever.
    const file = await open(this.#place, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      if (!(await file.stat()).isFile()) throw new Error("it is not a file");
      return await whole(file.createReadStream({ autoClose: false }));
    } finally {
      await file.close();
    }
  }
}

async function whole(chunks: AsyncIterable<Buffer>): Promise<Buffer> {
  const read: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of chunks) {
    if ((bytes += chunk.length) > MOST_BUNDLE_BYTES) throw new Error(`it is over ${MOST_BUNDLE_BYTES} bytes`);
    read.push(chunk);
  }
  return Buffer.concat(read);
}

function isUrl(text: string): boolean {
  return /^https?:\/\//i.test(text);
}
