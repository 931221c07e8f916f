import type { Http2Session } from "node:http2";
import type { Socket } from "node:net";
import { ignore } from "../runtime/signals.ts";

const LOOK_MS = 500;
const PING_BYTES = 17;

/**
 * Calls `ended` when nghttp2 has given a session up, as it does for one header over 64 KiB. Node 20 tells of that by no
 * event, and both sides wait for ever. Such a session writes nothing more, so a ping that stays unwritten shows it.
 * It is sent when reading has stopped and `isSuspect`, which must be false while back-pressure could hold it up.
 */
export function onSilentEnd(
  session: Http2Session,
  socket: Socket,
  isSuspect: () => boolean,
  ended: () => void,
): void {
  let [read, explained] = [0, 0];
  let writtenAtPing: number | undefined;
  const timer = setInterval(() => {
    if (session.destroyed || session.connecting) return;
    const [pinged, quiet] = [writtenAtPing, socket.bytesRead === read];
    [writtenAtPing, read] = [undefined, socket.bytesRead];
    if (!quiet) return;
    if (pinged === socket.bytesWritten && isSuspect()) return ended();
    if (read <= explained || !isSuspect()) return;
    // The answer to the ping is no reason to send another.
    explained = read + PING_BYTES;
    const written = socket.bytesWritten;
    if (session.ping(ignore)) writtenAtPing = written;
  }, LOOK_MS).unref();
  session.once("close", () => clearInterval(timer));
}
