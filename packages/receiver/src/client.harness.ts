import { Agent, fetch } from "undici";

/** Node does not resolve `*.localhost` everywhere, so the tests' clients are told where it is. */
export const lookup = (_host, options, done) =>
  options.all ? done(null, [{ address: "127.0.0.1", family: 4 }]) : done(null, "127.0.0.1", 4);

/** A `fetch` that verifies certificates against the receiver's authority and follows no redirect. */
export function clientOf(receiver, { allowH2 = false } = {}) {
  const dispatcher = new Agent({ allowH2, connect: { ca: receiver.ca, lookup } });
  return (url, init = {}) => fetch(url, { dispatcher, redirect: "manual", ...init });
}
