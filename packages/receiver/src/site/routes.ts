import { readFile } from "node:fs/promises";
import { extname, isAbsolute, join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";

/** Answers a request. Running it is what the journal calls `applied`. */
export type Handler = (request: Request) => Response | Promise<Response>;

interface Route {
  readonly method: string | undefined;
  readonly path: string;
  readonly handler: Handler;
}

const CONTENT_TYPES: Readonly<Record<string, string>> = {
  ".css": "text/css; charset=utf-8",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".json": "application/json",
  ".mjs": "text/javascript; charset=utf-8",
  ".png": "image/png",
  ".svg": "image/svg+xml",
  ".txt": "text/plain; charset=utf-8",
  ".wasm": "application/wasm",
};

const DEFAULT_PAGE = fileURLToPath(new URL("default-page.html", import.meta.url));

export class Routes {
  readonly #routes: Route[] = [];

  add(pattern: string, handler: Handler): void {
    const [, method, path] = /^(?:([A-Z]+) )?(\/[^\s?*]*\*?)$/.exec(pattern) ?? [];
    if (path === undefined) {
      throw new TypeError(`"${pattern}" is not a route. Write "/path", "POST /path" or "/prefix/*".`);
    }
    this.#routes.unshift({ method, path, handler });
  }

  find(method: string, pathname: string): Handler | undefined {
    return this.#routes.find(
      ({ method: wanted = method, path }) =>
        wanted === method &&
        (path.endsWith("*") ? pathname.startsWith(path.slice(0, -1)) : pathname === path),
    )?.handler;
  }

  /** Never rejects: a route that throws is a 500 with the reason, as on a real server. */
  async apply(request: Request): Promise<Response> {
    const { pathname } = new URL(request.url);
    const handler = this.find(request.method, pathname);
    try {
      const response = await (handler ? handler(request) : fileResponse(DEFAULT_PAGE));
      if (!(response instanceof Response)) throw new TypeError("it must return a Response");
      return response;
    } catch (error) {
      return new Response(`The route for ${pathname} failed: ${String(error)}`, { status: 500 });
    }
  }
}

/** Serves the files under `folder` at `prefix`, which ends in a slash. */
export function folderHandler(prefix: string, folder: string | URL): Handler {
  const root = folder instanceof URL ? fileURLToPath(folder) : folder;
  return (request) => {
    const { pathname } = new URL(request.url);
    const name = decodeURIComponent(pathname.slice(prefix.length));
    const file = join(root, name, pathname.endsWith("/") ? "index.html" : "");
    const inside = relative(root, file);
    return inside.split(sep)[0] === ".." || isAbsolute(inside) ? notFound() : fileResponse(file);
  };
}

async function fileResponse(file: string): Promise<Response> {
  const type = CONTENT_TYPES[extname(file)] ?? "application/octet-stream";
  return readFile(file).then((bytes) => new Response(bytes, { headers: { "content-type": type } }), notFound);
}

function notFound(): Response {
  return new Response("Not found", { status: 404 });
}
