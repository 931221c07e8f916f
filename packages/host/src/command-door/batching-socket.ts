import type { Writable } from "node:stream";
import type { WebSocket } from "ws";
import type { ClientSocket } from "./client-socket.ts";

/**
 * A WebSocket that sends the messages of one tick in one write. A loading page emits hundreds of events, and a system call
 * for each was most of their cost. No message is delayed to a later tick.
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
