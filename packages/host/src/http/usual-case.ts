/** The words that are not spelled with one capital, by Chromium or by custom. */
const WORDS = new Map(
  ["API", "CSRF", "CSRFToken", "DNT", "HTTP", "ID", "MD5", "SOAPAction", "WP", "XSRF"].map((word) => [
    word.toLowerCase(),
    word,
  ]),
);
/** Chromium sends client hints in lower case. */
const LOWER_CASE = /^(sec-ch-|(device-memory|downlink|dpr|ect|priority|rtt|viewport-width)$)/;

/** A request header's name as an HTTP/1.1 server would expect it, where HTTP/2 has made it lower case. */
export function usualCase(name: string): string {
  if (LOWER_CASE.test(name)) return name;
  return name.replaceAll(/[^-]+/g, (word) => WORDS.get(word) ?? word.charAt(0).toUpperCase() + word.slice(1));
}
