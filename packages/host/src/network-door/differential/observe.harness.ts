// What a page can tell about an answer.

interface Fetched {
  status: number;
  statusText: string;
  url: string;
  headers: Record<string, string>;
  body: string;
}
export type Seen = Fetched | string;

/** Runs in the page: the answer, the same address again (from the cache, or not), and the cookies that were set. */
export async function observe({ path, use }: { path: string; use: string }): Promise<Seen[]> {
  const fetched = async (address: string, init: RequestInit = {}): Promise<Seen> => {
    const response = await fetch(address, init).catch(() => undefined);
    if (response === undefined) return "network error";
    const { status, statusText, url, headers } = response;
    const body = await response.text().then(
      (text) => `${text.length}: ${text.replaceAll(/ {9,}/g, "…").slice(0, 300)}`,
      () => "broken",
    );
    return { status, statusText, url, headers: Object.fromEntries(headers), body };
  };
  const framed = async (): Promise<Seen> => {
    const frame = Object.assign(document.createElement("iframe"), { src: path });
    await new Promise((loaded) => document.body.appendChild(frame).addEventListener("load", loaded));
    const shown = frame.contentDocument;
    const seen = shown
      ? `${shown.URL} ${shown.contentType} ${shown.body?.innerText.slice(0, 100)}`
      : "no page";
    frame.remove();
    return seen;
  };
  const first =
    use === "frame" ? await framed() : await fetched(path, { method: use, headers: { "x-visit": "1" } });
  const again = await fetched(path, { headers: { "x-visit": "2" } });
  return [first, again, await (await fetch(`${path}cookies`)).text()];
}
