const WEB_PROTOCOLS: ReadonlySet<string> = new Set(["http:", "https:"]);

export function isHttpUrl(text: string): boolean {
  return URL.canParse(text) && WEB_PROTOCOLS.has(new URL(text).protocol);
}

/** Whether a lane may show this address. `file:`, `chrome:`, `devtools:` and their like never pass the network door. */
export function isWebUrl(text: string): boolean {
  if (!URL.canParse(text)) return false;
  const { protocol, pathname } = new URL(text);
  // Chromium turns other about: addresses into chrome: pages.
  if (protocol === "about:") return pathname === "blank" || pathname === "srcdoc";
  if (protocol === "blob:") return isHttpUrl(pathname) || pathname.startsWith("null/");
  return protocol === "data:" || WEB_PROTOCOLS.has(protocol);
}

/** Whether a target shows something that is not web content. One that has no address yet is still blank. */
export function isPrivilegedUrl(text: string): boolean {
  if (!/^[a-z][a-z0-9+.-]*:/i.test(text) || /^(chrome-error|javascript|https?):/i.test(text)) return false;
  return !isWebUrl(text);
}

/** What a request is sent to: the URL without its credentials and fragment. */
export function addressOf({ origin, pathname, search }: URL): string {
  return origin + pathname + search;
}
