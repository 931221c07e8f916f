/** Lower-case names, without pseudo-headers. */
type RequestHeaders = Readonly<Record<string, string | string[] | undefined>>;

/** What the rules need to know of a request that a lane's browser wants to send. */
export interface Outgoing {
  readonly method: string;
  readonly url: URL;
  /** `navigation` loads a top-level document; `frame` loads one into a frame, object or embed. */
  readonly purpose: "navigation" | "frame" | "websocket" | "resource";
  readonly headers?: RequestHeaders;
}

export function headerOf(request: Pick<Outgoing, "headers">, name: string): string {
  return [request.headers?.[name] ?? []].flat().join(", ");
}

/** The body's type without its parameters, or nothing if its bytes are compressed and so cannot be read. */
export function mediaTypeOf(request: Pick<Outgoing, "headers">): string | undefined {
  if (!/^(identity)?$/i.test(headerOf(request, "content-encoding"))) return undefined;
  return headerOf(request, "content-type").split(";")[0]?.trim().toLowerCase();
}

export function boundaryOf(request: Pick<Outgoing, "headers">): string | undefined {
  const type = headerOf(request, "content-type");
  if (!/^\s*multipart\//i.test(type)) return undefined;
  const [, quoted, bare] = /;[ \t]{0,8}boundary=(?:"([^"]{1,200})"|([^;\s]{1,200}))/i.exec(type) ?? [];
  return quoted ?? bare;
}

/** What lies between a multipart body's boundaries, preamble and epilogue included. Nothing for other bodies. */
export function multipartPieces(request: Pick<Outgoing, "headers">, body: Uint8Array): Buffer[] | undefined {
  const boundary = boundaryOf(request);
  if (boundary === undefined) return undefined;

  // A boundary counts only at the start of a line, and the first has no line before it.
  const bytes = Buffer.concat([Buffer.from("\r\n"), body]);
  const delimiter = Buffer.from(`\r\n--${boundary}`, "latin1");
  const pieces: Buffer[] = [];
  let from = 0;
  for (let at = bytes.indexOf(delimiter); at !== -1; at = bytes.indexOf(delimiter, from)) {
    pieces.push(bytes.subarray(from, at));
    from = at + delimiter.length;
  }
  return [...pieces, bytes.subarray(from)];
}

/** The longest body that is read into memory. Of a longer one, the rules see only a `LargeBody`. */
export const READ_BODY_BYTES = 1024 * 1024;

/** What is known of a body over `READ_BODY_BYTES`. */
export interface LargeBody {
  /** Of all its bytes. A body that nobody has read to its end has none. */
  readonly digest?: string;
  /** If it is multipart: the same body with each file's digest in its place, and its length in a header. */
  readonly outline?: Uint8Array;
}

export type Body = Uint8Array | LargeBody;

/** The bytes as text, unless they are not UTF-8. */
export function textOf(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}
