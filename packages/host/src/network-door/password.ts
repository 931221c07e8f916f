import { randomBytes, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";

export const CHALLENGE = 'Basic realm="laneproof"';

/** The password of one door. */
export class DoorPassword {
  readonly username = "lane";
  readonly password = randomBytes(24).toString("base64url");
  readonly #header = Buffer.from(`Basic ${btoa(`${this.username}:${this.password}`)}`);

  isShownBy({ headers }: IncomingMessage): boolean {
    const shown = Buffer.from(headers["proxy-authorization"] ?? "");
    return shown.length === this.#header.length && timingSafeEqual(shown, this.#header);
  }
}
