import { once } from "node:events";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { WebSocketServer } from "ws";

export const COOKIE = "c00kie5f3a9b7d1e";
const served = (name) => readFileSync(new URL(name, import.meta.url));

/** A small application whose data is a file, and whose names say little of what its requests do. */
export async function startNotes(folder) {
  const file = join(folder, "data.txt");
  writeFileSync(file, "start\n");
  const write = (line) => appendFileSync(file, `${line}\n`);
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      const { pathname } = new URL(request.url, "http://any.invalid");
      if (pathname === "/") return response.setHeader("content-type", "text/html").end(served("notes.html"));
      if (pathname === "/notes.js") return response.end(served("notes.js"));
      if (pathname === "/news") return undefined;
      if (pathname === "/locked") return response.writeHead(403).end();
      if (pathname === "/login")
        return response.writeHead(303, { location: "/", "set-cookie": `sid=${COOKIE}` }).end();
      if (/^\/(notes\/|state)/.test(pathname) || body.includes('"mk"')) write(pathname);
      return pathname.endsWith("/star")
        ? response.writeHead(302, { location: "/" }).end()
        : response.end("{}");
    });
  }).listen(0, "127.0.0.1");
  const sockets = new WebSocketServer({ server }).on("connection", (socket) =>
    socket
      .on("error", () => undefined)
      .on("message", (message: Buffer) => {
        if (message.includes("zap")) write("zap");
        socket.send("done");
      }),
  );
  await once(server, "listening");
  onTestFinished(() => {
    for (const socket of sockets.clients) socket.terminate();
    server.close().closeAllConnections();
  });
  return {
    origin: `http://127.0.0.1:${server.address().port}`,
    witness: process.platform === "win32" ? `type "${file}"` : `cat "${file}"`,
    file,
    data: () => readFileSync(file, "utf8"),
  };
}
