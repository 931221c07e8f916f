import type { Http2Session } from "node:http2";
import type { Socket } from "node:net";
import { ignore } from "../runtime/signals.ts";

const POLL_MS = 500;
const PING_BYTES = 17;

/**
 * Calls `ended` when nghttp2 has terminated a session, as it does for one header over 64 KiB. Node 20 emits no event for
 * that, and both sides wait for ever. Such a session writes nothing more, so a ping that stays unwritten shows it. The ping
 * is sent when reading has stopped and `isSuspect`, which must be false while back-pressure could delay it.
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
    // The ping's own ACK must not trigger another ping.
    explained = read + PING_BYTES;
    const written = socket.bytesWritten;
    if (session.ping(ignore)) writtenAtPing = written;
  }, POLL_MS).unref();
  session.once("close", () => clearInterval(timer));
}
