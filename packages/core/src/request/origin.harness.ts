import fc from "fast-check";
import { parseOriginPattern } from "./origin.ts";

const HOSTS = ["a", "b", "a.b", "a.a.b", "localhost", "a.localhost"];

/** Every origin that a pattern below names, with a name under each host and a port that none names. */
export const ORIGINS = ["http", "https"].flatMap((scheme) =>
  HOSTS.flatMap((host) => [host, `z.${host}`]).flatMap((host) =>
    ["", ":8443", ":9"].map((port) => `${scheme}://${host}${port}`),
  ),
);

export const patterns = fc
  .tuple(
    fc.constantFrom("https://", "https://*.", "private:https://*.", "http://", "http://*."),
    fc.constantFrom(...HOSTS),
    fc.constantFrom("", ":8443", ":*"),
  )
  .map((parts) => parseOriginPattern(parts.join("")));

export const patternLists = fc.array(patterns, { maxLength: 6 });
