import type { Writable } from "node:stream";
import type { WebSocket } from "ws";
import type { ClientSocket } from "./client-socket.ts";

/**
 * A WebSocket whose messages of one turn leave in one write. A loading page makes hundreds of events, and a system
 * call for each was most of what they cost. Nothing waits for a later turn.
 */
export function batching(client: WebSocket, connection: Writable): ClientSocket {
  let corked = false;
  const flush = (): void => {
    corked = false;
    connection.uncork();
  };
  const send = client.send.bind(client);
  return Object.assign(client, {
    send(text: string): void {
      if (!corked) {
        corked = true;
        connection.cork();
        process.nextTick(flush);
      }
      send(text);
    },
  });
}
