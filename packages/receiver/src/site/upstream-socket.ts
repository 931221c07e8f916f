import { type IncomingMessage, STATUS_CODES } from "node:http";
import { type Duplex, pipeline } from "node:stream";
import { WebSocket, WebSocketServer } from "ws";
import { type Answer, badGateway, isOfHandshake, type Upstream } from "./upstream.ts";

/** Journals a stage of the request that opened the socket. */
export type Note = (
  event: { kind: "answered"; status: number } | { kind: "abandoned" } | { kind: "message"; bytes: number },
) => void;

const NO_CODE = 1005;
const BROKEN_OFF = 1006;

/** Opens the upstream's WebSocket first, so that the client gets the upstream's own answer, a refusal too. */
export function relaySocket(
  { upstream, note }: { upstream: Upstream; note: Note },
  incoming: IncomingMessage,
  stream: Duplex,
  head: Buffer,
): void {
  let ended = false;
  const end: Note = (how) => {
    if (!ended) note(how);
    ended = true;
  };
  const refuse = (answer: Answer): void => {
    if (ended) return;
    end({ kind: "answered", status: answer.status });
    const lines = [`HTTP/1.1 ${answer.status} ${STATUS_CODES[answer.status] ?? ""}`, "connection: close"];
    stream.write(`${[...lines, ...headerLines(answer)].join("\r\n")}\r\n\r\n`, "latin1");
    pipeline(answer.body ?? [], stream, () => stream.destroy());
  };
  stream.on("error", () => {});

  let far: WebSocket;
  try {
    const { url, protocols, options } = upstream.handshakeFor(incoming);
    far = new WebSocket(url, protocols, {
      ...options,
      perMessageDeflate: false,
      // The path goes as it came, where a URL would normalise it.
      finishRequest: (onward) => void Object.assign(onward, { path: incoming.url }).end(),
    });
  } catch (error) {
    return refuse(badGateway(error));
  }
  let near: WebSocket | undefined;
  stream.once("close", () => {
    end({ kind: "abandoned" });
    if (!near) far.terminate();
  });
  far.on("error", (error) => refuse(badGateway(error)));
  far.once("unexpected-response", (_request, answer) => refuse(upstream.answerOf(answer)));

  const server = new WebSocketServer({ noServer: true, handleProtocols: () => far.protocol || false });
  far.once("upgrade", (answer) =>
    server.once("headers", (lines) => lines.push(...headerLines(upstream.answerOf(answer)))),
  );
  far.once("open", () =>
    server.handleUpgrade(incoming, stream, head, (socket) => {
      near = socket.on("error", () => socket.terminate());
      end({ kind: "answered", status: 101 });
      near.on("message", (data: Buffer) => note({ kind: "message", bytes: data.length }));
      relay(near, far);
      relay(far, near);
    }),
  );
}

function relay(from: WebSocket, to: WebSocket): void {
  from.on("message", (data, binary) => to.send(data, { binary }));
  from.once("close", (code, reason) => {
    if (code === BROKEN_OFF) to.terminate();
    else if (code === NO_CODE) to.close();
    else to.close(code, reason);
  });
}

function headerLines({ headers }: Answer): string[] {
  return Object.entries(headers)
    .filter(([name]) => !isOfHandshake(name))
    .flatMap(([name, values = []]) => [values].flat().map((value) => `${name}: ${value}`));
}
