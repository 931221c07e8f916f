import { type Action, actionOf } from "./action.ts";
import { decodeBody, type DecodedBody, type Field, formFields, mayHaveFields } from "./fields.ts";
import { type GraphqlReading, readGraphql } from "./graphql.ts";
import { type Mark, markOf } from "./marks.ts";
import { decodeMessage, type Message } from "./message.ts";
import { type Body, headerOf, type Outgoing } from "./outgoing.ts";

/** The method under which a WebSocket message is shown and recorded. */
export const MESSAGE = "MESSAGE";

/** A request or a WebSocket message, parsed once for the rules, the ledger and whoever approves it. */
export interface ParsedRequest extends Outgoing {
  /** The real method: the one that the server is asked to act on. */
  readonly method: string;
  /** The method on the wire. */
  readonly sentAs: string;
  /** Every method that a server may take it for, the real one first. */
  readonly methods: readonly string[];
  readonly query: readonly Field[];
  readonly body: DecodedBody;
  /** What the fields leave out: the body's bytes, or their digest. */
  readonly unparsed: Uint8Array | undefined;
  /** The body, or the outline of a large one. Nothing if it was too long to read. */
  readonly bytes: Uint8Array | undefined;
  readonly mark: Mark | undefined;
  /** Of a message: the request that opened its WebSocket. */
  readonly socket?: ParsedRequest;
  /** These two are worked out when they are first asked for, which for most reads is never. */
  readonly action: Action;
  readonly graphql: GraphqlReading;
}

const OVERRIDE_HEADERS = ["x-http-method-override", "x-http-method", "x-method-override"];
/** PHP reads a dot or a space in a name as an underscore. */
const OVERRIDE_FIELD = /^([_. ]{1,2}(http[_. ]?)?method|x-http-method-override)$/i;
const ANY_OVERRIDE = ["PUT", "PATCH", "DELETE"];
const MOST_OVERRIDES = 8;
const NO_BYTES = new Uint8Array();

export function parseRequest(request: Outgoing, given: Body = NO_BYTES): ParsedRequest {
  const sentAs = request.method.toUpperCase();
  const large = given instanceof Uint8Array ? undefined : given;
  const bytes = given instanceof Uint8Array ? given : given.outline;
  const query = request.url.search === "" ? [] : formFields(request.url.search.slice(1));
  const body = decodeBody(request, bytes);

  const named = overridesOf(request, [query, body.fields]);
  const mayHide = sentAs === "POST" && body.kind === "unreadable" && mayHaveFields(request);
  const real = named.filter((one) => /^[A-Z-]{1,32}$/.test(one) && !/^(GET|HEAD|OPTIONS|MESSAGE)$/.test(one));
  const method = real.includes("DELETE") ? "DELETE" : (real.at(-1) ?? sentAs);
  const possible = mayHide || named.length > MOST_OVERRIDES ? ANY_OVERRIDE : [];
  const opensAddress = (sentAs === "GET" || sentAs === "HEAD") && request.purpose !== "websocket";
  return completed(request, {
    method,
    sentAs,
    methods: [...new Set([method, sentAs, ...named.slice(0, MOST_OVERRIDES), ...possible])],
    query,
    body,
    unparsed: body.kind === "fields" ? undefined : (bytes ?? Buffer.from(large?.digest ?? "")),
    bytes,
    mark: opensAddress ? markOf(request, query) : undefined,
  });
}

/** A message over the WebSocket that `socket` opened. */
export function parseMessage(socket: ParsedRequest, message: Message): ParsedRequest {
  const body = decodeMessage(message);
  return completed(socket, {
    method: MESSAGE,
    sentAs: MESSAGE,
    methods: socket.methods,
    query: socket.query,
    body,
    unparsed: body.kind === "fields" ? undefined : message.data,
    bytes: message.data,
    mark: undefined,
    socket,
  });
}

function overridesOf(request: Outgoing, places: readonly (readonly Field[])[]): string[] {
  const named = [
    ...OVERRIDE_HEADERS.flatMap((name) =>
      request.headers?.[name] === undefined ? [] : headerOf(request, name).split(","),
    ),
    ...places
      .flatMap((fields) => fields.filter(({ key }) => OVERRIDE_FIELD.test(key)))
      .map(({ value }) => value),
  ];
  return [...new Set(named.map((method) => method.trim().toUpperCase()))].filter((method) => method !== "");
}

function completed(
  { url, purpose, headers }: Outgoing,
  parts: Omit<ParsedRequest, "url" | "purpose" | "headers" | "action" | "graphql">,
): ParsedRequest {
  const sent = { url, purpose, headers, method: parts.sentAs };
  let action: Action | undefined;
  let graphql: GraphqlReading | undefined;
  return {
    url,
    purpose,
    headers,
    ...parts,
    get action() {
      const isMessage = parts.sentAs === MESSAGE;
      const fields = isMessage ? parts.body.fields : [...parts.query, ...parts.body.fields];
      return (action ??= actionOf(sent, parts.method, fields, isMessage));
    },
    get graphql() {
      return (graphql ??= readGraphql(sent, parts.bytes));
    },
  };
}
