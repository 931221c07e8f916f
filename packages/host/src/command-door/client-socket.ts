/** What the door needs of a client's socket. A WebSocket has it, and so has the tools' in-process socket. */
export interface ClientSocket {
  readonly bufferedAmount: number;
  on(event: "message", listener: (message: Buffer) => void): unknown;
  on(event: "close" | "error", listener: (code?: unknown) => void): unknown;
  removeAllListeners(event: "message"): this;
  send(text: string): void;
  pause(): void;
  resume(): void;
  close(code: number, reason: string): void;
  terminate(): void;
}
