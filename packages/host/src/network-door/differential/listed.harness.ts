// The differences that docs/run/http.md lists, in its order. Each hides only its own part of what a page saw.
import { type Answer, hasNoBody, isHttp10, mayBreak } from "./answers.harness.ts";
import type { Seen } from "./observe.harness.ts";

const OF_THE_CONNECTION = ["alt-svc", "connection", "keep-alive", "trailer", "transfer-encoding", "upgrade"];
const ONLY_THE_FIRST = ["date", "expires", "last-modified"];
const CONTROL_BYTE = /[^\t -~\x80-\xff]/;

/** A status outside 100 to 999 is a network error in a lane. */
export function hasNoStatus({ status }: Answer): boolean {
  return status === "99" || status === "1000";
}

export function withoutListed(seen: Seen[], answer: Answer): Seen[] {
  const { via, headers, version, length, chunked, cut } = answer;
  const count = (wanted: string) => headers.filter(({ name }) => name.toLowerCase() === wanted).length;
  const overHttp2 = via === "h2" || via === "first";
  const hasOddLength = via !== "h2" && !["right", "none"].includes(length);
  // Chromium forgives a body that ends early after a cut head, or with as many decoded bytes as Content-Length says.
  const endsEarly = chunked
    ? hasOddLength && !/\n\r?\n$/.test(answer.chunksEnd)
    : via === "first" && length === "decoded";
  const losesBody = via === "h2" && hasNoBody(answer) && answer.surplus !== "";
  const mayBeForgiven = endsEarly || (via === "http" && cut === "head");

  // In Chromium itself, a reset that follows the head at once may or may not overtake it.
  const [first] = seen;
  const hasFailed = typeof first === "string" ? first === "network error" : first.body === "broken";
  if (
    overHttp2 &&
    mayBreak(answer) &&
    (hasFailed || mayBeForgiven || hasNoBody(answer) || answer.status.startsWith("30"))
  )
    return ["failed, or had nothing to lose"];

  const foldsIntoLocation = ({ indent, value }) =>
    indent && CONTROL_BYTE.test(value) && count("location") > 0;
  if (via === "first" && headers.some(foldsIntoLocation)) return ["redirected to a control byte, or to ÿ"];

  return seen.map((one, at) => {
    if (
      at === 1 &&
      (mayBeForgiven ||
        losesBody ||
        (chunked && hasOddLength) ||
        (via !== "h2" && isHttp10(version) && count("etag") > 0))
    )
      return "from the cache or not";
    if (typeof one === "string") return one;
    const view = {
      ...one,
      headers: { ...one.headers },
      ...((mayBeForgiven || losesBody) && { body: "" }),
    };
    const hidden = [
      ...OF_THE_CONNECTION,
      ...(hasOddLength || /twice|different/.test(length) ? ["content-length"] : []),
    ];
    if (overHttp2) {
      view.status = Math.min(view.status, 599);
      hidden.push(
        ...ONLY_THE_FIRST.filter((name) => count(name) > 1),
        ...(count("location") + Number(answer.status.startsWith("30")) > 1 ? ["location"] : []),
      );
      for (const [name, value] of Object.entries(view.headers))
        view.headers[name] = value.replace(/, $/, ",");
    }
    if (via === "first") {
      view.statusText = "";
      for (const [name, value] of Object.entries(view.headers))
        view.headers[name] = value.replaceAll("\f", " ").replaceAll(new RegExp(CONTROL_BYTE, "g"), "ÿ");
    }
    for (const name of hidden) delete view.headers[name];
    return view;
  });
}
