// Byte-exact servers. Under /ID/ they give answer ID, the page that it redirects to, and the cookies that it has set.
import net from "node:net";
import tls from "node:tls";
import { onTestFinished } from "vitest";
import { listen, siteKeys } from "../door.harness.ts";
import * as h2 from "../http2/raw-server.harness.ts";
import { type Answer, http1Of, http2Of } from "./answers.harness.ts";

const INTERNAL_ERROR = 2;
type Reply = Answer | { status: number; text: string };

export async function startServers() {
  const known: Answer[] = [];
  const replyTo = (path: string, header: (name: string) => string | undefined): Reply => {
    const [, id, rest = ""] = /^\/(\d+)\/(.*)/.exec(path) ?? [];
    if (id === undefined)
      return { status: 200, text: '<!doctype html><link rel="icon" href="data:,"><body>home' };
    if (rest !== "") return { status: 200, text: `${rest} with ${header("cookie")}` };
    if (header("x-visit") !== "2") return known[Number(id)];
    const validator = header("if-none-match") ?? header("if-modified-since");
    return { status: validator ? 304 : 200, text: "asked again" };
  };

  const http1 = (socket: net.Socket) => {
    let unread = "";
    socket.setNoDelay(true).on("error", () => {});
    socket.on("data", (chunk) => {
      unread += chunk.toString("latin1");
      if (!unread.endsWith("\r\n\r\n") || !socket.writable) return;
      const head = unread;
      unread = "";
      const reply = replyTo(head.split(" ")[1], (name) => new RegExp(`^${name}: (.*)`, "im").exec(head)?.[1]);
      if ("text" in reply) {
        // A 304 has the length of the body that it leaves out.
        const lines = `Content-Type: text/html\r\nContent-Length: ${reply.text.length}`;
        const hasBody = reply.status === 200 && !head.startsWith("HEAD");
        return socket.write(
          `HTTP/1.1 ${reply.status} OK\r\n${lines}\r\n\r\n${hasBody ? reply.text : ""}`,
          "latin1",
        );
      }
      const { bytes, open } = http1Of(reply);
      socket.write(bytes.slice(0, reply.split), "latin1", () =>
        setImmediate(() => socket[open ? "write" : "end"](bytes.slice(reply.split), "latin1")),
      );
    });
  };

  const keys = { key: siteKeys.private, cert: siteKeys.cert };
  const http2 = await h2.startRawHttp2(keys, ({ id, method, path, headers }) => {
    const header = (wanted: string) =>
      headers.flatMap(([name, value]) => (name === wanted ? [value] : [])).join("; ") || undefined;
    const reply = replyTo(path, header);
    if ("text" in reply) {
      const lines = [
        [":status", String(reply.status)],
        ["content-type", "text/html"],
      ] as const;
      return h2.answer(id, lines, reply.status === 200 && method !== "HEAD" ? [reply.text] : []);
    }
    if (reply.cut === "nothing") return h2.reset(id, INTERNAL_ERROR);
    const { lines, pieces, hasTrailer } = http2Of(reply);
    const interim = reply.interim.map((code) => h2.headers(id, [[":status", String(code)]]));
    if (!reply.cut && !hasTrailer) return [...interim, h2.answer(id, lines, pieces)];
    const end = reply.cut ? h2.reset(id, INTERNAL_ERROR) : h2.headers(id, [["x-late", "1"]], true);
    return [...interim, h2.headers(id, lines), ...pieces.map((piece) => h2.data(id, piece)), end];
  });
  onTestFinished(http2.close);

  const secure = async () => `https://127.0.0.1:${(await listen(tls.createServer(keys, http1))).port}`;
  const origins = {
    http: `http://127.0.0.1:${(await listen(net.createServer(http1))).port}`,
    https: await secure(),
    first: await secure(),
    h2: `https://127.0.0.1:${http2.port}`,
  };
  return { origins, pathFor: (answer: Answer) => `/${known.push(answer) - 1}/` };
}
