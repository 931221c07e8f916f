import { type DecodedBody, type Field, jsonFields } from "./fields.ts";
import { textOf } from "./outgoing.ts";

/** One message that a page sends over a WebSocket. */
export interface Message {
  readonly data: Uint8Array;
  readonly binary: boolean;
  /** The subprotocol that the server chose, if any. */
  readonly protocol: string | undefined;
}

const JUPYTER = "v1.kernel.websocket.jupyter.org";
const JUPYTER_PARTS = ["header", "parent_header", "metadata", "content"];
const UNREADABLE: DecodedBody = { kind: "unreadable", fields: [] };

export function decodeMessage({ data, binary, protocol }: Message): DecodedBody {
  if (protocol === JUPYTER) return binary ? decodeJupyter(Buffer.from(data)) : UNREADABLE;
  const text = textOf(data);
  if (text === undefined) return UNREADABLE;
  // Socket.IO writes `42["event", …]`.
  const [, event] = /^4\d(?:\/[\w/-]{0,100},)?\d{0,10}\["([\w .:/-]{1,100})"/.exec(text) ?? [];
  const fields = jsonFields(event === undefined ? text : text.slice(text.indexOf("[")));
  if (fields)
    return { kind: "fields", fields: event === undefined ? fields : [named("event", event), ...fields] };
  // A server may make something of JSON that is not well-formed.
  return binary || /[{[]/.test(text) ? UNREADABLE : { kind: "fields", fields: [named("text", text)] };
}

/** A count, that many offsets, and at those the channel's name, four JSON objects and any binary buffers. */
function decodeJupyter(data: Buffer): DecodedBody {
  const number = (at: number): number =>
    data.length < 8 * at + 8 ? NaN : Number(data.readBigUInt64LE(8 * at));
  const offsets = [1, 2, 3, 4, 5, 6].map(number);
  const inOrder = offsets.every((offset, at) => offset >= (offsets[at - 1] ?? 0) && offset <= data.length);
  if (!(number(0) >= offsets.length) || !inOrder) return UNREADABLE;
  const [channel, ...texts] = offsets.slice(1).map((end, at) => textOf(data.subarray(offsets[at], end)));
  const parts = JUPYTER_PARTS.map((name, at) =>
    jsonFields(texts[at] ?? "") ? jsonFields(`{"${name}":${texts[at]}}`) : undefined,
  );
  if (channel === undefined || parts.includes(undefined)) return UNREADABLE;
  const buffers = data.subarray(offsets.at(-1));
  return {
    kind: "fields",
    fields: [
      named("channel", channel),
      ...parts.flatMap((part) => part ?? []),
      ...(buffers.length === 0
        ? []
        : [{ ...named("buffers", ""), file: { content: buffers, bytes: buffers.length } }]),
    ],
  };
}

function named(name: string, value: string): Field {
  return { name, key: name, value };
}
