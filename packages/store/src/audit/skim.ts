import { createCipheriv } from "node:crypto";

const BLOCK_BYTES = 16;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
/** GCM encrypts a text's first block with this count (NIST SP 800-38D, section 7.1). */
const FIRST_COUNT = 2;

/**
 * The plaintexts of many AES-256-GCM messages, each a nonce, a ciphertext and a tag in base64url. It checks no tag, so it
 * only tells which are worth opening. Node.js 20 takes 14 µs to set up a cipher, and this needs one for all of them.
 */
export function skim(key: Buffer, messages: readonly string[]): string[] {
  const room = messages.reduce((sum, message) => sum + blocksFor(message.length) * BLOCK_BYTES, 0);
  const [texts, counters] = [new Int32Array(room / 4), new Int32Array(room / 4)];
  const [bytes, counts] = [Buffer.from(texts.buffer), new DataView(counters.buffer)];
  let end = 0;
  const places = messages.map((message) => {
    // The nonce ends a block, so that the ciphertext begins one.
    const start = end + BLOCK_BYTES;
    const stop = start - NONCE_BYTES + bytes.write(message, start - NONCE_BYTES, "base64url") - TAG_BYTES;
    const nonce = (start - NONCE_BYTES) / 4;
    for (let at = start, count = FIRST_COUNT; at < stop; at += BLOCK_BYTES, count++) {
      for (let word = 0; word < NONCE_BYTES / 4; word++) counters[at / 4 + word] = texts[nonce + word] ?? 0;
      counts.setUint32(at + NONCE_BYTES, count);
    }
    end += blocksFor(message.length) * BLOCK_BYTES;
    return { start, stop };
  });
  // Each counter block is encrypted by itself, which is all that ECB does.
  const keyStream = new Int32Array(texts.length);
  createCipheriv("aes-256-ecb", key, null).update(counters).copy(Buffer.from(keyStream.buffer));
  for (let at = 0; at < texts.length; at++) texts[at] = (texts[at] ?? 0) ^ (keyStream[at] ?? 0);
  return places.map(({ start, stop }) => bytes.toString("utf8", start, stop));
}

function blocksFor(base64Length: number): number {
  return Math.ceil((base64Length * 3) / 4 / BLOCK_BYTES) + 1;
}
