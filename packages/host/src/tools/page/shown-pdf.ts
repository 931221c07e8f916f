/// <reference lib="dom" />

/** If the document is a PDF: when its response began, in milliseconds since 1970. */
export function pdfArrival(): number | undefined {
  if (!/^(application|text)\/pdf$/.test(document.contentType)) return undefined;
  const [entry] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  return performance.timeOrigin + (entry?.responseStart ?? 0);
}

/** The document in base64, from a blob, a data: URL or the cache, or false if it is too large. It sends no request. */
export async function bytesAtHand(most: number): Promise<string | false | undefined> {
  // A service worker could answer with a request of its own.
  if (location.protocol.startsWith("http") && navigator.serviceWorker?.controller) return undefined;
  const response = await fetch(location.href, { cache: "only-if-cached", mode: "same-origin" });
  const blob = await response.blob();
  if (blob.size > most) return false;
  const reader = new FileReader();
  await new Promise((resolve) => {
    reader.addEventListener("loadend", resolve);
    reader.readAsDataURL(new Blob([blob]));
  });
  return (reader.result as string).split(",")[1];
}
